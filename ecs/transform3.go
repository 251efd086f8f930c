package ecs

import (
	"math"
	"reflect"
)

// Vec3 is a point or a displacement in space. No axis is taken to be up.
type Vec3 struct{ X, Y, Z float64 }

// Add returns v + u.
func (v Vec3) Add(u Vec3) Vec3 { return Vec3{v.X + u.X, v.Y + u.Y, v.Z + u.Z} }

// Sub returns v - u.
func (v Vec3) Sub(u Vec3) Vec3 { return Vec3{v.X - u.X, v.Y - u.Y, v.Z - u.Z} }

// Scale returns v times k.
func (v Vec3) Scale(k float64) Vec3 { return Vec3{v.X * k, v.Y * k, v.Z * k} }

// Dot returns the dot product of v and u.
func (v Vec3) Dot(u Vec3) float64 { return v.X*u.X + v.Y*u.Y + v.Z*u.Z }

// Cross returns the cross product of v and u. That of the X and Y axes is the Z axis.
func (v Vec3) Cross(u Vec3) Vec3 {
	return Vec3{v.Y*u.Z - v.Z*u.Y, v.Z*u.X - v.X*u.Z, v.X*u.Y - v.Y*u.X}
}

// Len returns the length of v.
func (v Vec3) Len() float64 { return math.Sqrt(v.Dot(v)) }

// Transform3 is [Transform] in three dimensions. An entity has one or the other: setting either removes the other. Both
// kinds can share a hierarchy or a space, where a Transform counts as what [Transform.In3D] returns.
type Transform3 struct {
	Pos Vec3
	Rot Quat
}

// Apply maps a point from t's own frame to the frame in which t is given.
func (t Transform3) Apply(p Vec3) Vec3 { return t.Rot.Rotate(p).Add(t.Pos) }

// Unapply maps a point into t's own frame. It is the inverse of Apply.
func (t Transform3) Unapply(p Vec3) Vec3 { return t.Rot.Inverse().Rotate(p.Sub(t.Pos)) }

// In3D returns t as it lies in space: at a Z of zero, and turned about the Z axis.
func (t Transform) In3D() Transform3 {
	return Transform3{Pos: Vec3{X: t.Pos.X, Y: t.Pos.Y}, Rot: AxisAngle(Vec3{Z: 1}, t.Angle)}
}

// In2D returns t projected on to the XY plane. The angle is that of t's X axis, from -π to π,
// and means nothing while that axis points along Z.
func (t Transform3) In2D() Transform {
	axis := t.Rot.Rotate(Vec3{X: 1})
	return Transform{Pos: Vec2{t.Pos.X, t.Pos.Y}, Angle: math.Atan2(axis.Y, axis.X)}
}

func isTransform(t reflect.Type) bool {
	return t == reflect.TypeFor[Transform]() || t == reflect.TypeFor[Transform3]()
}

// The two kinds of transform are a world's first two stores, so that adding any other component costs one comparison.
const lastTransformID ComponentID = 1

// rival returns the storage of the other kind of transform.
func (s *storage) rival() *storage { return s.world.stores[lastTransformID-s.id] }

// isIn3D reports whether e or an ancestor has a Transform3. One that neither moves nor turns, such as SetParent gives a map, does not count.
func (w *World) isIn3D(e Entity) bool {
	for ; w.transforms3.Len() > 0 && !e.IsZero(); e = w.Parent(e) {
		if t := w.transforms3.Get(e); t != nil && (t.Pos != Vec3{} || t.Rot.vector() != Vec3{}) {
			return true
		}
	}
	return false
}

// WorldTransform3 composes e's transform with those of all its ancestors, whichever kind each has. A missing one counts as the identity.
func (w *World) WorldTransform3(e Entity) Transform3 {
	result := Transform3{Rot: Quat{W: 1}}
	for ; !e.IsZero(); e = w.Parent(e) {
		var local Transform3
		if t := w.transforms3.Get(e); t != nil {
			local = *t
		} else if flat := w.transforms.Get(e); flat != nil {
			local = flat.In3D()
		}
		result = Transform3{Pos: local.Apply(result.Pos), Rot: local.Rot.Mul(result.Rot)}
	}
	return result
}

// SetWorldTransform3 sets e's Transform3 to whatever makes WorldTransform3 return t, and reports whether it could. It
// replaces e's Transform, if e has one.
func (w *World) SetWorldTransform3(e Entity, t Transform3) bool {
	frame := w.WorldTransform3(w.Parent(e))
	local := Transform3{Pos: frame.Unapply(t.Pos), Rot: frame.Rot.Inverse().Mul(t.Rot)}
	return w.transforms3.Set(e, local) != nil
}
