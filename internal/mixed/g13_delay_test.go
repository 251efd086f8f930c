package mixed

import (
	"time"
)

const shortDelay promise = "13. Delay stays near the round trip"

// spareTicks is what "near" allows: the wait for a tick at each end, a margin for one loss, and the clock's error.
const spareTicks = 6

// stormMemory is how long a lead stays long after a storm. It covers the slowest message of up to two seconds, and is then shed gently.
const stormMemory = 3 * time.Second

var (
	inputTimed             = expect(4, "the delay from an input to its state is bounded")
	inputTimedAfterTrouble = expect(2, "that is within four seconds of a join or of trouble")
	inputTimedAtHalfSpeed  = expect(0.1, "that is on a server at half its rate")
	pictureTimed           = expect(70, "the age of the picture is bounded")
)

// checkInputDelay bounds the time from setting an input until the client has the state of the tick that applied it.
func (c *client) checkInputDelay() {
	m, s := c.match, c.visit.server
	for i, v := range c.inputs.values {
		if v.timed || v.visit != c.visit || v.applied == 0 || v.applied > c.Replica().Tick() {
			continue
		}
		v.timed = true
		if !v.inTime || v.setAt.Sub(c.weather.stormy) < stormMemory {
			continue
		}
		ticks := spareTicks + c.updateTicks + v.queued
		if c.visit.losslessFor() < time.Second {
			ticks += c.updateTicks // the packet with that state may have been lost
		}
		tickLength := s.tickTime()
		if s.weather.upset.After(v.setAt) {
			tickLength = 2 * tickTime // the server has been at half its rate for a part of the time
		}
		if delay, limit := m.since(v.setAt), c.roundTrip()+time.Duration(ticks)*tickLength; delay > limit {
			c.fail(shortDelay, "input %d took %v, past %v, with a round trip of %v", i+1, delay, limit, c.roundTrip())
		}
		m.meet(inputTimed, true)
		m.meet(inputTimedAfterTrouble, c.visit.steadyFor() < 2*settleTime)
		m.meet(inputTimedAtHalfSpeed, s.weather.sky == halfSpeed)
	}
}

// checkDrawingDelay bounds how long ago the server ran the tick that is on screen, which should be two updates behind the newest.
func (c *client) checkDrawingDelay(now time.Time) {
	v, s := c.visit, c.visit.server
	if v.steadyFor() < settleTime || c.narrow {
		return
	}
	drawn := min(max(int(c.drawing.view.Tick(now)), 0), int(s.history.newest()))
	age, limit := now.Sub(s.history.times[drawn]), c.roundTrip()+time.Duration(2*c.updateTicks+spareTicks)*s.tickTime()
	if age > limit {
		c.fail(shortDelay, "it draws the world of %v ago, past %v, with a round trip of %v", age, limit, c.roundTrip())
	}
	v.meet(pictureTimed, true)
}
