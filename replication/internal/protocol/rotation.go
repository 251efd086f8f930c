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
	if squared == 0 || !(squared <= math.MaxFloat64) {
		return 0, squared == 0
	}
	parts, largest := [4]float64{q.W, q.X, q.Y, q.Z}, 0
	for k, part := range parts {
		if math.Abs(part) > math.Abs(parts[largest]) {
			largest = k
		}
	}
	scale := math.Copysign(1/(rotationStep*math.Sqrt(squared)), parts[largest])
	// Each rounding error also moves the component that is left out. So a part is rounded with
	// a bias against what those before it have done to that, which halves the worst case.
	code, shift, drift, inverse := uint32(largest), 2, 0.0, 1/parts[largest]
	for k, part := range parts {
		if k == largest {
			continue
		}
		exact, weight := part*scale, part*inverse
		steps := min(max(Round(exact-drift*weight/(1+weight*weight)), -rotationSteps), rotationSteps)
		drift += (float64(steps) - exact) * weight
		code, shift = code|uint32(steps)&(1<<rotationBits-1)<<shift, shift+rotationBits
	}
	return code, true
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
