package sender

import (
	"math"

	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/debug"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// A worker serves one client at a time. It writes only to itself and to that client.
type worker struct {
	sender     *Sender
	snapshot   *snapshot.Snapshot
	number     int
	updateView func(*pvs.View) bool
	// uncovered are the clients whose views need other buckets in this tick.
	uncovered []*Client

	client  *Client // whose packets are being written
	out     packetWriter
	encoder snapshot.Encoder

	// Scratch space.
	candidates   []uint32
	verdicts     []interest.Verdict
	carried      []uint32
	newcomers    []uint32
	bundles      []*snapshot.Bundle
	listed       []bool // by a bundle's ID: it is among bundles
	lostBundles  []lostBundle
	repeated     []uint32
	isRepeated   []bool // by entity index: it is among repeated
	sortKeys     []uint64
	ranges       []snapshot.Range
	cutRanges    []snapshot.Range
	parts        []sharedPart
	near, runs   []interest.Run
	record       []byte
	group        group
	blockedSends []pendingSend

	_ [prefetch.CacheLine]byte // keeps two workers off one cache line
}

// Up to one part in reservedShare of the budget is set aside for what is pending. If the shared records don't fit
// in the rest, they are enqueued too, and everything goes by priority. A larger part would let the repairs
// of one lost packet push a whole crowd off the shared records.
const (
	reservedShare       = 4
	typicalPendingBytes = 24
)

// update builds a client's packets for this tick, and hands them to its Send.
func (w *worker) update(c *Client) {
	if c.away {
		w.skipUpdate(c)
		return
	}
	if c.turn.passedOver {
		w.passOver(c)
		return
	}
	c.budget.save(c.packetCost(), c.burstTicks())
	budget := c.budget.available(c.packetCost())
	if budget == 0 {
		c.stats.Choked++
	}
	w.client = c
	w.out.begin(c, w.snapshot.Now(), budget)
	c.resume()
	if w.snapshot.Now().Tick-c.turn.served > 1 {
		c.entities.cancelLeaves()
	}
	w.processAcks()
	c.entities.pruneQueue()
	w.findShared()
	if c.window.Hides {
		w.cutShared()
	}
	if budget == 0 || c.sent.full() {
		w.repairLostBundles(false)
	}

	switch {
	case c.cfg.Lossless:
		w.writeEverything()
	case budget == 0:
		w.enqueueAll()
	case c.sent.full():
		// The acknowledgement of an empty packet will tell what became of the rest.
		c.stats.Choked++
		w.enqueueAll()
		c.sent.limitSequence()
		w.out.openPacket()
		w.out.closePacket()
	default:
		w.writeWithinBudget()
	}

	packets := w.out.finish()
	if len(w.sender.tallies) > 0 {
		w.tally(packets)
	}
	if debug.Enabled {
		w.check()
	}
	c.cfg.Send(w.number, packets)
}

// writeWithinBudget writes the shared records, then the send queue, and then the enter and leave queues.
// The send queue goes before those, since it has the parents in it.
func (w *worker) writeWithinBudget() {
	es, out := &w.client.entities, &w.out
	out.openPacket()
	reserved := min(out.budget/reservedShare, (es.queue.len()+es.border.len())*typicalPendingBytes)
	if w.sharedFits(out.budget - reserved) {
		w.copyShared()
	} else {
		w.enqueueAll()
	}

	finished := w.sendByPriority()
	if len(w.lostBundles) > 0 {
		w.repairLostBundles(finished)
		finished = finished && w.sendByPriority()
	}
	switch {
	case es.border.len() == 0:
		es.border.waited = 0
	case !finished:
		es.endBorderTurn()
	default:
		before := es.queue.len()
		w.sendBorder()
		if es.queue.len() > before {
			w.sendByPriority()
		}
	}
	out.closePacket()
}

// writeEverything brings a lossless client fully up to date. It goes round until
// nothing is pending, since some records wait for others to be acknowledged.
func (w *worker) writeEverything() {
	c, out := w.client, &w.out
	out.budget = math.MaxInt
	c.entities.trackBorder()
	c.entities.enqueueDeltas(w.snapshot.SlowChanges(), w.snapshot.Now().Tick-1) // it does not wait for their turns
	out.openPacket()
	w.copyShared()
	for {
		wasStreaming := c.streaming()
		w.sendByPriority()
		out.closePacket()
		progressed := c.sent.packets.Len() > 0
		c.sent.acked = c.sent.next
		w.processAcks()
		if finished := !progressed || c.entities.queue.len()+c.entities.parked.entities == 0; finished && wasStreaming == c.streaming() {
			return
		}
		out.openPacket()
	}
}
