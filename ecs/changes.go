package ecs

import (
	"iter"
	"math"
)

// drainedStamp marks a cell that changed in this tick and has been passed by a
// cursor since. It differs from the tick, so dirtying the cell lists it again,
// and it is later than any tick, so ChangedSince still matches.
const drainedStamp Tick = math.MaxUint32

func (s *Store[T]) dirty(c *cell[T]) {
	if c.stamp != s.tick {
		c.stamp = s.tick
		s.changed = append(s.changed, c)
	}
}

// mut dirties a cell and returns its value, or returns nil for a nil cell.
func (s *Store[T]) mut(c *cell[T]) *T {
	if c != nil {
		s.dirty(c)
	}
	return c.get()
}

func (s *Store[T]) changedSince(e Entity, since Tick) bool {
	c := s.find(e)
	return c != nil && min(c.stamp, s.tick) >= since
}

// Changed yields the components that were added or dirtied in this tick before
// the loop began and are still there, in the order of their changes. One comes
// up more than once only if it was dirtied again after a Drain.
func (s *Store[T]) Changed() iter.Seq2[Entity, *T] {
	return func(yield func(Entity, *T) bool) {
		for _, c := range s.changed {
			if !c.entity.IsZero() && !yield(c.entity, &c.value) {
				return
			}
		}
	}
}

// Cursor is a place in one store's list of changes. The zero value is ready to use.
type Cursor struct {
	tick Tick
	next int
}

// Drain yields the components that were added or dirtied since the cursor's
// last use in this tick, or since the tick began, and moves the cursor past
// them. One that is dirtied again afterwards is yielded by the next Drain.
// It lets an index follow a store in mid-tick.
//
// Unlike Changed, Drain counts as a write to the store.
func (s *Store[T]) Drain(cursor *Cursor) iter.Seq2[Entity, *T] {
	return func(yield func(Entity, *T) bool) {
		if cursor.tick != s.tick {
			*cursor = Cursor{tick: s.tick}
		}
		for end := len(s.changed); cursor.next < end; {
			c := s.changed[cursor.next]
			cursor.next++
			if cursor.next > s.drained {
				s.drained = cursor.next
				c.stamp = drainedStamp
			}
			if !c.entity.IsZero() && !yield(c.entity, &c.value) {
				return
			}
		}
	}
}

// forgetChanges moves the store on to the world's new tick.
func (s *Store[T]) forgetChanges() {
	for _, c := range s.changed[:s.drained] {
		c.stamp = s.tick
	}
	s.changed, s.drained = s.changed[:0], 0
	s.tick = s.world.tick
}
