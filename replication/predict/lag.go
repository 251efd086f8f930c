package predict

import "github.com/tickwire/tickwire/ecs"

// A change to an entity that the server sends less often may wait some ticks. Its trail is drawn that much further
// in the past than interpolated time, so that it is still drawn between two states.

// A lag is how many ticks a trail is drawn behind interpolated time. It goes evenly from one value to another.
type lag struct {
	from float64
	to   ecs.Tick
	// since is the interpolated tick on which it left from.
	since float64
}

// lagSlope is how much a lag changes in a tick, so the entity meanwhile moves half as fast, or half as fast again.
const lagSlope = 0.5

// at returns the lag on an interpolated tick.
func (g *lag) at(tick float64) float64 {
	most := max(tick-g.since, 0) * lagSlope
	return g.from + min(max(float64(g.to)-g.from, -most), most)
}

// tickOf returns the tick at which a trail is drawn.
func (l *layer) tickOf(t *trail, now float64) float64 {
	tick := l.time.tickAt(now, t.predicted)
	if t.predicted || t.lag == (lag{}) {
		return tick
	}
	return tick - t.lag.at(tick)
}

// horizonOf returns the oldest tick at which a trail may still be drawn.
func (l *layer) horizonOf(t *trail) float64 {
	horizon := l.time.horizon()
	return horizon - max(t.lag.at(horizon), float64(t.lag.to))
}

// followInterval steers a held trail's lag to what its entity's interval needs. Call it before the new state is added.
func (l *layer) followInterval(t *trail) {
	wanted := l.receiver.Interval(t.entity) - 1
	if wanted == 0 && t.lag == (lag{}) {
		return
	}
	tick := l.time.tickAt(t.hold.at, false)
	current, rest := t.lag.at(tick), tick-float64(t.lastTick())
	if t.beyond == 0 && rest >= current {
		current = min(float64(wanted), rest) // it is drawn standing still, so the change can't be seen
	}
	t.lag = lag{current, wanted, tick}
	if current == 0 && wanted == 0 {
		t.lag = lag{}
	}
}

// patience returns for how many ticks after its last state a trail's entity may go unmentioned, and yet have changed.
func (l *layer) patience(t *trail) ecs.Tick {
	wait := t.lag.to
	if wait > 0 && l.time.lastLoss > t.lastTick()+wait {
		return 2*wait + 1 // the lost packet may have had its turn
	}
	return wait
}
