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

// A poseResidual is what the wire loses of a transform.
type poseResidual struct {
	// lost is that of X, of Y, and of the angle in 2D or Z in 3D.
	lost [3]int16
	// rotation takes the place of a 3D pose's, unless it is zero.
	rotation fineRotation
}

const angleStep = 2 * math.Pi / (1 << 16)

// quantise rounds a transform as the wire does. It reports false if there is none, or it can't be sent.
func (t *anyTransform) quantise(step float64) (protocol.Pose, bool) {
	switch t.shape {
	case protocol.Flat:
		flat := t.flat()
		return protocol.Quantise(&flat, 1/step)
	case protocol.Spatial:
		spatial := t.spatial()
		return protocol.Quantise3(&spatial, 1/step)
	default:
		return protocol.Pose{}, false
	}
}

// poseResidualOf returns what quantising a transform loses. That is nothing if it can't be sent.
func poseResidualOf(t *anyTransform, step float64) (r poseResidual) {
	if _, ok := t.quantise(step); !ok {
		return r
	}
	third := t.turn.W * (1 / angleStep)
	if t.shape == protocol.Spatial {
		third, r.rotation = t.pos.Z*(1/step), fineRotationOf(t.turn)
	}
	for i, steps := range [...]float64{t.pos.X * (1 / step), t.pos.Y * (1 / step), third} {
		lost := float64(steps) - float64(protocol.Round(steps))
		r.lost[i] = int16(min(max(protocol.Round(lost*residualsPerStep), -math.MaxInt16), math.MaxInt16))
	}
	return r
}

// apply returns the transform that a pose was rounded from.
func (r poseResidual) apply(shape protocol.Shape, pose protocol.Pose, step float64) anyTransform {
	coordinate := func(steps int64, lost int16) float64 { return (float64(steps) + float64(lost)/residualsPerStep) * step }
	x, y := coordinate(pose.X, r.lost[0]), coordinate(pose.Y, r.lost[1])
	switch shape {
	case protocol.Flat:
		angle := pose.Transform(step).Angle + float64(r.lost[2])/residualsPerStep*angleStep
		return fromFlat(ecs.Transform{Pos: ecs.Vec2{X: x, Y: y}, Angle: angle})
	case protocol.Spatial:
		t := ecs.Transform3{Pos: ecs.Vec3{X: x, Y: y, Z: coordinate(pose.Z, r.lost[2])}}
		if r.rotation != 0 {
			t.Rot = r.rotation.quat()
		} else {
			t.Rot = pose.Transform3(step).Rot
		}
		return fromSpatial(t)
	default:
		return anyTransform{}
	}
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
