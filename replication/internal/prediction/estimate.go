package prediction

import (
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
)

// An estimate says which of the server's ticks a message would reach. It has two parts that are measured apart: the
// server's pace, which holds from the newest receipt on, and the network's delay, which is the slowest of late. So a hitch
// or a change of rate leaves no mark on the delay, and neither depends on the lead in use, so there is no loop to oscillate.
//
// Times are in nominal ticks: the client's since it connected, or the server's since it started.
type estimate struct {
	tickRate int
	// rate is the server's real ticks per nominal tick.
	rate float64
	// The newest receipt was sent on tick, at the server's time sentAt. By its recent pace the server should have been at position.
	tick             ecs.Tick
	sentAt, position float64
	// delay is from the client's time at which a message is sent to the server's at which it is read.
	delay Peak
	// provisional is set while the only delay is that of a message which a hitch may have held up. The next takes its place.
	provisional bool
	// spike is the last delay that was far above the rest, and spikeAt is when it was measured.
	spike, spikeAt float64
	// newest is the server's newest tick that is known, and lead is how far beyond its own tick the newest receipt pointed.
	newest ecs.Tick
	lead   float64
}

const (
	// peakPeriod is between half and all of the time for which a delay is remembered.
	peakPeriod = time.Second
	// A delay that is over spikeTicks above the rest counts only when it recurs. A single one is past by the time that it is known.
	spikeTicks = 1.5
	// jumpPast is the error at which the clock is set, and not eased.
	jumpPast = time.Second
	// maxSilence is how long a client runs on without news of a further tick.
	maxSilence = 500 * time.Millisecond
)

func (e *estimate) period() float64 { return max(Ticks(peakPeriod, e.tickRate), 4*receiptTicks) }

func (e *estimate) jumpTicks() float64 { return max(Ticks(jumpPast, e.tickRate), 2*maxSteps) }

// onReceipt takes a receipt at the client's time now. It times a message that was sent before since only for want of any other.
func (e *estimate) onReceipt(r receipt, now, since float64) {
	if r.tick <= e.tick {
		return
	}
	e.sentAt += float64(int32(r.time-inSubticks(e.sentAt))) / subticks
	e.tick, e.position, e.rate = r.tick, float64(r.tick)+float64(r.behind)/subticks, float64(r.rate)/rateUnit
	e.newest = max(e.newest, r.tick)
	sent := now - float64(uint16(inSubticks(now))-r.stamp)/subticks
	// A render loop may connect while it makes up for a hitch, and stamps those ticks with the times at which they were due.
	sent = max(sent, -1)
	if _, known := e.delay.Value(); !r.answers || known && sent < since {
		return
	}
	read := e.sentAt - float64(uint16(r.time)-r.readAt)/subticks
	e.addDelay(read-sent, now)
	e.provisional = sent < since
	reached, _ := e.reached(now)
	e.lead = min(reached-float64(r.tick), float64(windowOf(e.tickRate)))
}

func (e *estimate) addDelay(delay, now float64) {
	switch peak, known := e.delay.Value(); {
	case !known || e.provisional || delay < peak-e.jumpTicks():
		e.delay, e.spikeAt = Peak{}, math.Inf(-1)
	case delay > peak+spikeTicks:
		last, recurs := e.spike, now-e.spikeAt < 2*e.period()
		e.spike, e.spikeAt = delay, now
		if !recurs {
			return
		}
		delay = min(delay, last)
	}
	e.delay.Add(delay, now, e.period())
}

// onState takes the tick of the server's newest state.
func (e *estimate) onState(tick ecs.Tick) {
	e.newest = max(e.newest, tick)
	if _, answered := e.delay.Value(); !answered && e.newest-e.tick > lingerTicks {
		e.rate = 1
	}
}

// reached returns the first tick for which a message that is sent now is in time. It reports false until one has been answered.
func (e *estimate) reached(now float64) (float64, bool) {
	delay, ok := e.delay.Value()
	return e.position + (now+delay-e.sentAt)*e.rate, ok
}

// limit bounds reached while the server is silent, since it may be standing still.
func (e *estimate) limit() float64 {
	return float64(e.newest) + e.lead + max(Ticks(maxSilence, e.tickRate)*e.rate, 2*receiptTicks)
}
