package prediction

import (
	"testing"

	"github.com/stretchr/testify/assert"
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
