package protocol

import (
	"encoding/binary"
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// A Pose is a transform as clients get it: a whole number of position steps on each axis, and of 65,536ths of a turn.
//
//	in 2D  varint x, varint y, [u16 angle]
//	in 3D  varint x, varint y, varint z, [u32 rotation]
type Pose struct {
	X, Y, Z int64
	// Turn is the angle of a 2D pose, or the code of a 3D one's rotation.
	Turn uint32
}

// A Shape says which kind of transform an entity has.
type Shape uint8

// The shapes.
const (
	Unplaced Shape = iota // it has no transform
	Flat                  // an ecs.Transform
	Spatial               // an ecs.Transform3
)

const angleSteps = 1 << 16 // in a turn

// Quantise rounds a transform to a pose, with so many steps to a unit. It reports false for one that can't be sent.
func Quantise(t *ecs.Transform, stepsPerUnit float64) (Pose, bool) {
	angle := t.Angle * (angleSteps / (2 * math.Pi))
	if !interest.ValidPosition(t.Pos) || !(math.Abs(angle) < 1<<51) {
		return Pose{}, false
	}
	return Pose{X: Round(t.Pos.X * stepsPerUnit), Y: Round(t.Pos.Y * stepsPerUnit), Turn: uint32(uint16(Round(angle)))}, true
}

// Quantise3 is Quantise in space.
func Quantise3(t *ecs.Transform3, stepsPerUnit float64) (Pose, bool) {
	rotation, finite := packRotation(t.Rot)
	if !finite || !interest.ValidPosition3(t.Pos) {
		return Pose{}, false
	}
	return Pose{Round(t.Pos.X * stepsPerUnit), Round(t.Pos.Y * stepsPerUnit), Round(t.Pos.Z * stepsPerUnit), rotation}, true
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
		Angle: float64(int16(p.Turn)) * (2 * math.Pi / angleSteps),
	}
}

// Transform3 is Transform for a 3D pose.
func (p Pose) Transform3(step float64) ecs.Transform3 {
	return ecs.Transform3{Pos: ecs.Vec3{X: float64(p.X) * step, Y: float64(p.Y) * step, Z: float64(p.Z) * step}, Rot: unpackRotation(p.Turn)}
}

func (p Pose) append(dst []byte, spatial, withTurn bool) []byte {
	dst = binary.AppendVarint(binary.AppendVarint(dst, p.X), p.Y)
	if spatial {
		dst = binary.AppendVarint(dst, p.Z)
	}
	if withTurn {
		dst = appendTurn(dst, spatial, p.Turn)
	}
	return dst
}

func appendTurn(dst []byte, spatial bool, turn uint32) []byte {
	if spatial {
		return binary.LittleEndian.AppendUint32(dst, turn)
	}
	return binary.LittleEndian.AppendUint16(dst, uint16(turn))
}

func (c *cursor) pose(spatial, withTurn bool) Pose {
	p := Pose{X: c.varint(), Y: c.varint()}
	if spatial {
		p.Z = c.varint()
	}
	if withTurn {
		p.Turn = c.turn(spatial)
	}
	return p
}

func (c *cursor) turn(spatial bool) uint32 {
	if spatial {
		return c.fixed(rotationLen)
	}
	return c.fixed(2)
}
