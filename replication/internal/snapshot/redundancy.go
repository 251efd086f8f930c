package snapshot

import "github.com/tickwire/tickwire/ecs"

// RedundantTicks bounds how old the changes are that a shared record repeats, if neither it nor an update of its client stands for more than so many ticks.
func RedundantTicks(age ecs.Tick) ecs.Tick {
	if age == 1 {
		return steadyTicks
	}
	return 2*age + steadyTicks
}

// steadySince returns the tick after which a record for a span of ticks must carry all changes, so as to repeat the whole update,
// of up to spanBefore ticks, that held the entity's last change before the span.
// It reports false if that change is too old for the entity to count as steady.
func (m *Motion) steadySince(now, span, spanBefore ecs.Tick) (ecs.Tick, bool) {
	start := now - min(now, span)
	if m.version <= start {
		return 0, false
	}
	last := m.version - min(m.version, m.history.newestBase(m.version-start))
	return last - min(last, spanBefore), last > m.oldestBase && start-last < steadyTicks
}
