package prediction

import (
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
)

// A clock says which tick a client should be predicting. It runs at the server's rate, a little faster or slower
// to close in on the estimate, and never backwards. Times are in nominal ticks since the client connected.
type clock struct {
	estimate
	start  time.Time
	synced bool
	// position is the tick to predict, with its fraction, at the time at.
	position, at float64
	// gap is how far position was from where it should be, and haste is the share by which it runs faster to close that.
	gap, haste float64
	// held is set while the clock stands at the limit, and waits for the server.
	held bool
	// lateness is how far the last step was behind position.
	lateness float64
	// firstTimely is the first of the planned steps whose input can reach the server in time.
	firstTimely float64
	pauses      pauses
}

const (
	// safetyTicks lets the next message make up for one that is lost.
	safetyTicks = 1.25
	// The client steps once a tick while its lateness is within this band, which is over a tick wide so that it doesn't flutter.
	maxLateness, minLateness = 0.5, -1.0
	idealLateness            = (minLateness + maxLateness) / 2
	// maxSteps bounds the steps of one tick. One message carries them all.
	maxSteps = redundancy

	// gentleHaste is the haste for each tick of a small gap, and its bound. It is too little to be seen.
	gentleHaste = 0.05
	// Beyond these gaps, in ticks, the haste grows by the gains. A late input is worse than a long lead.
	riseGap, riseGain = 0.75, 0.25
	fallGap, fallGain = 1.5, 0.1
	// The clock runs between these multiples of the server's rate, unless it waits.
	minSpeed, maxSpeed = 0.4, 3.0
	// maxStretch bounds the interval of a client's loop, in nominal ticks, so that it keeps reading the network.
	maxStretch = 4.0
)

func newClock(start time.Time, tickRate int) clock {
	return clock{start: start, estimate: estimate{tickRate: tickRate, rate: 1}}
}

func (c *clock) local(now time.Time) float64 { return Ticks(now.Sub(c.start), c.tickRate) }

// plan returns how many steps to take, and the tick after which they start: last, unless the clock has jumped.
// The client's tick was due at one time and runs at another, which is later in a render loop.
func (c *clock) plan(due, now float64, last ecs.Tick) (after ecs.Tick, steps int) {
	c.pauses.add(now, now-due, max(c.stretch(), 1/c.rate), c.period())
	reached, ok := c.reached(due)
	if !ok {
		return last, 0
	}
	margin := safetyTicks + c.pauses.usual()*c.rate
	limit := min(c.limit()+margin, math.MaxUint32-1)
	target := max(reached+margin, 1)
	c.move(due, target, limit)
	if !c.synced || c.position-float64(last) > c.jumpTicks() {
		last = ecs.Tick(max(math.Round(c.position-idealLateness), 1)) - 1
		c.position, c.synced = float64(last)+1+idealLateness, true
	}
	c.steer(target - c.position)

	if late := c.position - float64(last) - 1; late >= minLateness {
		steps = min(1+int(math.Ceil(max(late-maxLateness, 0))), maxSteps)
	}
	c.lateness = c.position - float64(last) - float64(steps)
	c.firstTimely = c.position + (now-due)*c.rate - margin - maxLateness
	return last, steps
}

// move brings position to a time.
func (c *clock) move(to, target, limit float64) {
	elapsed := max(to-c.at, 0) * c.rate
	// However long the client has been away, haste closes no more than the gap.
	next := c.position + elapsed + math.Copysign(min(math.Abs(c.haste*elapsed), math.Abs(c.gap)), c.haste)
	if !c.synced || c.held || target-next > c.jumpTicks() {
		next = target
	}
	c.held = next > limit
	c.position, c.at = max(min(next, limit), c.position), max(to, c.at)
}

// steer sets the haste.
func (c *clock) steer(gap float64) {
	haste := gentleHaste*min(max(gap, -1), 1) + riseGain*max(gap-riseGap, 0) + fallGain*min(gap+fallGap, 0)
	c.gap, c.haste = gap, min(max(haste, minSpeed-1), maxSpeed-1)
	switch {
	case c.held:
		c.haste = 0
	case gap < -c.jumpTicks():
		c.haste = -1
	}
}

// stepTicks returns the time from one step to the next, at the clock's present speed.
func (c *clock) stepTicks() float64 { return 1 / (c.rate * max(1+c.haste, minSpeed)) }

// stretch returns the time until the next tick for a loop that takes one step on each. It steers towards the middle of the band.
func (c *clock) stretch() float64 {
	length := c.stepTicks()
	if c.synced {
		length *= 1 - gentleHaste*min(max(c.lateness-idealLateness, -1), 1)
	}
	return min(length, maxStretch)
}

// pauses measures how much later than due a client sends its inputs. The lead has to cover the
// pauses that recur, as at a low frame rate, and must not grow for a single hitch.
type pauses struct {
	last              float64 // the time of the last tick
	recent, recurring Peak
	// hitchEnd is when the last hitch ended. Messages from before it may have been held up with the client.
	hitchEnd float64
}

// add takes the time of a tick, how overdue it is known to be, and the interval that was expected since the last.
func (p *pauses) add(now, overdue, interval, period float64) {
	if now == p.last {
		return
	}
	pause := max(now-p.last-interval, overdue)
	if pause > p.usual()+spikeTicks {
		p.hitchEnd = now
	}
	earlier, _ := p.recent.Value()
	if pause > period {
		earlier, pause = 0, 0 // no lead could cover it
	}
	p.recurring.Add(min(pause, earlier), now, period/2)
	p.recent.Add(pause, now, period/4)
	p.last = now
}

func (p *pauses) usual() float64 {
	usual, _ := p.recurring.Value()
	return usual
}
