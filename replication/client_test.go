package replication_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/replication"
)

func TestEnteringAndLeavingAreToldApartFromSpawnAndDelete(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	r.quiesce()
	e := r.spawn(1, 0)
	for _, change := range []func(){func() {}, func() { r.place(e, 100, 0) }, func() { r.place(e, 1, 0) }, func() { r.world.Delete(e) }} {
		change()
		r.step(2)
	}
	assert.Equal(t, []passage{{"spawn", e}, {"leave", e}, {"enter", e}, {"delete", e}}, c.log)
}

func TestStateAppliedReachesALateSubscriberAndNoLookalike(t *testing.T) {
	type applied = replication.StateApplied[testgame.Body]
	type wrapper struct{ *applied }
	type nested struct{ *wrapper }
	r := audited(t)
	c, e := r.player(0, 0)
	bus := events.BusOf(c.world)
	set(r.world, e, testgame.Body{})
	r.quiesce()

	heard := 0
	events.SubscribeOn(bus, func(ecs.Entity, *testgame.Body, *applied) { heard++ })
	events.SubscribeOn(bus, func(ecs.Entity, *testgame.Body, *wrapper) { t.Error("a struct that embeds the event was raised") })
	events.SubscribeOn(bus, func(ecs.Entity, *testgame.Body, *nested) { t.Error("a struct that embeds the event was raised") })
	mut[testgame.Body](r.world, e).Health = 5
	r.quiesce()
	assert.Equal(t, 1, heard)
}

func TestStateAppliedSaysWhichFieldsChanged(t *testing.T) {
	r := audited(t)
	c, e := r.player(0, 0)
	type notice struct{ added, name, health, glowing bool }
	var got []notice
	events.SubscribeOn(events.BusOf(c.world), func(local ecs.Entity, _ *testgame.Body, ev *replication.StateApplied[testgame.Body]) {
		glowing := ecs.StoreOf[testgame.Glowing](c.world).Has(local)
		got = append(got, notice{ev.Added, ev.Changed(testgame.BodyNameField), ev.Changed(testgame.BodyHealthField), glowing})
	})
	set(r.world, e, testgame.Body{})
	r.step(1)
	mut[testgame.Body](r.world, e).Health = 5
	set(r.world, e, testgame.Glowing{})
	r.step(1)
	// This record repeats the health, against loss, but that is no change.
	mut[testgame.Body](r.world, e).Name = "named"
	r.step(5)
	assert.Equal(t, []notice{{true, true, true, false}, {false, false, true, true}, {false, true, false, true}}, got)
}

func TestClientsOwnEntitiesAndComponentsLiveBesideReplicatedOnes(t *testing.T) {
	type sprite struct{ frame int }
	r := audited(t)
	c, me := r.player(0, 0)
	set(r.world, me, testgame.Body{})
	r.converge()
	local, spark := c.replica.Local(me), c.world.Spawn()
	set(c.world, local, sprite{3})
	set(c.world, spark, testgame.Body{Name: "spark"})
	seen[testgame.Body](c, me).Plans = "the client's own"

	require.NoError(t, r.world.SetParent(me, r.spawn(0, 0)))
	mut[testgame.Body](r.world, me).Health = 1
	r.converge()
	assert.Equal(t, &sprite{3}, seen[sprite](c, me))
	assert.Equal(t, &testgame.Body{Health: 1, Plans: "the client's own"}, seen[testgame.Body](c, me))
	assert.True(t, c.world.Alive(spark))
	assert.Zero(t, c.replica.Remote(spark))
}

func TestEntityThatTheClientDeletedComesBackWithItsNextRecord(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	parent := r.spawn(1, 0)
	child := r.spawnUnder(parent, 1, 0)
	set(r.world, parent, testgame.Body{Health: 2})
	r.converge()
	c.world.Delete(c.replica.Local(parent))
	require.ErrorIs(t, r.compare(), replication.ErrDiffers)
	r.place(child, 1.5, 0)
	assert.Equal(t, 1, r.converge())
}

func TestCompareNamesEachKindOfDifference(t *testing.T) {
	for want, spoil := range map[string]func(c *client, local ecs.Entity){
		"Body.Health: differs from the server: the server has 2, the client 3": func(c *client, e ecs.Entity) { mut[testgame.Body](c.world, e).Health++ },
		"Body.Secret":         func(c *client, e ecs.Entity) { mut[testgame.Body](c.world, e).Secret = "" },
		"Transform.Pos":       func(c *client, e ecs.Entity) { mut[ecs.Transform](c.world, e).Pos.Y += 1.0 / 64 },
		"Transform.Angle":     func(c *client, e ecs.Entity) { mut[ecs.Transform](c.world, e).Angle++ },
		"Glowing":             func(c *client, e ecs.Entity) { set(c.world, e, testgame.Glowing{}) },
		"parent":              func(c *client, e ecs.Entity) { _ = c.world.SetParent(e, ecs.Entity{}) },
		"the client lacks it": func(c *client, e ecs.Entity) { c.world.Delete(e) },
	} {
		r := audited(t)
		c, me := r.player(0, 0)
		require.NoError(t, r.world.SetParent(me, r.spawn(0, 0)))
		set(r.world, me, testgame.Body{Health: 2, Secret: "s"})
		r.converge()
		spoil(c, c.replica.Local(me))
		assert.ErrorIs(t, r.compare(), replication.ErrDiffers)
		assert.ErrorContains(t, r.compare(), "entity "+me.String()+": ")
		assert.ErrorContains(t, r.compare(), want)
	}

	r := audited(t)
	c, _ := r.player(0, 0)
	e := r.spawn(1, 0)
	r.converge()
	c.down.loss = 1
	r.place(e, 100, 0)
	r.step(1)
	assert.ErrorContains(t, r.compare(), "the client holds it, but it is out of range")
}

func TestLosslessPeerIsCompleteInEveryTick(t *testing.T) {
	r := audited(t)
	recorder := r.joinWith(replication.PeerConfig{Lossless: true})
	recorder.peer.View().SeeAll(true)
	recorder.up.loss = 1
	parent := r.spawn(0, 0)
	set(r.world, parent, testgame.Blob{Data: make([]byte, 200_000)})
	for range 10_000 {
		r.spawnUnder(parent, 1, 1)
	}
	assert.Equal(t, 1, r.converge())
	assert.True(t, recorder.replica.Complete())
}

func TestSourceCatchesUpOnTicksThatItMissed(t *testing.T) {
	r := audited(t)
	_, e := r.player(0, 0)
	set(r.world, e, testgame.Body{Health: 1})
	r.world.EndTick()
	r.converge()
	mut[testgame.Body](r.world, e).Health++
	r.place(e, 100, 0)
	r.spawn(101, 0)
	r.world.EndTick()
	assert.Equal(t, 1, r.converge())
}

func TestMalformedAcknowledgementsAreErrors(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	r.step(3)
	ack := c.replica.AppendAck(nil)
	assert.ErrorIs(t, c.peer.Acknowledge(ack[1:]), replication.ErrMalformed)
	ack[1] += 10
	assert.ErrorContains(t, c.peer.Acknowledge(ack), "never sent")
}

func TestSequenceNumbersWrap(t *testing.T) {
	r := newRig(t, replication.SourceConfig{})
	c, e := r.player(0, 0)
	c.down, c.up = pipe{loss: 0.1, delay: 1, jitter: 1}, pipe{loss: 0.1, delay: 1}
	for tick := range 70_000 {
		if tick%100 == 0 {
			set(r.world, e, testgame.Body{Health: tick})
		}
		r.step(1)
		if tick%100 == 99 {
			require.NoError(t, r.compare())
		}
	}
}

// FuzzApply feeds a replica that holds a world one packet of any bytes. It must not panic, and must recover.
func FuzzApply(f *testing.F) {
	scene := func(t testing.TB) (*rig, *client) {
		r := audited(t)
		c, me := r.player(0, 0)
		crate := ecs.NewPrototype("crate")
		ecs.Provide(crate, testgame.Body{Name: "crate"})
		item := r.world.SpawnFrom(crate)
		require.NoError(t, r.world.SetParent(item, me))
		set(r.world, item, testgame.Bag{Items: make([]int, 100), Counts: map[string]int{"a": 1}})
		set(r.world, me, testgame.Links{Target: item})
		r.spawn3(1, 2, 3)
		r.step(1)
		return r, c
	}
	r, c := scene(f)
	for tick := range 4 {
		for _, p := range c.sent {
			f.Add(p[7:])
		}
		for e := range ecs.StoreOf[testgame.Bag](r.world).All() {
			mut[testgame.Bag](r.world, e).Items[tick]++
			mut[ecs.Transform](r.world, r.world.Parent(e)).Pos.X++
		}
		for e := range ecs.StoreOf[ecs.Transform3](r.world).All() {
			at := mut[ecs.Transform3](r.world, e)
			at.Pos.Z, at.Rot = at.Pos.Z+[]float64{0.1, 1, 20, 0}[tick], ecs.AxisAngle(ecs.Vec3{X: 1}, float64(tick*tick)/10)
		}
		gone := r.spawn(1, 1)
		set(r.world, gone, testgame.Blob{Data: make([]byte, 600*tick)})
		r.step(1)
		r.world.Delete(gone)
	}

	f.Add([]byte("\xec\x07\x00\x09\x01\x00\x00\x00\x00\x02\x12\x02\x02" + "\xee\x07\x01" + "\xed\x07\x02")) // a bundle comes, goes and returns
	f.Add([]byte("\xf0\x02\x00\x00\x01"))                                                                   // a reparent to no parent
	f.Add([]byte("\xe8\x08\x0c\x00" + "\x02\x00\x00\x00\x01\xe9\x07\xf0\x02\x04\x00\x01"))                  // one in a fragment, whose parent has gone
	f.Add([]byte("\xec\x07\x00\x0b\x03\x01\x00\x00\x00\x00\x00\x10\x12\x21\x03"))                           // a bundle in 3D
	f.Add([]byte("\xf0\x02\x03\x01\x02\x04\x06\x01\x00\x00\x00\x00\x01"))                                   // a reparent that makes a transform a 3D one

	f.Fuzz(func(t *testing.T, records []byte) {
		r, c := scene(t)
		_ = c.replica.Apply(append([]byte{8, 1, 0, 2, 0, 0, 0}, records...))
		c.replica.Resync()
		r.step(2)
		r.converge()
	})
}
