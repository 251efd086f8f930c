package snapshot

import "github.com/tickwire/tickwire/ecs"

// RedundantTicks bounds how old the changes are that the section's records repeat.
func (s *Section) RedundantTicks() ecs.Tick {
	if s.ageBefore() == 1 {
		return steadyTicks
	}
	return s.Age() + s.ageBefore() + steadyTicks
}

// ageBefore returns the most ticks whose changes an earlier update of the section's clients stood for.
func (s *Section) ageBefore() ecs.Tick { return s.spanBefore + s.Interval - 1 }

// redundantSinceAge returns the tick after which a record of the changes of the last age ticks must carry all changes, so that
// one lost packet doesn't stall the entity. That takes in the update before, of up to ageBefore ticks.
// For an entity that changes steadily, it takes in the whole update that held its last change before those ticks.
func (m *Motion) redundantSinceAge(now, age, ageBefore ecs.Tick) ecs.Tick {
	start := now - min(now, age)
	if m.version > start {
		last := m.version - min(m.version, m.history.newestBase(m.version-start))
		if last > m.oldestBase && start-last < steadyTicks {
			start = last
		}
	}
	return max(start-min(start, ageBefore), m.oldestBase)
}
