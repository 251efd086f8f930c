package predict_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
)

// These tests draw what a correction or the repair of a loss has changed.

func TestAChildDoesNotJumpWhenItsParentsCorrectionMakesUpForItsOwn(t *testing.T) {
	r, view := newHarbour(t, link.Conditions{Lag: lag})
	crane := r.cruiser(at(0, 0), 0, 0, true)
	hook := r.cruiser(at(10, 0), 0, 0, true)
	require.NoError(t, r.server.SetParent(hook, crane))
	r.steps(30)
	f := r.film(view, hook)
	r.place(crane, ecs.Transform{Angle: 0.5})
	r.server.SetWorldTransform(hook, at(10, 0)) // that is five units in the crane's frame
	f.run(30)
	_, greatest := f.speeds(distance)
	assert.Less(t, greatest, 0.5)
}

func TestBoardingAParentThatWasJustCorrectedDoesNotWobble(t *testing.T) {
	r, view := newHarbour(t, link.Conditions{Lag: lag})
	ferry, passenger := r.cruiser(at(0, 0), 0, 0, true), r.place(ecs.Entity{}, at(10, 0))
	r.steps(30)
	f := r.film(view, passenger)
	ecs.StoreOf[duel.Gauge](r.server).Mut(ferry).Needle = 0.03
	f.run(1)
	reparent(t, r.server, passenger, ferry)
	f.run(40)
	least, greatest := f.speeds(turn)
	assert.GreaterOrEqual(t, least, -1e-3)
	assert.Less(t, greatest, 3*0.03)
}

func TestTheRepairOfAStopIsEasedHoweverLateItComes(t *testing.T) {
	const speed = 0.125
	worst := 0.0
	for ticksOfLag := range 6 {
		conditions := link.Conditions{Lag: time.Duration(ticksOfLag) * interval}
		r := newRig(t, 1, conditions)
		view, pace := r.interpolate(), speed
		cart := r.mover(&pace)
		r.steps(30)
		f := r.film(view, cart)
		require.NoError(t, r.client.Link.Set(link.Conditions{Lag: conditions.Lag, Partition: true}))
		f.run(12)
		pace = 0
		f.run(1)
		require.NoError(t, r.client.Link.Set(conditions))
		f.run(60)
		_, greatest := f.speeds(distance)
		worst = math.Max(worst, greatest)
	}
	assert.Less(t, worst, 3*speed)
}
