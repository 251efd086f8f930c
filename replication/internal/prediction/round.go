package prediction

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A rounder gives predicted entities exactly the values that their owners would decode.
// Both sides round at the end of each tick, so that they go on from the same values.
type rounder struct {
	recorder
	predicted *ecs.Store[schema.Predicted]
	// lossy lists the components whose values the wire changes.
	lossy []*schema.Column
}

func newRounder(columns *schema.Columns) rounder {
	r := rounder{recorder: newRecorder(columns), predicted: ecs.StoreOf[schema.Predicted](columns.World)}
	for i := range columns.All {
		if column := &columns.All[i]; !column.Type.Manual() && column.Type.Quantised() && column.Type.Flat() {
			r.lossy = append(r.lossy, column)
		}
	}
	return r
}

func (r *rounder) round(e ecs.Entity) {
	r.roundTransform(e)
	for _, column := range r.lossy {
		has := column.Load(e)
		if !has {
			continue
		}
		r.writer.Reset()
		column.Write(&r.writer)
		if r.writer.Err() == nil {
			r.writeComponent(e, column, r.writer.Buf)
		}
	}
}

func (r *rounder) roundTransform(e ecs.Entity) {
	t, mark := r.transforms.Get(e), r.predicted.Get(e)
	if t == nil || mark == nil {
		return
	}
	step := r.columns.Schema.PositionStep
	pose, ok := protocol.Quantise(t, 1/step)
	if !ok {
		return
	}
	fine := uint16(fineOf(t.Pos.X, 1/step, pose.X)) | uint16(fineOf(t.Pos.Y, 1/step, pose.Y))<<8
	if mark.Fine != fine {
		r.predicted.Mut(e).Fine = fine
	}
	if rounded := fineTransform(pose, step, fine); rounded != *t {
		*r.transforms.Mut(e) = rounded
	}
}

// finePerStep divides the position step for a predicted entity, so that rounding on every tick does not bend its path.
const finePerStep = 256

// fineOf returns what a coordinate has past its whole steps, in fine steps. It is
// kept short of half a step, so that the position still rounds to the same pose.
func fineOf(v, stepsPerUnit float64, steps int64) uint8 {
	return uint8(min(max(protocol.Round((float64(v*stepsPerUnit)-float64(steps))*finePerStep), -127), 127))
}

func fineTransform(pose protocol.Pose, step float64, fine uint16) ecs.Transform {
	t := pose.Transform(step)
	t.Pos.X = (float64(pose.X) + float64(int8(fine))/finePerStep) * step
	t.Pos.Y = (float64(pose.Y) + float64(int8(fine>>8))/finePerStep) * step
	return t
}
