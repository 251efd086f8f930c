package replication

import "github.com/tickwire/tickwire/internal/feed"

// maxSharedLen bounds a shared record, so that a client's packets fill well. A longer one takes the slow path.
const maxSharedLen = 400

// publish puts an entity's change in the bulletin: as a shared record if all who
// cover its bucket may have the same, and otherwise as a note.
func (s *Source) publish(i uint32, m *motion) {
	bucket, public := s.feed.Announce(i)
	m.flags |= published
	if bucket == feed.Nowhere || !m.is(networked) {
		return
	}
	if now := s.now.tick; m.versions[0] == now && m.barrier != now {
		if public && !m.is(hasCustom) && s.share(bucket, i, m) {
			m.flags |= shared
		} else {
			m.flags |= noted
		}
	}
	if m.versions[0] == s.now.tick {
		if m.flags &^= wasPublic; public {
			m.flags |= wasPublic
		}
	}
	if m.is(noted) {
		s.bulletin.notes.add(bucket, i)
	}
}

func (s *Source) share(bucket feed.Bucket, i uint32, m *motion) bool {
	b, since := &s.bulletin, m.sharedSince(s.now.tick)
	if !m.is(wasPublic) {
		since = m.versions[1] // the edits of a hidden change are not for repeating
	}
	if mv, ok := s.now.moveOf(m, i, since, m.fieldsTick); ok {
		b.records.add(bucket, mv.shared(i))
		return true
	}
	start := len(b.patches)
	var ok bool
	if b.patches, ok = s.appendDelta(b.patches, subject{index: i}, since, maxSharedLen); !ok {
		// The previous change may be what is large.
		if b.patches, ok = s.appendDelta(b.patches, subject{index: i}, m.versions[1], maxSharedLen); !ok {
			return false
		}
	}
	b.records.add(bucket, sharedRecord{i << 8, uint32(start), uint32(len(b.patches) - start)})
	return true
}
