package replication

import (
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/feed"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// maxSharedLen bounds a shared record, so that a client's packets fill well. A longer one takes the slow path.
const maxSharedLen = 400

// commit brings the last sent state up to this tick, and writes the bulletin.
func (s *Source) commit() {
	// The world's change lists cover one tick, so a source that missed one reads everything.
	first, missed := s.now.tick == 0, s.world.Tick() != s.now.tick+1
	all := first || missed
	s.now.tick = s.world.Tick()
	s.bulletin.reset(s.now.tick)
	s.noticed = s.noticed[:0]

	if s.audit {
		for _, e := range s.feed.Audit() {
			s.report(e, "Visibility", "", ErrNotDirtied)
		}
	}
	touches, moves := s.feed.Update()
	for _, t := range touches {
		s.restructure(t.Index)
		if t.From != feed.Nowhere {
			s.bulletin.notes.add(t.From, t.Index)
		}
	}
	if first {
		for e := range s.world.Entities() {
			s.restructure(e.Index())
		}
	}
	s.now.width = indexWidth(len(s.motions))

	s.commitComponents(all)
	// Transforms come last, so that one that only moved is published while it is still in the cache.
	perUnit := 1 / s.schema.step
	for k := range moves {
		if ahead := k + prefetch.Distance; ahead < len(moves) {
			prefetch.Hint(&s.motions[moves[ahead].Index])
		}
		mv := &moves[k]
		switch m := &s.motions[mv.Index]; {
		case !s.commitTransform(mv.Index, m, &mv.Transform, perUnit):
		case mv.Bucket != feed.Nowhere:
			s.publishIn(mv.Bucket, true, mv.Index, m)
		default:
			s.publish(mv.Index, m)
		}
	}
	if all || s.audit {
		s.commitUndirtiedTransforms(perUnit, !all)
	}
	for _, i := range s.noticed {
		if m := &s.motions[i]; m.fieldsTick == s.now.tick || m.barrier == s.now.tick {
			s.abridge(&s.details[i])
		}
		if m := &s.motions[i]; !m.is(published) {
			s.publish(i, m)
		}
	}
	s.bulletin.seal()
}

// notice lists entity i for publishing.
func (s *Source) notice(i uint32, flags entityFlags) *motion {
	m := &s.motions[i]
	if m.noticed != s.now.tick {
		m.noticed = s.now.tick
		m.flags &^= tickFlags
		s.noticed = append(s.noticed, i)
	}
	m.flags |= flags
	return m
}

// enlist makes an entity one that clients are sent, for the rest of its life.
func (s *Source) enlist(i uint32) {
	if !s.motions[i].is(networked) {
		s.notice(i, networked|noted)
	}
}

// restructure follows a spawn, a deletion, or a change of parent or of having a transform.
func (s *Source) restructure(i uint32) {
	if int(i) >= len(s.motions) {
		s.motions, s.details = lengthened(s.motions, int(i)+1), lengthened(s.details, int(i)+1)
	}
	m, d, e := s.notice(i, noted), &s.details[i], s.feed.Entity(i)
	if m.generation != e.Generation() {
		*m = motion{generation: e.Generation(), noticed: m.noticed, flags: noted}
		d.fields.clear()
		*d = detail{fields: d.fields, born: s.now.tick}
		s.blobs.forget(i)
		if !e.IsZero() {
			s.adoptPrototype(e, d)
		}
	}
	if e.IsZero() {
		return
	}
	parent, isPlaced := s.world.Parent(e), s.transforms.Has(e)
	if d.born == s.now.tick || parent != d.parent || isPlaced != m.is(placed) {
		d.parent, m.barrier = parent, s.now.tick
		m.advance(s.now.tick)
	}
	if isPlaced {
		m.flags |= placed | networked
	} else {
		m.flags &^= placed
		m.x, m.y, m.angle = 0, 0, 0
	}
	if s.hasChildren(e) {
		m.flags |= networked
		s.noteChild(i)
	}
	if !parent.IsZero() {
		m.flags |= networked
		// A parent that is not here yet is new, and will find its children itself.
		if at := parent.Index(); int(at) < len(s.motions) {
			s.noteChild(at)
		}
	}
}

// lengthened doubles the room when it runs out, and leaves it untouched until it is used.
func lengthened[T any](s []T, length int) []T {
	if length > cap(s) {
		s = append(make([]T, 0, 2*length), s...)
	}
	return s[:length]
}

func (s *Source) noteChild(parent uint32) {
	if !s.motions[parent].is(parental) {
		s.notice(parent, parental|newParent|noted)
	}
}

func (s *Source) hasChildren(e ecs.Entity) bool {
	for range s.world.Children(e) {
		return true
	}
	return false
}

// commitTransform reports whether the pose changed.
func (s *Source) commitTransform(i uint32, m *motion, t *ecs.Transform, perUnit float64) bool {
	p, ok := quantise(t, perUnit)
	if !ok {
		s.report(s.feed.Entity(i), "Transform", "", fmt.Errorf("%v is %w", *t, ErrBadTransform))
		return false
	}
	old, now := m.pose(), s.now.tick
	if p == old {
		return false
	}
	m.advance(now)
	m.x, m.y, m.angle = p.x, p.y, p.angle
	m.travels[0], m.poseTick = travel(p, old), now
	if p.angle != old.angle {
		m.angleTick = now
	}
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

// publish puts an entity's change in the bulletin: as a shared record if all who
// cover its bucket may have the same, and otherwise as a note.
func (s *Source) publish(i uint32, m *motion) {
	bucket, public := s.feed.Announce(i)
	s.publishIn(bucket, public, i, m)
}

func (s *Source) publishIn(bucket feed.Bucket, public bool, i uint32, m *motion) {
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
		b.records.add(bucket, sharedRecord{i<<8 | uint32(mv.len), uint32(mv.bytes), uint32(mv.bytes >> 32)})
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
