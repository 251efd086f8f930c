package prediction

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/ecs"
)

func TestAHitchJustBeforeConnectingDoesNotLengthenTheLead(t *testing.T) {
	// reached takes the first receipt, for a message that left at the time 0 and whose tick had been due some ticks before.
	reached := func(overdue float64) float64 {
		e := estimate{tickRate: 30, rate: 1}
		stamp, now := uint16(inSubticks(-overdue)), inSubticks(100)
		e.onReceipt(receipt{tick: 100, time: now, rate: rateUnit, answers: true, stamp: stamp, readAt: uint16(now)}, 4, 0)
		tick, ok := e.reached(4)
		assert.True(t, ok)
		return tick
	}
	assert.InDelta(t, reached(0), reached(7), 1)
}

func TestAHitchThatHoldsUpTheFirstMessageDoesNotLengthenTheLead(t *testing.T) {
	// reached takes the receipts of two messages. A hitch that ended at the time 10 has held the first up for some ticks.
	reached := func(heldUp float64) float64 {
		const hitchEnd = 10
		e := estimate{tickRate: 30, rate: 1}
		for _, m := range []struct{ sent, read float64 }{{hitchEnd - heldUp, 110}, {hitchEnd + 4, 114}} {
			r := receipt{tick: ecs.Tick(m.read), time: inSubticks(m.read), rate: rateUnit, answers: true}
			r.stamp, r.readAt = uint16(inSubticks(m.sent)), uint16(r.time)
			e.onReceipt(r, m.read-96, hitchEnd)
		}
		tick, ok := e.reached(18)
		assert.True(t, ok)
		return tick
	}
	assert.InDelta(t, reached(0), reached(7), 0.1)
}
