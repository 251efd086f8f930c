package predict_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

func TestAMoverThatComesIntoViewIsNoMispredictionAtALowUpdateRate(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	slow := r.join(tickwire.ClientConfig{Net: netchan.ClientConfig{UpdateRate: 10}})
	for _, w := range []*ecs.World{r.server, slow.World()} {
		r.system(w, ecs.Shared, "drift", func() {
			for _, e := range all[duel.Gauge](w) {
				ecs.StoreOf[ecs.Transform](w).Mut(e).Pos.X += 0.1
			}
		})
	}
	r.steps(60)
	for range 6 {
		ecs.StoreOf[duel.Gauge](r.server).Set(r.place(ecs.Entity{}, at(0, 0)), duel.Gauge{})
		r.steps(10)
	}
	assert.NotZero(t, predict.StatsOf(slow.World()).ReplayedTicks, "it catches up")
	assert.Zero(t, predict.StatsOf(slow.World()).MispredictedTicks)
}

func TestDriftFromAQuantisedSpeedIsNoMisprediction(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	wheel := r.place(ecs.Entity{}, at(0, 0))
	ecs.StoreOf[duel.Ship](r.server).Set(wheel, duel.Ship{Velocity: ecs.Vec2{X: 0.01434}})
	r.steps(30)
	start := r.server.Tick() + 20
	for w, e := range map[*ecs.World]ecs.Entity{r.server: wheel, r.world: r.local(wheel)} {
		r.system(w, ecs.Shared, "turn", func() {
			if predict.Tick(w) >= start {
				ecs.StoreOf[ecs.Transform](w).Mut(e).Angle += 2 * ecs.StoreOf[duel.Ship](w).Get(e).Velocity.X
			}
		})
	}
	// The server's first word on it comes after many ticks of turning.
	r.steps(18)
	require.NoError(t, r.client.Link.Set(link.Conditions{Lag: lag, Partition: true}))
	r.steps(7)
	require.NoError(t, r.client.Link.Set(link.Conditions{Lag: lag}))
	r.steps(30)
	assert.NotZero(t, r.stats().ReplayedTicks, "it takes the exact values")
	assert.Zero(t, r.stats().MispredictedTicks)
}
