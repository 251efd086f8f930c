package predict

import "github.com/tickwire/tickwire/ecs"

// A timeline is a client's two times. Interpolated time is a little behind the newest
// state from the server, and predicted time a little behind the last step.
type timeline struct {
	interpolated, predicted playhead
	// These are the ticks that the playheads have yet to follow.
	received, stepped batch

	// now is the time of the client's last tick, in seconds since it connected.
	now float64
	// changeAt is the time of the packet or step in hand. In a render loop a step is dated to when it was due, which is before now.
	changeAt float64
	// rate is how many ticks the server really runs in a second.
	rate float64
	// head is the tick of the last step.
	head ecs.Tick

	newest   ecs.Tick
	sequence uint16
	// damaged is set if a packet that may have been the newest tick's was lost.
	damaged bool
	// complete is the last tick before the newest of which nothing was lost. An entity that it did not mention was at rest.
	complete ecs.Tick
	// packets counts those of the newest tick, and usualPackets those of the tick that is complete.
	packets, usualPackets int
	// lastLoss is the tick of the last packet that came after a lost one.
	lastLoss ecs.Tick
	// lastBurst is the same for a loss of several updates in a row. It is zero once a later loss finds that one repaired.
	lastBurst ecs.Tick
	spacing   float64 // the usual ticks between updates
}

const (
	// bufferedUpdates is how many are in hand when a late packet comes, so that one loss is still interpolated.
	bufferedUpdates = 2
	// maxJitter is the most seconds that are added to the delay for packets that come late.
	maxJitter = 0.25
	// longOutage is the seconds that interpolated time can be out before it jumps.
	longOutage = 0.75
	// hindsight is how many ticks before the client's last a frame may be asked for.
	hindsight = 4
	// predictedSlack is the most ticks by which predicted time strays from the steps, on top of the one that it always trails by.
	predictedSlack = 2
	// clockWobble is the share by which the steps may run fast or slow, to trim the lead, without predicted time doing the same at once.
	clockWobble = 0.1
)

// onPacket notes a packet that the receiver has taken, and whether any before it was lost.
func (t *timeline) onPacket(tick ecs.Tick, sequence uint16) {
	first := t.newest == 0
	lost := !first && sequence-t.sequence != 1
	t.sequence, t.damaged = sequence, t.damaged || lost
	if lost {
		t.onLoss(tick)
	}
	if tick == t.newest {
		t.packets++
		return
	}
	if !t.damaged {
		t.complete, t.usualPackets = t.newest, t.packets
	}
	if first {
		t.spacing = 1
	} else if !lost && tick > t.newest {
		t.spacing += (float64(tick-t.newest) - t.spacing) / 8
	}
	t.newest, t.damaged, t.packets = tick, lost, 1
	t.received.add(t.now, tick)
}

// onLoss notes that the packet before one of some tick was lost.
func (t *timeline) onLoss(tick ecs.Tick) {
	missed := (float64(tick)-float64(t.newest))/t.spacing - 1
	if missed > maxUnbrokenGap {
		t.lastBurst = tick
	} else if !t.lostWithin(maxRepair, tick) {
		t.lastBurst = 0 // any sooner, and this loss may have been of the burst's repair
	}
	t.lastLoss = tick
}

// lostWithin reports whether the last loss was less than some seconds before a tick.
func (t *timeline) lostWithin(seconds float64, tick ecs.Tick) bool {
	return float64(tick)-float64(t.lastLoss) < seconds*t.rate
}

// seemsComplete reports whether all of the newest tick has probably come. Only the next tick's first packet can prove it.
func (t *timeline) seemsComplete() bool { return !t.damaged && t.packets >= t.usualPackets }

// followPackets steers interpolated time, which may pass the newest state by overrun ticks. It reports whether it jumped.
func (t *timeline) followPackets(overrun float64) bool {
	if t.received == (batch{}) {
		return false
	}
	jumped := t.interpolated.follow(t.now, t.received, pacing{
		rate: t.rate, buffer: bufferedUpdates * t.spacing, maxJitter: max(maxJitter*t.rate, 1),
		overrun: overrun, jumpPast: max(longOutage*t.rate, 8),
	})
	t.received = batch{}
	return jumped > 0
}

// followSteps steers predicted time, given the steps in a second. It returns the ticks by which it jumped.
func (t *timeline) followSteps(stepRate float64) float64 {
	if t.stepped == (batch{}) {
		return 0
	}
	rate := min(max(t.rate, stepRate-clockWobble*t.rate), stepRate+clockWobble*t.rate)
	jumped := t.predicted.follow(t.stepped.oldest.at, t.stepped, pacing{rate: rate, buffer: 1, maxJitter: 1, overrun: 1, jumpPast: predictedSlack})
	t.stepped = batch{}
	return jumped
}

// tickAt returns the tick that one of the two times has reached.
func (t *timeline) tickAt(now float64, predicted bool) float64 {
	switch {
	case predicted && t.predicted.started():
		return t.predicted.at(now)
	case predicted:
		return float64(t.head)
	case t.interpolated.started():
		return t.interpolated.at(now)
	}
	return float64(t.newest)
}

// horizon returns the oldest tick that may still be drawn.
func (t *timeline) horizon() float64 {
	return min(t.tickAt(t.now, false), float64(t.newest)) - hindsight
}

// lead returns the ticks by which predicted time is ahead of interpolated time.
func (t *timeline) lead() float64 { return max(float64(t.head)-t.tickAt(t.now, false), 0) }
