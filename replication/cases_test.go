package replication_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/sender"
)

// These are situations that have broken other engines.

func TestComponentRemovedOutOfViewIsGoneOnReturn(t *testing.T) {
	for _, loss := range []float64{0, 1} { // at 1 the client never hears that it left
		r := audited(t)
		c, _ := r.player(0, 0)
		e := r.spawn(5, 0)
		set(r.world, e, testgame.Body{Health: 3})
		r.converge()

		c.down.loss = loss
		r.place(e, 100, 0)
		r.step(3)
		ecs.StoreOf[testgame.Body](r.world).Remove(e)
		r.step(3)
		r.place(e, 5, 0)
		c.down.loss = 0
		r.converge()
		assert.True(t, c.holds(e))
		assert.Nil(t, seen[testgame.Body](c, e))
	}
}

func TestEntityThatLeavesAndReturnsDuringABlackoutIsInView(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	e := r.spawn(5, 0)
	r.quiesce()

	c.down.loss = 1
	r.place(e, 100, 0)
	r.step(5)
	r.place(e, 6, 0)
	r.step(5)
	c.down.loss = 0
	r.step(10)
	assert.Equal(t, 6.0, seen[ecs.Transform](c, e).Pos.X)
	assert.Empty(t, c.log)
}

func TestComponentRemovedAndAddedBetweenAcksKeepsNothingOld(t *testing.T) {
	for ticksBetween := range 3 {
		r := audited(t)
		c, _ := r.player(0, 0)
		e := r.spawn(1, 0)
		set(r.world, e, testgame.Body{Name: "old", Health: 3})
		r.converge()

		c.down.loss = 1
		ecs.StoreOf[testgame.Body](r.world).Remove(e)
		r.step(ticksBetween)
		set(r.world, e, testgame.Body{Health: 4})
		r.step(1)
		c.down.loss = 0
		r.converge()
		assert.Equal(t, &testgame.Body{Health: 4}, seen[testgame.Body](c, e))
	}
}

func TestSlotReusedInOneTickIsNotConfused(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	old := r.spawn(1, 0)
	set(r.world, old, testgame.Body{Name: "old"})
	r.quiesce()
	oldHandle := c.replica.Local(old)

	r.world.Delete(old)
	brief := r.spawn(2, 0)
	set(r.world, brief, testgame.Glowing{})
	r.world.Delete(brief)
	heir := r.spawn(3, 0)
	require.Equal(t, []uint32{old.Index(), old.Index()}, []uint32{brief.Index(), heir.Index()})
	r.converge()

	assert.Equal(t, []passage{{"delete", old}, {"spawn", heir}}, c.log)
	assert.False(t, c.world.Alive(oldHandle))
	assert.Nil(t, seen[testgame.Body](c, heir))
	assert.Nil(t, seen[testgame.Glowing](c, heir))
}

func TestChildNeverComesBeforeItsNewParent(t *testing.T) {
	for _, parentSize := range []int{500, 5000} {
		r := audited(t)
		c, _ := r.player(0, 0)
		child := r.spawn(1, 0)
		r.converge()

		c.peer.SetRate(60, 1)
		parent := r.spawn(2, 0)
		set(r.world, parent, testgame.Blob{Data: make([]byte, parentSize)})
		require.NoError(t, r.world.SetParent(child, parent))
		c.afterApply = func() {
			require.True(t, c.holds(child))
			if p := c.world.Parent(c.replica.Local(child)); !p.IsZero() {
				require.Len(t, seen[testgame.Blob](c, parent).Data, parentSize)
			}
		}
		r.converge()
		assert.Equal(t, c.replica.Local(parent), c.world.Parent(c.replica.Local(child)))
	}
}

func TestUsedUpBudgetDelaysEntryAndEvictsNothing(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	for range 20 {
		r.spawn(1, 1)
	}
	r.quiesce()

	c.peer.SetRate(100, 1)
	for range 300 {
		r.spawn(2, 2)
	}
	assert.Greater(t, r.converge(), 20)
	require.Len(t, c.log, 300)
	for _, p := range c.log {
		assert.Equal(t, "spawn", p.what)
	}
}

func TestOwnerNeverSeesItsInventoryLeaveOnATeleport(t *testing.T) {
	for lost := range 6 {
		r := audited(t)
		c, me := r.player(0, 0)
		var decks [2]ecs.Entity
		for i := range decks {
			space := r.world.Spawn()
			set(r.world, space, ecs.Map{})
			decks[i] = r.spawnUnder(space, 0, 0)
			set(r.world, decks[i], ecs.Grid{})
			for range 300 {
				r.spawnUnder(decks[i], 500*float64(i), 1)
			}
		}
		require.NoError(t, r.world.SetParent(me, decks[0]))
		bag := r.spawnUnder(me, 0, 0)
		mine := []ecs.Entity{me, bag, r.spawnUnder(bag, 0, 0)}
		r.quiesce()

		require.NoError(t, r.world.SetParent(me, decks[1]))
		r.place(me, 500, 0)
		sent := 0
		c.onSend = func([]byte) { // one of the first packets is lost
			c.down.loss = 0
			if sent == lost {
				c.down.loss = 1
			}
			sent++
		}
		r.converge()
		assert.False(t, c.holds(decks[0]))
		for _, p := range c.log {
			assert.NotContains(t, mine, p.entity)
		}
	}
}

func TestParentAndChildSwapWithoutACycle(t *testing.T) {
	for _, loss := range []float64{0, 0.5} {
		r := audited(t)
		c, _ := r.player(0, 0)
		a := r.spawn(1, 0)
		b := r.spawnUnder(a, 1, 0)
		// Too large to share a packet, so that one's record can come without the other's.
		set(r.world, a, testgame.Blob{Data: make([]byte, 700)})
		set(r.world, b, testgame.Blob{Data: make([]byte, 700)})
		r.quiesce()

		c.down.loss = loss
		for range 21 {
			require.NoError(t, r.world.SetParent(b, ecs.Entity{}))
			require.NoError(t, r.world.SetParent(a, b))
			a, b = b, a
			r.step(2) // the replica would refuse a cycle with an error
		}
		r.converge()
		assert.Equal(t, c.replica.Local(a), c.world.Parent(c.replica.Local(b)))
		assert.Empty(t, c.log)
	}
}

func TestHandleInAListComesAliveWhenItsEntityArrives(t *testing.T) {
	r := audited(t)
	c, me := r.player(0, 0)
	far, further := r.spawn(100, 0), r.spawn(200, 0)
	set(r.world, me, testgame.Links{List: []ecs.Entity{far, further}})
	r.converge()
	list := seen[testgame.Links](c, me).List
	require.NotEqual(t, list[0], list[1])
	require.False(t, list[0].IsZero() || c.world.Alive(list[0]))

	for _, x := range []float64{1, 100, 2} {
		r.place(far, x, 0)
		r.converge()
		assert.Equal(t, x < 10, c.world.Alive(list[0]))
		assert.Equal(t, list, seen[testgame.Links](c, me).List)
	}
}

func TestReferenceToADeletedEntityIsQuietlyDead(t *testing.T) {
	r := audited(t) // the rig fails on any error from either end
	c, me := r.player(0, 0)
	target := r.spawn(1, 0)
	set(r.world, me, testgame.Links{Target: target})
	r.converge()
	r.world.Delete(target)
	r.spawn(1, 0)
	late := r.join()
	require.NoError(t, late.peer.View().AddViewer(me, 10))
	r.converge()
	for _, c := range []*client{c, late} {
		handle := seen[testgame.Links](c, me).Target
		assert.False(t, handle.IsZero() || c.world.Alive(handle))
	}
}

func TestDeletionOfAnUnsentEntitySendsNothing(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	far := r.spawn(100, 0)
	r.quiesce()

	// This one is in view, but is gone before the client's next update.
	c.peer.SetRate(0, 5)
	for r.step(1); len(c.sent) == 0; {
		r.step(1)
	}
	brief := r.spawn(1, 0)
	r.step(1)
	r.world.Delete(far)
	r.world.Delete(brief)
	for range 10 {
		r.step(1)
		assert.Zero(t, c.payload())
	}
}

func TestResyncsStartAfreshAndArePaced(t *testing.T) {
	r := audited(t)
	c, me := r.player(0, 0)
	r.quiesce()

	c.replica.Resync()
	r.step(2)
	assert.Equal(t, []passage{{"leave", me}, {"enter", me}}, c.log)

	for range 3 * sender.ResyncTicks {
		c.replica.Resync()
		r.step(1)
	}
	assert.EqualValues(t, 4, c.peer.Stats().Resyncs)
	r.converge()
}

func TestDeltaAppliesToAComponentThatCameFromThePrototype(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	crate := ecs.NewPrototype("crate")
	ecs.Provide(crate, ecs.Transform{})
	ecs.Provide(crate, testgame.Body{Name: "a crate with a long name", Health: 10})
	r.world.SpawnFrom(crate)
	r.quiesce()

	e := r.world.SpawnFrom(crate)
	r.step(1)
	assert.Less(t, c.payload(), 12, "an instance carries none of its prototype's fields")
	for _, health := range []int{0, 10} {
		mut[testgame.Body](r.world, e).Health = health
		r.step(1)
		assert.Equal(t, &testgame.Body{Name: "a crate with a long name", Health: health}, seen[testgame.Body](c, e))
	}
}

func TestMapInsideASliceChangedInPlaceIsSent(t *testing.T) {
	r := audited(t)
	c, me := r.player(0, 0)
	set(r.world, me, testgame.Bag{Pockets: []map[string]int{{"coins": 1}}})
	r.converge()
	before := seen[testgame.Bag](c, me).Pockets[0]

	mut[testgame.Bag](r.world, me).Pockets[0]["coins"] = 2
	r.step(1)
	assert.Equal(t, 2, seen[testgame.Bag](c, me).Pockets[0]["coins"])

	// Nor does the client's last state share memory with its component.
	before["coins"], seen[testgame.Bag](c, me).Pockets[0]["coins"] = 98, 99
	mut[testgame.Bag](r.world, me).Items = []int{1}
	r.step(1)
	assert.Equal(t, 2, seen[testgame.Bag](c, me).Pockets[0]["coins"])
}

func TestPacketThatCannotBeAppliedIsNotTakenAsABase(t *testing.T) {
	r := audited(t)
	c, me := r.player(0, 0)
	set(r.world, me, testgame.Body{Name: "before"})
	r.quiesce()

	mut[testgame.Body](r.world, me).Name = "after"
	c.down.loss = 1
	r.step(1)
	damaged := c.sent[0][:len(c.sent[0])-1]
	require.ErrorIs(t, c.replica.Apply(damaged), replication.ErrMalformed)
	assert.Equal(t, "before", seen[testgame.Body](c, me).Name)

	c.down.loss = 0
	r.converge()
	assert.Equal(t, "after", seen[testgame.Body](c, me).Name)
}

func TestEntityHiddenAndShownManyTimesAlwaysReappears(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	c.down, c.up = pipe{loss: 0.3, delay: 2}, pipe{loss: 0.3, delay: 2}
	e := r.spawn(100, 0)
	for round := range 300 {
		c.peer.View().Override(e, false)
		r.step(round % 7)
		c.peer.View().Override(e, true)
		r.step(10)
		r.converge()
		require.True(t, c.holds(e))
	}
}

func TestBadPositionIsAnErrorThatHarmsNothingElse(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), -1e300, 2e9} {
		r := audited(t)
		victim, e := r.player(1, 1)
		c, me := r.player(2, 2)
		r.converge()

		r.place(e, bad, 1)
		r.place(me, 3, 3)
		var problem *replication.EntityError
		require.ErrorAs(t, r.tryStep(), &problem)
		assert.Equal(t, e, problem.Entity)
		assert.ErrorIs(t, problem, replication.ErrBadTransform)
		assert.ErrorContains(t, problem, e.String())
		for _, c := range []*client{c, victim} {
			assert.Equal(t, 1.0, seen[ecs.Transform](c, e).Pos.X)
			assert.Equal(t, 3.0, seen[ecs.Transform](c, me).Pos.X)
		}

		r.place(e, 500, 1)
		r.converge()
		assert.False(t, c.holds(e))
	}
}

func TestJitterAcrossAChunkBorderCausesNoChurn(t *testing.T) {
	// Wherever the borders of the view and of the chunks fall, one of these stands on them.
	for x := 0.0; x < 8; x += 0.25 {
		r := audited(t)
		c, me := r.player(x, 0)
		var others []ecs.Entity
		for at := -32.0; at <= 32; at += 8 {
			others = append(others, r.spawn(at, 0))
		}
		jitter := func(tick int) {
			by := 0.2 * float64(tick%2*2-1)
			r.place(me, x+by, 0)
			for i, e := range others {
				r.place(e, float64(i*8-32)-by, 0)
			}
			r.step(1)
		}
		jitter(0)
		jitter(1)
		c.log = nil
		for tick := range 20 {
			jitter(tick)
		}
		assert.Empty(t, c.log, "at x = %v", x)
	}
}

func TestAuditNamesTheFieldWrittenWithoutDirty(t *testing.T) {
	r := audited(t)
	_, e := r.player(0, 0)
	set(r.world, e, testgame.Body{})
	r.converge()

	for _, forget := range []struct {
		component, field string
		write            func()
	}{
		{"Body", "Health", func() { ecs.StoreOf[testgame.Body](r.world).Get(e).Health++ }},
		{"Transform", "Pos", func() { ecs.StoreOf[ecs.Transform](r.world).Get(e).Pos.X += 100 }},
	} {
		forget.write()
		var problem *replication.EntityError
		require.ErrorAs(t, r.tryStep(), &problem)
		assert.Equal(t, &replication.EntityError{Entity: e, Component: forget.component, Field: forget.field, Err: replication.ErrNotDirtied}, problem)
		r.converge() // it is reported once, and sent
	}
}

func TestEmbeddedGenericStructIsReplicated(t *testing.T) {
	r := audited(t)
	c, e := r.player(0, 0)
	set(r.world, e, testgame.Timed{Stamped: testgame.Stamped[int]{Value: 7}})
	r.converge()
	assert.Equal(t, 7, seen[testgame.Timed](c, e).Value)
}
