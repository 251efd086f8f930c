package replication

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// flight remembers what each unacknowledged packet held. A packet that held
// nothing takes a sequence number and no memory.
type flight struct {
	next    uint32 // sequence number; packets carry the low 16 bits
	packets fifo[sentPacket]
	records fifo[sentRecord]
	bytes   int

	// The newest acknowledgement. It is acted on by a worker, when the tick ends.
	heard   uint32 // one past its sequence number
	earlier uint64
}

type sentPacket struct {
	sequence      uint32
	tick          ecs.Tick
	size, records uint16
}

// A sentRecord stands for one record, or for a stretch of shared ones.
type sentRecord struct {
	head uint32 // id<<8 | kind
	arg  uint32
}

type sentKind uint8

const (
	// Nothing is done when these are acknowledged.
	sentShared   sentKind = iota // id: how many; arg: where they start in the bulletin
	sentEntering                 // id: the index of a plain entity
	sentLeaving                  // likewise
	sentDelta                    // id: an index; arg: the since that it paid

	sentEntity    // as sentDelta, for a whole
	sentDeparture // id: an index
	sentPrototype // id: the prototype's
	sentPiece     // id: its number; arg: the transfer's serial
)

func newSent(kind sentKind, id, arg uint32) sentRecord { return sentRecord{id<<8 | uint32(kind), arg} }

func (r sentRecord) kind() sentKind { return sentKind(r.head) }
func (r sentRecord) id() uint32     { return r.head >> 8 }

// Room for a round trip of a few ticks, in which little crosses the view's border.
const (
	usualPackets = 8
	usualRecords = 64
)

func newFlight(next uint32) flight {
	f := flight{next: next}
	f.packets.buffer, f.records.buffer = newBuffer[sentPacket](usualPackets), newBuffer[sentRecord](usualRecords)
	return f
}

// hear reports false for an acknowledgement of a packet that was never sent.
func (f *flight) hear(a ack) bool {
	behind := uint32(uint16(f.next-1) - a.sequence)
	if behind >= f.next {
		return false
	}
	if heard := f.next - behind; heard > f.heard {
		f.heard, f.earlier = heard, a.earlier
	}
	return true
}

func (f *flight) full() bool {
	return f.bytes >= maxBytesInFlight || f.packets.len() >= maxPacketsInFlight
}

// settle acts on the fate of every packet up to the newest that was acknowledged.
// One that isn't acknowledged by then is lost, since the client takes no older packet.
func (w *worker) settle() {
	p, f := w.peer, &w.peer.flight
	forgotten := paidUp // the first tick whose shared records were lost, and are no longer in the archive
	for f.packets.len() > 0 && f.packets.items[f.packets.head].sequence < f.heard {
		packet := f.packets.take(1)[0]
		records := f.records.take(int(packet.records))
		f.bytes -= int(packet.size)

		age := f.heard - 1 - packet.sequence
		if age == 0 || p.cfg.Lossless || f.earlier>>(age-1)&1 != 0 {
			for _, r := range records {
				if r.kind() >= sentEntity {
					p.received(r, packet)
				}
			}
			continue
		}
		p.stats.LostPackets++
		indices, archived := w.source.bulletin.indicesAt(packet.tick)
		for _, r := range records {
			switch {
			case r.kind() != sentShared:
				p.lost(r, packet)
			case archived:
				p.sharedLost(indices[r.arg:][:r.id()], packet.tick)
			default:
				forgotten = min(forgotten, packet.tick)
			}
		}
	}
	if forgotten != paidUp {
		p.sharedLost(w.changedSince(forgotten), forgotten)
	}
	f.packets.tidy()
	f.records.tidy()
	p.known.trim()
	p.quiet.words.trim()
}

// changedSince returns the peer's entities that have changed at a tick or later.
func (w *worker) changedSince(tick ecs.Tick) []uint32 {
	w.suspects = w.peer.quiet.appendAll(w.suspects[:0])
	for i := range w.peer.known.all() {
		w.suspects = append(w.suspects, i)
	}
	return slices.DeleteFunc(w.suspects, func(i uint32) bool { return w.source.motions[i].versions[0] < tick })
}

func (p *Peer) sharedLost(indices []uint32, sent ecs.Tick) {
	for _, i := range indices {
		if k := p.account(i); k != nil && k.stage == settled && !k.is(ownersCopy) {
			p.owe(k, sent-1)
		}
	}
}

func (p *Peer) received(r sentRecord, packet sentPacket) {
	switch r.kind() {
	case sentPrototype:
		p.prototypes[r.id()].stage = settled
		return
	case sentPiece:
		p.pieceReceived(r.arg)
		return
	}
	switch k := p.known.find(r.id()); {
	case k == nil || k.reset > packet.tick: // the record has become moot
	case r.kind() == sentDeparture:
		if k.stage == sentLeave { // or else it came back within the tick
			p.known.remove(k.index)
		}
	default:
		k.stage = settled
		p.streamed(k)
		p.closeAccount(k)
	}
}

// lost owes again what a record held. Until a whole is acknowledged only the
// last whole matters: packets are settled in order, and that one holds all before it.
func (p *Peer) lost(r sentRecord, packet sentPacket) {
	switch r.kind() {
	case sentPrototype:
		if proto := &p.prototypes[r.id()]; proto.stage == sentWhole && proto.sequence == uint16(packet.sequence) {
			proto.stage = owedWhole
		}
	case sentPiece:
		p.pieceLost(r.arg, r.id())
	case sentLeaving:
		p.oweLeave(r.id())
	case sentEntering:
		p.enteringLost(r.id(), packet)
	default:
		if k := p.account(r.id()); k != nil && k.reset <= packet.tick {
			p.lostOf(k, r, packet)
		}
	}
}

// enteringLost takes back a whole that was taken as delivered.
func (p *Peer) enteringLost(i uint32, packet sentPacket) {
	k := p.account(i)
	if k == nil || !k.inView() {
		return
	}
	if k.reset <= packet.tick {
		p.oweWhole(k, false)
	}
	// The view waits for it, also if a later whole has made this one moot.
	if packet.sequence < p.jumpedAt {
		p.stream(k)
	}
}

func (p *Peer) lostOf(k *known, r sentRecord, packet sentPacket) {
	switch since := ecs.Tick(r.arg); {
	case r.kind() == sentDeparture:
		if k.stage == sentLeave {
			k.stage = owedLeave
			p.queue(k)
		}
	case k.stage == settled && since != paidUp:
		p.owe(k, since)
	case k.stage == settled:
		p.closeAccount(k)
	case r.kind() == sentEntity && k.sequence == uint16(packet.sequence):
		k.stage, k.since = owedWhole, paidUp
		p.queue(k)
	}
}
