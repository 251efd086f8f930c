package ecs

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/paged"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/typemap"
)

// Tick counts the steps of a world, which starts at tick 1.
type Tick uint32

// World holds entities, their components and the systems that run on them.
//
// A World belongs to one goroutine at a time. While nobody changes it, any
// number may read it through stores and queries that were obtained beforehand.
type World struct {
	tick Tick

	records []record // by entity index; index 0 is never used
	alive   int
	paused  int // how many entities have isPaused
	parts   partLists

	// Free indices are reused oldest first, so that a batch that was deleted in
	// order comes back in order and its components need no tidying.
	firstFree, lastFree uint32

	// Both are by entity index, and only as long as their last use requires.
	links paged.Array[link]
	// heights bounds, by index, how many levels of descendants an entity has. It may be too high, and is then measured.
	heights    paged.Array[uint8]
	prototypes paged.Array[*definition]
	// hiddenChanges is nil until a reload needs it.
	hiddenChanges map[Entity][]changedPart

	attachments uint64 // how many times a child has been linked

	stores      []*storage  // by ComponentID
	firstBusy   storageLink // starts the list of those that EndTick has work for
	storeOf     typemap.Map[*storage]
	singletons  typemap.Map[any] // a *T by the type *T
	catalogue   catalogue
	transforms  *Store[Transform]
	transforms3 *Store[Transform3]
	pauses      *storage

	hooks    hookLists
	removals []removal // the Removing hooks that are running, innermost last
	doomed   []queuedDeletion
	flushing bool

	schedule schedule
	timers   timerQueue
	onPanic  func(*PanicError)

	worldSeam
	watcher watcher
}

// NewWorld returns an empty world at tick 1.
func NewWorld() *World {
	w := &World{
		tick:    1,
		records: make([]record, 1),
		parts:   partLists{nodes: make([]part, 1)},
	}
	w.worldSeam = seam.New(worldInside{w})
	w.transforms, w.transforms3 = StoreOf[Transform](w), StoreOf[Transform3](w) // first: see lastTransformID
	w.catalogue.add(&w.transforms.core, "Transform", true)
	w.catalogue.add(&w.transforms3.core, transform3Name, true)
	w.catalogue.add(w.storageOf(reflect.TypeFor[Map]()), "Map", true)
	w.catalogue.add(w.storageOf(reflect.TypeFor[Grid]()), "Grid", true)
	w.pauses = w.storageOf(reflect.TypeFor[Paused]())
	w.catalogue.add(w.pauses, "Paused", true)
	return w
}

// Tick is the number of the tick in progress.
func (w *World) Tick() Tick { return w.tick }

// EndTick runs the queued deletions, forgets what changed, packs the stores
// and starts the next tick. Every component pointer is invalid afterwards, so
// it must not be called from a query, hook or system.
//
// Its cost follows what changed in the tick, not the number of entities or of
// component types.
func (w *World) EndTick() {
	w.Flush()
	for _, hook := range w.hooks.tickEnding {
		hook()
	}
	w.tick++
	next := w.firstBusy
	w.firstBusy = 0
	for next != 0 {
		s := w.stores[next-1]
		next = s.nextBusy
		s.endTick()
	}
}

// Singleton returns the world's one value of type T, which starts as the zero
// value. The pointer is valid for the life of the world. Singletons are
// neither replicated nor saved.
func Singleton[T any](w *World) *T { return w.singleton((*T)(nil)).(*T) }

// singleton returns the world's *T, given a nil one.
func (w *World) singleton(nilPointer any) any {
	key := typemap.KeyOfValue(nilPointer)
	v := w.singletons.Get(key)
	if v == nil {
		v = reflect.New(reflect.TypeOf(nilPointer).Elem()).Interface()
		w.singletons.Add(key, v)
	}
	return v
}

// extend returns s with zero values added until index is valid.
func extend[T any](s []T, index uint32) []T {
	if missing := int(index) + 1 - len(s); missing > 0 {
		return append(s, make([]T, missing)...)
	}
	return s
}

// resized returns s in a new array of a capacity. Unlike append, it leaves the room untouched until it is used.
func resized[T any](s []T, capacity int) []T { return append(make([]T, 0, capacity), s...) }
