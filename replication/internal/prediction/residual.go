package prediction

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// The wire rounds positions, angles and quantised fields, but the server goes on from the unrounded values. A client
// that predicted from the rounded ones would drift, and be corrected again and again. So the server also tells it what
// rounding has lost, for the few entities that it predicts. Those residuals are in 65,536ths of a step.
const residualsPerStep = 1 << 16

// residuals is what the wire loses of one entity.
type residuals struct {
	pose   poseResidual
	fields fieldResiduals
}

// A poseResidual is that of X, Y and the angle.
type poseResidual [3]int16

const angleStep = 2 * math.Pi / (1 << 16)

// poseResidualOf returns what quantising a transform loses. That is nothing if it can't be sent.
func poseResidualOf(t *ecs.Transform, step float64) (r poseResidual) {
	if _, ok := protocol.Quantise(t, 1/step); !ok {
		return r
	}
	for i, steps := range [...]float64{t.Pos.X * (1 / step), t.Pos.Y * (1 / step), t.Angle * (1 / angleStep)} {
		lost := float64(steps) - float64(protocol.Round(steps))
		r[i] = int16(min(max(protocol.Round(lost*residualsPerStep), -math.MaxInt16), math.MaxInt16))
	}
	return r
}

// apply returns the transform that a pose was rounded from.
func (r poseResidual) apply(pose protocol.Pose, step float64) ecs.Transform {
	t := pose.Transform(step)
	t.Pos.X = (float64(pose.X) + float64(r[0])/residualsPerStep) * step
	t.Pos.Y = (float64(pose.Y) + float64(r[1])/residualsPerStep) * step
	t.Angle += float64(r[2]) / residualsPerStep * angleStep
	return t
}

// fieldResiduals lists the fields that have any residual, in order of id:
//
//	uvarint id, uvarint count, an i16 for each of the field's quantised floats
type fieldResiduals []byte

// append adds a field's residuals, unless all are zero.
func (f fieldResiduals) append(id schema.FieldID, lost []int16) fieldResiduals {
	if !slices.ContainsFunc(lost, func(r int16) bool { return r != 0 }) {
		return f
	}
	f = binary.AppendUvarint(binary.AppendUvarint(f, uint64(id)), uint64(len(lost)))
	for _, r := range lost {
		f = binary.LittleEndian.AppendUint16(f, uint16(r))
	}
	return f
}

// appendOf appends the residuals of one field. It takes a malformed list as ending there.
func (f fieldResiduals) appendOf(dst []int16, id schema.FieldID) []int16 {
	for r := (messageReader{rest: f}); len(r.rest) > 0; {
		listed, data := r.uvarint(), r.bytes(2*uint64(r.uvarint()))
		if schema.FieldID(listed) != id {
			continue
		}
		for ; len(data) > 0; data = data[2:] {
			dst = append(dst, int16(binary.LittleEndian.Uint16(data)))
		}
		break
	}
	return dst
}
