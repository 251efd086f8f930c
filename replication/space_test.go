package replication_test

import (
	"maps"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

func (r *rig) spawn3(x, y, z float64) ecs.Entity {
	e := r.world.Spawn()
	set(r.world, e, ecs.Transform3{Pos: ecs.Vec3{X: x, Y: y, Z: z}})
	return e
}

func TestATransform3ReachesTheClient(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	e := r.spawn3(1, 2, 3)
	for range 5 {
		at := mut[ecs.Transform3](r.world, e)
		at.Pos.Z += 0.25
		at.Rot = at.Rot.Mul(ecs.AxisAngle(ecs.Vec3{X: 1, Y: 2}, 0.3))
		want := *at
		r.step(1)
		require.NoError(t, r.compare())
		assert.Equal(t, want.Pos, seen[ecs.Transform3](c, e).Pos)
		assert.Less(t, want.Rot.AngleTo(seen[ecs.Transform3](c, e).Rot), math.Pi/720)
		assert.Nil(t, seen[ecs.Transform](c, e))
	}
}

// watcher joins a client that sees all, and owns nothing.
func (r *rig) watcher() *client {
	c := r.join()
	c.peer.View().SeeAll(true)
	return c
}

// fly moves an entity along Z, and turns it.
func (r *rig) fly(e ecs.Entity, distance, degrees float64) {
	at := mut[ecs.Transform3](r.world, e)
	at.Pos.Z += distance
	at.Rot = at.Rot.Mul(ecs.AxisAngle(ecs.Vec3{X: 1, Y: 2, Z: 3}, degrees*math.Pi/180))
}

func TestWhatA3DMoveCostsAndWhatLossesItOutlasts(t *testing.T) {
	for name, c := range map[string]struct {
		distance, degrees float64
		gap               int // ticks between its changes
		bytes, outlasts   int // with an index of one byte
	}{
		"a walk":                   {0.15, 0, 1, 5, 5},
		"a walk with a turn":       {0.15, 1, 1, 8, 5},
		"a spin on the spot":       {0, 30, 1, 9, 6},
		"a step now and then":      {0.2, 0, 8, 5, 1},
		"a turn now and then":      {0.2, 1, 8, 8, 1},
		"a ship at 1 unit a tick":  {1, 0, 1, 6, 2},
		"a ship at 4 units a tick": {4, 1, 1, 10, 2},
		"a shot at 7 units a tick": {7, 0, 1, 7, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := audited(t)
			watcher, e := r.watcher(), r.spawn3(0, 0, 0)
			r.quiesce()
			change := func(times int) {
				for range times {
					r.step(c.gap - 1)
					r.fly(e, c.distance, c.degrees)
					r.step(1)
				}
			}
			change(10)
			assert.Equal(t, c.bytes, watcher.payload())

			watcher.down.loss, watcher.up.loss = 1, 1 // so that no repair comes to its aid
			change(c.outlasts)
			r.step(c.gap - 1)
			watcher.down.loss = 0
			r.fly(e, c.distance, c.degrees)
			r.step(1)
			assert.NoError(t, r.compare())
		})
	}
}

func TestARotationIsSentOnlyWhenItChanges(t *testing.T) {
	r := audited(t)
	c, e := r.watcher(), r.spawn3(0, 0, 0)
	r.fly(e, 0, 100)
	cost := func(distance, degrees float64) int {
		r.quiesce()
		r.fly(e, distance, degrees)
		r.step(1)
		require.NoError(t, r.compare())
		return c.payload()
	}
	assert.Zero(t, cost(0, 0))
	assert.Equal(t, 5, cost(0.1, 0))
	assert.Equal(t, 5+4, cost(0.1, 90))
	// A jump needs a patch.
	assert.Equal(t, 9, cost(50, 0))
	assert.Equal(t, 9+4, cost(50, 90))
}

func TestAViewOfOneFloorInTwentyCostsUnderASixth(t *testing.T) {
	const floors, moversEach, storey = 20, 50, 4
	r := newRig(t, replication.SourceConfig{})
	var movers []ecs.Entity
	for i := range floors * moversEach {
		movers = append(movers, r.spawn3(r.rand.Float64()*40, r.rand.Float64()*40, float64(i/moversEach*storey)+1))
	}
	all, viewers := r.watcher(), make([]*client, floors)
	for floor := range viewers {
		viewers[floor] = r.join()
		require.NoError(t, viewers[floor].peer.View().AddViewer3(r.spawn3(20, 20, float64(floor*storey)+1), ecs.Vec3{X: 25, Y: 25, Z: 0.25}))
	}
	for range 30 {
		for _, e := range movers {
			at := mut[ecs.Transform3](r.world, e)
			at.Pos = at.Pos.Add(ecs.Vec3{X: r.rand.Float64()/2 - 0.25, Y: r.rand.Float64()/2 - 0.25})
		}
		r.step(1)
	}
	require.NoError(t, r.compare())
	most := uint64(0)
	for floor, c := range viewers {
		for _, e := range movers[floor*moversEach:][:moversEach] {
			require.True(t, c.holds(e))
		}
		most = max(most, c.peer.Stats().Bytes)
	}
	t.Logf("a floor takes at most %d bytes, and all take %d", most, all.peer.Stats().Bytes)
	assert.Less(t, 6*most, all.peer.Stats().Bytes)
}

func TestAnEntityChangesItsKindUnderOneHandle(t *testing.T) {
	for _, size := range []int{0, 5000} {
		r := audited(t)
		c, e := r.watcher(), r.spawnLarge(size)
		child := r.spawnUnder(e, 1, 0)
		r.quiesce()
		local := c.replica.Local(e)
		for _, change := range []func(){
			func() { set(r.world, e, ecs.Transform3{Pos: ecs.Vec3{X: 1, Y: 1}}) }, // the same pose
			func() { r.place(e, 1, 1) },
			func() { set(r.world, e, ecs.Transform3{Pos: ecs.Vec3{Z: 9}, Rot: ecs.Quat{X: 1}}) },
			func() { ecs.StoreOf[ecs.Transform3](r.world).Remove(e) },
			func() { set(r.world, e, ecs.Transform3{}) },
		} {
			change()
			assert.Equal(t, 1, r.converge())
			assert.Less(t, c.payload(), 40, "a large entity is not sent again")
			assert.Equal(t, local, c.world.Parent(c.replica.Local(child)))
			assert.Empty(t, c.log)
			r.step(2)
		}
	}
}

func TestBothKindsRestInBundlesOfTheirOwn(t *testing.T) {
	r := audited(t)
	for i := range 20 {
		r.spawn(float64(i%4), 2)
		r.spawn3(float64(i%4), 2, float64(i/4))
	}
	c, me := r.player(-40, 0)
	r.quiesce()
	bundled := 0
	c.onSend = func(packet []byte) {
		for _, m := range c.spied.mentions(packet) {
			if m.bundled == 236 {
				bundled++
			}
		}
	}
	for x := -40.0; x < 0; x++ {
		r.place(me, x, 0)
		assert.Equal(t, 1, r.converge())
	}
	assert.Equal(t, 40, bundled)
}

func TestSlow3DEntitiesAndClientsStayOnSharedMoves(t *testing.T) {
	r := audited(t)
	c, e := r.watcher(), r.spawn3(0, 0, 0)
	set(r.world, e, pvs.Visibility{Interval: 2})
	c.peer.SetRate(0, 2)
	r.quiesce()
	fly := func() { r.fly(e, 0.25, 0.5) }
	r.traffic(c, 12, fly)
	_, most := r.traffic(c, 30, fly)
	assert.LessOrEqual(t, most, 2+9, "an interval and a move")
	assert.LessOrEqual(t, r.converge(), 3)
}

func TestATransform3ThatCannotBeSentKeepsItsLastGoodState(t *testing.T) {
	for _, bad := range []ecs.Transform3{
		{Pos: ecs.Vec3{Z: math.NaN()}}, {Pos: ecs.Vec3{Z: 2e9}}, {Rot: ecs.Quat{X: math.NaN()}}, {Rot: ecs.Quat{W: math.Inf(1)}},
	} {
		r := audited(t)
		c, e := r.watcher(), r.spawn3(1, 2, 3)
		r.quiesce()
		set(r.world, e, bad)
		var problem *replication.EntityError
		require.ErrorAs(t, r.tryStep(), &problem)
		assert.ErrorIs(t, problem, replication.ErrBadTransform)
		assert.Equal(t, e, problem.Entity)
		assert.Equal(t, "Transform3", problem.Component)
		assert.Equal(t, ecs.Vec3{X: 1, Y: 2, Z: 3}, seen[ecs.Transform3](c, e).Pos)

		set(r.world, e, ecs.Transform3{})
		assert.Equal(t, 1, r.converge())
	}
}

func TestTheAuditFindsATransform3ThatWasNotDirtied(t *testing.T) {
	for field, change := range map[string]func(*ecs.Transform3){
		"Transform3.Pos": func(at *ecs.Transform3) { at.Pos.Z = 100 },
		"Transform3.Rot": func(at *ecs.Transform3) { at.Rot.X = 1 },
	} {
		r := audited(t)
		c, _ := r.player(0, 0)
		e := r.spawn3(1, 2, 3)
		r.quiesce()
		change(ecs.StoreOf[ecs.Transform3](r.world).Get(e))
		err := r.tryStep()
		assert.ErrorIs(t, err, replication.ErrNotDirtied)
		assert.ErrorContains(t, err, field)
		r.step(1)
		assert.NoError(t, r.compare())
		assert.Equal(t, field == "Transform3.Rot", c.holds(e), "the index hears of it too")
	}
}

func TestCompareNamesEachKindOfDifferenceIn3D(t *testing.T) {
	for want, spoil := range map[string]func(*ecs.World, ecs.Entity){
		"Transform3.Pos": func(w *ecs.World, e ecs.Entity) { mut[ecs.Transform3](w, e).Pos.Z += 1.0 / 64 },
		"Transform3.Rot": func(w *ecs.World, e ecs.Entity) { mut[ecs.Transform3](w, e).Rot = ecs.AxisAngle(cube(1), 0.01) },
		"Transform3: ":   func(w *ecs.World, e ecs.Entity) { ecs.StoreOf[ecs.Transform3](w).Remove(e) },
		"Transform: ":    func(w *ecs.World, e ecs.Entity) { set(w, e, ecs.Transform{}) },
	} {
		r := audited(t)
		c, e := r.watcher(), r.spawn3(0, 0, 0)
		r.converge()
		spoil(c.world, c.replica.Local(e))
		assert.ErrorIs(t, r.compare(), replication.ErrDiffers)
		assert.ErrorContains(t, r.compare(), want)
	}
}

func TestCompareAcceptsRotationsWhoseLargestPartsTie(t *testing.T) {
	r := audited(t)
	r.watcher()
	for range 2000 {
		part := r.rand.NormFloat64()
		set(r.world, r.world.Spawn(), ecs.Transform3{Rot: ecs.Quat{X: 1, Y: -1 + r.rand.NormFloat64()/1000, Z: part / 2, W: part / 3}})
	}
	r.converge()
}

func TestATallyCounts3DPosesAsTransforms(t *testing.T) {
	r := audited(t)
	c, e := r.watcher(), r.spawn3(0, 0, 0)
	set(r.world, e, testgame.Body{})
	r.quiesce()
	tally := r.source.NewTally()
	r.fly(e, 0.1, 1)
	r.step(1)
	require.Positive(t, c.payload())
	assert.EqualValues(t, c.payload(), maps.Collect(tally.Components())["Transform"])
}

func TestADeltaForTheOtherKindOfTransformIsMalformed(t *testing.T) {
	// Entity 1 has a 2D transform, and entity 2 a 3D one.
	for name, record := range map[string]string{
		"3D move": "\xf4\x01\x00\x00\x00", "3D patch": "\xf3\x00\x01\x00\x00\x00\x00\x01",
		"2D move": "\xa0\x02\x00\x00", "2D patch": "\xe1\x02\x00\x00\x00\x00\x00\x01",
	} {
		r := audited(t)
		c := r.watcher()
		r.spawn(0, 0)
		r.spawn3(0, 0, 0)
		r.step(1)
		err := c.replica.Apply(append([]byte{8, 1, 0, 2, 0, 0, 0}, record...))
		assert.ErrorIs(t, err, replication.ErrMalformed, name)
		assert.ErrorContains(t, err, "another kind of transform", name)
	}
}
