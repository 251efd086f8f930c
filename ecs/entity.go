package ecs

import (
	"fmt"
	"iter"
	"math"
)

// MaxEntities bounds entity indices. Indices start at 1, stay dense and are
// reused, so a world holds at most MaxEntities-1 live and reserved handles.
const MaxEntities = 1 << 24

// Entity is a handle to an entity of one World. It is comparable and may be
// kept for any length of time: once its entity is deleted, it never refers to
// another. The zero Entity means "none".
type Entity struct {
	bits uint64 // generation<<32 | index, so that one comparison checks both
}

// EntityAt builds a handle from its parts. A handle that no world gave out is
// safe everywhere: it is not alive.
func EntityAt(index, generation uint32) Entity {
	return Entity{uint64(generation)<<32 | uint64(index)}
}

// Index is a small number that no other live or reserved handle shares.
func (e Entity) Index() uint32 { return uint32(e.bits) }

// Generation tells apart the entities that have used one index. It starts at 1.
func (e Entity) Generation() uint32 { return uint32(e.bits >> 32) }

// IsZero reports whether e means "none".
func (e Entity) IsZero() bool { return e.bits == 0 }

// String gives the index and the generation, as in "12v3", or "none".
func (e Entity) String() string {
	if e.IsZero() {
		return "none"
	}
	return fmt.Sprintf("%dv%d", e.Index(), e.Generation())
}

// record is what a world knows about one entity index.
type record struct {
	generation uint32
	head       uint32 // first of the entity's parts; on a free index, the next free index
	flags      flags
}

type flags uint8

const (
	isAlive    flags = 1 << iota
	isReserved       // not alive, but the handle is spoken for
	isQueued         // to be deleted at the next Flush
	isDying          // its deletion has begun
	isSealed         // its deletion has reached its components, so it takes no new ones
	isPaused         // it or an ancestor has the Paused component
)

// record returns the record of a current handle, or nil. Spawning moves records.
func (w *World) record(e Entity) *record {
	if index := uint(e.Index()); index < uint(len(w.records)) && w.records[index].generation == e.Generation() {
		return &w.records[index]
	}
	return nil
}

// is reports whether e is a current handle with any of the given flags.
func (w *World) is(e Entity, f flags) bool {
	r := w.record(e)
	return r != nil && r.flags&f != 0
}

// entityAt returns the current handle of an index in use.
func (w *World) entityAt(index uint32) Entity {
	return EntityAt(index, w.records[index].generation)
}

// Alive reports whether e is an entity of this world now.
func (w *World) Alive(e Entity) bool { return w.is(e, isAlive) }

// Len is the number of live entities.
func (w *World) Len() int { return w.alive }

// Entities yields the live entities by index. One that is spawned during the
// loop may or may not be visited.
func (w *World) Entities() iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		for index := range uint32(len(w.records)) {
			if w.records[index].flags&isAlive != 0 && !yield(w.entityAt(index)) {
				return
			}
		}
	}
}

// Spawn creates an entity with no components. It panics if the world is full;
// see MaxEntities.
func (w *World) Spawn() Entity {
	e := w.allocate()
	w.enliven(e)
	return e
}

// Reserve returns a distinct handle that is not alive until Revive is called.
// A replica uses it for a reference to an entity that has yet to arrive. It
// panics if the world is full; see MaxEntities.
func (w *World) Reserve() Entity {
	e := w.allocate()
	w.records[e.Index()].flags = isReserved
	return e
}

// Revive makes a reserved handle a live entity with no components. It ignores
// any other handle.
func (w *World) Revive(e Entity) {
	if w.is(e, isReserved) {
		w.enliven(e)
	}
}

// Release gives up a reserved handle for good. It ignores any other handle.
func (w *World) Release(e Entity) {
	if w.is(e, isReserved) {
		w.recycle(e.Index())
	}
}

func (w *World) allocate() Entity {
	if index := w.firstFree; index != 0 {
		r := &w.records[index]
		w.firstFree, r.head = r.head, 0
		return EntityAt(index, r.generation)
	}
	if len(w.records) == MaxEntities {
		panic("ecs: the world is full: it has used MaxEntities indices")
	}
	if len(w.records) == cap(w.records) {
		w.records = resized(w.records, 2*len(w.records))
	}
	w.records = append(w.records, record{generation: 1})
	return EntityAt(uint32(len(w.records)-1), 1)
}

func (w *World) enliven(e Entity) {
	w.records[e.Index()].flags = isAlive
	w.alive++
	for _, hook := range w.hooks.spawned {
		hook(e)
	}
}

// recycle frees an index, unless its generations have run out: starting them
// again could bring a stale handle back to life.
func (w *World) recycle(index uint32) {
	r := &w.records[index]
	r.flags = 0
	if r.generation == math.MaxUint32 {
		return
	}
	r.generation++
	if w.firstFree == 0 {
		w.firstFree = index
	} else {
		w.records[w.lastFree].head = index
	}
	w.lastFree = index
}
