package congestion

import (
	"math"
	"time"
)

const (
	// MinRate is the least that the path is ever taken to carry, in bytes a second. It is enough for a game's
	// inputs and acknowledgements, which a queue in the other direction must not hold back.
	MinRate = 16_000

	packetSize    = 1280
	initialWindow = 4 * packetSize
	minWindow     = 2 * packetSize
	// initialRTT stands in until the first acknowledgement.
	initialRTT = 150 * time.Millisecond
	// minRTT keeps the arithmetic sane on a link with no delay.
	minRTT = time.Millisecond

	// α, as a queueing delay, is noiseTicks ticks, and referenceDelay at referenceRate. The latter shrinks with
	// the square root of the rate, so that of two connections on a line the slower gains on the faster.
	noiseTicks     = 0.75
	referenceDelay = 40 * time.Millisecond
	referenceRate  = 40_000
	// startupDelay is α, as a delay, while the path shows no queue. Half of the base round trip is used if that is more.
	startupDelay = 80 * time.Millisecond
	// gamma is how far the window moves towards its target in one round trip.
	gamma = 0.75
	// windowSlack is how far the bytes in flight may pass the window, which is spent at an even rate.
	windowSlack = 1.25

	// congestionTime is how long a queue must stand before it limits a connection that had no limit.
	congestionTime = 100 * time.Millisecond
	// calmTime is how long a path must go without a queue for its limit to be lifted.
	calmTime = 5 * time.Second
	// restartRounds is the round trips with an empty queue after which the window grows as it did at first.
	restartRounds = 4
)

// A Controller is the congestion control of one direction of a connection. Use [NewController].
type Controller struct {
	sampler
	latest sample
	fresh  bool // latest has yet to be acted on

	rtt       time.Duration // smoothed over a few ticks
	jitter    time.Duration // the mean deviation from that
	ackGap    time.Duration // the mean time between samples
	sampledAt time.Duration
	base      baseRTT
	loss      lossMeter

	window float64
	// limited is set while the path, and not the ceiling, sets the rate. Until a queue has been seen, the window
	// holds back reliable data alone, so that a join goes at full speed.
	limited bool
	startup bool
	// These are the latest times at which the queue was longer than α, no longer than α, and not empty.
	overAt, underAt, queuedAt time.Duration
}

// NewController returns a controller that knows nothing of its path.
func NewController() Controller {
	return Controller{rtt: initialRTT, window: initialWindow, startup: true}
}

// OnSent notes a packet. Sequence numbers count up by one.
func (c *Controller) OnSent(now time.Duration, sequence uint32, size int) {
	c.onSent(now, sequence, size)
}

// OnAck notes that the other end's highest sequence number has gone up, and returns that packet's round trip if it is known.
func (c *Controller) OnAck(now time.Duration, sequence uint32) (rtt time.Duration, ok bool) {
	s, ok := c.onAck(now, sequence)
	if ok {
		c.latest, c.fresh = s, true
	}
	return s.rtt, ok
}

// OnLoss notes that of some more packets, the other end has missed so many. A late arrival makes missed negative.
func (c *Controller) OnLoss(packets, missed int) { c.loss.add(packets, missed) }

// LatestRTT returns the round trip of the newest packet that was acknowledged.
func (c *Controller) LatestRTT() time.Duration { return c.latest.rtt }

// Timeout returns how long an acknowledgement may take before its packet is taken for lost.
func (c *Controller) Timeout(tick time.Duration) time.Duration {
	return max(c.rtt, c.latest.rtt) + max(4*c.jitter, 2*tick, minRTT)
}

// Rate returns the bytes a second that may be sent, up to a ceiling.
func (c *Controller) Rate(ceiling int) float64 {
	if !c.limited {
		return float64(ceiling)
	}
	rate := c.windowRate()
	if c.base.probing {
		rate /= 2
	}
	return min(max(rate, MinRate), float64(ceiling))
}

func (c *Controller) windowRate() float64 { return c.window / seconds(c.rtt) }

// Quantum returns the most reliable bytes for one tick, which spreads the window over the round trip.
func (c *Controller) Quantum(elapsed time.Duration) float64 {
	return windowSlack * c.windowRate() * seconds(elapsed)
}

// WindowOpen reports whether more reliable data may be put in flight.
func (c *Controller) WindowOpen() bool {
	late := seconds(max(c.ackGap-c.base.tick, 0) + 2*c.base.jitter)
	return !c.base.probing && float64(c.inFlight()) < windowSlack*c.window+c.windowRate()*late
}

// Tick acts on the newest acknowledgement. Call it once a tick, with the usual time between ticks,
// and whether reliable data is waiting for room.
func (c *Controller) Tick(now, tick time.Duration, backlog bool) {
	if !c.fresh {
		return
	}
	s, gap := c.latest, now-c.sampledAt
	c.fresh, c.sampledAt = false, now
	if !c.base.known() {
		c.rtt = max(s.rtt, minRTT)
	} else if gap > c.Timeout(tick)+stallTime {
		c.underAt, c.loss = now, lossMeter{usual: c.loss.usual}
		return // One end or the path has stalled, which says nothing of the rate.
	}
	c.jitter += ((s.rtt - c.rtt).Abs() - c.jitter) / 8
	c.rtt = max(c.rtt+(s.rtt-c.rtt)/4, minRTT)
	c.ackGap += (gap - c.ackGap) / 8
	c.base.tick = tick
	if c.base.update(now, s, c.rtt, c.jitter, c.limited) {
		return
	}
	c.updateWindow(now, s, min(seconds(gap)/seconds(c.rtt), 1), backlog)
	if c.limited {
		c.base.probeIfDue(now, c.rtt, c.window, now-c.overAt < c.rtt)
	}
}

// stallTime is how much later than a timeout an acknowledgement must be for the time before it to count as a stall.
const stallTime = 100 * time.Millisecond

// alpha returns the queueing delay that a connection keeps up at a rate.
func (c *Controller) alpha(rate float64) time.Duration {
	share := float64(referenceDelay) * math.Sqrt(referenceRate/max(rate, MinRate))
	return time.Duration(share+noiseTicks*float64(c.base.tick)) + 2*c.base.jitter
}

// updateWindow is FAST's rule, for a sample that stands for some part of a round trip.
func (c *Controller) updateWindow(now time.Duration, s sample, rounds float64, backlog bool) {
	rate := s.rate()
	alpha, queue := c.alpha(rate), c.rtt-c.base.rtt
	if queue > alpha/2 {
		c.queuedAt, c.startup = now, false
	} else if now-c.queuedAt > restartRounds*c.rtt {
		c.startup = true
	}
	delivered := c.loss.deliveredShare(backlog && rate > MinRate)
	// A connection with next to nothing in flight did not make the queue, and learns nothing of the path from it.
	over := s.flight > minWindow && delivered*seconds(c.base.rtt+alpha) < seconds(c.rtt)
	if over {
		c.overAt = now
	} else {
		c.underAt = now
	}
	if c.startup && delivered == 1 {
		alpha = max(alpha, startupDelay, c.base.rtt/2)
	}
	target := max(delivered*rate*seconds(c.base.rtt+alpha), minWindow)
	switch {
	case over && !c.limited && now-c.underAt < congestionTime:
	case over && !c.limited:
		c.limited, c.window = true, target
	case over:
		c.window = min(c.window, windowSlack*float64(s.flight))
		c.window += gamma * rounds * min(target-c.window, 0)
	case target <= c.window:
		// The application sent less than it might have, so the sample is no measure of the path.
	case c.startup:
		c.window = target
	default:
		c.window += gamma * rounds * (target - c.window)
	}
	if now-max(c.overAt, c.queuedAt) > calmTime {
		c.limited = false
	}
}
