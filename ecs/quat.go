package ecs

import "math"

// A Quat is a rotation, as a quaternion whose real part is W. Its length does not matter, and the zero Quat counts as
// no rotation. The methods return unit quaternions.
type Quat struct{ X, Y, Z, W float64 }

// AxisAngle returns the rotation about an axis by an angle in radians. About
// the Z axis, it turns the X axis towards the Y axis. A zero axis gives no rotation.
func AxisAngle(axis Vec3, angle float64) Quat {
	if axis == (Vec3{}) || angle == 0 {
		return Quat{W: 1}
	}
	sin, cos := math.Sincos(angle / 2)
	v := Quat{axis.X, axis.Y, axis.Z, 0}.Unit().vector().Scale(sin)
	return Quat{v.X, v.Y, v.Z, cos}
}

func (q Quat) dot(r Quat) float64 { return q.X*r.X + q.Y*r.Y + q.Z*r.Z + q.W*r.W }

func (q Quat) scale(k float64) Quat { return Quat{q.X * k, q.Y * k, q.Z * k, q.W * k} }

func (q Quat) vector() Vec3 { return Vec3{q.X, q.Y, q.Z} }

// Unit returns the same rotation with a length of 1.
func (q Quat) Unit() Quat {
	switch squared := q.dot(q); {
	case math.Abs(squared-1) < 1e-15: // dividing would only add an error of that size
		return q
	case q == Quat{}:
		return Quat{W: 1}
	case squared < 1e-300 || squared > 1e300: // the squares have underflowed or overflowed
		most := max(math.Abs(q.X), math.Abs(q.Y), math.Abs(q.Z), math.Abs(q.W))
		return Quat{q.X / most, q.Y / most, q.Z / most, q.W / most}.Unit()
	default:
		return q.scale(1 / math.Sqrt(squared))
	}
}

// Inverse returns the rotation that undoes q.
func (q Quat) Inverse() Quat { return Quat{-q.X, -q.Y, -q.Z, q.W}.Unit() }

// Mul returns the rotation by r, and then by q. So t.Rot.Mul(turn) turns a body about its own axes.
func (q Quat) Mul(r Quat) Quat {
	q, r = q.Unit(), r.Unit()
	u, v := q.vector(), r.vector()
	product := v.Scale(q.W).Add(u.Scale(r.W)).Add(u.Cross(v))
	return Quat{product.X, product.Y, product.Z, q.W*r.W - u.Dot(v)}
}

// Rotate returns v turned by q.
func (q Quat) Rotate(v Vec3) Vec3 {
	if q.vector() == (Vec3{}) {
		return v
	}
	q = q.Unit()
	twice := q.vector().Cross(v).Scale(2)
	return v.Add(twice.Scale(q.W)).Add(q.vector().Cross(twice))
}

// AngleTo returns the angle of the shortest arc from q to r, from 0 to π.
func (q Quat) AngleTo(r Quat) float64 {
	turn := q.Inverse().Mul(r)
	return 2 * math.Atan2(turn.vector().Len(), math.Abs(turn.W))
}

// Slerp returns the rotation that is a fraction t of the way from q to r, along the shortest arc. A t outside 0 to 1
// extrapolates along that arc.
func (q Quat) Slerp(r Quat, t float64) Quat {
	turn := q.Inverse().Mul(r)
	if turn.W < 0 {
		turn = turn.scale(-1)
	}
	return q.Mul(AxisAngle(turn.vector(), 2*t*math.Atan2(turn.vector().Len(), turn.W)))
}
