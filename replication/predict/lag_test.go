package predict_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

// A lowerRate is one way in which a mover comes to be sent less often.
type lowerRate struct{ interval, farInterval, overload int }

var lowerRates = []lowerRate{{interval: 10}, {interval: 30}, {farInterval: 6}, {overload: 4}, {4, 3, 2}}

// start returns a rig, and a mover that is far from its ship.
func (l lowerRate) start(t *testing.T, seed uint64, conditions link.Conditions, speed *float64) (*rig, ecs.Entity) {
	r := newRigWith(t, seed, conditions, replication.SourceConfig{FarInterval: l.farInterval, FarRange: 8})
	e := r.place(r.mover(speed), at(0, 100))
	ecs.StoreOf[pvs.Visibility](r.server).Set(e, pvs.Visibility{Interval: l.interval})
	require.NoError(t, r.Server().Source().SetUpdateInterval(max(l.overload, 1)))
	return r, e
}

func TestAMoverAtALowerRateIsDrawnEvenly(t *testing.T) {
	for _, rate := range lowerRates {
		for loss, tolerance := range map[float64]float64{0: 0.05, 5: 0.6} {
			t.Run(fmt.Sprintf("%+v, loss %v", rate, loss), func(t *testing.T) {
				speed := 0.25
				r, e := rate.start(t, 1, link.Conditions{Lag: lag, Loss: loss}, &speed)
				view := r.interpolate()
				r.steps(120)
				f, versions := r.film(view, e), map[ecs.Tick]bool{}
				for range 300 {
					f.run(1)
					versions[r.client.Replica().Version(r.local(e))] = true
				}
				assert.Less(t, len(versions), 100, "it is sent too often to prove anything")
				least, greatest := f.speeds(eastward)
				assert.InEpsilon(t, speed, least, tolerance)
				assert.InEpsilon(t, speed, greatest, tolerance)
			})
		}
	}
}

func TestAMoverAtALowerRateStartsAndStopsWithNoJumpOrOvershoot(t *testing.T) {
	for _, rate := range lowerRates {
		t.Run(fmt.Sprintf("%+v", rate), func(t *testing.T) {
			speed := 0.0
			r, e := rate.start(t, 1, link.Conditions{Lag: lag}, &speed)
			f := r.film(r.interpolate(), e)
			for n := range 5 {
				speed = 0.25
				f.run(40 + n)
				speed = 0
				f.run(90)
				assert.InDelta(t, posOf(r.server, e).X, f.last().Pos.X, 1e-6)
			}
			least, greatest := f.speeds(eastward)
			assert.GreaterOrEqual(t, least, -1e-9)
			assert.LessOrEqual(t, greatest, 0.25*1.6)
		})
	}
}

func TestAMoverThatPassesFromFarToNearAndOnNeverStalls(t *testing.T) {
	speed := 0.25
	r, e := lowerRate{farInterval: 6}.start(t, 1, link.Conditions{Lag: lag}, &speed)
	r.place(e, at(-60, 0))
	view := r.interpolate()
	r.steps(30)
	f := r.film(view, e)
	f.run(400)
	least, greatest := f.speeds(eastward)
	assert.Greater(t, least, 0.45*speed)
	assert.Less(t, greatest, 1.55*speed)
}

func TestATargetAtALowerRateIsRewoundToWhereItWasDrawn(t *testing.T) {
	for _, rate := range []lowerRate{{interval: 10}, {farInterval: 6}, {4, 3, 2}} {
		t.Run(fmt.Sprintf("%+v", rate), func(t *testing.T) {
			speed := 0.25
			r, target := rate.start(t, 1, link.Conditions{Lag: lag}, &speed)
			history, view := predict.NewHistory(r.server, predict.HistoryConfig{}), r.interpolate()
			r.steps(60)
			ecs.StoreOf[duel.Jammed](r.server).Set(r.ship, duel.Jammed{})
			ecs.StoreOf[duel.Jammed](r.world).Set(r.ownsShip, duel.Jammed{})
			var hits []bool
			r.system(r.server, ecs.ServerSide, "shoot", func() {
				for shooter, in := range predict.Inputs[duel.Control](r.server) {
					if in.Fire {
						hit := false
						for e := range history.InRadius(shooter, ecs.Entity{}, in.Thrust, 0.05) {
							hit = hit || e == target
						}
						hits = append(hits, hit)
					}
				}
			})
			for range 20 {
				r.control(duel.Control{Thrust: view.Transform(r.local(target), r.Now().Add(time.Millisecond)).Pos, Fire: true})
				r.steps(1)
				r.control(duel.Control{})
				r.steps(6)
			}
			r.steps(15)
			assert.Equal(t, slices.Repeat([]bool{true}, 20), hits)
		})
	}
}
