package prediction

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A fineRotation is a 3D rotation to about a five-thousandth of a degree. It stands by itself, and is no residual of the
// wire's code, which may change when a rotation is decoded and encoded again.
//
//	bits 0-1    which component is the largest: 0 for W, then X, Y and Z
//	bits 2-61   the other three in that order, as ratios to the largest, each in 20 bits of two's complement
//	bit  62     the largest is negative
//
// So zero is no rotation, and without bit 62, q and -q have one code. Rounding a ratio can't take it past 1, so the largest
// component stays the largest, and a rotation that has been rounded is not changed by rounding it again.
type fineRotation uint64

const (
	ratioBits = 20
	// ratioOne stands for a ratio of 1.
	ratioOne = 1<<(ratioBits-1) - 1

	negativeRotation fineRotation = 1 << 62
)

// fineRotationOf rounds a rotation, which must be finite.
func fineRotationOf(q ecs.Quat) fineRotation {
	q = q.Unit()
	parts := [4]float64{q.W, q.X, q.Y, q.Z}
	most := max(math.Abs(q.W), math.Abs(q.X), math.Abs(q.Y), math.Abs(q.Z))
	var ratios [4]int64
	largest := -1
	for k, part := range parts {
		ratios[k] = protocol.Round(float64(part / most * ratioOne))
		if largest < 0 && max(ratios[k], -ratios[k]) == ratioOne {
			largest = k // of those that round alike, the first
		}
	}
	code, shift, sign := fineRotation(largest), 2, ratios[largest]/ratioOne
	if sign < 0 {
		code |= negativeRotation
	}
	for k, ratio := range ratios {
		if k != largest {
			code, shift = code|fineRotation(sign*ratio)&(1<<ratioBits-1)<<shift, shift+ratioBits
		}
	}
	return code
}

// quat returns the rotation, with the same bits on every processor. Every code stands for one.
func (f fineRotation) quat() ecs.Quat {
	var ratios [4]int64
	rest, squared := f>>2, int64(0)
	for k := range ratios {
		if k == int(f&3) {
			ratios[k] = ratioOne
		} else {
			ratios[k], rest = int64(rest<<(64-ratioBits))>>(64-ratioBits), rest>>ratioBits
		}
		squared += ratios[k] * ratios[k]
	}
	length := math.Sqrt(float64(squared))
	if f&negativeRotation != 0 {
		length = -length
	}
	return ecs.Quat{W: float64(ratios[0]) / length, X: float64(ratios[1]) / length, Y: float64(ratios[2]) / length, Z: float64(ratios[3]) / length}
}

// alignRotations returns a component's encoded fields with each Quat written as another encoding has it, as far as that leaves
// it the same rotation. The two sides may have q and -q, or the zero Quat and no rotation. The result is in r.writer.
func (r *recorder) alignRotations(column *schema.Column, fields, other []byte) []byte {
	if !r.decode(column, other, nil) {
		return fields
	}
	r.quats = r.quats[:0]
	for q := range column.Quats {
		r.quats = append(r.quats, *q)
	}
	if !r.decode(column, fields, nil) {
		return fields
	}
	others := r.quats
	for q := range column.Quats {
		switch o := others[0]; {
		case q.Unit() == o.Unit() || q.Unit() == negated(o.Unit()):
			*q = o
		case q.X*o.X+q.Y*o.Y+q.Z*o.Z+q.W*o.W < 0:
			*q = negated(*q)
		}
		others = others[1:]
	}
	r.live.residuals = r.encode(r.live.residuals[:0], column, true)
	return r.writer.Buf
}

func negated(q ecs.Quat) ecs.Quat { return ecs.Quat{X: -q.X, Y: -q.Y, Z: -q.Z, W: -q.W} }
