package predict_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
)

// spike returns by how much the middle step between four frames is larger than both of its neighbours.
// Motion has none, however fast it is or suddenly it starts, and a jump has its own size.
func spike(f []ecs.Transform, measure func(from, to ecs.Transform) float64) float64 {
	size := func(i int) float64 { return math.Abs(measure(f[i], f[i+1])) }
	return size(1) - max(size(0), size(2))
}

// Entities change course, parent and time at random on a bad link, and none teleports.
func TestNoFrameJumpsWhateverHappens(t *testing.T) {
	const fps, topSpeed, topTurn = 240, 0.125, 0.01
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, view := newSeededHarbour(t, seed, link.Conditions{Lag: lag, Jitter: 30 * time.Millisecond, Loss: 5})
			r.client.Session().View().SeeAll(true)
			random := r.Rand()
			var fleet []ecs.Entity
			for i := range 5 {
				fleet = append(fleet, r.cruiser(at(float64(i), 0), 0, 0, false))
			}
			r.steps(60)

			frames := make([][]ecs.Transform, len(fleet))
			draw := func(now time.Time) {
				for i, e := range fleet {
					frames[i] = append(frames[i], view.Transform(r.local(e), now))
					if f := frames[i][max(len(frames[i])-4, 0):]; len(f) == 4 {
						require.Less(t, spike(f, distance), topSpeed/2, "%v at tick %d", e, r.server.Tick())
						require.Less(t, spike(f, turn), topTurn/2, "%v at tick %d", e, r.server.Tick())
					}
				}
			}
			if seed%2 == 0 {
				require.NoError(t, r.client.RunFrames(fps, draw))
			} else {
				require.NoError(t, r.client.Draw(fps, draw))
			}
			gauges := ecs.StoreOf[duel.Gauge](r.server)
			for range 300 {
				e, other := fleet[random.IntN(len(fleet))], fleet[random.IntN(len(fleet))]
				switch random.IntN(16) {
				case 0, 1:
					gauges.Set(e, duel.Gauge{Level: topSpeed * float64(random.IntN(3)-1), Needle: topTurn * float64(random.IntN(3)-1)})
				case 2, 3:
					r.hand(e, random.IntN(2) == 0)
				case 4:
					reparent(t, r.server, e, ecs.Entity{})
				case 5:
					if e != other && r.server.Parent(other).IsZero() {
						reparent(t, r.server, e, other)
					}
				}
				r.steps(1)
			}
			for _, e := range fleet {
				gauges.Set(e, duel.Gauge{})
			}
			r.steps(120)
			for i, e := range fleet {
				assert.InDelta(t, 0, distance(frames[i][len(frames[i])-1], r.world.WorldTransform(r.local(e))), 1e-6, "it ends where the world has it")
			}
		})
	}
}
