package tiles

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

const (
	// maxSlides is how many times one move may change direction.
	maxSlides = 6
	// maxPushes is how many obstacles a body may be pushed out of before a move.
	maxPushes = 6
	// maxEscape is how far a body that is stuck in walls may jump to get out. It tries at every escapeStep.
	maxEscape, escapeStep = 1.0, 1.0 / 8
)

// Move moves a body by a step, sliding along whatever is in the way, and returns what it hit, in order.
// The whole path is tested, so no speed takes a body through a wall. It does nothing to an entity that lacks
// a [Collider] or an [ecs.Transform], and dirties the transform only if the body moves.
//
// A body that starts in a wall is first pushed out of it, if there is room beside it. Otherwise,
// as when it starts in another body, it may move any way that takes it no deeper.
func (c *Collision) Move(e ecs.Entity, step ecs.Vec2) []Hit {
	b := c.broad
	collider, t := b.colliders.Get(e), b.transforms.Get(e)
	if collider == nil || t == nil || !inWorld(t.Pos) {
		return nil
	}
	b.sync()
	m := mover{Collision: c, probe: probe{collider.shape(), b.world.Parent(e), t.Pos, e, c.cfg.Blocks}}
	step = limited(step)
	m.gather(m.at, min(length(step), stride))
	m.leaveWalls()
	if step != (ecs.Vec2{}) {
		m.leaveBody() // only the one that walks gives way, since the other's client couldn't predict it
	} else if m.at.Len() <= b.slack() {
		return nil // a push that only undoes rounding would be undone by the next, and keep a body at rest dirty
	}
	count := m.slide(step, &c.slides)
	if pos := t.Pos.Add(m.at); pos != t.Pos {
		t.Pos = pos
		b.transforms.Dirty(e)
	}
	return c.keep(c.slides[:count])
}

// A mover is one call of Move. Its positions are relative to where the body started.
type mover struct {
	*Collision
	probe
	at ecs.Vec2
	// covered is the area for which the collision's near holds the obstacles.
	covered box
}

// gather finds what blocks the mover while it stays within a distance of a place.
func (m *mover) gather(centre ecs.Vec2, distance float64) {
	distance += m.broad.step // which spares most moves a second search after a push
	m.covered = boxAround(centre, ecs.Vec2{X: distance, Y: distance})
	m.near = m.broad.appendObstacles(m.near[:0], &m.probe, m.covered)
}

// cover makes sure that the obstacles along a path have been gathered.
func (m *mover) cover(from, to ecs.Vec2) {
	if path := boxAcross(from, to); !m.covered.holds(path) {
		m.gather(path.centre(), max(path.reach().X, path.reach().Y))
	}
}

// leaveWalls moves the mover out of the walls that it is in. If it finds no room, it leaves it where it was.
func (m *mover) leaveWalls() {
	var last ecs.Vec2
	for range maxPushes {
		push := m.deepestOverlap(true)
		if push == (ecs.Vec2{}) {
			break
		}
		last = push
		m.jump(m.at.Add(push))
	}
	// The shortest way out of one tile may lead into the next. So the earlier pushes may have been needless, or may go round in circles.
	pushed := m.at
	if last == (ecs.Vec2{}) || pushed.Len() > m.broad.step && m.fitsAt(last) || m.fitsAt(pushed) {
		return
	}
	for distance := escapeStep; distance <= maxEscape; distance += escapeStep {
		for _, way := range [...]ecs.Vec2{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}} {
			if m.fitsAt(way.Scale(distance)) {
				return
			}
		}
	}
	m.jump(ecs.Vec2{})
}

// fitsAt puts the mover at a place, and reports whether it is clear of walls there, and has not jumped one to get there.
func (m *mover) fitsAt(at ecs.Vec2) bool {
	m.jump(at)
	return m.deepestOverlap(true).Len() <= m.broad.slack() && (at.Len() <= m.broad.step || !m.crossesWall(at))
}

// crossesWall reports whether the mover's centre, on its way from the start to a place, would enter a wall that it did not start in.
func (m *mover) crossesWall(to ecs.Vec2) bool {
	centre := probe{parent: m.parent, origin: m.origin, mover: m.mover}
	m.near = m.broad.appendObstacles(m.near[:0], &centre, boxAcross(ecs.Vec2{}, to))
	crosses := slices.ContainsFunc(m.near, func(o obstacle) bool {
		distance, _ := o.distance(ecs.Vec2{})
		_, enters := o.sweep(ecs.Vec2{}, to)
		return o.isWall() && distance > 0 && enters
	})
	m.gather(to, 0) // the centre's obstacles have taken the place of the mover's
	return crosses
}

// leaveBody moves the mover out of a body that rounding has let it into, as far as it can go freely.
func (m *mover) leaveBody() {
	if push := m.deepestOverlap(false); push != (ecs.Vec2{}) {
		m.advance(push)
	}
}

func (m *mover) jump(to ecs.Vec2) {
	m.at = to
	m.cover(to, to)
}

// deepestOverlap returns the shortest way out of the wall, or else the body, that the mover is furthest into. That is zero if
// there is none. It passes over a body that the mover is further into than rounding explains.
func (m *mover) deepestOverlap(ofWall bool) ecs.Vec2 {
	deepest := contact{time: -tolerance / 8} // its time stands for a distance
	for i := range m.near {
		if m.near[i].isWall() != ofWall {
			continue
		}
		distance, normal := m.near[i].distance(m.at)
		if overlap := (contact{distance, normal}); overlap.before(deepest) && (ofWall || -distance <= m.broad.step) {
			deepest = overlap
		}
	}
	return deepest.normal.Scale(-deepest.time)
}

// slide takes the step. After each contact it carries on with the part of the step that lies along that surface.
func (m *mover) slide(step ecs.Vec2, hits *[maxSlides]Hit) (count int) {
	way, left := step, 1.0
	for range maxSlides {
		if way.Dot(way)*left*left < tolerance*tolerance {
			break
		}
		hit, time := m.advance(way.Scale(left))
		if time == 1 {
			break
		}
		left *= 1 - time
		again := slices.ContainsFunc(hits[:count], func(h Hit) bool { return h.Entity == hit.Entity && h.Parent == hit.Parent && h.Cell == hit.Cell })
		if !again {
			hits[count] = hit
			count++
		} else if time == 0 {
			break // it is wedged in a corner
		}
		way = step.Sub(hit.Normal.Scale(min(step.Dot(hit.Normal), 0)))
	}
	return count
}

// advance moves in a straight line up to the first contact, and returns the fraction of the path that it has taken.
func (m *mover) advance(path ecs.Vec2) (hit Hit, time float64) {
	strides := math.Ceil(length(path) / stride)
	from, step := m.at, path.Scale(1/strides)
	for n := 0.0; n < strides; n++ {
		m.cover(m.at, m.at.Add(step))
		first, blocker := contact{time: math.Inf(1)}, (*obstacle)(nil)
		for i := range m.near {
			if c, ok := m.near[i].sweep(m.at, step); ok && (c.before(first) || c == first && m.near[i].winsTie(blocker)) {
				first, blocker = c, &m.near[i]
			}
		}
		if blocker != nil {
			m.at = m.at.Add(step.Scale(first.time))
			return blocker.hit(m.origin.Add(m.at), first.normal), (n + first.time) / strides
		}
		m.at = m.at.Add(step)
	}
	m.at = from.Add(path)
	return Hit{}, 1
}
