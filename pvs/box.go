package pvs

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// A box is the points between two corners, borders included.
type box struct{ lo, hi ecs.Vec3 }

func boxAround(centre, half ecs.Vec3) box { return box{centre.Sub(half), centre.Add(half)} }

func (b *box) centre() ecs.Vec3 { return b.lo.Add(b.hi).Scale(0.5) }
func (b *box) half() ecs.Vec3   { return b.hi.Sub(b.lo).Scale(0.5) }

func (b *box) widened(margin float64) box { return box{b.lo.Sub(cube(margin)), b.hi.Add(cube(margin))} }

func (b *box) has(p ecs.Vec3) bool {
	return p.X >= b.lo.X && p.X <= b.hi.X && p.Y >= b.lo.Y && p.Y <= b.hi.Y && p.Z >= b.lo.Z && p.Z <= b.hi.Z
}

func (b *box) touches(o *box) bool {
	return b.hi.X >= o.lo.X && b.lo.X <= o.hi.X && b.hi.Y >= o.lo.Y && b.lo.Y <= o.hi.Y && b.hi.Z >= o.lo.Z && b.lo.Z <= o.hi.Z
}

// nearest returns the point of the box that is nearest to p.
func (b *box) nearest(p ecs.Vec3) ecs.Vec3 {
	return ecs.Vec3{X: clamp(p.X, b.lo.X, b.hi.X), Y: clamp(p.Y, b.lo.Y, b.hi.Y), Z: clamp(p.Z, b.lo.Z, b.hi.Z)}
}

// clip returns the part of b that is within o. If there is none, it returns the part of o's surface that is nearest.
func (b *box) clip(o *box) box { return box{o.nearest(b.lo), o.nearest(b.hi)} }

func clamp(v, lo, hi float64) float64 {
	switch {
	case v < lo:
		return lo
	case v > hi:
		return hi
	}
	return v
}

func cube(side float64) ecs.Vec3 { return ecs.Vec3{X: side, Y: side, Z: side} }
func in3D(p ecs.Vec2) ecs.Vec3   { return ecs.Vec3{X: p.X, Y: p.Y} }
func in2D(p ecs.Vec3) ecs.Vec2   { return ecs.Vec2{X: p.X, Y: p.Y} }

func abs(v ecs.Vec3) ecs.Vec3 { return ecs.Vec3{X: math.Abs(v.X), Y: math.Abs(v.Y), Z: math.Abs(v.Z)} }
