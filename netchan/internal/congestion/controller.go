package congestion

import "time"

const (
	// minRate is the least that the path is ever taken to carry, in bytes a second. It is enough for a game's
	// inputs and acknowledgements, which a queue in the other direction must not hold back.
	minRate = 16_000

	packetSize    = 1280
	initialWindow = 4 * packetSize
	minWindow     = 3 * packetSize / 2
	// A window above largeWindow grows by at least a packet a round trip, which evens out the shares of a line sooner.
	largeWindow = 10 * packetSize
	// On a long path the first window is larger: initialRate for a round trip of up to maxInitialRTT.
	initialRate   = 36_000
	maxInitialRTT = 400 * time.Millisecond
	// initialRTT stands in until the first acknowledgement.
	initialRTT = 150 * time.Millisecond
	// minRTT keeps the arithmetic sane on a link with no delay.
	minRTT = time.Millisecond

	// gamma is how far the window moves towards its target in one round trip.
	gamma = 0.9
	// pacingGain is how much faster than once a round trip the window may be spent.
	pacingGain = 1.25

	// stallTime is how much later than a timeout an acknowledgement must be for the time before it to count as a stall.
	stallTime = 100 * time.Millisecond
	// congestionTime is how long a queue must stand before it limits a connection that had no limit.
	congestionTime = 100 * time.Millisecond
	// calmTime is how long a path must go without a queue for its limit to be lifted.
	calmTime = 5 * time.Second
	// restartRounds is the round trips with an empty queue after which the window grows as it did at first.
	restartRounds = 6
)

// A Controller is the congestion control of one direction of a connection. Use [NewController].
type Controller struct {
	sampler
	latest sample
	fresh  bool // latest has yet to be acted on

	rtt       roundTrip
	tick      time.Duration // the usual time between this end's ticks
	ackGap    time.Duration // the mean time between samples
	sampledAt time.Duration
	resumedAt time.Duration
	base      baseRTT
	loss      lossLimit

	window float64
	// limited is set while the path, and not the ceiling, sets the rate. Until a queue has been seen, the window
	// holds back reliable data alone, so that a join goes at full speed.
	limited bool
	startup bool
	// These are the latest times at which the queue was no longer than α, longer than half of that, and not.
	underAt, queuedAt, emptyAt time.Duration
}

// NewController returns a controller that knows nothing of its path.
func NewController() Controller {
	return Controller{rtt: roundTrip{smoothed: initialRTT}, window: initialWindow, startup: true}
}

// OnAck notes that the other end's highest sequence number has gone up, and returns that packet's round trip if it is known.
func (c *Controller) OnAck(now time.Duration, sequence uint32) (rtt time.Duration, ok bool) {
	s, ok := c.onAck(now, sequence)
	if !ok || s.sentAt < c.resumedAt {
		return 0, false
	}
	c.latest, c.fresh = s, true
	return s.rtt, true
}

// OnResume notes that the other end is heard again after a silence. The packets sent before now tell nothing of the path.
func (c *Controller) OnResume(now time.Duration) { c.resumedAt = now }

// OnLoss notes that of some more packets, the other end has missed so many. A late arrival makes missed negative.
// Call it before OnAck.
func (c *Controller) OnLoss(packets, missed int) {
	c.loss.add(packets, missed)
	c.missed += uint32(missed)
}

// LatestRTT returns the round trip of the newest packet that was acknowledged.
func (c *Controller) LatestRTT() time.Duration { return c.latest.rtt }

// Timeout returns how long an acknowledgement may take before its packet is taken for lost.
func (c *Controller) Timeout() time.Duration {
	return max(c.rtt.smoothed, c.latest.rtt) + max(4*c.rtt.deviation, 2*c.tick, minRTT)
}

// Rate returns the bytes a second that may be sent, up to a ceiling.
func (c *Controller) Rate(ceiling int) float64 {
	rate := float64(ceiling)
	if c.limited {
		rate = c.windowRate()
		// Unreliable data cannot wait for the window to open, so it is slowed as the window overflows.
		if over := float64(c.inFlight()) / (c.flightLimit() + packetSize); over > 1 {
			rate /= min(over*over, 2)
		}
	}
	if c.base.probe.active {
		rate /= 2
	}
	return min(max(c.loss.apply(rate), minRate), float64(ceiling))
}

func (c *Controller) windowRate() float64 { return c.window / seconds(c.rtt.smoothed) }

// flightLimit returns the window, with room for the acknowledgements that come less often than ticks.
func (c *Controller) flightLimit() float64 {
	return c.window + c.windowRate()*seconds(max(c.ackGap-c.tick, 0))
}

// Quantum returns the most reliable bytes for one tick, which spreads the window over the round trip.
func (c *Controller) Quantum(elapsed time.Duration) float64 {
	return pacingGain * c.windowRate() * seconds(elapsed)
}

// WindowOpen reports whether more reliable data may be put in flight.
func (c *Controller) WindowOpen() bool { return float64(c.inFlight()+packetSize/2) < c.flightLimit() }

// Probing reports whether the queue is being drained, so that bulk data must wait.
func (c *Controller) Probing() bool { return c.base.probe.active }

// Tick acts on the newest acknowledgement. Call it once a tick, with the usual time between ticks,
// and whether reliable data is waiting for room.
func (c *Controller) Tick(now, tick time.Duration, backlog bool) {
	c.tick = tick
	if !c.fresh {
		return
	}
	s, gap := c.latest, now-c.sampledAt
	c.fresh, c.sampledAt = false, now
	if c.base.rtt == 0 {
		c.rtt.smoothed, gap = max(s.rtt, minRTT), tick
		c.window = max(c.window, initialRate*seconds(min(c.rtt.smoothed, maxInitialRTT)))
	}
	// A stall of either end or of the path says nothing of the rate. If it keeps happening, it is no stall.
	stall := c.rtt.smoothed + max(4*c.rtt.deviation, 2*c.ackGap, 2*tick) + stallTime
	if gap > stall {
		c.ackGap += stallTime / 2
	}
	if gap > stall || s.interval-s.rtt > stall {
		c.underAt, c.emptyAt = now, now
		c.loss.restart()
		return
	}
	// The round trip that counts is that of a burst's last packet. Going by its first, a connection
	// would miss the queue that it makes for the others, and take the more of a line the more it had.
	if s.split && c.rtt.allowance(tick, s.rate()) == 0 {
		s.rtt += tick
	}
	c.rtt.add(s.rtt, !c.limited || c.Probing(), max(tick, packetTime(s.rate())))
	c.ackGap += (gap - c.ackGap) / 8
	c.base.follow(now, c.rtt.smoothed, c.limited)
	if c.rtt.smoothed > c.base.rtt+c.alpha(s.rate()) {
		c.loss.restart() // a queue that overflows is the window's to deal with
	}
	c.loss.update(now, s, backlog)
	switch {
	case c.base.probe.active:
		c.probe(now, s)
	case c.limited && s.sentAt < c.base.probedAt:
		// The probe held this packet back.
	default:
		c.updateWindow(now, s, min(seconds(gap)/seconds(c.round()), 1), backlog)
	}
}

// round returns the time that a change of the window takes to show: a round trip, or the time over which that is smoothed.
func (c *Controller) round() time.Duration { return max(c.rtt.smoothed, rttSamples*c.tick) }

// probe goes on with a probe. If that finds a longer route, the rate that was given up for it is taken back.
func (c *Controller) probe(now time.Duration, s sample) {
	before := c.base
	if ended := c.base.measure(now, s); !ended {
		return
	}
	if c.base.rtt > before.rtt+c.alpha(before.peakRate) {
		c.window = max(c.window, probeFall*before.peakRate*seconds(c.base.rtt))
	}
	c.rtt.smoothed, c.queuedAt = c.base.rtt+min(c.alpha(c.windowRate()), c.base.rtt)/2, now
}

// updateWindow is FAST's rule, for a sample that stands for some part of a round trip.
func (c *Controller) updateWindow(now time.Duration, s sample, rounds float64, backlog bool) {
	rate := s.rate()
	alpha, queue := c.alpha(rate), c.rtt.smoothed-c.base.rtt
	// A connection with next to nothing in flight did not make the queue, and learns nothing of the path from it.
	over := queue > alpha && s.flight > minWindow
	c.noteQueue(now, over, queue > alpha/2)
	// Reliable data can settle just short of α, and has filled the path all the same.
	c.limited = c.limited || backlog && s.flight > minWindow && now-c.emptyAt > time.Second
	alpha = max(alpha, c.growthAlpha())
	steadyRate := c.window / seconds(c.base.rtt+alpha)
	c.base.peakRate = max(c.base.peakRate, min(rate*s.arrived, steadyRate))
	farOver := queue > 2*alpha+c.tick
	if farOver {
		rate *= s.arrived // the loss is that of an overflowing queue
	}
	target := max(rate*seconds(c.base.rtt+alpha), minWindow)
	if backlog && !over {
		target = max(target, c.fullTarget(s, alpha))
	}
	switch {
	case over && !c.limited && now-c.underAt < congestionTime:
		c.window = min(c.window, target)
	case over && (!c.limited || farOver):
		c.limited, c.window = true, min(c.window, target)
	case over:
		c.window = min(c.window, 2*float64(s.flight))
		c.window += gamma * rounds * min(target-c.window, 0)
	case target <= c.window:
		// The application sent less than it might have, so the sample is no measure of the path.
	case c.startup && s.rtt < c.base.rtt+c.tick/2+c.rtt.allowance(c.tick, rate)+minNoise/2:
		c.window = target
	default:
		c.window += gamma * rounds * (target - c.window)
	}
	if c.limited && queue > alpha/2 && c.base.probeDue(now, steadyRate) {
		c.base.startProbe(now, c.rtt.smoothed)
	}
}

// fullTarget returns the target for a window that is full, or 0 for one that is not. The window is spent in whole
// packets, so it counts as full if no more would fit, or a small one could never grow.
func (c *Controller) fullTarget(s sample, alpha time.Duration) float64 {
	if float64(s.flight+packetSize) <= c.window {
		return 0
	}
	target := c.window * seconds(c.base.rtt+alpha) / seconds(s.interval)
	if c.window > largeWindow {
		return max(target, c.window+packetSize)
	}
	return target
}

// noteQueue follows whether the queue is longer than α, and whether there is one at all.
func (c *Controller) noteQueue(now time.Duration, over, queued bool) {
	if !over {
		c.underAt = now
	}
	if queued {
		c.queuedAt = now
	} else {
		c.emptyAt = now
	}
	c.startup = c.queuedAt == 0 || now-c.queuedAt > restartRounds*c.round()
	c.limited = c.limited && now-c.queuedAt <= calmTime
}
