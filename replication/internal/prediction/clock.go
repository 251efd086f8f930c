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
	// atLimit is set while the clock stands at the limit, and waits for the server.
	atLimit bool
	// lateness is how far the last step was behind position.
	lateness float64
	// Of the planned steps, those before firstTimely are too late for the server. Those before firstUnmissed
	// are late because the client fell behind, so the server has had no inputs for them.
	firstTimely, firstUnmissed float64
	// scheduled says whether the clock chose the time of the last tick.
	scheduled bool
	pauses    pauses
}

const (
	// A step is this far beyond the first tick that it can reach, and at least one tick, so that the next message makes up for one
	// that is lost. It is rounded down to whole ticks: the server reads once a tick, so the clock would hunt for any other lead.
	safety = 25 * time.Millisecond
	// The client steps once a tick while its lateness is within this band, which is over a tick wide so that it doesn't flutter.
	maxLateness, minLateness = 0.5, -1.0
	idealLateness            = (minLateness + maxLateness) / 2
	// maxSteps bounds the steps of one tick. One message carries them all.
	maxSteps = redundancy

	// gentleHaste is the haste for each tick of a small gap, and its bound. It is too little to be seen.
	gentleHaste = 0.05
	// Beyond these gaps the haste grows by the gains. A late input is worse than a long lead. The lead is
	// measured in nominal ticks, so that it is shed as soon under a slow server.
	riseGap, riseGain = 0.75, 0.25
	fallGap, fallGain = 1.0, 0.1
	// At a low tick rate the gain for a long lead is raised, to shed this share of it in a second.
	fallPerSecond, maxFallGain = 3, 0.4
	// The clock runs between these multiples of the server's rate, unless it waits.
	minSpeed, maxSpeed = 0.4, 3.0
	// waitPast is the excess of lead at which the clock stands until the server has caught up.
	waitPast = 400 * time.Millisecond
	// maxUsualPause is the longest pause between ticks that the lead grows to cover.
	maxUsualPause = 250 * time.Millisecond
	// maxStretch bounds the interval of a client's loop, in nominal ticks, so that it keeps reading the network.
	maxStretch = 4.0
)

func newClock(start time.Time, tickRate int) clock {
	return clock{start: start, estimate: estimate{tickRate: tickRate, rate: 1}}
}

func (c *clock) local(now time.Time) float64 { return Ticks(now.Sub(c.start), c.tickRate) }

// expectedInterval is the longest time between two ticks that is no pause.
func (c *clock) expectedInterval() float64 { return max(c.stretch(), 1/c.rate) }

// takeReceipt passes a receipt to the estimate. It comes before the tick's plan, so it may be the first sign of a hitch.
func (c *clock) takeReceipt(r receipt, now float64) {
	c.pauses.noteHitch(now, now-c.pauses.last-c.expectedInterval())
	c.onReceipt(r, now, c.pauses.hitchEnd)
}

// plan returns how many steps to take, and the tick after which they start: last, unless the clock has jumped.
// The client's tick was due at one time and runs at another, which is later in a render loop.
func (c *clock) plan(due, now float64, last ecs.Tick) (after ecs.Tick, steps int) {
	c.pauses.add(now, now-due, c.expectedInterval(), c.tickRate)
	reached, ok := c.reached(due)
	if !ok {
		return last, 0
	}
	// A scheduled tick's message is stamped with its due time, so its usual pause is part of the delay.
	margin := max(math.Floor(Ticks(safety, c.tickRate)), 1) + idealLateness
	overdue := max(now-due-c.pauses.usual(), 0) * c.rate
	if !c.scheduled {
		margin += c.pauses.usual() * c.rate
	}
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
	c.firstTimely, c.firstUnmissed = reached+overdue, c.position+overdue-margin
	return last, steps
}

// move brings position to a time.
func (c *clock) move(to, target, limit float64) {
	elapsed := max(to-c.at, 0) * c.rate
	// However long the client has been away, haste closes no more than the gap.
	next := c.position + elapsed + math.Copysign(min(math.Abs(c.haste*elapsed), math.Abs(c.gap)), c.haste)
	if !c.synced || c.atLimit || target-next > c.jumpTicks() {
		next = target
	}
	c.atLimit = next > limit
	c.position, c.at = max(min(next, limit), c.position), max(to, c.at)
}

// steer sets the haste.
func (c *clock) steer(gap float64) {
	fall := min(max(fallGain, fallPerSecond/float64(c.tickRate)), maxFallGain)
	haste := gentleHaste*min(max(gap, -1), 1) + riseGain*max(gap-riseGap, 0) + fall*min(gap/min(c.rate, 1)+fallGap, 0)
	c.gap, c.haste = gap, min(max(haste, minSpeed-1), maxSpeed-1)
	switch {
	case c.atLimit:
		c.haste = 0
	case gap < -max(Ticks(waitPast, c.tickRate)*c.rate, 3):
		c.haste = -1
	}
}

// waiting reports whether the clock stands still, until the server is heard from or has caught up.
func (c *clock) waiting() bool { return c.atLimit || c.haste == -1 }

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
func (p *pauses) add(now, overdue, interval float64, tickRate int) {
	if now == p.last {
		return
	}
	pause := max(now-p.last-interval, overdue)
	p.noteHitch(now, pause)
	earlier, _ := p.recent.Value()
	longest := max(Ticks(maxUsualPause, tickRate), 2)
	if pause > longest {
		pause = 0
	}
	p.recurring.Add(min(pause, earlier), now, 2*longest)
	p.recent.Add(pause, now, longest)
	p.last = now
}

// noteHitch takes a pause that ends now for a hitch, if it is over a tick longer than usual.
func (p *pauses) noteHitch(now, pause float64) {
	if pause > p.usual()+1 {
		p.hitchEnd = now
	}
}

func (p *pauses) usual() float64 {
	usual, _ := p.recurring.Value()
	return usual
}
