package predict

import (
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/prediction"
)

// A timeline turns a client's time into the server's tick to draw, and knows
// which ticks came in full. Its times are in ticks since the client connected.
type timeline struct {
	newest   ecs.Tick
	sequence uint16
	// damaged is set if a packet that may have been the newest tick's was lost.
	damaged bool
	// complete is the last tick before the newest of which nothing was lost. An entity that it did not mention was at rest.
	complete ecs.Tick
	// horizon is the oldest tick that may still be drawn.
	horizon float64

	spacing float64 // the usual ticks between updates
	transit prediction.Peak
	// The tick to draw is the time less a delay, which changes by slope from the time since until it reaches target.
	delay, target, slope, since float64

	drawn    float64 // the last tick that was asked for
	hasDrawn bool
}

const (
	// bufferedUpdates is how many are in hand when the slowest packet comes, so that one loss is still interpolated.
	bufferedUpdates = 2
	// maxSlope bounds how much faster or slower than real time the world is drawn.
	maxSlope  = 0.1
	slopeGain = 0.1
	// hindsight is how many ticks before the last packet's time a frame may be asked for.
	hindsight = 4

	transitPeriod = 2 * time.Second
	// jumpPast is the error at which the delay is set, and not eased.
	jumpPast = time.Second
)

// onPacket measures the delay of a packet that the receiver has taken, and whether any before it was lost.
func (t *timeline) onPacket(tick ecs.Tick, sequence uint16, now float64, tickRate int) {
	lost := t.newest != 0 && sequence-t.sequence != 1
	t.sequence, t.damaged = sequence, t.damaged || lost
	if tick == t.newest {
		return
	}
	first := t.newest == 0
	if !t.damaged {
		t.complete = t.newest
	}
	if first {
		t.spacing = 1
	} else if !lost {
		t.spacing += (float64(tick-t.newest) - t.spacing) / 8
	}
	t.newest, t.damaged = tick, lost

	transit, jump := now-float64(tick), max(prediction.Ticks(jumpPast, tickRate), 8)
	if peak, _ := t.transit.Value(); transit < peak-jump {
		t.transit = prediction.Peak{} // it measured a stall
	}
	t.transit.Add(transit, now, max(prediction.Ticks(transitPeriod, tickRate), 8))
	peak, _ := t.transit.Value()
	t.delay, t.since, t.target = t.delayAt(now), now, peak+bufferedUpdates*t.spacing
	if first || math.Abs(t.target-t.delay) > jump {
		t.delay = t.target
	}
	t.slope = min(math.Abs(t.target-t.delay)*slopeGain, maxSlope)
	t.horizon = now - t.delay - hindsight
}

func (t *timeline) delayAt(now float64) float64 {
	most := max(now-t.since, 0) * t.slope
	return t.delay + min(max(t.target-t.delay, -most), most)
}

// drawTick returns the tick to draw.
func (t *timeline) drawTick(now float64) float64 {
	t.drawn, t.hasDrawn = now-t.delayAt(now), true
	return t.drawn
}

// takeDrawn returns the last tick that was drawn since the call before, or else the one to draw now.
func (t *timeline) takeDrawn(now float64) float64 {
	if !t.hasDrawn {
		t.drawTick(now)
	}
	t.hasDrawn = false
	return t.drawn
}

// restedAfter reports whether an entity whose last state is of this tick is known to have stayed so.
func (t *timeline) restedAfter(tick ecs.Tick) bool {
	return t.complete > tick || t.newest > tick && !t.damaged
}
