package replication

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/feed"
)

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
	s.commitMoves(moves, perUnit)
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
	if d.generation != e.Generation() {
		*m = motion{noticed: m.noticed, flags: noted}
		d.fields.clear()
		*d = detail{generation: e.Generation(), fields: d.fields, born: s.now.tick}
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
