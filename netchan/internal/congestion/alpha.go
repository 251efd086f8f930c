package congestion

import "time"

// This file chooses α. It is reckoned as a queueing delay: the bytes that a connection keeps queued, over its rate.
//
// Round trips are whole ticks, and one can grow by a tick with no queue at all, as the two ends' ticks drift. So α is above a tick.
// Two connections on one line can also see its queue differently by a tick. So α falls with the rate, and the slower gains on the faster.
const (
	noiseTicks = 1.25
	minNoise   = 15 * time.Millisecond
	// A slow connection adds slowDelay, and one at halfDelayRate half of that.
	slowDelay     = 32 * time.Millisecond
	halfDelayRate = 150_000
	// A further part keeps α falling on the narrowest lines. It is narrowDelay at narrowRate, and stops growing at alphaMinRate.
	narrowDelay  = 24 * time.Millisecond
	narrowRate   = 20_000
	alphaMinRate = 14_000
	// startupAlpha is the least α while the path shows no queue.
	startupAlpha = 66 * time.Millisecond
)

// alpha returns the queueing delay that a connection keeps up at a rate.
func (c *Controller) alpha(rate float64) time.Duration {
	rate = max(rate, alphaMinRate)
	fast, slow := rate/halfDelayRate, narrowRate/rate
	noise := max(noiseTicks*float64(c.tick), float64(minNoise))
	share := float64(slowDelay)/(1+fast*fast*fast*fast) + float64(narrowDelay)*slow*slow*slow
	return time.Duration(noise+share) + c.rtt.allowance(c.tick, rate)
}

// growthAlpha returns the least α for now, which makes the window grow faster while the path shows no queue.
func (c *Controller) growthAlpha() time.Duration {
	switch {
	case c.queuedAt == 0:
		return max(startupAlpha, c.base.rtt/2)
	case c.startup:
		return max(startupAlpha, c.base.rtt/4)
	}
	return 0
}
