package predict_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/predict"
	"github.com/tickwire/tickwire/replication/predict/internal/flight"
)

func TestAShotAtWhereAClimbingTargetIsDrawnHits(t *testing.T) {
	const climb, radius = 6.0 / 30, 0.5
	for seed := range uint64(3) {
		r := newSpaceRig(t, seed, badLink)
		target := r.place3(ecs.Entity{}, ecs.Transform3{Pos: xAxis.Scale(10)})
		r.system(r.server, ecs.ServerSide, "climb", func() { ecs.StoreOf[ecs.Transform3](r.server).Mut(target).Pos.Z += climb })
		history, view := predict.NewHistory(r.server, predict.HistoryConfig{}), r.interpolate()

		var last ecs.Vec3
		shots := 0
		r.system(r.server, ecs.ServerSide, "shoot", func() {
			for shooter, in := range predict.Inputs[flight.Control](r.server) {
				if !in.Fire || in.Aim == last {
					continue
				}
				shots, last = shots+1, in.Aim
				assert.Contains(t, maps.Collect(history.InSphere(shooter, ecs.Entity{}, in.Aim, radius)), target, "seed %d", seed)
				assert.Less(t, history.Seen3(shooter, target).Pos.Sub(in.Aim).Len(), radius/20, "seed %d", seed)
				assert.Greater(t, r.server.WorldTransform3(target).Pos.Sub(in.Aim).Len(), 2*radius, "it would miss the present")
			}
		})
		for range 100 {
			frame := r.Now().Add(time.Duration(r.Rand().Int64N(int64(interval))))
			r.pilot(flight.Control{Aim: view.Transform3(r.local(target), frame).Pos, Fire: true})
			r.steps(1)
			r.pilot(flight.Control{})
			r.steps(3)
		}
		assert.Greater(t, shots, 90)
	}
}

func TestSearchesInSpaceFindWhatSeenPutsThere(t *testing.T) {
	const radius = 7
	for seed := range uint64(3) {
		r := newSpaceRig(t, seed, link.Conditions{Lag: lag, Jitter: 20 * time.Millisecond})
		w, random, history := r.server, r.Rand(), predict.NewHistory(r.server, predict.HistoryConfig{})
		point := func() ecs.Vec3 {
			return ecs.Vec3{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}.Scale(6)
		}
		scatter := func(e ecs.Entity) ecs.Entity {
			t := ecs.Transform3{Pos: point(), Rot: ecs.AxisAngle(point(), 2)}
			if random.IntN(3) == 0 {
				return r.place(e, t.In2D())
			}
			return r.place3(e, t)
		}
		crowd := make([]ecs.Entity, 30)
		stir := func() {
			for i, e := range crowd {
				switch n := random.IntN(200); {
				case !w.Alive(e):
					crowd[i] = scatter(ecs.Entity{})
				case n == 0:
					scatter(e)
				case n == 1:
					_ = w.SetParent(e, crowd[random.IntN(len(crowd))]) // a cycle is refused
				case n < 4:
					require.NoError(t, w.SetParent(e, ecs.Entity{}))
				case n == 4:
					w.Delete(e)
				case ecs.StoreOf[ecs.Transform3](w).Has(e):
					steer(w, e, ecs.Vec3{X: 0.03, Y: 0.02}, 0.2)
				default:
					ecs.StoreOf[ecs.Transform](w).Mut(e).Pos.X += 0.01
				}
			}
		}
		missedByThePresent := 0
		check := func() {
			centre, inSphere, inCircle := point(), map[ecs.Entity]ecs.Vec3{}, map[ecs.Entity]ecs.Vec2{}
			flatCentre := ecs.Vec2{X: centre.X, Y: centre.Y}
			for e := range w.Entities() {
				if pos := history.Seen3(r.ship, e).Pos; pos.Sub(centre).Len() <= radius {
					inSphere[e] = pos
				}
				if pos := history.Seen(r.ship, e).Pos; pos.Sub(flatCentre).Len() <= radius {
					inCircle[e] = pos
				}
			}
			assert.Equal(t, inSphere, maps.Collect(history.InSphere(r.ship, ecs.Entity{}, centre, radius)), "seed %d, tick %d", seed, w.Tick())
			assert.Equal(t, inCircle, maps.Collect(history.InRadius(r.ship, ecs.Entity{}, flatCentre, radius)), "seed %d, tick %d", seed, w.Tick())
			for e := range pvs.IndexOf(w).InSphere(ecs.Entity{}, centre, radius) {
				delete(inSphere, e)
			}
			missedByThePresent += len(inSphere)
		}
		r.system(w, ecs.ServerSide, "search", func() {
			check()
			stir()
			check()
		})
		r.steps(200)
		assert.Greater(t, missedByThePresent, 50)
	}
}

func TestASearchInSpaceIsInItsMapsCoordinates(t *testing.T) {
	r := newSpaceRig(t, 1, link.Conditions{Lag: lag})
	space, e := r.place3(ecs.Entity{}, ecs.Transform3{Pos: yAxis.Scale(40), Rot: askew}), r.place3(ecs.Entity{}, ecs.Transform3{Pos: zAxis.Scale(5)})
	ecs.StoreOf[ecs.Map](r.server).Set(space, ecs.Map{})
	require.NoError(t, r.server.SetParent(e, space))
	history := predict.NewHistory(r.server, predict.HistoryConfig{})
	r.steps(30)
	found := maps.Collect(history.InSphere(r.ship, space, zAxis.Scale(5), 1))
	require.Len(t, found, 1)
	assert.InDelta(t, 0, found[e].Sub(zAxis.Scale(5)).Len(), 1e-9)
	assert.Empty(t, maps.Collect(history.InSphere(r.ship, space, ecs.Vec3{}, 1)))

	onClient := predict.NewHistory(r.world, predict.HistoryConfig{})
	assert.Equal(t, r.world.WorldTransform3(r.ownsShip), onClient.Seen3(r.ownsShip, r.ownsShip))
	assert.Contains(t, maps.Collect(onClient.InSphere(r.ownsShip, ecs.Entity{}, ecs.Vec3{}, 1)), r.ownsShip)
}
