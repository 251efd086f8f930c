package predict_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

// A busyRig is a client that sees some entities, and predicts some of them: its own, and others that circle.
type busyRig struct {
	*rig
	now time.Time
}

func newBusyRig(t testing.TB, seen, predicted int) *busyRig {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	for _, w := range []*ecs.World{r.server, r.world} {
		circling := ecs.NewQuery2[duel.Ship, ecs.Transform](w, ecs.With[duel.Shielded]())
		r.system(w, ecs.Shared, "circle", func() {
			for _, row := range circling.All() {
				row.MutB().Pos = row.B().Pos.Add(row.A().Velocity.Rotate(float64(predict.Tick(w)) / 10))
			}
		})
	}
	for i := 1; i < seen; i++ {
		e := r.place(ecs.Entity{}, at(float64(i%150), float64(i/150)))
		if i < predicted {
			ecs.StoreOf[duel.Ship](r.server).Set(e, duel.Ship{Velocity: ecs.Vec2{X: 0.123}})
			ecs.StoreOf[duel.Shielded](r.server).Set(e, duel.Shielded{})
		}
	}
	require.NoError(t, r.Await(func() bool { return r.world.Len() == seen }))
	b := &busyRig{r, r.Now()}
	for range 200 {
		b.tickServer(0)
		b.tickClient()
	}
	return b
}

// tickServer runs a tick of the server, in which it shoves the player by a distance.
func (b *busyRig) tickServer(shove float64) {
	b.now = b.now.Add(interval)
	ecs.StoreOf[ecs.Transform](b.server).Mut(b.ship).Pos.Y += shove * float64(1-2*int(b.server.Tick()%2))
	if err := b.Server().Tick(b.now); err != nil {
		b.t.Fatal(err)
	}
}

func (b *busyRig) tickClient() {
	_ = predict.SetInput(b.world, duel.Control{Thrust: ecs.Vec2{X: float64(1 - 2*int(predict.Tick(b.world)%2))}})
	if err := b.client.Tick(b.now); err != nil {
		b.t.Fatal(err)
	}
}

func TestATickWithNoCorrectionAllocatesNothing(t *testing.T) {
	b := newBusyRig(t, 2000, 20)
	predicted := 0
	for e := range b.world.Entities() {
		if predict.IsPredicted(b.world, e) {
			predicted++
		}
	}
	require.Equal(t, 20, predicted)

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const ticks = 100
	allocating := 0
	for range ticks {
		var before, after runtime.MemStats
		b.tickServer(0)
		runtime.ReadMemStats(&before)
		b.tickClient()
		runtime.ReadMemStats(&after)
		if after.Mallocs != before.Mallocs {
			allocating++
		}
	}
	assert.Less(t, allocating, ticks/20, "the runtime itself may allocate now and then")
	assert.Zero(t, b.stats().MispredictedTicks)
}

// BenchmarkTick reports the time of a client's whole tick, with no correction and with one on every tick.
func BenchmarkTick(b *testing.B) {
	for _, size := range [][2]int{{2000, 20}, {20_000, 20}, {2000, 200}} {
		for shove, name := range []string{"right", "corrected"} {
			b.Run(fmt.Sprintf("seen=%d/predicted=%d/%s", size[0], size[1], name), func(b *testing.B) {
				r, client := newBusyRig(b, size[0], size[1]), time.Duration(0)
				for b.Loop() {
					r.tickServer(float64(shove))
					start := time.Now()
					r.tickClient()
					client += time.Since(start)
				}
				b.ReportMetric(float64(client)/float64(b.N), "client-ns/op")
			})
		}
	}
}
