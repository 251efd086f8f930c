package predict_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

func TestWhatComesBackIntoViewAtOnceIsDrawnAtItsFirstState(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	view := predict.NewInterpolator(r.world, predict.InterpolatorConfig{})
	ecs.StoreOf[ecs.Transform3](r.server).Set(r.server.Spawn(), ecs.Transform3{}) // so that the interpolator follows both kinds
	e := r.mover(new(0.25))
	r.steps(30)
	local := r.local(e) // this keeps the handle

	// After a hitch, the packet with its leaving is the second of the client's tick.
	r.client.Freeze(40 * time.Millisecond)
	r.steps(1)
	r.client.Session().View().Hide(e, true)
	r.steps(1)
	require.False(t, r.world.Alive(local))
	r.client.Session().View().Hide(e, false)
	r.steps(1)
	require.True(t, r.world.Alive(local))
	require.InDelta(t, posOf(r.world, local).X, view.Transform(local, r.Now()).Pos.X, 0.01)
}
