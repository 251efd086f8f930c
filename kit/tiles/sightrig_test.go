package tiles_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/internal/sightgame"
	"github.com/tickwire/tickwire/kit/tiles/internal/tilegame"
	"github.com/tickwire/tickwire/netchan/link"
)

const (
	sightTickRate = 30
	// smoke is a kind of tile that can be walked through, and not seen through.
	smoke = 100
)

func kindIsOpaque(kind uint8) bool { return kind == tilegame.Wall || kind == smoke }
func kindIsSolid(kind uint8) bool  { return kind == tilegame.Wall || kind == tilegame.Window }

// A sightRig is a simulated server with tiles and doors on one map or grid. It keeps its own record of both, for brute force.
type sightRig struct {
	*simtest.Sim
	t     testing.TB
	world *ecs.World
	sight *tiles.Sight
	// floor is the parent of everything.
	floor ecs.Entity
	kinds map[tiles.Cell]uint8
	doors map[tiles.Cell]ecs.Entity
}

func newSightRig(t testing.TB, cfg simtest.Config) *sightRig {
	cfg.Server.TickRate = sightTickRate
	sim, err := simtest.New(cfg, tiles.Register, tilegame.Register, sightgame.Register)
	require.NoError(t, err)
	return &sightRig{Sim: sim, t: t, world: sim.Server().World(), kinds: map[tiles.Cell]uint8{}, doors: map[tiles.Cell]ecs.Entity{}}
}

func (r *sightRig) withWalls(cfg tiles.SightConfig) tiles.SightConfig {
	store := tiles.Of[tilegame.Terrain](r.world)
	cfg.Opaque = store.Walls(func(_ string, tile tilegame.Tile) bool { return kindIsOpaque(tile.Kind) })
	cfg.Solid = store.Walls(func(_ string, tile tilegame.Tile) bool { return kindIsSolid(tile.Kind) })
	return cfg
}

func (r *sightRig) startSight(cfg tiles.SightConfig) {
	var err error
	r.sight, err = tiles.NewSight(r.Server(), r.withWalls(cfg))
	require.NoError(r.t, err)
	tiles.AddDoors(r.sight, func(d *sightgame.Door) (shut, locked bool) { return !d.Open, d.Locked })
}

func (r *sightRig) setKind(cell tiles.Cell, kind uint8) {
	r.kinds[cell] = kind
	require.NoError(r.t, tiles.Of[tilegame.Terrain](r.world).Layer(r.floor, "walls").Set(cell, tilegame.Tile{Kind: kind}))
}

// fill sets a rectangle of cells, with both corners.
func (r *sightRig) fill(x0, y0, x1, y1 int, kind uint8) {
	for y := y0; y <= y1; y++ {
		for x := x0; x <= x1; x++ {
			r.setKind(tiles.Cell{X: x, Y: y}, kind)
		}
	}
}

func (r *sightRig) spawnAt(parent ecs.Entity, pos ecs.Vec2) ecs.Entity {
	e := r.world.Spawn()
	r.moveTo(e, pos)
	require.NoError(r.t, r.world.SetParent(e, parent))
	return e
}

func (r *sightRig) moveTo(e ecs.Entity, pos ecs.Vec2) {
	ecs.StoreOf[ecs.Transform](r.world).Set(e, ecs.Transform{Pos: pos})
}

func (r *sightRig) posOf(e ecs.Entity) ecs.Vec2 {
	return ecs.StoreOf[ecs.Transform](r.world).Get(e).Pos
}

func (r *sightRig) spawnConcealed(pos ecs.Vec2, c tiles.Concealed) ecs.Entity {
	e := r.spawnAt(r.floor, pos)
	ecs.StoreOf[tiles.Concealed](r.world).Set(e, c)
	return e
}

func (r *sightRig) addDoor(cell tiles.Cell) ecs.Entity {
	r.setKind(cell, 0)
	r.world.Delete(r.doors[cell])
	r.doors[cell] = r.spawnAt(r.floor, cell.Centre())
	r.setDoor(cell, false)
	return r.doors[cell]
}

func (r *sightRig) setDoor(cell tiles.Cell, open bool) {
	ecs.StoreOf[sightgame.Door](r.world).Set(r.doors[cell], sightgame.Door{Open: open})
}

func (r *sightRig) isShut(cell tiles.Cell) bool {
	door := ecs.StoreOf[sightgame.Door](r.world).Get(r.doors[cell])
	return door != nil && !door.Open
}

func (r *sightRig) lockDoor(cell tiles.Cell, locked bool) {
	if door := ecs.StoreOf[sightgame.Door](r.world).Mut(r.doors[cell]); door != nil {
		door.Locked = locked
	}
}

func (r *sightRig) isLockedShut(cell tiles.Cell) bool {
	return r.isShut(cell) && ecs.StoreOf[sightgame.Door](r.world).Get(r.doors[cell]).Locked
}

// joinAs adds a client with a round trip, and attaches it to an entity.
func (r *sightRig) joinAs(e ecs.Entity, lag time.Duration) *simtest.Client {
	c, err := r.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: lag}})
	require.NoError(r.t, err)
	require.NoError(r.t, r.Await(func() bool { return c.Session() != nil }))
	c.Session().Attach(e)
	return c
}

func (r *sightRig) run(d time.Duration) { require.NoError(r.t, r.Run(d)) }

// clientHolds reports whether a client has one of the server's entities.
func clientHolds(c *simtest.Client, remote ecs.Entity) bool {
	return c.World().Alive(c.Replica().Local(remote))
}

// lineIsClear reports whether a segment touches no blocked cell. It clips the segment to each column that it crosses.
func lineIsClear(a, b ecs.Vec2, blocked func(tiles.Cell) bool) bool {
	if a.X > b.X {
		a, b = b, a
	}
	for x := math.Floor(a.X); x <= b.X; x++ {
		y0, y1 := a.Y, b.Y
		if slope := (b.Y - a.Y) / (b.X - a.X); a.X < b.X {
			y0, y1 = a.Y+slope*(max(x, a.X)-a.X), a.Y+slope*(min(x+1, b.X)-a.X)
		}
		for y := math.Floor(min(y0, y1)); y <= max(y0, y1); y++ {
			if blocked(tiles.Cell{X: int(x), Y: int(y)}) {
				return false
			}
		}
	}
	return true
}
