package oracle

import (
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

// This file checks guarantee 9: a handle is stable.

var (
	entityLeft     = situation{"an entity leaves a view", 5}
	deletionUndone = situation{"a mispredicted deletion is undone", 0.2}
)

// A sticker is a component of the client's own, which it gives each entity that enters.
type sticker struct {
	remote ecs.Entity
}

// A stay is an entity's time in a client's view.
type stay struct {
	handle  ecs.Entity
	since   ecs.Tick // of the state with which it entered
	missing bool     // it was not alive after the last tick
	ended   time.Time
}

type handleCheck struct {
	// inView holds the entities between Entered and Left, and left their last stays, by the server's names.
	inView, left map[ecs.Entity]stay
	// doomed holds the handles that the client's shared systems have deleted in this round.
	doomed map[ecs.Entity]bool
	// rearranged is set if they have deleted or reparented anything in this round.
	rearranged bool
	stickers   *ecs.Store[sticker]
}

func (c *client) watchHandles() {
	c.handles = handleCheck{
		inView: map[ecs.Entity]stay{}, left: map[ecs.Entity]stay{}, doomed: map[ecs.Entity]bool{},
		stickers: ecs.StoreOf[sticker](c.world),
	}
	// A rollback may put an entity under one whose deletion was predicted, and it then goes with that.
	c.world.Observe(ecs.Hooks{Deleting: func(e ecs.Entity) {
		for above := c.world.Parent(e); !above.IsZero(); above = c.world.Parent(above) {
			c.handles.doomed[e] = c.handles.doomed[e] || c.handles.doomed[above]
		}
	}})
	events.Subscribe(c.host.Bus(), func(ev *replication.Entered) { c.entered(ev.Entity) })
	events.Subscribe(c.host.Bus(), func(ev *replication.Left) { c.leaving(ev.Entity) })
}

func (c *client) entered(e ecs.Entity) {
	h, remote := &c.handles, c.remote(e)
	if _, ok := h.inView[remote]; ok {
		c.fail(stableHandles, "the server's %v enters twice", remote)
	}
	if h.stickers.Set(e, sticker{remote}) == nil {
		c.fail(stableHandles, "the server's %v is not alive as it enters", remote)
	}
	h.inView[remote] = stay{handle: e, since: c.host.Replica().Version(e)}
}

func (c *client) leaving(e ecs.Entity) {
	h, m := &c.handles, c.match
	label := h.stickers.Get(e)
	if label == nil {
		c.fail(stableHandles, "%v (the server's %v) leaves without the local component that it got on entering", e, c.remote(e))
		delete(h.inView, c.remote(e))
		return
	}
	s := h.inView[label.remote]
	if s.handle != e {
		c.fail(stableHandles, "the server's %v leaves as %v, but entered as %v", label.remote, e, s.handle)
	}
	tick := s.since
	for tick <= m.server.tick && c.saw(tick, label.remote) {
		tick++
	}
	if tick > m.server.tick {
		c.fail(stableHandles, "the server's %v leaves, but has been in view since tick %d", label.remote, s.since)
	}
	m.meet(&entityLeft, true)
	s.ended = m.now
	h.left[label.remote] = s
	delete(h.inView, label.remote)
}

func (c *client) checkHandles() {
	h := &c.handles
	for remote, s := range h.inView {
		alive := c.world.Alive(s.handle)
		switch {
		case c.remote(s.handle) != remote: // Replica.Local is not asked, since that would pin the handle
			c.fail(stableHandles, "the server's %v has lost its handle %v", remote, s.handle)
		case alive && !h.stickers.Has(s.handle):
			c.fail(stableHandles, "the server's %v has lost its local component", remote)
		case !alive && !s.missing && !c.deletedByPrediction(remote):
			c.fail(stableHandles, "the server's %v is gone, though it has not left and no system deleted it", remote)
		}
		if s.missing == alive {
			c.match.meet(&deletionUndone, alive)
			s.missing = !alive
			h.inView[remote] = s
		}
	}
	for e, counter := range c.counters.All() {
		remote := c.remote(e)
		if remote.IsZero() || predict.IsPredicted(c.world, e) {
			continue
		}
		if h.inView[remote].handle != e {
			c.fail(stableHandles, "the server's %v is here as %v, which has not entered", remote, e)
		}
		// That it names the right entity is checked with the rest of its state.
		if target, ok := h.inView[c.remote(counter.Ref)]; ok && c.showsLastWord(e) && counter.Ref != target.handle {
			c.fail(stableHandles, "the server's %v refers to %v, and not to %v", remote, counter.Ref, target.handle)
		}
	}
}

// lastWord returns the newest state that the client has been sent of an entity in its view.
func (c *client) lastWord(remote ecs.Entity) *state {
	return c.match.server.factAt(c.host.Replica().Version(c.handles.inView[remote].handle), remote).state
}

// deletedByPrediction reports whether the client's systems have deleted an entity, or an ancestor that the server gives it.
func (c *client) deletedByPrediction(remote ecs.Entity) bool {
	for range ecs.MaxDepth + 1 {
		if c.handles.doomed[c.handles.inView[remote].handle] {
			return true
		}
		truth := c.lastWord(remote)
		if truth == nil {
			break
		}
		remote = truth.parent
	}
	return false
}
