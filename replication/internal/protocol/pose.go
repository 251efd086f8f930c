package protocol

import (
	"encoding/binary"
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// A Pose is a transform as clients get it: a whole number of position steps on each axis, and of 65,536ths of a turn.
//
//	varint x, varint y, [u16 angle]
type Pose struct {
	X, Y  int64
	Angle uint16
}

const angleSteps = 1 << 16 // in a turn

// Quantise rounds a transform to a pose, with so many steps to a unit. It reports false for one that can't be sent.
func Quantise(t *ecs.Transform, stepsPerUnit float64) (Pose, bool) {
	angle := t.Angle * (angleSteps / (2 * math.Pi))
	if !interest.ValidPosition(t.Pos) || !(math.Abs(angle) < 1<<51) {
		return Pose{}, false
	}
	return Pose{Round(t.Pos.X * stepsPerUnit), Round(t.Pos.Y * stepsPerUnit), uint16(Round(angle))}, true
}

// Round is int64(math.RoundToEven(v)) for a magnitude below 2^51, in two instructions. Adding 1.5 × 2^52 pushes the
// fraction out of the mantissa, which leaves the integer there. The conversion of v keeps a compiler
// from fusing that sum with the caller's product, which would round differently on some processors.
func Round(v float64) int64 {
	const shift, shiftBits = 3 << 51, 0x4338 << 48
	return int64(math.Float64bits(float64(v)+shift) - shiftBits)
}

// Transform returns the pose in units and radians, with its angle in -π to π.
func (p Pose) Transform(step float64) ecs.Transform {
	return ecs.Transform{
		Pos:   ecs.Vec2{X: float64(p.X) * step, Y: float64(p.Y) * step},
		Angle: float64(int16(p.Angle)) * (2 * math.Pi / angleSteps),
	}
}

func (p Pose) append(dst []byte, withAngle bool) []byte {
	dst = binary.AppendVarint(binary.AppendVarint(dst, p.X), p.Y)
	if withAngle {
		dst = binary.LittleEndian.AppendUint16(dst, p.Angle)
	}
	return dst
}

func (c *cursor) pose(withAngle bool) Pose {
	p := Pose{X: c.varint(), Y: c.varint()}
	if withAngle {
		p.Angle = uint16(c.fixed(2))
	}
	return p
}
