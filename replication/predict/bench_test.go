package predict_test

import (
	"fmt"
	"testing"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

// BenchmarkDrawing runs a tick of a server and of a client that sees some entities, of which 100 move, and then asks where those are.
// The difference that the interpolator makes should not grow with the number at rest.
func BenchmarkDrawing(b *testing.B) {
	for _, resting := range []int{0, 2000} {
		for _, interpolated := range []bool{false, true} {
			b.Run(fmt.Sprintf("resting=%d/interpolated=%t", resting, interpolated), func(b *testing.B) {
				r := newRig(b, 1, link.Conditions{})
				for i := range resting {
					r.place(ecs.Entity{}, at(float64(i%50), float64(i/50)))
				}
				var movers []ecs.Entity
				for range 100 {
					movers = append(movers, r.place(ecs.Entity{}, at(0, 0)))
				}
				r.system(r.server, ecs.ServerSide, "pace", func() {
					for _, e := range movers {
						r.place(e, at(float64(r.server.Tick()%16)/8, 0))
					}
				})
				draw := r.world.WorldTransform
				if interpolated {
					view := predict.NewInterpolator(r.world, predict.InterpolatorConfig{})
					draw = func(e ecs.Entity) ecs.Transform { return view.Transform(e, r.Now()) }
				}
				r.steps(200)
				b.ReportAllocs()
				for b.Loop() {
					_ = r.Step()
					for _, e := range movers {
						draw(r.local(e))
					}
				}
			})
		}
	}
}
