package tickwire

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/replayfile"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication"
)

// This file takes what the client's transport receives to the layers above it.

// pump reads the network, or works towards the next connection.
func (c *Client) pump() error {
	if c.dial != nil && !c.waitsOnTrip() {
		c.advanceDial()
	}
	if !c.live {
		return nil
	}
	err := c.net.Pump(c.now, c.handler)
	c.checkDescriptionWait()
	if !c.live {
		return nil // why the connection ended matters more than its socket
	}
	err = c.survive(err)
	c.reopenIfBroken()
	return err
}

func (c *Client) handle(event netchan.Event) {
	switch {
	case !c.live: // the client has ended the connection itself
	case event.Kind == netchan.EventConnected:
		c.connected(event.Data)
	case event.Kind == netchan.EventDisconnected && c.redirect.to != nil:
		c.followRedirect(*c.redirect.to)
	case event.Kind == netchan.EventDisconnected:
		c.disconnected(event.Err)
	case event.Kind == netchan.EventMessage && event.Opcode < FirstRawOpcode && c.awaited != nil:
		c.receiveDescription(event.Opcode, event.Data)
	case event.Kind == netchan.EventMessage && event.Opcode < FirstRawOpcode:
		c.receive(event.Opcode, event.Data)
	default:
		c.passRaw(event)
	}
}

func (c *Client) connected(data []byte) {
	switch w, ok := parseWelcome(data); {
	case !ok:
		c.giveUp(netchan.ErrProtocol, "that is not a Tickwire server")
	case w.isOther:
		c.meetOtherBuild(w)
	default:
		c.start(w.tickRate)
	}
}

// start begins to play on a server that has let the client in, and whose types it knows.
func (c *Client) start(tickRate int) {
	c.tickRate, c.acceptedAt = tickRate, c.now
	c.predictor.Connected(c.now, tickRate)
	for _, hook := range c.onConnect {
		c.protect("OnConnect", hook)
	}
}

func (c *Client) receive(op netchan.Opcode, data []byte) {
	var err error
	ok := true
	switch op {
	case opState:
		if seam.Of(c.replica).TickOf(data) > c.replica.Tick() {
			c.finishState() // before a later state can overtake its events
		}
		c.protect("applying state", func() { err = c.apply(data) })
	case opReceipt:
		ok = c.predictor.OnReceipt(data, c.now)
	case opReport:
		c.protect("prediction", func() { ok = c.predictor.OnReport(data) })
	case opEvent, opLossyEvent:
		ok = c.queueEvent(data, op == opEvent)
	case opMentions:
		ok = c.receiveMentions(data)
	case opRedirect, opRedirectDue:
		ok = c.receiveRedirect(op, data)
	case opTrip:
		ok = c.receiveTrip(data)
	case opAttach:
		c.attached, ok = parseAttach(data)
		if ok {
			c.recordItem(replayfile.Attach, data)
		}
	default:
		ok = false
	}
	if !ok {
		err = fmt.Errorf("tickwire: message %d from the server is %w", op, replication.ErrMalformed)
	}
	if err != nil {
		c.report(err)
	}
}

func (c *Client) apply(packet []byte) error {
	apply := c.replica.Apply
	if c.light {
		apply = c.replica.Skip
	}
	tick, sequence := seam.Of(c.replica).Newest()
	if err := apply(packet); err != nil {
		return err
	}
	if newTick, newSequence := seam.Of(c.replica).Newest(); newTick != tick || newSequence != sequence {
		c.predictor.OnState(c.now)
		c.recordState(packet)
	}
	return nil
}

// finishState raises the events up to the newest state, and then removes the entities that it deleted, which those events may name.
func (c *Client) finishState() {
	c.raiseEvents(c.replica.Tick())
	c.protect("applying state", func() {
		c.releaseMentioned()
		seam.Of(c.replica).FinishDeletions()
	})
}
