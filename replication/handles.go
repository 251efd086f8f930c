package replication

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// handles maps between the server's entities and the client's.
type handles struct {
	byLocal []handle // by the client's index
	// referenced holds, by the server's entity, each handle that a field or an
	// event has named. Such a handle is reserved while its entity is away.
	referenced map[ecs.Entity]ecs.Entity
	sweepAt    int
	marks      map[ecs.Entity]bool // during a sweep
}

type handle struct {
	local, remote ecs.Entity
	copy          *replicated // nil while it is only reserved
}

// minSweep is how many references may gather before the first sweep.
const minSweep = 1 << 10

func (h *handles) bind(local, remote ecs.Entity, c *replicated) {
	for int(local.Index()) >= len(h.byLocal) {
		h.byLocal = append(h.byLocal, handle{})
	}
	h.byLocal[local.Index()] = handle{local, remote, c}
}

func (h *handles) find(local ecs.Entity) handle {
	if i := local.Index(); int64(i) < int64(len(h.byLocal)) && h.byLocal[i].local == local {
		return h.byLocal[i]
	}
	return handle{}
}

func (r *Replica) copyOf(local ecs.Entity) *replicated { return r.handles.find(local).copy }

// Remote returns the server's name for one of this world's entities, or zero if it has none.
func (r *Replica) Remote(local ecs.Entity) ecs.Entity { return r.handles.find(local).remote }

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
	if c := r.copies[remote.Index()]; c != nil && c.remote == remote {
		local = c.local
	} else if len(h.referenced) < MaxReplicaEntities {
		local = r.world.Reserve()
		h.bind(local, remote, nil)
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
	for _, c := range r.copies {
		state := layered{&c.fields, c.proto, r.schema}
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
				h.bind(local, ecs.Entity{}, nil)
			}
		}
	}
	h.marks, h.sweepAt = nil, 2*len(h.referenced)+len(r.copies)
}

// arrive gives a copy its entity in the world.
func (r *Replica) arrive(c *replicated) {
	local, referenced := r.handles.referenced[c.remote]
	if referenced && r.copyOf(local) == nil {
		// Bound first, so that those who hear of the spawn can ask about it.
		c.local = local
		r.handles.bind(local, c.remote, c)
		r.world.Revive(local)
	} else {
		c.local = r.world.Spawn()
		r.handles.bind(c.local, c.remote, c)
		if referenced {
			r.handles.referenced[c.remote] = c.local // the game deleted the old one
		}
	}
	if c.proto.label != nil {
		r.world.SetPrototype(c.local, c.proto.label)
	}
}

// depart takes a copy out of the world, now or once its children have gone or moved.
func (r *Replica) depart(c *replicated, deleted bool) {
	if c.flags |= copyLeaving; deleted {
		c.flags |= copyDeleted
	}
	for c != nil && c.is(copyLeaving) && c.children == 0 {
		parent := c.parent
		r.discard(c)
		if c = parent; c != nil {
			c.children--
		}
	}
}

// maxSpareCopies bounds the records kept for reuse: about what crossing a chunk border brings in.
const maxSpareCopies = 512

func (r *Replica) discard(c *replicated) {
	alive := r.world.Alive(c.local)
	if alive {
		announce(r.bus, c.local, Left{c.local, c.is(copyDeleted)})
	}
	if _, referenced := r.handles.referenced[c.remote]; referenced && r.world.Alive(c.local) {
		r.world.Suspend(c.local)
		r.handles.bind(c.local, c.remote, nil)
	} else {
		delete(r.handles.referenced, c.remote)
		r.world.Delete(c.local)
		if r.copyOf(c.local) == c {
			r.handles.bind(c.local, ecs.Entity{}, nil)
		}
	}
	if r.copies[c.remote.Index()] == c {
		delete(r.copies, c.remote.Index())
	}
	r.live, r.bytes = r.live-1, r.bytes-c.bytes
	if len(r.spare) < maxSpareCopies {
		c.fields.clear()
		*c = replicated{fields: c.fields}
		r.spare = append(r.spare, c)
	}
}

func (r *Replica) newCopy(remote ecs.Entity) *replicated {
	var c *replicated
	if n := len(r.spare); n > 0 {
		c, r.spare = r.spare[n-1], r.spare[:n-1]
	} else {
		c = &replicated{}
	}
	c.remote = remote
	r.live++
	r.copies[remote.Index()] = c
	return c
}
