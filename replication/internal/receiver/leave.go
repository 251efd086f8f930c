package receiver

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/transform"
)

// leave takes an entity out of the world, now or once its children have gone or moved.
func (r *Receiver) leave(g *ghost, wasDeleted bool) {
	g.flags |= leaving
	if wasDeleted {
		g.flags |= deleted
	}
	for g != nil && g.is(leaving) && g.children == 0 {
		parent := r.ghosts.get(g.parent)
		r.despawn(g)
		r.ghosts.free(g, r.prototypes[g.prototype])
		if parent != nil {
			parent.children--
		}
		g = parent
	}
}

// dropChildOf counts one child fewer for a ghost, which may be nil. One that stayed only for that child now leaves.
func (r *Receiver) dropChildOf(parent *ghost) {
	if parent == nil {
		return
	}
	parent.children--
	if parent.is(leaving) {
		r.leave(parent, false)
	}
}

// KeepDeleted makes each entity that the server deletes stay in the world until [Receiver.FinishDeletions],
// so that the events of its last tick can find it.
func (r *Receiver) KeepDeleted() { r.keepsDying = true }

// leaveDeleted is leave for an entity that was deleted. The list of the dying counts as one of its children.
func (r *Receiver) leaveDeleted(g *ghost) {
	if r.keepsDying {
		g.children++
		r.dying = append(r.dying, g)
	}
	r.leave(g, true)
}

// FinishDeletions takes the entities that were deleted out of the world.
func (r *Receiver) FinishDeletions() {
	if len(r.dying) == 0 {
		return
	}
	dying := r.dying
	r.dying = nil // a handler may panic half way
	for _, g := range dying {
		r.dropChildOf(g)
	}
	r.dying = dying[:0]
	r.WriteDeferred()
}

// A retention keeps a ghost for the events of a tick. It counts as one of its children.
type retention struct {
	ghost *ghost
	// tick is the server's, and since is the world's own when the retention began.
	tick, since ecs.Tick
}

// maxRetained bounds the retentions. Past it an entity leaves as usual.
const maxRetained = 4096

// Retain keeps one of the server's entities from leaving until [Receiver.ReleaseRetained] reaches a tick.
func (r *Receiver) Retain(remote ecs.Entity, tick ecs.Tick) {
	if g := r.ghosts.of(remote); g != nil && len(r.retained) < maxRetained {
		g.children++
		r.retained = append(r.retained, retention{g, tick, r.world.Tick()})
	}
}

// ReleaseRetained ends the retentions up to a tick, and those that have lasted for more than most ticks at both
// ends, so that a hitch at either does not count. They leave with the next [Receiver.FinishDeletions].
func (r *Receiver) ReleaseRetained(upTo, most ecs.Tick) {
	for len(r.retained) > 0 {
		first := r.retained[0]
		expired := r.world.Tick()-first.since > most && r.tick > first.tick+most
		if first.tick > upTo && !expired {
			return
		}
		r.dying, r.retained = append(r.dying, first.ghost), r.retained[1:]
	}
}

// despawn takes a ghost's entity out of the world. Its handle stays reserved if anything refers to it.
func (r *Receiver) despawn(g *ghost) {
	h := &r.handles
	if g.is(predicted) {
		r.predicted.remove(g)
		h.referenced[g.remote] = g.local // a predicted field may name it, and the server's value has yet to be decoded
		r.predicted.predictor.OnLeave(g.local, g.is(entered) && r.events.HearsLeft())
	}
	r.rescueChildren(g.local)
	if g.is(entered) && r.world.Alive(g.local) {
		r.events.Left(g.local, g.is(deleted))
	}
	h.recent.add(g)
	r.world.Suspend(g.local)
	// This comes last, since a hook of the deletion may have asked for the handle.
	if h.referenced[g.remote] == g.local {
		h.reserved[g.local] = g.remote
	} else {
		r.world.Release(g.local)
	}
}

// rescueChildren moves out from under an entity all that must outlive it. The ghost has no children
// by now, so these are entities that the world has under another parent than the server does.
func (r *Receiver) rescueChildren(e ecs.Entity) {
	for child := range r.world.Children(e) {
		isPredicted := r.predicted.predicts(child)
		if !isPredicted && r.ghostOf(child) == nil {
			r.rescueChildren(child) // it is the client's own, and goes with its parent
			continue
		}
		transform.Detach(r.world, child)
		if isPredicted {
			r.predicted.predictor.OnOrphaned(child)
		} else {
			r.deferWrite(r.ghostOf(child))
		}
	}
}
