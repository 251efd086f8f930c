package tiles

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// A box is a rectangle along the axes.
type box struct{ lo, hi ecs.Vec2 }

func boxAround(centre, reach ecs.Vec2) box { return box{centre.Sub(reach), centre.Add(reach)} }

// boxAcross returns the box that has two points at opposite corners.
func boxAcross(a, b ecs.Vec2) box { return box{a, a}.union(box{b, b}) }

func (b box) centre() ecs.Vec2 { return b.lo.Add(b.hi).Scale(0.5) }
func (b box) reach() ecs.Vec2  { return b.hi.Sub(b.lo).Scale(0.5) }

func (b box) grown(by ecs.Vec2) box { return box{b.lo.Sub(by), b.hi.Add(by)} }

func (b box) union(other box) box {
	return box{
		ecs.Vec2{X: min(b.lo.X, other.lo.X), Y: min(b.lo.Y, other.lo.Y)},
		ecs.Vec2{X: max(b.hi.X, other.hi.X), Y: max(b.hi.Y, other.hi.Y)},
	}
}

func (b box) holds(other box) bool {
	return b.lo.X <= other.lo.X && other.hi.X <= b.hi.X && b.lo.Y <= other.lo.Y && other.hi.Y <= b.hi.Y
}

func (b box) touches(other box) bool {
	return b.lo.X <= other.hi.X && other.lo.X <= b.hi.X && b.lo.Y <= other.hi.Y && other.lo.Y <= b.hi.Y
}

// A pose places one frame in another, as an [ecs.Transform] does, with its sine and cosine worked out.
type pose struct{ origin, xAxis ecs.Vec2 }

func identity() pose { return pose{xAxis: ecs.Vec2{X: 1}} }

func (p pose) angle() float64 { return math.Atan2(p.xAxis.Y, p.xAxis.X) }

func (p pose) turn(v ecs.Vec2) ecs.Vec2 {
	return p.xAxis.Scale(v.X).Add(perpendicular(p.xAxis).Scale(v.Y))
}

func (p pose) apply(v ecs.Vec2) ecs.Vec2 { return p.origin.Add(p.turn(v)) }

func (p pose) inverse() pose {
	back := pose{xAxis: ecs.Vec2{X: p.xAxis.X, Y: -p.xAxis.Y}}
	back.origin = back.turn(p.origin).Scale(-1)
	return back
}

// then returns the pose that applies p, and then outer.
func (p pose) then(outer pose) pose { return pose{outer.apply(p.origin), outer.turn(p.xAxis)} }

// bound returns the box along the outer frame's axes that holds a box of the inner frame.
func (p pose) bound(b box) box {
	cos, sin, r := math.Abs(p.xAxis.X), math.Abs(p.xAxis.Y), b.reach()
	return boxAround(p.apply(b.centre()), ecs.Vec2{X: cos*r.X + sin*r.Y, Y: sin*r.X + cos*r.Y})
}
