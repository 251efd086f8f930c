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

	measuredFlat, measuredSpatial ecs.Cursor
	spare                         []sighting
}

type sighting struct {
	entity ecs.Entity
	pos    ecs.Vec3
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

// InRadius is [pvs.Index.InRadius] for the positions that [History.Seen] gives: it yields the entities that viewer's
// owner had on screen within a circle, with those positions. Both are in the space's coordinates. An entity that has
// since entered or left the space is not among them.
//
// The results are collected when the loop starts, so the loop may change the world freely. The search radius is widened
// by the distance that the fastest entity has moved, and each entity that has recently jumped or been carried is tested
// too. In three dimensions the circle is a cylinder along Z.
func (h *History) InRadius(viewer, space ecs.Entity, centre ecs.Vec2, radius float64) iter.Seq2[ecs.Entity, ecs.Vec2] {
	if h.server == nil {
		return pvs.IndexOf(h.world).InRadius(space, centre, radius)
	}
	return func(yield func(ecs.Entity, ecs.Vec2) bool) {
		q := query{viewer: viewer, space: space, centre: ecs.Vec3{X: centre.X, Y: centre.Y}, radius: radius, ignoresZ: true}
		h.find(q, func(e ecs.Entity, pos ecs.Vec3) bool { return yield(e, ecs.Vec2{X: pos.X, Y: pos.Y}) })
	}
}

// InSphere is [History.InRadius] in three dimensions: [pvs.Index.InSphere] for the positions that [History.Seen3] gives.
func (h *History) InSphere(viewer, space ecs.Entity, centre ecs.Vec3, radius float64) iter.Seq2[ecs.Entity, ecs.Vec3] {
	if h.server == nil {
		return pvs.IndexOf(h.world).InSphere(space, centre, radius)
	}
	return func(yield func(ecs.Entity, ecs.Vec3) bool) {
		h.find(query{viewer: viewer, space: space, centre: centre, radius: radius}, yield)
	}
}

// A query is the arguments of InSphere, or of InRadius, which ignores Z.
type query struct {
	viewer, space ecs.Entity
	centre        ecs.Vec3
	radius        float64
	ignoresZ      bool
}

func (h *History) find(q query, yield func(ecs.Entity, ecs.Vec3) bool) {
	found := h.motion.spare[:0]
	h.motion.spare = nil // the loop may search again
	if h.inSpace() {
		found = h.spatial.appendFound(found, q)
	} else {
		found = h.flat.appendFound(found, q)
	}
	slices.SortFunc(found, func(a, b sighting) int { return cmp.Compare(a.entity.Index(), b.entity.Index()) })
	found = slices.CompactFunc(found, func(a, b sighting) bool { return a.entity == b.entity })
	for _, seen := range found {
		if h.world.Alive(seen.entity) && !yield(seen.entity, seen.pos) {
			break
		}
	}
	h.motion.spare = found
}

// A search is the answering of one query.
type search[T geometry[T]] struct {
	query
	past  *past[T]
	index *pvs.Index
	frame T // the map's own, which world transforms include and its coordinates don't
	found []sighting
}

// appendFound appends the answer to a query, in any order and with repeats.
func (p *past[T]) appendFound(dst []sighting, q query) []sighting {
	p.measureChanges()
	s := search[T]{query: q, past: p, index: pvs.IndexOf(p.world), found: dst}
	s.frame, _ = s.seenOrPresent(q.space)
	ticks := int(math.Ceil(min(p.delay(q.viewer, ecs.Entity{})+p.server.LongestLag(), p.maxRewind)))
	if reach := q.radius + p.motion.reach(ticks); q.ignoresZ {
		for e := range s.index.InRadius(q.space, ecs.Vec2{X: q.centre.X, Y: q.centre.Y}, reach) {
			s.test(e)
		}
	} else {
		for e := range s.index.InSphere(q.space, q.centre, reach) {
			s.test(e)
		}
	}
	for e, at := range p.motion.irregular {
		if int(p.world.Tick()-at) <= ticks {
			s.testFamily(e)
		}
	}
	return s.found
}

// measureChanges measures what has moved so far in this tick.
func (p *past[T]) measureChanges() {
	measure := func(e ecs.Entity) {
		now, _ := p.placeNow(e)
		p.measure(e, now.transform)
	}
	for e := range p.transforms.Flat.Drain(&p.motion.measuredFlat) {
		measure(e)
	}
	for e := range p.transforms.Spatial.Drain(&p.motion.measuredSpatial) {
		measure(e)
	}
}

// seenOrPresent returns the world transform that an entity had on screen, or its present one
// if that is not known. It reports false if the entity was in another space than the search's.
func (s *search[T]) seenOrPresent(e ecs.Entity) (T, bool) {
	if seen, root, ok := s.past.seen(s.viewer, e); ok {
		return seen, s.past.spaceOf(root) == s.space
	}
	present, _, _ := compose(e, s.past.placeNow)
	return present, true
}

// test adds an entity of the space if it was on screen within the radius, and not in another space.
func (s *search[T]) test(e ecs.Entity) {
	seen, here := s.seenOrPresent(e)
	if !here {
		return
	}
	pos := seen.into(s.frame).position()
	offset := pos.Sub(s.centre)
	distance := math.Hypot(offset.X, offset.Y)
	if !s.ignoresZ {
		distance = offset.Len()
	}
	if distance <= s.radius {
		s.found = append(s.found, sighting{e, pos})
	}
}

func (s *search[T]) testFamily(e ecs.Entity) {
	if space, _, ok := s.index.Locate(e); ok && space == s.space && e != space {
		s.test(e)
	}
	for child := range s.past.world.Children(e) {
		s.testFamily(child)
	}
}
