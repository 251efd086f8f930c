package oracle

import (
	"time"
)

// This file checks guarantee 13: delay stays near the round trip.

var (
	delayMeasured     = situation{"an input's delay is measured", 3}
	delayAfterStall   = situation{"that is within four seconds of a stall", 0.5}
	delayOnSlowServer = situation{"that is on a slow server", 0.5}
)

const (
	// recovery is how long after a hitch the delay may still be long.
	recovery = 2 * time.Second
	// faultMemory is how long a client may keep a margin for a packet that was lost or held back.
	faultMemory = 6 * time.Second
	// spareTicks is what "near" allows: a tick's wait at each end, and a margin for a loss and for the clock's error.
	spareTicks = 6
)

type delayCheck struct {
	measured int // the inputs so far
	// unplayable is when the server last took no input from the client, for want of an unpaused player.
	unplayable time.Time
}

// steadySince reports whether nothing has excused a long delay since a time.
func (c *client) steadySince(since time.Time) bool {
	return since.Sub(c.match.server.upset) > recovery && since.Sub(c.upset) > recovery &&
		since.Sub(c.route.lastFault) > faultMemory && c.rate == fullRate
}

// intervals returns the real time between the server's ticks, and between its updates to this client.
func (c *client) intervals() (tick, update time.Duration) {
	tick = time.Duration(c.match.round.serverFrames) * frameTime
	return tick, tick * time.Duration(max(tickRate/c.updateRate, c.match.pacing.longestLoad(c.match.now)))
}

// checkInputDelay measures the time from setting each input to having the state of the tick that applied it.
func (c *client) checkInputDelay() {
	m, values := c.match, c.inputs.values
	for i := c.delay.measured; i < len(values); i++ {
		v := values[i]
		if v.applied == 0 || v.applied > c.host.Replica().Tick() {
			continue
		}
		c.delay.measured = i + 1
		if !c.steadySince(v.set) || !c.delay.unplayable.Before(v.set) {
			continue
		}
		m.meet(&delayMeasured, true)
		m.meet(&delayAfterStall, len(m.round.stalls) > 0 && min(v.set.Sub(c.upset), v.set.Sub(m.server.upset)) < 2*recovery)
		m.meet(&delayOnSlowServer, m.round.serverFrames > framesPerTick)
		tick, update := c.intervals()
		trip := 2 * (c.route.lag + c.route.jitter)
		if delay, limit := m.now.Sub(v.set), trip+update+spareTicks*tick; delay > limit {
			c.fail(shortDelay, "input %d took %v, past %v, with a round trip of up to %v", i+1, delay, limit, trip)
		}
	}
}

// checkDrawingDelay reads, from where the tram is drawn, how old the drawn world is.
func (c *client) checkDrawingDelay() {
	m, s := c.match, c.match.server
	tram := c.drawing.sprites.Get(c.handles.inView[s.tram].handle)
	if tram == nil || !m.round.covers(s.tick) || !c.steadySince(m.now) {
		return
	}
	behind := (s.localOf(s.tram).Pos.X - tram.drawn.Pos.X) / tramSpeed
	tick, update := c.intervals()
	delay := time.Duration(behind * float64(tick))
	if limit := c.route.lag + c.route.jitter + 2*update + spareTicks*tick/2 + time.Duration(m.pacing.tramWait())*tick; delay > limit {
		c.fail(shortDelay, "it draws the world of %v ago, past %v", delay, limit)
	}
}
