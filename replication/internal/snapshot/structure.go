package snapshot

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// commitStructure takes in the entities that the index has touched, or all entities on the first tick.
func (s *Snapshot) commitStructure(touches []interest.Touch, first bool) {
	for _, t := range touches {
		if t.Carried && !first {
			s.noteCarried(t.Index)
			continue
		}
		s.updateStructure(t.Index)
		// The clients whose views cover its old bucket may lose sight of it.
		if t.From != interest.Nowhere {
			s.changes.candidates.add(t.From, t.Index)
		}
	}
	if first {
		for e := range s.world.Entities() {
			s.updateStructure(e.Index())
		}
	}
}

// updateStructure takes in a spawn, a deletion, or a change of parent or of the kind of transform.
func (s *Snapshot) updateStructure(i uint32) {
	if int(i) >= len(s.motions) {
		s.motions, s.details = grown(s.motions, int(i)+1), grown(s.details, int(i)+1)
	}
	m, d, e := s.touch(i, candidate), &s.details[i], s.interest.Entity(i)
	if d.generation != e.Generation() {
		*m = Motion{touched: m.touched, flags: candidate}
		d.values.Clear()
		*d = Detail{identity: identity{generation: e.Generation()}, values: d.values, born: s.now.Tick}
		if !e.IsZero() {
			s.setPrototype(e, d)
		}
	}
	if e.IsZero() {
		return
	}

	parent, shape := s.world.Parent(e), s.shapeOf(e)
	if d.born == s.now.Tick || parent != d.parent || shape != m.shape() {
		d.parent, m.oldestBase = parent, s.now.Tick
		m.addVersion(s.now.Tick)
	}
	if shape != m.shape() {
		s.reshape(i, shape)
	}
	if s.hasChildren(e) {
		m.flags |= networked
		s.noteChildOf(i)
	}
	if !parent.IsZero() {
		m.flags |= networked
		s.bundles.forgetCargo(parent)
		// A parent that is not here yet is new, and will find its children itself.
		if int(parent.Index()) < len(s.motions) {
			s.noteChildOf(parent.Index())
		}
	}
}

func (s *Snapshot) shapeOf(e ecs.Entity) protocol.Shape {
	switch {
	case s.transforms.Has(e):
		return protocol.Flat
	case s.transforms3.Has(e):
		return protocol.Spatial
	}
	return protocol.Unplaced
}

// reshape gives entity i another kind of transform, or none. Its pose is zero until the new transform is taken in.
func (s *Snapshot) reshape(i uint32, shape protocol.Shape) {
	m := &s.motions[i]
	m.x, m.y, m.angle, m.flags = 0, 0, 0, m.flags|networked
	m.set(hasTransform, shape != protocol.Unplaced)
	m.set(spatial, shape == protocol.Spatial)
	if shape == protocol.Spatial {
		s.depths = grown(s.depths, max(len(s.depths), int(i)+1))
		s.depths[i] = depth{}
	}
}

func (s *Snapshot) noteChildOf(parent uint32) {
	if !s.motions[parent].is(hasHadChild) {
		s.touch(parent, hasHadChild|firstChild|candidate)
	}
}

func (s *Snapshot) hasChildren(e ecs.Entity) bool {
	for range s.world.Children(e) {
		return true
	}
	return false
}
