package tickwire

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/replayfile"
	"github.com/tickwire/tickwire/internal/seam"
)

// A client delays an event until the state of the event's tick has had time to arrive, so that a handler finds the
// entities that the event refers to.
const (
	// MaxEventWait is the longest that an event is delayed, once the client has received its first state.
	MaxEventWait = 500 * time.Millisecond
	// maxFirstViewWait takes its place for a playing client that has had none, since it may be behind many other joins.
	maxFirstViewWait = 10 * time.Second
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
	wait, inGame := MaxEventWait, head&outsideGame == 0
	if inGame && c.replica.Tick() == 0 {
		wait = maxFirstViewWait
	}
	w.list = append(w.list, waitingEvent{ecs.Tick(tick), c.now.Add(wait), len(data) - n, reliable, inGame})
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
		} else if e.inGame && !seam.Of(c.bus).IsRequest(payload) {
			c.recordItem(replayfile.Event, payload)
		}
	}
	w.list, w.payloads = kept, keptBytes
}
