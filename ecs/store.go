package ecs

import (
	"iter"
	"reflect"
)

// ComponentID numbers the component types of one world from 0, in order of
// first use.
type ComponentID uint32

// Store holds a world's components of type T. It may be kept for the life of
// the world. A pointer that it returns is valid until the tick ends, whatever
// is added, removed or deleted meanwhile.
type Store[T any] struct {
	table[T]
	tick    Tick       // the world's, copied so that Mut need not visit the world
	changed []*cell[T] // dirtied in this tick; some may be holes by now
	drained int        // how much of changed some cursor has passed
	world   *World
	id      ComponentID
}

// anyStore is a Store of a type that the caller does not know.
type anyStore interface {
	ID() ComponentID
	Has(e Entity) bool
	Remove(e Entity) bool

	drop(e Entity) bool
	vacate(e Entity) bool
	endTick()
	changedSince(e Entity, since Tick) bool
	open()
	slots() uint32
	roster(first uint32) roster

	valueType() reflect.Type
	getValue(e Entity) reflect.Value
	setValue(e Entity, v reflect.Value) bool
	provide(p *Prototype, v reflect.Value)
}

// StoreOf returns the world's store for T, and creates it on first use. Any
// type can be a component, and there is no limit on the number of types.
func StoreOf[T any](w *World) *Store[T] {
	if s, ok := w.storeOf[reflect.TypeFor[T]()]; ok {
		return s.(*Store[T])
	}
	s := newStore[T](w)
	w.storeOf[reflect.TypeFor[T]()] = s
	return s
}

func newStore[T any](w *World) *Store[T] {
	s := &Store[T]{world: w, id: ComponentID(len(w.stores))}
	w.stores = append(w.stores, s)
	return s
}

// ID is the number by which hooks know this component type.
func (s *Store[T]) ID() ComponentID { return s.id }

// Len is the number of entities that have the component.
func (s *Store[T]) Len() int { return s.count() }

// Has reports whether e has the component.
func (s *Store[T]) Has(e Entity) bool { return s.find(e) != nil }

// Get returns e's component, or nil if it has none. After writing through the
// pointer, call Dirty.
func (s *Store[T]) Get(e Entity) *T { return s.find(e).get() }

// Mut is Get and Dirty in one.
func (s *Store[T]) Mut(e Entity) *T { return s.mut(s.find(e)) }

// Dirty notes that e's component, if it has one, changed in this tick.
func (s *Store[T]) Dirty(e Entity) { s.Mut(e) }

// Set adds the component to e or replaces its value, and dirties it. It
// returns nil if e is not alive, or if the component is new and e's deletion
// has already reached its components.
func (s *Store[T]) Set(e Entity, v T) *T {
	if c := s.find(e); c != nil {
		c.value = v
		return s.mut(c)
	}
	w := s.world
	r := w.record(e)
	if r == nil || r.flags&(isAlive|isSealed) != isAlive {
		return nil
	}
	if s.full() {
		s.grow()
	}
	if int(e.Index()) >= len(s.direct) {
		s.reach(e)
	}
	c := s.add(e)
	s.point(c)
	c.value, c.stamp = v, s.tick
	s.changed = append(s.changed, c)
	w.parts.add(&r.head, s.id)
	if s.id == w.pauses.id {
		w.refreshPause(e.Index())
	}
	for _, hook := range w.hooks.added {
		hook(e, s.id)
	}
	return &c.value
}

// Remove takes the component from e. It reports false if e has none, or if it
// is already being removed.
func (s *Store[T]) Remove(e Entity) bool {
	w := s.world
	if len(w.hooks.removing) == 0 {
		return s.drop(e)
	}
	if !s.Has(e) || !w.announceRemoval(e, s.id) {
		return false
	}
	s.drop(e) // finds nothing if a hook deleted e
	return true
}

// drop is Remove without the hooks.
func (s *Store[T]) drop(e Entity) bool {
	if !s.vacate(e) {
		return false
	}
	w := s.world
	w.parts.remove(&w.records[e.Index()].head, s.id)
	if s.id == w.pauses.id {
		w.refreshPause(e.Index())
	}
	return true
}

// All yields every component with its entity, paused or not. Components that
// are added during the loop are not visited, nor are those removed before
// their turn.
func (s *Store[T]) All() iter.Seq2[Entity, *T] {
	return func(yield func(Entity, *T) bool) {
		for slot, end := uint32(0), s.end; slot < end; slot++ {
			c := s.at(slot)
			if !c.entity.IsZero() && !yield(c.entity, &c.value) {
				return
			}
		}
	}
}

// open gives a store its first page, if it has none. Until then it takes next
// to no memory, and none of EndTick's time.
func (s *Store[T]) open() {
	if s.pages == nil {
		s.grow()
	}
}

func (s *Store[T]) grow() {
	if s.pages == nil {
		s.tick = s.world.tick
		s.world.usedStores = append(s.world.usedStores, s)
	}
	s.addPages()
}

func (s *Store[T]) endTick() {
	s.forgetChanges()
	if len(s.holes) > 0 {
		s.closeHoles()
	}
	s.tidy()
}
