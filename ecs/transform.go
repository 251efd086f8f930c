package ecs

import "math"

// Vec2 is a point or a displacement in the plane.
type Vec2 struct{ X, Y float64 }

// Add returns v + u.
func (v Vec2) Add(u Vec2) Vec2 { return Vec2{v.X + u.X, v.Y + u.Y} }

// Sub returns v - u.
func (v Vec2) Sub(u Vec2) Vec2 { return Vec2{v.X - u.X, v.Y - u.Y} }

// Scale returns v times k.
func (v Vec2) Scale(k float64) Vec2 { return Vec2{v.X * k, v.Y * k} }

// Dot returns the dot product of v and u.
func (v Vec2) Dot(u Vec2) float64 { return v.X*u.X + v.Y*u.Y }

// Len returns the length of v.
func (v Vec2) Len() float64 { return math.Hypot(v.X, v.Y) }

// Rotate returns v turned by an angle in radians, from the X axis towards the Y axis.
func (v Vec2) Rotate(angle float64) Vec2 {
	if angle == 0 {
		return v
	}
	sin, cos := math.Sincos(angle)
	return Vec2{v.X*cos - v.Y*sin, v.X*sin + v.Y*cos}
}

// Transform is the component that places an entity relative to its parent, or
// in its space if it has no parent.
type Transform struct {
	Pos   Vec2
	Angle float64 // in radians
}

// Apply maps a point from t's own frame to the frame in which t is given.
func (t Transform) Apply(p Vec2) Vec2 { return p.Rotate(t.Angle).Add(t.Pos) }

// Unapply maps a point into t's own frame. It is the inverse of Apply.
func (t Transform) Unapply(p Vec2) Vec2 { return p.Sub(t.Pos).Rotate(-t.Angle) }

// Map is a component that makes a root a space of its own. Roots that are not
// maps share the default space.
type Map struct{}

// Grid is a component for a root or a child of a map, such as a ship. Its
// contents are indexed in its own frame, so moving it changes one entity
// however much it carries.
type Grid struct{}

// WorldTransform composes e's transform with those of all its ancestors. A
// missing one counts as the identity. If any is a Transform3, the result is
// [World.WorldTransform3] as [Transform3.In2D] projects it.
func (w *World) WorldTransform(e Entity) Transform {
	var result Transform
	for at := e; !at.IsZero(); at = w.Parent(at) {
		if t := w.transforms.Get(at); t != nil {
			result = Transform{Pos: t.Apply(result.Pos), Angle: t.Angle + result.Angle}
		} else if w.transforms3.Has(at) {
			return w.WorldTransform3(e).In2D()
		}
	}
	return result
}

// SetWorldTransform sets e's Transform to whatever makes WorldTransform return t, and reports whether it could. After
// SetParent, it puts an entity back where it stood. It replaces e's Transform3, if e has one. It does nothing if an
// ancestor has a Transform3 that moves or rotates e; use [World.SetWorldTransform3] in that case.
func (w *World) SetWorldTransform(e Entity, t Transform) bool {
	parent := w.Parent(e)
	if w.isIn3D(parent) {
		return false
	}
	frame := w.WorldTransform(parent)
	local := Transform{Pos: frame.Unapply(t.Pos), Angle: t.Angle - frame.Angle}
	return w.transforms.Set(e, local) != nil
}
