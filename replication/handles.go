package replication

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/paged"
)

// handles maps between the server's entities and the client's.
type handles struct {
	byLocal paged.Array[copyID] // by the client's index
	// reserved holds the server's entity for each of the client's handles that has no copy.
	reserved map[ecs.Entity]ecs.Entity
	// referenced holds, by the server's entity, each handle that a field or an
	// event has named. Such a handle is reserved while its entity is away.
	referenced map[ecs.Entity]ecs.Entity
	sweepAt    int
	marks      map[ecs.Entity]bool // during a sweep
}

// minSweep is how many references may gather before the first sweep.
const minSweep = 1 << 10

// bind makes c.local lead to c.
func (h *handles) bind(c *replicated) { *h.byLocal.Reach(c.local.Index()) = c.id }

// copyOf is nil for an entity that has none. An entry of byLocal outlives its copy, so it is only a guess.
func (r *Replica) copyOf(local ecs.Entity) *replicated {
	if i := local.Index(); r.handles.byLocal.Has(i) {
		if c := r.copies.get(*r.handles.byLocal.At(i)); c != nil && c.local == local {
			return c
		}
	}
	return nil
}

// Remote returns the server's name for one of this world's entities, or zero if it has none.
func (r *Replica) Remote(local ecs.Entity) ecs.Entity {
	if c := r.copyOf(local); c != nil {
		return c.remote
	}
	return r.handles.reserved[local]
}

// Local returns this world's handle for one of the server's entities. If the
// entity is not here the handle is not alive, and comes alive when it arrives.
// Such a handle lapses in time unless a replicated field refers to it.
func (r *Replica) Local(remote ecs.Entity) ecs.Entity {
	h := &r.handles
	if h.marks != nil {
		h.marks[remote] = true
	}
	local, ok := h.referenced[remote]
	if ok || remote.IsZero() {
		return local
	}
	if c := r.copies.at(remote.Index()); c != nil && c.remote == remote {
		local = c.local
	} else if len(h.referenced) < MaxReplicaEntities {
		local = r.world.Reserve()
		h.reserved[local] = remote
	} else {
		return ecs.Entity{}
	}
	h.referenced[remote] = local
	return local
}

// sweepHandles gives up the handles that no field refers to any longer, so that
// memory follows the view. It reads every field, so it waits until the
// references have grown enough to pay for that.
func (r *Replica) sweepHandles() {
	h := &r.handles
	if len(h.referenced) < max(h.sweepAt, minSweep) {
		return
	}
	h.marks = map[ecs.Entity]bool{}
	for c := range r.copies.all() {
		state := r.stateOf(c)
		r.affected = r.appendComponents(r.affected[:0], state)
		for _, typ := range r.affected {
			if state.has(typ) {
				_ = r.columns[typ.number].decode(&r.reader, state) // it decoded when it arrived
			}
		}
	}
	// In order, so that a run replays from its seed.
	order := func(a, b ecs.Entity) int {
		return cmp.Or(cmp.Compare(a.Index(), b.Index()), cmp.Compare(a.Generation(), b.Generation()))
	}
	for _, remote := range slices.SortedFunc(maps.Keys(h.referenced), order) {
		if local := h.referenced[remote]; !h.marks[remote] {
			delete(h.referenced, remote)
			if r.copyOf(local) == nil {
				r.world.Release(local)
				delete(h.reserved, local)
			}
		}
	}
	h.marks, h.sweepAt = nil, 2*len(h.referenced)+r.copies.records.len()
}

// arrive gives a copy its entity in the world.
func (r *Replica) arrive(c *replicated) {
	local, referenced := r.handles.referenced[c.remote]
	if referenced && r.handles.reserved[local] == c.remote {
		// Bound first, so that those who hear of the spawn can ask about it.
		c.local = local
		r.handles.bind(c)
		delete(r.handles.reserved, local)
		r.world.Revive(local)
	} else {
		c.local = r.world.Spawn()
		r.handles.bind(c)
		if referenced {
			r.handles.referenced[c.remote] = c.local // the game deleted the old one
		}
	}
	r.world.SetPrototype(c.local, r.prototypes[c.proto].label)
}

// depart takes a copy out of the world, now or once its children have gone or moved.
func (r *Replica) depart(c *replicated, deleted bool) {
	if c.flags |= copyLeaving; deleted {
		c.flags |= copyDeleted
	}
	for c != nil && c.is(copyLeaving) && c.children == 0 {
		parent := r.copies.get(c.parent)
		r.discard(c)
		if c = parent; c != nil {
			c.children--
		}
	}
}

func (r *Replica) discard(c *replicated) {
	h := &r.handles
	if r.world.Alive(c.local) {
		announce(r.bus, c.local, Left{c.local, c.is(copyDeleted)})
	}
	// A copy that has lost its index is not found by Local, which may have reserved another handle for it.
	if h.referenced[c.remote] == c.local && r.world.Alive(c.local) {
		r.world.Suspend(c.local)
		h.reserved[c.local] = c.remote
	} else {
		r.world.Delete(c.local)
		// Only now, since a hook of the deletion may have asked for the handle.
		if h.referenced[c.remote] == c.local {
			delete(h.referenced, c.remote)
		}
	}
	r.copies.free(c, r.prototypes[c.proto])
}
