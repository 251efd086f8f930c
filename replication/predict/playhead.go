package predict

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// A playhead turns the time of a frame into the tick to draw. Ticks become known at uneven
// times, and it runs evenly, just far enough behind them. Times are in seconds.
type playhead struct {
	// tick is where it was at the time since. From there it runs at rate, in ticks a
	// second, and makes up the ticks that it is behind, or ahead, at catchUp ticks a second more or less.
	tick, since, rate float64
	behind, catchUp   float64
	// limit is where it waits for more ticks, and waited says that a frame has shown it there.
	limit  float64
	waited bool

	arrivals []arrival // the recent ones, oldest first; none until it has started
}

// An arrival is the time at which a tick became known.
type arrival struct{ at, tick float64 }

// tickAt returns the tick that would arrive at another time, if it were as late as this one.
func (a arrival) tickAt(now, rate float64) float64 { return a.tick + (now-a.at)*rate }

// A batch is the ticks that became known since a playhead last followed them. The zero value has none.
type batch struct{ oldest, newest arrival }

func (b *batch) add(at float64, tick ecs.Tick) {
	if *b == (batch{}) {
		b.oldest = arrival{at, float64(tick)}
	}
	b.newest = arrival{at, float64(tick)}
}

// A pacing says how a playhead follows its ticks. All but the rate is in ticks.
type pacing struct {
	rate float64
	// buffer is how far it stays behind a tick that comes as late as any lately has, and maxJitter the most lateness that it allows for.
	buffer, maxJitter float64
	// overrun is how far it may pass the newest tick.
	overrun float64
	// jumpPast is the error at which it is set, and not steered.
	jumpPast float64
}

const (
	// jitterWindow is the seconds for which a late arrival is remembered, and minArrivals how many are kept however old.
	jitterWindow = 0.75
	minArrivals  = 4
	// An error of e seconds makes a playhead run fast or slow by a share of (gain + boost × e) × e, up to maxSlope.
	// So jitter is hardly seen, and a hitch is soon made up.
	gain, boost, maxSlope = 2, 27, 0.5
	// minSteeringRate shortens long ticks for that purpose, since an error of one tick is only jitter at any rate.
	minSteeringRate = 30
)

func (p *playhead) started() bool { return len(p.arrivals) > 0 }

// stop has the next ticks start the playhead afresh.
func (p *playhead) stop() { p.arrivals = p.arrivals[:0] }

func (p *playhead) unlimited(now float64) float64 {
	most := max(now-p.since, 0) * p.catchUp
	return p.tick + (now-p.since)*p.rate + min(max(p.behind, -most), most)
}

// at returns the tick to draw.
func (p *playhead) at(now float64) float64 { return min(p.unlimited(now), p.limit) }

// onFrame notes that a frame is being drawn.
func (p *playhead) onFrame(now float64) { p.waited = p.waited || p.unlimited(now) > p.limit }

// follow takes new ticks. It returns how far the playhead jumped, which is zero as a rule.
func (p *playhead) follow(now float64, ticks batch, how pacing) (jumped float64) {
	wasStarted, was := p.started(), p.at(now)
	old := 0
	for old < len(p.arrivals)-minArrivals && p.arrivals[old].at < now-jitterWindow {
		old++
	}
	p.arrivals = append(slices.Delete(p.arrivals, 0, old), ticks.oldest)
	newest := ticks.newest.tickAt(now, how.rate)
	target := min(max(p.surelyKnown(now, how.rate), newest-how.maxJitter), newest) - how.buffer

	tick := was
	if !p.waited {
		// No frame has shown it waiting, as when the client itself was held up, so it need not have.
		tick = min(max(target, was), p.unlimited(now))
	}
	if !wasStarted || math.Abs(target-tick) > how.jumpPast {
		tick = target
	}
	seconds := math.Abs(target-tick) / max(how.rate, minSteeringRate)
	*p = playhead{
		tick: tick, since: now, rate: how.rate, limit: ticks.newest.tick + how.overrun, arrivals: p.arrivals,
		behind: target - tick, catchUp: how.rate * min((gain+boost*seconds)*seconds, maxSlope),
	}
	if !wasStarted {
		return 0
	}
	return math.Abs(tick - was)
}

// surelyKnown returns the tick that would be arriving now if it were as late as the second
// latest of the recent ones. The very latest is passed over, since one hitch foretells no other.
func (p *playhead) surelyKnown(now, rate float64) float64 {
	least, second := math.Inf(1), math.Inf(1)
	for _, a := range p.arrivals {
		tick := a.tickAt(now, rate)
		least, second = min(least, tick), min(second, max(least, tick))
	}
	return second
}
