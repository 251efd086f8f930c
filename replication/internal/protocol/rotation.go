package protocol

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// A 3D rotation travels as the smallest three components of its quaternion. The largest is made positive, and follows from the others.
//
//	bits 0-1    which is left out: 0 for W, then X, Y and Z
//	bits 2-31   the other three in that order, each in 10 bits of two's complement, where 511 stands for √½
//
// So zero is no rotation.
const (
	rotationLen   = 4 // in bytes
	rotationBits  = 10
	rotationSteps = 1<<(rotationBits-1) - 1
	rotationStep  = math.Sqrt2 / 2 / rotationSteps

	// MaxSmallTurnSteps is the furthest that any component may have come since the base of a [SmallTurn]. That is about 20 degrees.
	MaxSmallTurnSteps = 127

	// MaxRotationError bounds the angle, in radians, between a rotation and what its code stands for. It is a fifth of a degree.
	MaxRotationError = 0.2 * math.Pi / 180
)

// packRotation returns the code of a rotation. It reports false if that is not finite.
//
// Where two components are about as large, the rotation that a code stands for may itself be given another code.
func packRotation(q ecs.Quat) (uint32, bool) {
	squared := q.X*q.X + q.Y*q.Y + q.Z*q.Z + q.W*q.W
	if !(squared >= 1e-300 && squared <= 1e300) { // it is zero or not finite, or the squares have underflowed or overflowed
		if q == (ecs.Quat{}) {
			return 0, true
		}
		if q, squared = q.Unit(), 1; math.IsNaN(q.W) {
			return 0, false
		}
	}
	parts := [4]float64{q.W, q.X, q.Y, q.Z}
	largest := largestOf(&parts)
	// These are the others, in order. No branch depends on which is the largest, since that can't be predicted.
	a, b, c := parts[1>>largest], parts[2-largest>>1], parts[3-(largest+1)>>2]
	scale, inverse := math.Copysign(1/(rotationStep*math.Sqrt(squared)), parts[largest]), 1/parts[largest]
	x, drift := roundComponent(a*scale, a*inverse, 0)
	y, drift := roundComponent(b*scale, b*inverse, drift)
	z, _ := roundComponent(c*scale, c*inverse, drift)
	return largest | x<<2 | y<<(2+rotationBits) | z<<(2+2*rotationBits), true
}

// largestOf returns the place of the first part that has the greatest magnitude. The bits of magnitudes are in the same order as they are.
func largestOf(parts *[4]float64) uint32 {
	w, x, y, z := math.Float64bits(parts[0])<<1>>1, math.Float64bits(parts[1])<<1>>1, math.Float64bits(parts[2])<<1>>1, math.Float64bits(parts[3])<<1>>1
	firstPair, secondPair, second := (w-x)>>63, 2+(y-z)>>63, (max(w, x)-max(y, z))>>63
	return uint32(firstPair+second*(secondPair-firstPair)) & 3
}

// roundComponent rounds a component to its bits. Each rounding error also moves the component that is left out, by the error times a weight.
// So it rounds with a bias against the drift that those before it have caused there, which halves the worst case.
func roundComponent(exact, weight, drift float64) (bits uint32, newDrift float64) {
	steps := min(max(Round(exact-drift*(weight/(1+weight*weight))), -rotationSteps), rotationSteps)
	return uint32(steps) & (1<<rotationBits - 1), drift + (float64(steps)-exact)*weight
}

// unpackRotation returns the rotation that a code stands for. Every code stands for one.
func unpackRotation(code uint32) ecs.Quat {
	var parts [4]float64
	largest, next, squared := int(code&3), 0, 0.0
	for k := range parts {
		if k != largest {
			parts[k] = float64(component(code, next)) * rotationStep
			next, squared = next+1, squared+float64(parts[k]*parts[k])
		}
	}
	parts[largest] = math.Sqrt(max(1-squared, 0))
	return ecs.Quat{W: parts[0], X: parts[1], Y: parts[2], Z: parts[3]}.Unit()
}

// component returns the first, second or third component in a code, in steps.
func component(code uint32, k int) int32 {
	return int32(code<<(30-rotationBits*(k+1))) >> (32 - rotationBits)
}

// StepsBetween returns the most that any component differs between two codes. It is past all bounds if they leave out different ones.
func StepsBetween(a, b uint32) uint32 {
	if (a^b)&3 != 0 {
		return math.MaxUint32
	}
	x, y, z := component(a, 0)-component(b, 0), component(a, 1)-component(b, 1), component(a, 2)-component(b, 2)
	return uint32(max(x, -x, y, -y, z, -z))
}

// lowBytes returns the low byte of each component of a code, with the first lowest.
func lowBytes(code uint32) uint32 {
	return uint32(byte(component(code, 0))) | uint32(byte(component(code, 1)))<<8 | uint32(byte(component(code, 2)))<<16
}

// nearestRotation returns the code that is nearest to an old one, among those that have some low bytes.
func nearestRotation(old, low uint32) uint32 {
	code := old & 3
	for k := range 3 {
		was := component(old, k)
		steps := was + int32(int8(byte(low>>(8*k))-byte(was)))
		code |= uint32(steps) & (1<<rotationBits - 1) << (2 + rotationBits*k)
	}
	return code
}
