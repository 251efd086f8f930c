package tickwire

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/replayfile"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication"
)

// This file takes what the client's transport receives to the layers above it.

func (c *Client) handle(event netchan.Event) {
	switch {
	case event.Kind == netchan.EventConnected:
		c.connected(event.Data)
	case event.Kind == netchan.EventDisconnected:
		c.raiseEvents(math.MaxUint32) // no more state will come
		c.ended = cmp.Or(c.ended, event.Err)
	case event.Kind == netchan.EventMessage && event.Opcode < FirstRawOpcode:
		c.receive(event.Opcode, event.Data)
	default:
		c.passRaw(event)
	}
}

func (c *Client) connected(welcome []byte) {
	tickRate, ok := parseWelcome(welcome)
	if !ok {
		c.ended = &netchan.DisconnectError{Cause: netchan.ErrProtocol, Reason: "that is not a Tickwire server"}
		return
	}
	c.tickRate = tickRate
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

// A client holds an event until the state of its tick has had the chance to
// apply, so that a handler finds the entities that the event speaks of.
const (
	// MaxEventWait is the longest that an event is held.
	MaxEventWait = 500 * time.Millisecond
	// maxWaitingEvents and maxWaitingBytes end the wait early, and lose nothing.
	maxWaitingEvents = 4096
	maxWaitingBytes  = 1 << 20
)

type waitingEvents struct {
	list     []waitingEvent // in order of arrival
	payloads []byte         // end to end
	raised   ecs.Tick       // that of the last reliable one to be raised
}

type waitingEvent struct {
	tick     ecs.Tick
	deadline time.Time
	size     int
	reliable bool
	inGame   bool
}

// queueEvent keeps an event until its tick has come. It reports false for one that is malformed.
func (c *Client) queueEvent(data []byte, reliable bool) bool {
	head, n := binary.Uvarint(data)
	tick := head >> 1
	if n <= 0 || tick > math.MaxUint32 {
		return false
	}
	w := &c.waiting
	if len(w.list) == maxWaitingEvents || len(w.payloads) > maxWaitingBytes {
		c.raiseEvents(math.MaxUint32)
	}
	w.list = append(w.list, waitingEvent{ecs.Tick(tick), c.now.Add(MaxEventWait), len(data) - n, reliable, head&outsideGame == 0})
	w.payloads = append(w.payloads, data[n:]...)
	return true
}

// raiseEvents raises the events up to a tick, and those that have waited long enough. Reliable ones keep their order.
func (c *Client) raiseEvents(upTo ecs.Tick) {
	w := &c.waiting
	kept, keptBytes, rest := w.list[:0], w.payloads[:0], w.payloads
	blocked := false
	for _, e := range w.list {
		payload := rest[:e.size]
		rest = rest[e.size:]
		if due := e.tick <= upTo || !c.now.Before(e.deadline); !due || blocked && e.reliable {
			blocked = blocked || e.reliable
			kept, keptBytes = append(kept, e), append(keptBytes, payload...)
			continue
		}
		if e.reliable {
			w.raised = e.tick
		}
		var err error
		c.protect("network event", func() { _, err = c.network.Dispatch(events.Server, true, payload) })
		if err != nil {
			c.report(err)
		} else if e.inGame {
			c.recordItem(replayfile.Event, payload)
		}
	}
	w.list, w.payloads = kept, keptBytes
}
