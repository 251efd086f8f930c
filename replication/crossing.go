package replication

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// Nearly all that a client is sent beside the shared records is plain entities
// that cross the border of its view, hundreds at a time. They get no account and
// no debt. Each is written straight into the packet and taken as delivered, so
// that its acknowledgement costs nothing; only a loss opens an account. A parent
// never enters so, and therefore a quiet parent has truly arrived.
//
// An entity is plain to a client that doesn't own it if it has no weight, is not
// intricate, has never had a child, and was not spawned or reparented in this tick.

// crossings are the plain entities that wait to enter or leave a client's view.
type crossings struct {
	// Those entering are not yet among the quiet, and are judged again on each tick that they wait. They may repeat.
	entering []uint32
	// Those leaving are no longer among the quiet.
	leaving []uint32
	waited  uint8 // ticks for which some have been left over
}

// maxCrossingWait is how many ticks a row of chunks may take before what is left goes by priority.
const maxCrossingWait = 6

func (c *crossings) len() int { return len(c.entering) + len(c.leaving) }

// sendCrossings sends as many as the budget allows, and turns into debts those that need more care.
func (w *worker) sendCrossings() {
	p, c := w.peer, &w.peer.crossings
	c.leaving = c.leaving[:copy(c.leaving, c.leaving[w.sendLeaving():])]
	if len(c.leaving) == 0 {
		c.entering = c.entering[:copy(c.entering, c.entering[w.sendEntering():])]
	}
	if c.waited++; len(c.leaving) > 0 || len(c.entering) == 0 || c.waited > maxCrossingWait {
		p.oweCrossings()
	}
}

// sendLeaving returns how many it dealt with.
func (w *worker) sendLeaving() int {
	p, now := w.peer, w.source.now
	for n, i := range p.crossings.leaving {
		if w.record = now.appendHead(w.record[:0], kindLeave, i); !w.send() {
			return n
		}
		w.log(sentLeaving, i, 0)
	}
	return len(p.crossings.leaving)
}

// sendEntering returns how many it dealt with.
func (w *worker) sendEntering() int {
	p, s := w.peer, w.source
	entering := p.crossings.entering
	var ready ecs.Entity // a parent that the client has, or will have with the open packet
	for n, i := range entering {
		if p.quiet.has(i) {
			continue
		}
		d := &s.details[i]
		if d.parent != ready && !d.parent.IsZero() {
			if k := p.known.find(d.parent.Index()); k == nil || w.hasArrived(k.delivery) {
				ready = d.parent
			}
		}
		fits := (d.parent == ready || d.parent.IsZero()) && p.known.find(i) == nil &&
			(d.proto.id == 0 || p.stageOf(d.proto).stage == settled)
		if fits {
			w.record, fits = s.appendWhole(w.record[:0], subject{index: i}, false, w.placement, maxRecordLen)
		}
		if fits && len(w.record) > w.room() {
			if !w.afford(len(w.record)) {
				return n
			}
			// The record and its parent's standing were for the packet that ends here.
			w.nextPacket()
			fits, ready = false, ecs.Entity{}
		}
		switch {
		case !fits:
			p.oweEntry(i)
		case !w.send():
			return n
		default:
			w.placement = s.placement(i)
			w.log(sentEntering, i, 0)
			p.quiet.add(i)
		}
	}
	return len(entering)
}

// hasArrived reports whether a record in the open packet can count on another.
func (w *worker) hasArrived(d delivery) bool {
	return d.stage == settled || d.stage == sentWhole && d.sequence == uint16(w.open.sequence)
}

// oweCrossings moves all that wait to the slow path.
func (p *Peer) oweCrossings() {
	c := &p.crossings
	for _, i := range c.leaving {
		p.oweLeave(i)
	}
	for _, i := range c.entering {
		if !p.quiet.has(i) {
			p.oweEntry(i)
		}
	}
	c.entering, c.leaving, c.waited = c.entering[:0], c.leaving[:0], 0
}

// oweEntry is for a plain entity that is in view and is not among the quiet.
func (p *Peer) oweEntry(i uint32) {
	k := p.known.find(i)
	if k == nil {
		k = p.addAccount(i)
	}
	if !k.inView() || !k.is(queued) && k.stage == owedWhole {
		p.enter(k, false, false)
		p.oweWhole(k, false)
	}
}

// oweLeave is for a plain entity that the client may hold, and was to drop.
func (p *Peer) oweLeave(i uint32) {
	if k := p.known.find(i); k != nil {
		// It has come back, or another record is on its way that does the job.
		k.flags |= mayHold
	} else if !p.quiet.has(i) {
		k = p.addAccount(i)
		k.flags |= mayHold
		p.leave(k, false)
	}
}

// enteringInFlight reports whether a quiet entity's whole may yet be lost.
func (p *Peer) enteringInFlight(i uint32) bool {
	return slices.Contains(p.flight.records.waiting(), newSent(sentEntering, i, 0))
}
