package predict_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/pvs"
)

// In each of these tests, one state brings the client several ticks of motion that it knew nothing of.

func TestAMoveThatABurstOfLossHidIsEased(t *testing.T) {
	const walk = 0.25
	r := newRig(t, 1, link.Conditions{Lag: lag})
	speed := 0.0
	e := r.mover(&speed)
	r.steps(30)
	f := r.film(r.interpolate(), e)
	f.run(10)
	r.client.Block(simtest.ToClient)
	speed = walk
	f.run(4)
	speed = 0
	f.run(3)
	r.client.Block(0)
	f.run(45)
	_, greatest := f.speeds(distance)
	assert.Less(t, greatest, 2*walk)
	assert.Equal(t, at(4*walk, 0), f.last())
}

func TestARepairThatWaitedForAcknowledgementsIsEased(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	speed := 0.0625
	e := r.mover(&speed)
	r.steps(30)
	f := r.film(r.interpolate(), e)
	f.run(10)
	// The client misses the entity's leaving, and the server does not find that out.
	r.client.Block(simtest.BothWays)
	r.client.Session().View().Hide(e, true)
	f.run(2)
	r.client.Block(simtest.ToServer)
	f.run(38)
	r.client.Session().View().Hide(e, false)
	f.run(15)
	_, greatest := f.speeds(distance)
	assert.Less(t, greatest, 0.5)
	assert.InDelta(t, posOf(r.server, e).X, f.last().Pos.X, 0.25)
}

func TestLeavingAParentWhoseStateIsLateIsEased(t *testing.T) {
	const walk, parentInterval = 0.25, 6
	for phase := range parentInterval {
		r := newRig(t, 1, link.Conditions{})
		speed := walk
		carrier, crate := r.mover(&speed), r.place(ecs.Entity{}, at(0, 1))
		ecs.StoreOf[pvs.Visibility](r.server).Set(carrier, pvs.Visibility{Interval: parentInterval})
		reparent(t, r.server, crate, carrier)
		view := r.interpolate()
		r.steps(40 + phase)
		f := r.film(view, crate)
		speed = -walk
		f.run(4)
		reparent(t, r.server, crate, ecs.Entity{})
		f.run(45)
		_, greatest := f.speeds(distance)
		assert.Less(t, greatest, 3*walk, "phase %d", phase)
		assert.InDelta(t, posOf(r.server, crate).X, f.last().Pos.X, 0.02, "phase %d", phase)
	}
}
