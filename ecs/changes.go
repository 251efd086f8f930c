package ecs

import "math"

// drainedStamp marks a cell that changed in this tick and has been passed by a
// cursor since. It differs from the tick, so dirtying the cell lists it again,
// and it is later than any tick, so ChangedSince still matches.
const drainedStamp Tick = math.MaxUint32

// mut is Store.Mut.
func (s *storage) mut(e Entity) address {
	c := s.find(e)
	if c == nil {
		return nil
	}
	s.dirty(address(&c.value))
	return address(&c.value)
}

func (s *storage) changedSince(e Entity, since Tick) bool {
	c := s.find(e)
	return c != nil && min(c.stamp, s.world.tick) >= since
}

// Cursor is a place in one store's list of changes. The zero value is ready to use.
type Cursor struct {
	tick Tick
	next int
}

// drainNext moves a cursor past the next change whose component is still
// there, and returns that. The value is nil once the cursor has reached end.
// It is kept out of line so that no component type compiles it again.
//
//go:noinline
func (s *storage) drainNext(cursor *Cursor, end int) (Entity, address) {
	if cursor.tick != s.world.tick {
		*cursor = Cursor{tick: s.world.tick}
	}
	for cursor.next < end {
		c := s.changed[cursor.next]
		cursor.next++
		if cursor.next > int(s.drained) {
			s.drained = uint32(cursor.next)
			c.stamp = drainedStamp
		}
		if !c.entity.IsZero() {
			return c.entity, address(&c.value)
		}
	}
	return Entity{}, nil
}

// forgetChanges empties the list of changes.
func (s *storage) forgetChanges() {
	for _, c := range s.changed[:s.drained] {
		c.stamp = s.tick
	}
	s.changed, s.drained = s.changed[:0], 0
}
