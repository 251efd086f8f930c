package predict

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// A rotation is four numbers of a value. The difference between two is a turn: a vector along its axis whose length is its
// angle. That takes the place of the first three numbers, and can be scaled and compared as the difference of two points can.

func quatAt(v []float64, i int) ecs.Quat { return ecs.Quat{X: v[i], Y: v[i+1], Z: v[i+2], W: v[i+3]} }

func putQuat(dst []float64, i int, q ecs.Quat) {
	dst[i], dst[i+1], dst[i+2], dst[i+3] = q.X, q.Y, q.Z, q.W
}

func turnAt(v []float64, i int) ecs.Vec3 { return ecs.Vec3{X: v[i], Y: v[i+1], Z: v[i+2]} }

func putTurn(dst []float64, i int, turn ecs.Vec3) {
	dst[i], dst[i+1], dst[i+2], dst[i+3] = turn.X, turn.Y, turn.Z, 0
}

// turnBetween returns the shortest turn from one rotation to another, about an axis of their parent's. It is zero unless both are finite.
func turnBetween(from, to ecs.Quat) ecs.Vec3 {
	if from == to {
		return ecs.Vec3{}
	}
	q := to.Mul(from.Inverse())
	axis := ecs.Vec3{X: q.X, Y: q.Y, Z: q.Z}
	sine := axis.Len()
	if !(sine > 0) {
		return ecs.Vec3{}
	}
	return axis.Scale(math.Copysign(2*math.Atan2(sine, math.Abs(q.W)), q.W) / sine)
}

// turned is the reverse of turnBetween.
func turned(q ecs.Quat, turn ecs.Vec3) ecs.Quat {
	if turn == (ecs.Vec3{}) {
		return q
	}
	return ecs.AxisAngle(turn, turn.Len()).Mul(q)
}
