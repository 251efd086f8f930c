package receiver

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/paged"
)

// handles maps between the server's entities and the client's.
type handles struct {
	// byLocal is by the client's index. An entry outlives its ghost, so it is only a guess.
	byLocal paged.Array[ghostID]
	// reserved holds the server's entity for each of the client's handles that has no ghost.
	reserved map[ecs.Entity]ecs.Entity
	// referenced holds, by the server's entity, each handle that a field or an
	// event has named. Such a handle is reserved while its entity is away.
	referenced map[ecs.Entity]ecs.Entity

	recent recentHandles

	sweepAt int
	marks   map[ecs.Entity]bool // during a sweep
}

// minSweep is how many references may gather before the first sweep.
const minSweep = 1 << 10

// bind makes a ghost's handle lead to it.
func (h *handles) bind(g *ghost) { *h.byLocal.Reach(g.local.Index()) = g.id }

// ghostOf returns the ghost of one of this world's entities, or nil.
func (r *Receiver) ghostOf(local ecs.Entity) *ghost {
	if i := local.Index(); r.handles.byLocal.Has(i) {
		if g := r.ghosts.get(*r.handles.byLocal.At(i)); g != nil && g.local == local {
			return g
		}
	}
	return nil
}

// Remote returns the server's name for one of this world's entities, or zero if it has none.
func (r *Receiver) Remote(local ecs.Entity) ecs.Entity {
	if g := r.ghostOf(local); g != nil {
		return g.remote
	}
	return r.handles.reserved[local]
}

// Local returns this world's handle for one of the server's entities. It reserves one if the entity is not here.
func (r *Receiver) Local(remote ecs.Entity) ecs.Entity {
	h := &r.handles
	if h.marks != nil {
		h.marks[remote] = true
	}
	local, ok := h.referenced[remote]
	if ok || remote.IsZero() {
		return local
	}
	if g := r.ghosts.of(remote); g != nil {
		local = g.local
	} else if len(h.referenced) < r.maxEntities {
		local = r.world.Reserve()
		h.reserved[local] = remote
	} else {
		return ecs.Entity{}
	}
	h.referenced[remote] = local
	return local
}

// LocalInEvent is LocalInMessage for an entity that an event names. One that is kept for that event is alive for the handlers.
func (r *Receiver) LocalInEvent(remote ecs.Entity) ecs.Entity {
	if g := r.ghosts.of(remote); g != nil && g.is(predicted) && g.is(deleted) {
		r.predicted.predictor.OnNamedDying(g.local)
	}
	return r.LocalInMessage(remote)
}

// LocalInMessage is Local, except that an entity that has lately left keeps the handle that it had.
func (r *Receiver) LocalInMessage(remote ecs.Entity) ecs.Entity {
	if _, referenced := r.handles.referenced[remote]; !referenced && r.ghosts.of(remote) == nil {
		if local, ok := r.handles.recent.find(remote); ok {
			return local
		}
	}
	return r.Local(remote)
}

// RemoteInMessage is Remote for an entity that the client names to the server. It also knows those that have lately left.
func (r *Receiver) RemoteInMessage(local ecs.Entity) ecs.Entity {
	if remote := r.Remote(local); !remote.IsZero() {
		return remote
	}
	for pair := range r.handles.recent.newestFirst {
		if pair.local == local {
			return pair.remote
		}
	}
	return ecs.Entity{}
}

// maxRecent is how many of the entities that left last an event can still name by their old handles.
const maxRecent = 2048

// recentHandles is a ring of the handles of the entities that left last.
type recentHandles struct {
	pairs []handlePair
	next  int // where the next goes, once the ring is full
}

type handlePair struct{ local, remote ecs.Entity }

func (h *recentHandles) add(g *ghost) {
	if len(h.pairs) < maxRecent {
		h.pairs = append(slices.Grow(h.pairs, maxRecent-len(h.pairs)), handlePair{g.local, g.remote})
		return
	}
	h.pairs[h.next] = handlePair{g.local, g.remote}
	h.next = (h.next + 1) % maxRecent
}

// find returns the handle that one of the server's entities last had.
func (h *recentHandles) find(remote ecs.Entity) (ecs.Entity, bool) {
	for pair := range h.newestFirst {
		if pair.remote == remote {
			return pair.local, true
		}
	}
	return ecs.Entity{}, false
}

func (h *recentHandles) newestFirst(yield func(handlePair) bool) {
	for _, part := range [...][]handlePair{h.pairs[:h.next], h.pairs[h.next:]} {
		for _, pair := range slices.Backward(part) {
			if !yield(pair) {
				return
			}
		}
	}
}

// sweepHandles gives up the handles that no field refers to any longer, so that memory follows
// the view. It reads every field, so it waits until the references have grown enough to be worth that.
func (r *Receiver) sweepHandles() {
	h := &r.handles
	if len(h.referenced) < max(h.sweepAt, minSweep) {
		return
	}
	h.marks = map[ecs.Entity]bool{}
	for g := range r.ghosts.all() {
		r.markReferences(g)
	}
	// They go in order, so that a run replays from its seed.
	for _, remote := range slices.SortedFunc(maps.Keys(h.referenced), compareEntities) {
		if local := h.referenced[remote]; !h.marks[remote] && !r.predicted.predicts(local) {
			delete(h.referenced, remote)
			if r.ghostOf(local) == nil {
				r.world.Release(local)
				delete(h.reserved, local)
			}
		}
	}
	h.marks, h.sweepAt = nil, 2*len(h.referenced)+r.ghosts.pool.Len()
}

// markReferences decodes all of a ghost's components, which calls Local for each entity that they name.
func (r *Receiver) markReferences(g *ghost) {
	state := r.stateOf(g)
	r.affected = state.AppendComponents(r.affected[:0])
	for _, typ := range r.affected {
		if column := r.columns.OfWire(typ); column != nil && state.Has(typ) {
			_ = column.Decode(&r.reader, state) // it decoded when it arrived
		}
	}
}

func compareEntities(a, b ecs.Entity) int {
	return cmp.Or(cmp.Compare(a.Index(), b.Index()), cmp.Compare(a.Generation(), b.Generation()))
}
