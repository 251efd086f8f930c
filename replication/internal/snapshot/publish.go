package snapshot

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// MaxSharedLen bounds a shared record, so that a client's packets fill well. A longer change is encoded for each client.
const MaxSharedLen = 400

// publishTouched publishes the entities that were touched in this tick, unless a move has done so already.
func (s *Snapshot) publishTouched() {
	for _, i := range s.touched {
		m := &s.motions[i]
		if m.fieldsChanged == s.now.Tick || m.oldestBase == s.now.Tick {
			s.encoder.cacheEntries(&s.details[i])
		}
		if !m.is(published) {
			s.publish(i, m)
		}
	}
}

// publish puts an entity in the change set: as a shared record if all clients that cover its
// bucket may have the same bytes, and otherwise as a candidate for each client to judge.
func (s *Snapshot) publish(i uint32, m *Motion) {
	bucket, public := s.interest.Announce(i)
	m.flags |= published
	if bucket == interest.Nowhere || !m.is(networked) {
		return
	}
	now := s.now.Tick
	if m.version == now && !public && m.is(hasEditLog) {
		s.details[i].rare.hiddenChange = now
	}
	switch {
	case m.is(slow):
		s.publishSlow(bucket, public, i, m)
	case m.version != now:
	case m.oldestBase == now: // it is a candidate already, and each client needs its full state
	case public && !m.is(hasPerClient):
		s.shareOrFlag(bucket, i, m)
	default:
		m.flags |= candidate
	}
	if m.version == now {
		m.set(wasPublic, public)
	}
	if m.is(candidate) {
		s.changes.candidates.add(bucket, i)
	}
}

// shareOrFlag adds an entity's change to the shared records, or flags the entity as a candidate if the record is too long.
func (s *Snapshot) shareOrFlag(bucket interest.Bucket, i uint32, m *Motion) {
	since := m.RedundantSince(s.now.Tick)
	if !m.is(wasPublic) {
		since = m.previous // the edits of a hidden change must not be repeated in public
	}
	if s.shareMove(&s.changes.usual, bucket, i, since) {
		m.flags |= shared
		s.changes.usual.noteRepeat(since < m.previous)
		return
	}
	if s.sharePatch(&s.changes.usual, bucket, i, since, m.previous) {
		m.flags |= shared
	} else {
		m.flags |= candidate
	}
}

// shareMove adds to a section the changes after since, as a move. It reports false if no move will do.
func (s *Snapshot) shareMove(section *Section, bucket interest.Bucket, i uint32, since ecs.Tick) bool {
	m := &s.motions[i]
	if m.is(spatial) {
		records, ok := s.appendMove3(s.changes.patches, i, since, m.fieldsChanged, false)
		if ok {
			s.changes.addPatch(section, bucket, i, records)
		}
		return ok
	}
	move, ok := m.packMove(s.now, i, since, m.fieldsChanged)
	if ok {
		section.addMove(bucket, i, move)
	}
	return ok
}

// sharePatch adds to a section the changes after redundant, or else only those after since. It reports false if even that is too long.
func (s *Snapshot) sharePatch(section *Section, bucket interest.Bucket, i uint32, redundant, since ecs.Tick) bool {
	patches, fits := s.encoder.AppendDelta(s.changes.patches, Subject{Index: i}, redundant, MaxSharedLen)
	if !fits { // the repeated changes may be what is large
		patches, fits = s.encoder.AppendDelta(patches, Subject{Index: i}, since, MaxSharedLen)
	}
	if fits {
		s.changes.addPatch(section, bucket, i, patches)
	}
	return fits
}
