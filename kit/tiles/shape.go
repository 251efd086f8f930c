package tiles

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
)

const (
	// tolerance is how deep a path may go into an obstacle and still only touch it. It absorbs the error of the arithmetic.
	tolerance = 1e-7
	// maxSweepSteps bounds the search for a first contact. A face takes one step, and a curve that is barely grazed about 20.
	maxSweepSteps = 40
)

// A shape is a box with round corners. A point, a circle and a plain box are special cases.
type shape struct {
	half   ecs.Vec2
	radius float64
}

// tileShape is that of a solid tile.
func tileShape() shape { return shape{half: ecs.Vec2{X: 0.5, Y: 0.5}} }

// reach returns the half sides of the shape's bounding box.
func (s shape) reach() ecs.Vec2 { return ecs.Vec2{X: s.half.X + s.radius, Y: s.half.Y + s.radius} }

// An outline is the set of places where one shape would overlap another: their Minkowski sum. So a shape that moves against
// another becomes a point that moves against an outline. It is a sum of line segments about a centre, grown by a radius.
type outline struct {
	centre ecs.Vec2
	// Two boxes that lie along the same axes make a box, with two segments. Otherwise they make an octagon, with four.
	segments [4]segment
	count    int
	radius   float64
}

// A segment runs half its length each way along a unit vector.
type segment struct {
	along ecs.Vec2
	half  float64
}

// outlineOf sums a mover that lies along the axes, and an obstacle whose X axis is the unit vector xAxis.
func outlineOf(mover, obstacle shape, centre, xAxis ecs.Vec2) outline {
	const parallel = 1e-9
	x, y := segment{ecs.Vec2{X: 1}, mover.half.X}, segment{ecs.Vec2{Y: 1}, mover.half.Y}
	o := outline{centre: centre, count: 2, radius: mover.radius + obstacle.radius}
	switch {
	case math.Abs(xAxis.Y) < parallel:
		x.half, y.half = x.half+obstacle.half.X, y.half+obstacle.half.Y
	case math.Abs(xAxis.X) < parallel:
		x.half, y.half = x.half+obstacle.half.Y, y.half+obstacle.half.X
	default:
		o.segments[2], o.segments[3], o.count = segment{xAxis, obstacle.half.X}, segment{perpendicular(xAxis), obstacle.half.Y}, 4
	}
	o.segments[0], o.segments[1] = x, y
	return o
}

func perpendicular(v ecs.Vec2) ecs.Vec2 { return ecs.Vec2{X: -v.Y, Y: v.X} }

// distance returns how far a point is from the outline's edge, which is negative inside, and the way out.
func (o *outline) distance(point ecs.Vec2) (distance float64, normal ecs.Vec2) {
	p, segments := point.Sub(o.centre), o.segments[:o.count]
	if o.count == 2 {
		return o.distanceFromBox(p)
	}

	// Each segment gives the polygon two opposite faces. The nearest point is on the face that p is furthest outside of.
	var face segment
	var middle ecs.Vec2
	distance = math.Inf(-1)
	for i, s := range segments {
		n := perpendicular(s.along)
		if n.Dot(p) < 0 {
			n = n.Scale(-1)
		}
		var m ecs.Vec2
		for j, other := range segments {
			if j != i {
				m = m.Add(other.along.Scale(math.Copysign(other.half, n.Dot(other.along))))
			}
		}
		if d := n.Dot(p.Sub(m)); d > distance {
			distance, normal, face, middle = d, n, s, m
		}
	}
	if along := face.along.Dot(p.Sub(middle)); distance > 0 && math.Abs(along) > face.half {
		fromCorner := p.Sub(middle).Sub(face.along.Scale(math.Copysign(face.half, along)))
		distance = math.Sqrt(fromCorner.Dot(fromCorner))
		normal = fromCorner.Scale(1 / distance)
	}
	return distance - o.radius, normal
}

// distanceFromBox is the usual case of distance, which needs less arithmetic. The point is relative to the centre.
func (o *outline) distanceFromBox(p ecs.Vec2) (distance float64, normal ecs.Vec2) {
	x, y := math.Abs(p.X)-o.segments[0].half, math.Abs(p.Y)-o.segments[1].half
	switch {
	case x > 0 && y > 0:
		distance = math.Sqrt(x*x + y*y)
		return distance - o.radius, ecs.Vec2{X: math.Copysign(x/distance, p.X), Y: math.Copysign(y/distance, p.Y)}
	case x > y:
		return x - o.radius, ecs.Vec2{X: math.Copysign(1, p.X)}
	}
	return y - o.radius, ecs.Vec2{Y: math.Copysign(1, p.Y)}
}

// A contact is where a path first meets an outline.
type contact struct {
	// time is the fraction of the path that comes before it.
	time   float64
	normal ecs.Vec2
}

// before orders contacts by their geometry alone, so that a server and a client choose the same one.
func (c contact) before(other contact) bool {
	switch {
	case c.time != other.time:
		return c.time < other.time
	case c.normal.X != other.normal.X:
		return c.normal.X < other.normal.X
	}
	return c.normal.Y < other.normal.Y
}

// sweep returns where a point that moves from a place by a step would enter the outline. A path that only touches it has no
// contact. One that starts inside has a contact if it would go deeper.
func (o *outline) sweep(from, step ecs.Vec2) (contact, bool) {
	start, normal := o.distance(from)
	surface, at, distance := min(start, 0), contact{0, normal}, start
	touch := 0.0
	// The distance is a convex function of time, so Newton's method closes in on each depth from outside, and can't pass over it.
	for _, depth := range [...]float64{0, tolerance} {
		touch = at.time
		for range maxSweepSteps {
			gap, closing := distance-(surface-depth), -at.normal.Dot(step)
			if gap < tolerance/64 {
				break
			}
			if !(gap <= closing*(1-at.time)) {
				return contact{}, false
			}
			at.time += gap / closing
			distance, at.normal = o.distance(from.Add(step.Scale(at.time)))
		}
	}
	return contact{touch, at.normal}, true
}
