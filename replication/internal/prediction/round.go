package prediction

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// round gives an entity exactly the values that its owner would decode. The server does that to each entity that has
// Predicted at the end of each tick, and so do the clients that predict it, so that all go on from the same values.
func (r *recorder) round(e ecs.Entity, predicted *ecs.Store[schema.Predicted]) {
	r.roundTransform(e, predicted)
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

func (r *recorder) roundTransform(e ecs.Entity, predicted *ecs.Store[schema.Predicted]) {
	t, step := r.transforms.Get(e), r.columns.Schema.PositionStep
	if t == nil {
		return
	}
	pose, ok := protocol.Quantise(t, 1/step)
	if !ok {
		return
	}
	fine := uint16(fineOf(t.Pos.X, 1/step, pose.X)) | uint16(fineOf(t.Pos.Y, 1/step, pose.Y))<<8
	if mark := predicted.Get(e); mark != nil && mark.Fine != fine {
		predicted.Mut(e).Fine = fine
	}
	if rounded := fineResidual(fine).apply(pose, step); rounded != *t {
		*r.transforms.Mut(e) = rounded
	}
}

// finePerStep divides the position step for an entity that is rounded, so that rounding on every tick does not bend its path.
const finePerStep = 256

// fineOf returns what a coordinate has past its whole steps, in fine steps. It is
// kept short of half a step, so that the position still rounds to the same pose.
func fineOf(v, stepsPerUnit float64, steps int64) uint8 {
	return uint8(min(max(protocol.Round((float64(v*stepsPerUnit)-float64(steps))*finePerStep), -127), 127))
}

// fineResidual converts the Fine field of a Predicted component.
func fineResidual(fine uint16) poseResidual {
	const scale = residualsPerStep / finePerStep
	return poseResidual{int16(int8(fine)) * scale, int16(int8(fine>>8)) * scale, 0}
}
