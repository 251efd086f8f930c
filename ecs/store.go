package ecs

import "iter"

// ComponentID numbers the component types of one world from 0, in order of
// first use.
type ComponentID uint32

// Store holds a world's components of type T. It may be kept for the life of
// the world. A pointer that it returns is valid until the tick ends, whatever
// is added, removed or deleted meanwhile.
type Store[T any] struct {
	// Each method here is compiled twice for every component type of a game,
	// used or not. Whatever does not need T belongs in storage.
	_    [0]*T // forbids converting a store to one of another type
	core storage
}

// StoreOf returns the world's store for T, and creates it on first use. Any
// type can be a component, and there is no limit on the number of types.
func StoreOf[T any](w *World) *Store[T] { return (*Store[T])(address(w.storageFor((*T)(nil)))) }

// ID is the number by which hooks know this component type.
func (s *Store[T]) ID() ComponentID { return s.core.id }

// Len is the number of entities that have the component.
func (s *Store[T]) Len() int { return s.core.count() }

// Has reports whether e has the component.
func (s *Store[T]) Has(e Entity) bool { return s.core.find(e) != nil }

// Get returns e's component, or nil if it has none. After writing through the
// pointer, call Dirty.
func (s *Store[T]) Get(e Entity) *T { return (*T)(s.core.get(e)) }

// Mut is Get and Dirty in one.
func (s *Store[T]) Mut(e Entity) *T { return (*T)(s.core.mut(e)) }

// Dirty notes that e's component, if it has one, changed in this tick.
func (s *Store[T]) Dirty(e Entity) { s.core.mut(e) }

// Set adds the component to e or replaces its value, and dirties it. It
// returns nil if e is not alive, or if the component is new and e's deletion
// has already reached its components.
func (s *Store[T]) Set(e Entity, v T) *T {
	value, announce := s.core.put(e)
	if value != nil {
		*(*T)(value) = v
	}
	if announce {
		s.core.announce(e)
	}
	return (*T)(value)
}

// Remove takes the component from e. It reports false if e has none, or if it
// is already being removed.
func (s *Store[T]) Remove(e Entity) bool { return s.core.remove(e) }

// All yields every component with its entity, paused or not. Components that
// are added during the loop are not visited, nor are those removed before
// their turn.
func (s *Store[T]) All() iter.Seq2[Entity, *T] {
	return func(yield func(Entity, *T) bool) {
		for slot := range s.core.end {
			c := s.core.at(slot)
			if c.entity.bits != 0 && !yield(c.entity, (*T)(address(&c.value))) {
				return
			}
		}
	}
}

// Changed yields the components that were added or dirtied in this tick before the loop began and are still there, in
// the order of their changes. A component is yielded more than once only if it was dirtied again after a Drain.
func (s *Store[T]) Changed() iter.Seq2[Entity, *T] {
	return func(yield func(Entity, *T) bool) {
		for _, c := range s.core.changed {
			if c.entity.bits != 0 && !yield(c.entity, (*T)(address(&c.value))) {
				return
			}
		}
	}
}

// Drain yields the components that were added or dirtied since the cursor's
// last use in this tick, or since the tick began, and moves the cursor past
// them. One that is dirtied again afterwards is yielded by the next Drain.
// It lets an index follow a store in mid-tick.
//
// Unlike Changed, Drain counts as a write to the store.
func (s *Store[T]) Drain(cursor *Cursor) iter.Seq2[Entity, *T] {
	return func(yield func(Entity, *T) bool) {
		for end := len(s.core.changed); ; {
			e, value := s.core.drainNext(cursor, end)
			if value == nil || !yield(e, (*T)(value)) {
				return
			}
		}
	}
}
