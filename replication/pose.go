package replication

import (
	"encoding/binary"
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/feed"
)

const (
	defaultPositionStep = 1.0 / 64
	minPositionStep     = 1e-6
	maxPositionStep     = 1e6

	angleSteps = 1 << 16 // in a turn
)

// A pose is a transform as clients get it: a whole number of steps on each axis, and of steps of a turn.
type pose struct {
	x, y  int64
	angle uint16
}

// quantise reports false for a transform that can't be sent.
func quantise(t *ecs.Transform, perUnit float64) (pose, bool) {
	turns := t.Angle * (angleSteps / (2 * math.Pi))
	if !feed.ValidPosition(t.Pos) || !(math.Abs(turns) < 1<<51) {
		return pose{}, false
	}
	return pose{nearest(t.Pos.X * perUnit), nearest(t.Pos.Y * perUnit), uint16(nearest(turns))}, true
}

// nearest is for a magnitude below 2^51. Adding 1.5 × 2^52 pushes the fraction out of the mantissa, which
// leaves the integer there. The conversion keeps a platform from fusing that with the caller's product.
func nearest(v float64) int64 {
	const shift, shiftBits = 3 << 51, 0x4338 << 48
	return int64(math.Float64bits(float64(v)+shift) - shiftBits)
}

// transform gives the angle in -π to π.
func (p pose) transform(step float64) ecs.Transform {
	return ecs.Transform{
		Pos:   ecs.Vec2{X: float64(p.x) * step, Y: float64(p.y) * step},
		Angle: float64(int16(p.angle)) * (2 * math.Pi / angleSteps),
	}
}

func (p pose) append(dst []byte, withAngle bool) []byte {
	dst = binary.AppendVarint(binary.AppendVarint(dst, p.x), p.y)
	if withAngle {
		dst = binary.LittleEndian.AppendUint16(dst, p.angle)
	}
	return dst
}

func (c *cursor) pose(withAngle bool) pose {
	p := pose{x: c.varint(), y: c.varint()}
	if withAngle {
		p.angle = uint16(c.fixed(2))
	}
	return p
}

// maxTravel is how many steps a move can span. It carries only the low byte of
// each axis, and the client takes the nearest position that ends so.
const maxTravel = 127

func unwrap(held int64, low byte) int64 { return held + int64(int8(low-byte(held))) }
