package snapshot

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/pvs"
)

// A slow entity is one to which the game has given an interval. The snapshot takes in its changes as they are made, so its
// full state, its owner's records and the reports on it are always current. Only the news of a public change is held
// back, until the entity's turn. One record then carries all that was held.

// slowEntities is what a snapshot knows of the slow entities together.
type slowEntities struct {
	rules *ecs.Store[pvs.Visibility]
	// removed lists the entities that have lost their rules since the last commit.
	removed []ecs.Entity
	// deferred lists the entities whose changes wait. Some may have been released early, or deleted.
	deferred []deferredEntity
	// changed lists those that had a public change in this tick, for the recorders.
	changed []uint32
	// hastened lists those whose interval was shortened in the last commit.
	hastened []ecs.Entity
	// given counts, by interval, the entities that have had it. Each takes the next phase, so that their turns are spread evenly.
	given [pvs.MaxInterval + 1]ecs.Tick
	// longest is the longest interval that any entity has had, less 1.
	longest ecs.Tick
}

type deferredEntity struct {
	index uint32
	turn  ecs.Tick
}

// A pace is when a slow entity's turns come.
type pace struct {
	interval, phase ecs.Tick
	// extraTurn is the tick on which its interval last changed. That is a turn too, so that its clients hear of the change.
	extraTurn ecs.Tick
	// deferredSince is the version that preceded the changes that are held, or that were last released.
	deferredSince ecs.Tick
}

// nextTurn returns the first turn that is not before now.
func (p *pace) nextTurn(now ecs.Tick) ecs.Tick {
	if p.extraTurn == now {
		return now
	}
	return now + p.interval - 1 - (now+p.phase)%p.interval
}

// Interval returns the ticks between the turns of entity i. It is 1 unless the entity is slow.
func (s *Snapshot) Interval(i uint32) ecs.Tick {
	if s.motions[i].is(slow) {
		return s.details[i].rare.pace.interval
	}
	return 1
}

// LongestHold returns the most ticks for which any change may have been held.
func (s *Snapshot) LongestHold() ecs.Tick { return s.slow.longest }

// SlowChanges returns the slow entities that have had a public change in this tick, whether it is held or not.
func (s *Snapshot) SlowChanges() []uint32 { return s.slow.changed }

// commitIntervals takes in the intervals that the game has changed, and has the entities whose turn has come published.
func (s *Snapshot) commitIntervals(all bool) {
	se := &s.slow
	se.changed, se.removed, se.hastened = se.changed[:0], append(se.removed, se.hastened...), se.hastened[:0]
	for _, e := range se.removed {
		s.updateInterval(e)
	}
	se.removed = se.removed[:0]
	if all || s.audit {
		for e := range se.rules.All() {
			s.updateInterval(e)
		}
	} else {
		for e := range se.rules.Changed() {
			s.updateInterval(e)
		}
	}

	se.deferred = slices.DeleteFunc(se.deferred, func(h deferredEntity) bool {
		if h.turn <= s.now.Tick && s.motions[h.index].is(deferred) {
			s.touch(h.index, 0)
		}
		return h.turn <= s.now.Tick
	})
}

// updateInterval gives an entity the interval that its rules ask for. A shorter one takes
// effect a tick later, since this tick's turn must still release all that the longer one held.
func (s *Snapshot) updateInterval(e ecs.Entity) {
	if !s.world.Alive(e) {
		return
	}
	se, i, now := &s.slow, e.Index(), s.now.Tick
	was, wanted := s.Interval(i), ecs.Tick(1)
	if rule := se.rules.Get(e); rule != nil {
		wanted = ecs.Tick(min(max(rule.Interval, 1), pvs.MaxInterval))
	}
	if wanted == was {
		return
	}
	m, p := &s.motions[i], &s.details[i].needRare().pace
	if m.is(deferred) {
		s.touch(i, 0)
	}
	p.extraTurn = now
	if wanted < was && m.is(deferred) {
		se.hastened = append(se.hastened, e)
		return
	}
	m.set(slow, wanted > 1)
	p.interval, p.phase = wanted, se.given[wanted]%wanted
	se.given[wanted]++
	se.longest = max(se.longest, wanted-1)
}

// publishSlow holds a slow entity's public change, or on its turn releases all that was held.
func (s *Snapshot) publishSlow(bucket interest.Bucket, public bool, i uint32, m *Motion) {
	se, p, now := &s.slow, &s.details[i].rare.pace, s.now.Tick
	if m.oldestBase == now {
		m.flags &^= deferred // each client needs its full state
		return
	}
	turn := p.nextTurn(now)
	if m.version == now {
		se.changed = append(se.changed, i)
		if !m.is(deferred) {
			m.flags, p.deferredSince = m.flags|deferred, now-1
			if turn != now {
				se.deferred = append(se.deferred, deferredEntity{i, turn})
			}
		}
	}
	// Its turn is overdue only if the snapshot has missed some ticks.
	overdue := now-p.deferredSince > p.interval
	if !m.is(deferred) || turn != now && !overdue {
		return
	}
	m.flags = m.flags&^deferred | released
	if public && !overdue && !m.is(hasPerClient) && s.shareSpan(s.changes.section(1, p.interval), bucket, i) {
		m.flags |= shared
	} else {
		m.flags |= candidate
	}
}

// NewsSince returns the tick after which a client's own delta must carry the changes of an entity that has news; see [Motion.HasNews].
// The client has one update in so many ticks.
func (s *Snapshot) NewsSince(i uint32, updateTicks ecs.Tick) ecs.Tick {
	m, now := &s.motions[i], s.now.Tick
	if !m.is(released) {
		return m.RedundantSinceFor(now, updateTicks)
	}
	p := &s.details[i].rare.pace
	return min(p.deferredSince, m.redundantSinceAge(now, p.interval, p.interval+updateTicks-1))
}
