package predict

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

// motion bounds how far entities can have come since they were seen. One that only glides is
// found by widening a search of the present. The others are few, and are tested one by one.
type motion struct {
	// stride is the longest glide of this tick so far, and strides those of the last ticks, oldest first.
	stride  float64
	strides []float64
	// irregular has the last tick on which each entity jumped, got a parent, or carried others along.
	irregular map[ecs.Entity]ecs.Tick

	measured ecs.Cursor
	spare    []sighting
}

type sighting struct {
	entity ecs.Entity
	pos    ecs.Vec2
}

// measure compares an entity's transform with its last sample.
func (h *History) measure(e ecs.Entity, t *ecs.Transform) {
	parent, was := h.world.Parent(e), place{Transform: *t}
	if s := h.places.Get(e); s != nil {
		was = s.last()[0]
	}
	step := t.Pos.Sub(was.Pos).Len()
	if step <= h.teleport && parent == was.parent && (*t == was.Transform || !hasChildren(h.world, e)) {
		h.motion.stride = max(h.motion.stride, step)
	} else {
		h.motion.irregular[e] = h.world.Tick()
	}
}

func hasChildren(w *ecs.World, e ecs.Entity) bool {
	for range w.Children(e) {
		return true
	}
	return false
}

func (m *motion) endTick(now ecs.Tick, maxRewind float64) {
	kept := int(math.Ceil(maxRewind))
	m.strides, m.stride = append(m.strides, m.stride), 0
	m.strides = m.strides[max(len(m.strides)-kept, 0):]
	maps.DeleteFunc(m.irregular, func(_ ecs.Entity, at ecs.Tick) bool { return int(now-at) >= kept })
}

// reach returns the furthest that an entity has glided in this tick and some before it.
func (m *motion) reach(ticks int) float64 {
	reach := m.stride
	for _, stride := range m.strides[max(len(m.strides)-ticks, 0):] {
		reach += stride
	}
	return reach
}

// InRadius is [pvs.Index.InRadius] for the positions that [History.Seen] gives: it yields the entities that
// viewer's owner had on screen within a circle, with those positions. Both are in the space's
// coordinates. An entity that has since entered or left the space is not among them.
//
// The answer is as of the start of the loop, which may change the world freely. It costs a search that is
// wider by the fastest entity's travel, and a test of each that has lately jumped or been carried.
func (h *History) InRadius(viewer, space ecs.Entity, centre ecs.Vec2, radius float64) iter.Seq2[ecs.Entity, ecs.Vec2] {
	if h.server == nil {
		return pvs.IndexOf(h.world).InRadius(space, centre, radius)
	}
	return func(yield func(ecs.Entity, ecs.Vec2) bool) {
		s := search{
			history: h, index: pvs.IndexOf(h.world), viewer: viewer, space: space,
			frame: h.Seen(viewer, space), centre: centre, radius: radius, found: h.motion.spare[:0],
		}
		h.motion.spare = nil // the loop may search again
		s.run()
		for _, seen := range s.found {
			if h.world.Alive(seen.entity) && !yield(seen.entity, seen.pos) {
				break
			}
		}
		h.motion.spare = s.found
	}
}

// A search is one use of InRadius.
type search struct {
	history       *History
	index         *pvs.Index
	viewer, space ecs.Entity
	frame         ecs.Transform // the map's own, which world transforms include and its coordinates don't
	centre        ecs.Vec2
	radius        float64
	found         []sighting
}

func (s *search) run() {
	h := s.history
	for e, t := range h.transforms.Drain(&h.motion.measured) {
		h.measure(e, t)
	}
	ticks := int(math.Ceil(min(h.delay(s.viewer, ecs.Entity{})+h.server.LongestLag(), h.maxRewind)))
	for e := range s.index.InRadius(s.space, s.centre, s.radius+h.motion.reach(ticks)) {
		s.test(e)
	}
	for e, at := range h.motion.irregular {
		if int(h.world.Tick()-at) <= ticks {
			s.testFamily(e)
		}
	}
	slices.SortFunc(s.found, func(a, b sighting) int { return cmp.Compare(a.entity.Index(), b.entity.Index()) })
	s.found = slices.CompactFunc(s.found, func(a, b sighting) bool { return a.entity == b.entity })
}

// test adds an entity of the space if it was on screen within the circle, and not in another space.
func (s *search) test(e ecs.Entity) {
	h := s.history
	seen, root, ok := h.seen(s.viewer, e)
	if !ok {
		seen = h.world.WorldTransform(e)
	} else if h.spaceOf(root) != s.space {
		return
	}
	if pos := s.frame.Unapply(seen.Pos); s.radius >= pos.Sub(s.centre).Len() {
		s.found = append(s.found, sighting{e, pos})
	}
}

func (s *search) testFamily(e ecs.Entity) {
	if space, _, ok := s.index.Locate(e); ok && space == s.space && e != space {
		s.test(e)
	}
	for child := range s.history.world.Children(e) {
		s.testFamily(child)
	}
}
