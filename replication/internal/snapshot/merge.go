package snapshot

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// MaxSpan is the most ticks whose changes can be merged.
const MaxSpan = historyTicks - 1

// merger is the scratch space of [Snapshot.Merge].
type merger struct {
	sources  []pastSection
	entities []uint32
	listed   []bool // by entity index: it is among entities
}

// Merge adds to the change set the sections for a span of up to [MaxSpan] ticks. They have one record, of the entity as it is
// now, in place of all the shared records of those ticks. It must not run at the same time as any reader, nor twice for one span.
//
// SpanBefore is the longest span of the clients' earlier updates. It is past span if their updates are uneven, as when a rate does
// not divide the tick rate. Only then is a span of 1 worth merging, since its records repeat more than the tick's own do.
func (s *Snapshot) Merge(span, spanBefore ecs.Tick) {
	g := &s.merger
	g.sources, g.entities, g.listed = g.sources[:0], g.entities[:0], grown(g.listed, len(s.motions))
	for ago := range min(span, s.now.Tick) {
		if past := &s.changes.history[(s.now.Tick-ago)%historyTicks]; past.tick == s.now.Tick-ago {
			g.sources = append(g.sources, past.own...)
		}
	}
	// An entity whose interval has changed goes by the longest, since that section reaches back furthest.
	slices.SortStableFunc(g.sources, func(a, b pastSection) int { return cmp.Compare(b.interval, a.interval) })
	for _, source := range g.sources {
		first := len(g.entities)
		for _, i := range source.entities {
			if !g.listed[i] {
				g.listed[i], g.entities = true, append(g.entities, i)
			}
		}
		if len(g.entities) > first {
			section := s.changes.section(span, source.interval)
			section.spanBefore = spanBefore
			s.mergeInto(section, g.entities[first:])
		}
	}
	for _, i := range g.entities {
		g.listed[i] = false
	}
	s.changes.finish()
}

func (s *Snapshot) mergeInto(section *Section, entities []uint32) {
	for k, i := range entities {
		if ahead := k + prefetch.Distance; ahead < len(entities) {
			prefetch.Hint(&s.motions[entities[ahead]])
		}
		m := &s.motions[i]
		bucket, public := s.interest.Locate(i)
		if bucket == interest.Nowhere || m.version == m.oldestBase {
			continue // each client has been sent a leave or a full state since, or has one pending
		}
		if !public || m.is(hasPerClient) || !s.shareSpan(section, bucket, i) {
			section.unshared.add(bucket, i)
		}
	}
}

// shareSpan adds to a section a record of all that has changed of a public entity within the section's age. If there is room, the
// record also repeats earlier changes, so that one lost packet doesn't stall it. It reports false if there can be none.
func (s *Snapshot) shareSpan(section *Section, bucket interest.Bucket, i uint32) bool {
	m, now := &s.motions[i], s.now.Tick
	since := max(now-min(now, section.Age()), m.oldestBase)
	redundant := m.redundantSinceAge(now, section.Age(), section.ageBefore())
	if m.is(hasEditLog) {
		// The edits of a hidden change must not be repeated in public.
		hidden := s.details[i].rare.hiddenChange
		if hidden > since {
			return false
		}
		redundant = max(redundant, hidden)
	}
	if m.poseChanged > redundant && s.shareMove(section, bucket, i, redundant) {
		return true
	}
	return s.sharePatch(section, bucket, i, redundant, since)
}
