package prediction

import (
	"time"

	"github.com/tickwire/tickwire/ecs"
)

// This file decides when a client takes a step.
//
// The root package passes in times that never go backwards. They differ from the game's own by the host's Shift, which
// is zero unless the game's clock has been set back. Client.now, the observer and Elapsed use the game's.

// Connected starts the clock. The receiver must have been adapted to the server's build by now.
func (c *Client) Connected(now time.Time, tickRate int) {
	c.clock = newClock(now, tickRate)
	c.adapt()
	if c.enabled() && c.serverPredicts() {
		c.frames = make([]sentFrame, windowOf(tickRate))
	}
}

// TickRate is zero until the client is connected.
func (c *Client) TickRate() int { return c.clock.tickRate }

// ServerRate returns how many ticks the server really runs in the time of one nominal tick: 1 unless it is overloaded.
// It is known in a game without inputs too. A hitch does not change it.
func (c *Client) ServerRate() float64 {
	if c.TickRate() == 0 {
		return 1
	}
	return c.clock.rate
}

// StepLength returns the real time that the last step stands for, from the time that the observer was given for it until
// the next is expected. It is exact under Client.Frame, and a mean under a loop that ticks when it likes. It is zero until
// the client is connected.
func (c *Client) StepLength() time.Duration {
	switch {
	case c.TickRate() == 0:
		return 0
	case c.clock.scheduled:
		return durationOf(c.clock.stretch(), c.TickRate())
	}
	return durationOf(c.clock.stepTicks(), c.TickRate())
}

// Elapsed returns the nominal ticks from when the client connected to a time on the game's clock. It must be connected.
// Unlike the difference of two such times, it is right across a setting back of that clock.
func (c *Client) Elapsed(now time.Time) float64 { return c.clock.local(now.Add(c.shift())) }

func (c *Client) shift() time.Duration {
	if c.host.Shift == nil {
		return 0
	}
	return c.host.Shift()
}

// Stretch returns the factor by which a loop should change its next interval.
func (c *Client) Stretch() float64 {
	if c.TickRate() == 0 {
		return 1
	}
	return c.clock.stretch()
}

// OnReceipt takes a receipt from the server, and reports whether it is one.
func (c *Client) OnReceipt(data []byte, now time.Time) bool {
	r, ok := parseReceipt(data)
	if !ok || c.TickRate() == 0 || r.answers && c.frames == nil {
		return false
	}
	c.clock.takeReceipt(r, c.clock.local(now))
	return true
}

// OnState is called after the receiver has taken a state packet.
func (c *Client) OnState(now time.Time) {
	newest, _ := c.receiver.Newest()
	c.clock.onState(newest)
	if c.clock.synced {
		if f := c.frameAt(newest); f.tick == newest && !f.at.IsZero() {
			c.Stats.InputDelay, f.at = now.Sub(f.at), time.Time{}
		}
	}
	c.Observer.OnState(now.Add(-c.shift()))
}

// Run is a client's tick, after its packets: it corrects what was mispredicted, and takes the steps that are due.
// Due is when the tick was scheduled for, or zero if the host chose its moment.
func (c *Client) Run(now, due time.Time) {
	c.clock.scheduled = !due.IsZero()
	if due.IsZero() {
		due = now
	}
	c.now = due.Add(-c.shift())
	c.beginInputTick(due)
	if c.clock.atLimit {
		c.unsentSince = due // the transport sends seldom to a silent server, and that wait says nothing of the delay once it answers
	}
	after, steps := c.tick, 0
	if c.frames != nil {
		after, steps = c.clock.plan(c.clock.local(due), c.clock.local(now), c.tick)
	}
	if !c.clock.synced {
		c.host.Run(ecs.ClientSide)
		if !c.serverPredicts() {
			c.dropSpawns()
		}
		return
	}
	c.advance(after, steps)
	if steps == 0 && c.clock.waiting() {
		c.runJournalled(c.host.RunAlone, ecs.ClientSide)
	}
	newest, _ := c.receiver.Newest()
	c.Stats.Lead = int(int32(c.tick - newest))
}
