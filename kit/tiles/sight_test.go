package tiles_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/internal/tilegame"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
)

// A cellRig has a client at 150 ms whose player is in a sealed room, and a target against the outside of its wall.
type cellRig struct {
	*sightRig
	client         *simtest.Client
	player, target ecs.Entity
}

func newCellRig(t *testing.T) *cellRig {
	r := &cellRig{sightRig: newSightRig(t, simtest.Config{Server: tickwire.ServerConfig{ViewRange: 20}})}
	r.fill(-3, -3, 3, 3, tilegame.Wall)
	r.fill(-2, -2, 2, 2, tilegame.Floor)
	r.startSight(tiles.SightConfig{Speed: 5, DoorReach: 1})
	r.player = r.spawnConcealed(ecs.Vec2{X: 2.6}, tiles.Concealed{Radius: 0.4})
	r.target = r.spawnConcealed(ecs.Vec2{X: 4.4}, tiles.Concealed{Radius: 0.4})
	r.client = r.joinAs(r.player, 150*time.Millisecond)
	require.False(t, r.comesToHold(r.target))
	return r
}

// comesToHold waits for longer than anything lingers, and reports whether the client then has an entity.
func (r *cellRig) comesToHold(e ecs.Entity) bool {
	r.run(1500 * time.Millisecond)
	require.NoError(r.t, r.Compare())
	return clientHolds(r.client, e)
}

func TestSightSendsNoByteOfWhatIsBehindAWall(t *testing.T) {
	r := newCellRig(t)
	bytesWhile := func(act func(n int)) uint64 {
		before := r.client.Session().Peer().Stats().Bytes
		for n := range 60 {
			act(n)
			require.NoError(t, r.Step())
		}
		return r.client.Session().Peer().Stats().Bytes - before
	}
	idle := bytesWhile(func(int) {})
	var spawned ecs.Entity
	busy := func(n int) {
		r.moveTo(r.target, ecs.Vec2{X: 4.4, Y: float64(n-30) / 6})
		r.world.Delete(spawned)
		spawned = r.spawnConcealed(ecs.Vec2{X: 6}, tiles.Concealed{})
		r.spawnAt(r.target, ecs.Vec2{})
	}
	assert.Equal(t, idle, bytesWhile(busy))

	r.sight.SeeThrough(r.client.Session(), true)
	assert.Greater(t, bytesWhile(busy), 2*idle)
}

func TestSightMakesExceptions(t *testing.T) {
	transforms := func(r *cellRig) *ecs.Store[ecs.Transform] { return ecs.StoreOf[ecs.Transform](r.world) }
	for name, set := range map[string]func(r *cellRig, on bool){
		"SeeThrough": func(r *cellRig, on bool) { r.sight.SeeThrough(r.client.Session(), on) },
		"Reveal":     func(r *cellRig, on bool) { r.sight.Reveal(r.client.Session(), r.target, on) },
		"it is owned": func(r *cellRig, on bool) {
			r.client.Session().View().Own(r.target, on)
		},
		"it carries the viewer": func(r *cellRig, on bool) {
			at := r.world.WorldTransform(r.player)
			require.NoError(r.t, r.world.SetParent(r.player, map[bool]ecs.Entity{true: r.target}[on]))
			r.world.SetWorldTransform(r.player, at)
		},
		"it is on another grid": func(r *cellRig, on bool) {
			grid := r.spawnAt(ecs.Entity{}, ecs.Vec2{X: 100})
			ecs.StoreOf[ecs.Grid](r.world).Set(grid, ecs.Grid{})
			transforms(r).Mut(grid).Angle = 1
			require.NoError(r.t, r.world.SetParent(r.target, map[bool]ecs.Entity{true: grid}[on]))
			r.world.SetWorldTransform(r.target, ecs.Transform{Pos: ecs.Vec2{X: 19, Y: 19}})
		},
		"it has no place": func(r *cellRig, on bool) {
			r.moveTo(r.target, ecs.Vec2{X: 9})
			if on {
				transforms(r).Remove(r.target)
			}
		},
		"it is in three dimensions": func(r *cellRig, on bool) {
			r.moveTo(r.target, ecs.Vec2{X: 9})
			if on {
				ecs.StoreOf[ecs.Transform3](r.world).Set(r.target, ecs.Transform3{Pos: ecs.Vec3{X: 9}})
			}
		},
		"it is too fast": func(r *cellRig, on bool) {
			ecs.StoreOf[tiles.Concealed](r.world).Get(r.target).Speed = map[bool]float64{true: math.Inf(1)}[on]
		},
		"its size is not a number": func(r *cellRig, on bool) {
			ecs.StoreOf[tiles.Concealed](r.world).Get(r.target).Radius = map[bool]float64{true: math.NaN()}[on]
		},
		"the viewer is too fast": func(r *cellRig, on bool) {
			ecs.StoreOf[tiles.Concealed](r.world).Get(r.player).Speed = map[bool]float64{true: 100}[on]
		},
		"the view sees all, and it is on another map": func(r *cellRig, on bool) {
			other := r.world.Spawn()
			ecs.StoreOf[ecs.Map](r.world).Set(other, ecs.Map{})
			require.NoError(r.t, r.world.SetParent(r.target, map[bool]ecs.Entity{true: other}[on]))
			r.client.Session().View().SeeAll(true)
		},
		"the view sees all, and has no viewer": func(r *cellRig, on bool) {
			r.client.Session().Attach(map[bool]ecs.Entity{false: r.player}[on])
			r.client.Session().View().SeeAll(true)
		},
		"the wall is a window": func(r *cellRig, on bool) {
			r.setKind(tiles.Cell{X: 3}, map[bool]uint8{true: tilegame.Window, false: tilegame.Wall}[on])
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newCellRig(t)
			for _, on := range []bool{true, false} {
				set(r, on)
				assert.Equal(t, on, r.comesToHold(r.target))
			}
		})
	}
}

// In 200 ms a runner covers 2 tiles. A narrow passage opens on to a long one, down which the other stands.
func TestSightLooksAheadToTheTile(t *testing.T) {
	for _, viewerRuns := range []bool{true, false} {
		r := newSightRig(t, simtest.Config{Server: tickwire.ServerConfig{ViewRange: 20}})
		r.fill(-9, -16, 1, 1, tilegame.Wall)
		r.fill(-8, 0, 0, 0, tilegame.Floor)
		r.fill(0, -15, 0, 0, tilegame.Floor)
		r.startSight(tiles.SightConfig{Speed: 10, MaxLookAhead: 200 * time.Millisecond})
		runner := r.spawnConcealed(ecs.Vec2{}, tiles.Concealed{})
		viewer, target := runner, r.spawnConcealed(ecs.Vec2{X: 0.5, Y: -14}, tiles.Concealed{Speed: -1})
		if !viewerRuns {
			viewer, target = target, viewer
		}
		c := r.joinAs(viewer, 150*time.Millisecond)
		for _, x := range []float64{-2.01, -4.1} {
			r.moveTo(runner, ecs.Vec2{X: x, Y: 0.5})
			r.run(time.Second)
			assert.Equal(t, x > -3, clientHolds(c, target), "the runner is at %v, and is the viewer: %t", x, viewerRuns)
		}
	}
}

func TestSightDoesNotFlicker(t *testing.T) {
	r := newCellRig(t)
	entries := 0
	events.Subscribe(r.client.Bus(), func(e *replication.Entered) {
		if r.client.Replica().Remote(e.Entity) == r.target {
			entries++
		}
	})
	for n := range 200 {
		r.moveTo(r.target, ecs.Vec2{X: map[bool]float64{true: 0, false: 9}[n%9 == 0]})
		require.NoError(t, r.Step())
	}
	assert.Equal(t, 1, entries)
}

func TestSightLooksNoFurtherAheadThanItsLimit(t *testing.T) {
	r := newCellRig(t)
	r.addDoor(tiles.Cell{X: -3})
	r.moveTo(r.target, ecs.Vec2{X: -11, Y: 0.5})
	r.moveTo(r.player, ecs.Vec2{X: 2.5, Y: 0.5})
	assert.False(t, r.comesToHold(r.target))

	// The player is 4 tiles from having the door in reach, which takes 0.8 s.
	require.NoError(t, r.client.Link.Set(link.Conditions{Lag: 700 * time.Millisecond}))
	r.run(2 * time.Second)
	assert.True(t, r.comesToHold(r.target))

	r.moveTo(r.player, ecs.Vec2{X: 2.99, Y: -1.99})
	r.moveTo(r.target, ecs.Vec2{X: -11, Y: 2.5})
	ecs.StoreOf[tiles.Concealed](r.world).Get(r.player).Speed = 3
	require.NoError(t, r.client.Link.Set(link.Conditions{Lag: 2 * time.Second}))
	r.run(6 * time.Second)
	assert.False(t, r.comesToHold(r.target))
}

func TestALockedDoorHidesAsAWallDoes(t *testing.T) {
	cell := tiles.Cell{X: 3}
	for name, end := range map[string]func(r *cellRig){
		"unlocked":    func(r *cellRig) { r.lockDoor(cell, false) },
		"locked open": func(r *cellRig) { r.setDoor(cell, true); r.lockDoor(cell, true) },
		"deleted":     func(r *cellRig) { r.world.Delete(r.doors[cell]) },
		"moved":       func(r *cellRig) { r.moveTo(r.doors[cell], ecs.Vec2{X: -20}) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newCellRig(t)
			r.addDoor(cell)
			r.lockDoor(cell, true)
			assert.False(t, r.comesToHold(r.target), "both stand against the door")
			r.setKind(tiles.Cell{X: 1, Y: 1}, tilegame.Window)
			assert.False(t, r.comesToHold(r.target), "a wall of the door's chunk has changed")
			end(r)
			assert.True(t, r.comesToHold(r.target))
		})
	}
}

func TestSightFollowsSessionsThatComeAndGo(t *testing.T) {
	r := newSightRig(t, simtest.Config{})
	r.Server().OnJoin(func(s *tickwire.Session) { r.sight.SeeThrough(s, s.Name() == "ghost") })
	r.fill(3, -40, 3, 40, tilegame.Wall)
	r.startSight(tiles.SightConfig{Speed: 5})
	player, target := r.spawnAt(r.floor, ecs.Vec2{}), r.spawnConcealed(ecs.Vec2{X: 6}, tiles.Concealed{})
	for _, name := range []string{"first", "ghost", "last"} {
		var cfg tickwire.ClientConfig
		cfg.Net.Name = name
		c, err := r.Join(cfg)
		require.NoError(t, err)
		require.NoError(t, r.Await(func() bool { return c.Session() != nil }))
		session := c.Session()
		session.Attach(player)
		r.run(time.Second)
		assert.Equal(t, name == "ghost", clientHolds(c, target), name)

		session.Kick("done")
		require.NoError(t, r.Await(func() bool { return r.Server().Session(session.ID()) == nil }))
		r.sight.Reveal(session, target, true)
	}
}

func TestNewSightRefusesBadSettings(t *testing.T) {
	r, other := newSightRig(t, simtest.Config{}), newSightRig(t, simtest.Config{})
	for cause, cfg := range map[string]tiles.SightConfig{
		"Opaque and Solid": {Speed: 1},
		"server's world":   other.withWalls(tiles.SightConfig{Speed: 1}),
		"Speed 0":          r.withWalls(tiles.SightConfig{}),
		"Speed NaN":        r.withWalls(tiles.SightConfig{Speed: math.NaN()}),
		"DoorReach -1":     r.withWalls(tiles.SightConfig{Speed: 1, DoorReach: -1}),
		"Linger -1s":       r.withWalls(tiles.SightConfig{Speed: 1, Linger: -time.Second}),
	} {
		_, err := tiles.NewSight(r.Server(), cfg)
		assert.ErrorIs(t, err, tiles.ErrInvalid)
		assert.ErrorContains(t, err, cause)
	}
	r.startSight(tiles.SightConfig{Speed: 1})
	_, err := tiles.NewSight(r.Server(), r.withWalls(tiles.SightConfig{Speed: 1}))
	assert.ErrorContains(t, err, "already")
}
