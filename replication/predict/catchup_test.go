package predict_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

func TestAStateThatWaitedForItsParentIsDrawn(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	view := predict.NewInterpolator(r.world, predict.InterpolatorConfig{})
	bag, coin := r.place(ecs.Entity{}, at(1, 0)), r.place(ecs.Entity{}, at(0, 0))
	r.steps(30)
	// The client has burnt the bag, which the server has not, when it hears that the coin is in it.
	local, start := r.local(bag), r.server.Tick()+10
	r.system(r.world, ecs.Shared, "burn", func() {
		if predict.Tick(r.world) == start {
			r.world.Delete(local)
		}
	})
	r.steps(7)
	require.NoError(t, r.server.SetParent(coin, bag))
	r.steps(60)
	require.NoError(t, r.Compare())
	assert.InDelta(t, 1, view.Transform(r.local(coin), r.Now()).Pos.X, 0.02)
}

func TestWhatAReplayFirstMovesIsEasedIntoPredictedTime(t *testing.T) {
	const speed = 0.125
	r := newRig(t, 1, link.Conditions{Lag: 2 * lag})
	view := predict.NewInterpolator(r.world, predict.InterpolatorConfig{})
	cart := r.place(ecs.Entity{}, at(0, 0))
	ecs.StoreOf[duel.Ship](r.server).Set(cart, duel.Ship{})
	r.steps(30)
	local := r.local(cart)
	for w, e := range map[*ecs.World]ecs.Entity{r.server: cart, r.world: local} {
		r.system(w, ecs.Shared, "roll", func() {
			ship := ecs.StoreOf[duel.Ship](w).Mut(e)
			ship.Health++ // so it is predicted while it stands still
			at := ecs.StoreOf[ecs.Transform](w).Mut(e)
			at.Pos.X = min(at.Pos.X+ship.Velocity.X, 1) // it has stopped again by the client's tick
		})
	}
	r.steps(60)
	ecs.StoreOf[duel.Ship](r.server).Mut(cart).Velocity.X = speed
	last := view.Transform(local, r.Now()).Pos.X
	for range 40 {
		r.steps(1)
		x := view.Transform(local, r.Now()).Pos.X
		assert.Less(t, x-last, 3*speed)
		assert.GreaterOrEqual(t, x, last)
		last = x
	}
	assert.InDelta(t, 1, last, 0.02)
}
