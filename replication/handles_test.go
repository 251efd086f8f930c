package replication_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication"
)

func TestDeletedEntityComesBackAfterAnotherHasTakenItsLocalIndex(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	e := r.spawn(1, 0)
	r.converge()
	local := c.replica.Local(e)
	c.world.Delete(local)
	other := r.spawn(2, 0)
	r.step(1)
	require.Equal(t, local.Index(), c.replica.Local(other).Index())

	r.place(e, 1.5, 0)
	r.step(1)
	assert.NoError(t, r.compare())
	assert.Equal(t, other, c.replica.Remote(c.replica.Local(other)))
}

func TestEntityThatAHookNamesWhileItIsTakenOutCanReturn(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	e := r.spawn(1, 0)
	r.converge()
	c.world.Observe(ecs.Hooks{Deleting: func(ecs.Entity) { c.replica.Local(e) }})
	r.place(e, 100, 0)
	r.step(1)
	r.place(e, 1, 0)
	r.step(1)
	assert.NoError(t, r.compare())
}

func TestHandleOfAnEntityWhoseIndexWasReusedIsGivenUp(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	old := r.spawn(1, 0)
	r.converge()
	var left ecs.Entity
	events.Subscribe(events.BusOf(c.world), func(ev *replication.Left) {
		left = ev.Entity
		c.replica.Local(old)
	})
	r.world.Delete(old)
	require.Equal(t, old.Index(), r.spawn(2, 0).Index())
	r.converge()
	require.NotZero(t, left)

	// Enough references for a sweep.
	for i := range uint32(2000) {
		c.replica.Local(ecs.EntityAt(100+i, 1))
	}
	r.step(1)
	assert.Zero(t, c.replica.Remote(left))
}

func TestDeletedEntityIsFoundByNameAfterAnotherHasTakenItsIndex(t *testing.T) {
	// setUp returns a client that keeps a deleted entity for the events of its tick, and that entity's two names.
	setUp := func(t *testing.T) (c *client, remote, local ecs.Entity) {
		r := audited(t)
		c, _ = r.player(0, 0)
		seam.Of(c.replica).KeepDeleted()
		r.converge()
		events.Subscribe(events.BusOf(c.world), func(ev *replication.Entered) {
			if c.replica.Remote(ev.Entity) == remote {
				local = ev.Entity // Local would count as a reference to it
			}
		})
		remote = r.spawn(1, 0)
		r.converge()
		r.world.Delete(remote)
		next := r.spawn(2, 0)
		require.Equal(t, remote.Index(), next.Index())
		r.step(1)
		require.True(t, c.holds(next))
		require.True(t, c.world.Alive(local))
		return c, remote, local
	}
	t.Run("by a field and then an event", func(t *testing.T) {
		c, remote, local := setUp(t)
		assert.Equal(t, local, c.replica.Local(remote))
		assert.Equal(t, local, seam.Of(c.replica).LocalInEvent(remote))
		seam.Of(c.replica).FinishDeletions()
		assert.False(t, c.world.Alive(local))
		assert.Equal(t, local, seam.Of(c.replica).LocalInEvent(remote))
	})
	t.Run("to be kept for an event that is on its way", func(t *testing.T) {
		c, remote, local := setUp(t)
		seam.Of(c.replica).Retain(remote, c.replica.Tick())
		seam.Of(c.replica).FinishDeletions()
		assert.True(t, c.world.Alive(local))
		seam.Of(c.replica).ReleaseRetained(c.replica.Tick(), 0)
		seam.Of(c.replica).FinishDeletions()
		assert.False(t, c.world.Alive(local))
	})
}
