package predict_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/schema"
	"github.com/tickwire/tickwire/replication/predict"
	"github.com/tickwire/tickwire/replication/predict/internal/flight"
)

func TestASlowTurnIsPredictedWithoutACorrection(t *testing.T) {
	// The second start has four components that are as large, and the third passes through such a place.
	for _, start := range []ecs.Quat{askew, {X: 1, Y: 1, Z: -1, W: 1}, ecs.AxisAngle(yAxis, 85*degree)} {
		r := newSpaceRig(t, 1, badLink)
		r.place3(r.ship, ecs.Transform3{Pos: ecs.Vec3{Z: 0.123}, Rot: start})
		r.steps(30)
		before := r.stats()
		r.pilot(flight.Control{Turn: yAxis.Scale(degree / 30), Speed: 0.7})
		r.steps(300)
		r.pilot(flight.Control{})
		r.steps(30)

		got := r.world.WorldTransform3(r.ownsShip)
		assert.Equal(t, r.server.WorldTransform3(r.ship), got)
		assert.InDelta(t, 10, got.Rot.AngleTo(start)/degree, 0.1)
		assert.Less(t, got.Rot.AngleTo(start.Mul(ecs.AxisAngle(yAxis, 10*degree))), 0.1*degree, "it keeps to its axis")
		assert.Equal(t, before.ReplayedTicks, r.stats().ReplayedTicks)
		assert.Equal(t, before.MispredictedTicks, r.stats().MispredictedTicks)
	}
}

func TestAnothersFlightIsPredictedWithoutACorrection(t *testing.T) {
	for _, rounded := range []bool{false, true} {
		for _, turn := range []float64{0, degree / 30, 0.05} {
			t.Run(fmt.Sprintf("rounded %t, turn %.4f", rounded, turn), func(t *testing.T) {
				r := newSpaceRig(t, 1, badLink)
				e := r.place3(ecs.Entity{}, ecs.Transform3{Rot: askew})
				pvs.IndexOf(r.server).Override(e, true)
				if rounded {
					ecs.StoreOf[predict.Predicted](r.server).Set(e, predict.Predicted{})
				}
				r.steps(30)
				r.client.FailOnMisprediction(true)
				start := predict.Tick(r.world) + 5
				r.bothSides(e, func(w *ecs.World, e ecs.Entity) {
					if predict.Tick(w) >= start {
						steer(w, e, zAxis.Scale(turn), 6)
					}
				})
				// The first reports are lost. By then the wire's rounding of the rotation alone has put it several steps off course.
				require.NoError(t, r.Await(func() bool { return predict.Tick(r.world) >= start }))
				r.client.Block(simtest.ToClient)
				r.steps(14)
				r.client.Block(0)
				r.steps(60)
				before, tick, got := r.stats().ReplayedTicks, predict.Tick(r.world), r.world.WorldTransform3(r.local(e))
				require.NoError(t, r.Await(func() bool { return r.server.Tick() > tick }))
				want := r.server.WorldTransform3(e)
				assert.Less(t, got.Rot.AngleTo(want.Rot), 0.001*degree)
				assert.Less(t, got.Pos.Sub(want.Pos).Len(), 0.001)
				r.steps(100)
				assert.Less(t, r.stats().ReplayedTicks-before, uint64(100), "it is seldom replayed")
			})
		}
	}
}

func TestHowARotationIsWrittenCausesNoCorrection(t *testing.T) {
	for name, pair := range map[string][2]ecs.Quat{
		"negated": {askew, negated(askew)},
		"zero":    {{}, {W: 1}},
		"long":    {{X: 3, W: -4}, {X: -0.6, W: 0.8}},
	} {
		for _, own := range []bool{true, false} {
			r := newSpaceRig(t, 1, link.Conditions{Lag: lag})
			e := r.ship
			if !own {
				e = ecs.Entity{}
			}
			e = r.place3(e, ecs.Transform3{Rot: pair[0]})
			view := r.interpolate()
			r.bothSides(e, func(w *ecs.World, e ecs.Entity) {
				side := predict.Tick(w)
				if w == r.server {
					side++
				}
				ecs.StoreOf[ecs.Transform3](w).Mut(e).Rot = pair[side%2]
			})
			r.client.FailOnMisprediction(true)
			r.steps(30)
			before := r.stats().ReplayedTicks
			_, spin := fastest(r.film3(view, e, 30))
			assert.Less(t, spin, 0.2*degree, "%s, own %t", name, own)
			if own {
				assert.Equal(t, before, r.stats().ReplayedTicks, name)
			}
		}
	}
}

func TestHowAQuatFieldIsWrittenCausesNoCorrection(t *testing.T) {
	r := newSpaceRig(t, 1, link.Conditions{Lag: lag})
	var got []string
	predict.OnMisprediction(r.world, func(m predict.Misprediction) { got = append(got, m.Field) })
	compasses := ecs.StoreOf[flight.Compass](r.server)
	for _, c := range []flight.Compass{
		{Needles: [2]ecs.Quat{{}, askew}},
		{Needles: [2]ecs.Quat{{W: -1}, negated(askew)}},
		{Needles: [2]ecs.Quat{{}, askew}, Count: 1},
		{Needles: [2]ecs.Quat{{}, askew.Inverse()}, Count: 1},
	} {
		compasses.Set(r.ship, c)
		r.steps(20)
		require.NoError(t, r.Converge())
	}
	assert.Equal(t, []string{"", "Count", "Needles"}, got, "the second state is no misprediction")
}

// The wire gives the client the other sign of this rotation.
func TestAFieldMayCopyTheRotationOfAnEntityThatIsNotRounded(t *testing.T) {
	r := newSpaceRig(t, 1, link.Conditions{Lag: lag})
	e := r.place3(ecs.Entity{}, ecs.Transform3{Rot: ecs.Quat{W: -1}})
	ecs.StoreOf[flight.Compass](r.server).Set(e, flight.Compass{})
	r.steps(30)
	r.client.FailOnMisprediction(true)
	start := predict.Tick(r.world) + 5
	r.bothSides(e, func(w *ecs.World, e ecs.Entity) {
		if predict.Tick(w) >= start {
			steer(w, e, yAxis.Scale(0.01), 0)
			ecs.StoreOf[flight.Compass](w).Mut(e).Needles[1] = ecs.StoreOf[ecs.Transform3](w).Get(e).Rot
		}
	})
	r.steps(30)
	before := r.stats().ReplayedTicks
	r.steps(60)
	assert.Less(t, r.stats().ReplayedTicks-before, uint64(60), "it is seldom replayed")
}

func TestAMispredictionNamesThePartOfATransform3(t *testing.T) {
	r := newSpaceRig(t, 1, link.Conditions{Lag: lag})
	var got []string
	predict.OnMisprediction(r.world, func(m predict.Misprediction) {
		got = append(got, fmt.Sprintf("%s.%s: %s, %s", m.Component, m.Field, m.Predicted, m.Server))
	})
	r.place3(r.ship, ecs.Transform3{Pos: zAxis})
	r.steps(20)
	r.place3(r.ship, ecs.Transform3{Pos: zAxis, Rot: ecs.Quat{Y: 1}})
	r.steps(20)
	r.place(r.ship, at(0, 0))
	r.steps(20)
	assert.Equal(t, []string{"Transform3.Pos: {0 0 0}, {0 0 1}", "Transform3.Rot: {0 0 0 1}, {0 1 0 0}", "Transform3.: true, false"}, got)
	require.NoError(t, r.Converge())
}

func TestOnlyAPredictedEntityInSpaceHasTheFineComponent(t *testing.T) {
	r := newSpaceRig(t, 1, link.Conditions{})
	fines := ecs.StoreOf[schema.Fine](r.server)
	assert.True(t, fines.Has(r.ship))
	r.place(r.ship, at(0, 0))
	r.steps(1)
	assert.Zero(t, fines.Len())
	r.place3(r.ship, ecs.Transform3{})
	r.steps(1)
	assert.True(t, fines.Has(r.ship))
	r.client.Session().Attach(ecs.Entity{})
	r.steps(1)
	assert.Zero(t, fines.Len())
	require.NoError(t, r.Converge())
}
