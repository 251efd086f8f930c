package prediction

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// round gives an entity exactly the values that its owner would decode. The server does that to each entity that has
// Predicted at the end of each tick, and so do the clients that predict it, so that all go on from the same values.
func (r *recorder) round(e ecs.Entity) {
	r.roundTransform(e)
	r.present = r.columns.AppendOf(r.present[:0], e)
	for _, column := range r.present {
		if !column.Lossy() {
			continue
		}
		column.Load(e)
		r.live.residuals = r.encode(r.live.residuals[:0], column, true)
		if r.writer.Err() == nil {
			r.writeComponent(e, column, r.writer.Buf, nil)
		}
	}
}

func (r *recorder) roundTransform(e ecs.Entity) {
	var t anyTransform
	t.read(r.transforms, e)
	if t.shape != protocol.Spatial && r.fines.Len() > 0 {
		r.fines.Remove(e)
	}
	step := r.columns.Wire.PositionStep
	pose, ok := t.quantise(step)
	if !ok {
		return
	}
	xy := uint16(fineOf(t.pos.X, 1/step, pose.X)) | uint16(fineOf(t.pos.Y, 1/step, pose.Y))<<8
	var rest schema.Fine
	if t.shape == protocol.Spatial {
		rest = schema.Fine{Z: fineOf(t.pos.Z, 1/step, pose.Z), Rotation: uint64(fineRotationOf(t.turn) &^ negativeRotation)}
	}
	if mark := r.predicted.Get(e); mark != nil {
		if mark.Fine != xy {
			r.predicted.Mut(e).Fine = xy
		}
		if t.shape == protocol.Spatial {
			r.setFine(e, rest)
		}
	}
	if rounded := fineResidual(xy, rest).apply(t.shape, pose, step); rounded != t {
		rounded.write(r.transforms, e)
	}
}

func (r *recorder) setFine(e ecs.Entity, fine schema.Fine) {
	if old := r.fines.Get(e); old == nil || *old != fine {
		r.fines.Set(e, fine)
	}
}

// removeStaleFines takes the Fine component from the entities that have lost Predicted.
func (r *recorder) removeStaleFines() {
	for e := range r.fines.All() {
		if !r.predicted.Has(e) {
			r.fines.Remove(e)
		}
	}
}

// finePerStep divides the position step for an entity that is rounded, so that rounding on every tick does not bend its path.
const finePerStep = 256

// fineOf returns what a coordinate has past its whole steps, in fine steps. It is
// kept short of half a step, so that the position still rounds to the same pose.
func fineOf(v, stepsPerUnit float64, steps int64) uint8 {
	return uint8(min(max(protocol.Round((float64(v*stepsPerUnit)-float64(steps))*finePerStep), -127), 127))
}

// fineResidual converts the Fine field of a Predicted component, and the Fine component, which is zero in 2D.
func fineResidual(xy uint16, rest schema.Fine) poseResidual {
	const scale = residualsPerStep / finePerStep
	return poseResidual{[3]int16{int16(int8(xy)) * scale, int16(int8(xy>>8)) * scale, int16(int8(rest.Z)) * scale}, fineRotation(rest.Rotation)}
}
