package replication

import (
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/feed"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// commitMoves takes in the transforms that were dirtied, which are most of what changes in most games.
func (s *Source) commitMoves(moves []feed.Move, perUnit float64) {
	motions, now := s.motions, s.now
	for k := range moves {
		if ahead := k + prefetch.Distance; ahead < len(moves) {
			prefetch.Hint(&motions[moves[ahead].Index])
		}
		mv := &moves[k]
		m := &motions[mv.Index]
		p, ok := quantise(&mv.Transform, perUnit)
		if !ok || mv.Bucket == feed.Nowhere || m.noticed == now.tick || m.flags&(networked|wasPublic|hasCustom) != networked|wasPublic {
			if s.commitTransform(mv.Index, m, &mv.Transform, perUnit) {
				s.publish(mv.Index, m)
			}
			continue
		}

		// Nothing else has happened to it and all who are near see it, so this is what the general way comes to.
		if p == m.pose() {
			continue
		}
		m.advance(now.tick)
		m.moveTo(p, now.tick)
		m.noticed, m.flags = now.tick, m.flags&^tickFlags|published|shared
		if record, ok := now.moveOf(m, mv.Index, m.sharedSince(now.tick), m.fieldsTick); ok {
			s.bulletin.records.add(mv.Bucket, record.shared(mv.Index))
		} else if !s.share(mv.Bucket, mv.Index, m) {
			m.flags ^= shared | noted
			s.bulletin.notes.add(mv.Bucket, mv.Index)
		}
	}
}

// commitTransform reports whether the pose changed.
func (s *Source) commitTransform(i uint32, m *motion, t *ecs.Transform, perUnit float64) bool {
	p, ok := quantise(t, perUnit)
	if !ok {
		s.report(s.feed.Entity(i), "Transform", "", fmt.Errorf("%v is %w", *t, ErrBadTransform))
		return false
	}
	now := s.now.tick
	if p == m.pose() {
		return false
	}
	m.advance(now)
	m.moveTo(p, now)
	if m.noticed != now {
		m.noticed = now
		m.flags &^= tickFlags
	}
	return true
}

func (s *Source) commitUndirtiedTransforms(perUnit float64, complain bool) {
	for e, t := range s.transforms.All() {
		m := &s.motions[e.Index()]
		old := m.pose()
		if _, ok := quantise(t, perUnit); !ok || !s.commitTransform(e.Index(), m, t, perUnit) {
			continue
		}
		s.publish(e.Index(), m)
		if complain {
			field := "Pos"
			if old.x == m.x && old.y == m.y {
				field = "Angle"
			}
			s.report(e, "Transform", field, ErrNotDirtied)
			s.forgotten = append(s.forgotten, e)
		}
	}
}
