package prediction

import (
	"time"

	"github.com/tickwire/tickwire/ecs"
)

// This file decides when a client takes a step.

// Connected starts the clock.
func (c *Client) Connected(now time.Time, tickRate int) {
	c.clock = clock{start: now, tickRate: tickRate}
	if c.enabled() {
		c.frames = make([]sentFrame, windowOf(tickRate))
	}
}

// TickRate is zero until the client is connected.
func (c *Client) TickRate() int { return c.clock.tickRate }

// Elapsed returns the time since the client connected, in ticks. It must be connected.
func (c *Client) Elapsed(now time.Time) float64 { return c.clock.local(now) }

// Stretch returns the factor by which a loop should change its next interval.
func (c *Client) Stretch() float64 { return c.clock.stretch() }

// OnReceipt takes a receipt from the server, and reports whether it is one.
func (c *Client) OnReceipt(receipt []byte, now time.Time) bool {
	if len(receipt) != receiptLen || c.frames == nil {
		return false
	}
	c.clock.onReceipt(receipt, now)
	return true
}

// OnState is called after the receiver has taken a state packet.
func (c *Client) OnState(now time.Time) {
	if c.clock.synced {
		newest, _ := c.receiver.Newest()
		if f := c.frameAt(newest); f.tick == newest && !f.at.IsZero() {
			c.Stats.InputDelay, f.at = now.Sub(f.at), time.Time{}
		}
	}
	c.Observer.OnState(now)
}

// Run is a client's tick, after its packets: it corrects what was mispredicted, and takes the steps that are due.
func (c *Client) Run(now time.Time) {
	c.now = now
	after, steps := c.clock.plan(now, c.tick)
	if !c.clock.synced {
		c.host.Run(ecs.ClientSide)
		return
	}
	c.advance(after, steps)
	newest, _ := c.receiver.Newest()
	c.Stats.Lead = int(int32(c.tick - newest))
}
