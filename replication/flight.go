package replication

import "github.com/tickwire/tickwire/ecs"

// flight remembers what each unacknowledged packet held. A packet that held
// nothing takes a sequence number and no memory.
type flight struct {
	next    uint32 // sequence number; packets carry the low 16 bits
	packets fifo[sentPacket]
	shared  fifo[uint32] // entity indices
	records fifo[sentRecord]
	bytes   int

	// The newest acknowledgement. It is acted on by a worker, when the tick ends.
	heard   uint32 // one past its sequence number
	earlier uint64
}

type sentPacket struct {
	sequence              uint32
	tick                  ecs.Tick
	size, shared, records uint16
}

// A sentRecord is one that took the slow path.
type sentRecord struct {
	kind  byte   // kindWhole, kindPatch, kindLeave, kindPrototype or kindPiece
	id    uint32 // an entity's index, a prototype's id or a transfer's serial
	since ecs.Tick
	piece uint32
}

type fifo[T any] struct {
	items []T
	head  int
}

func (q *fifo[T]) len() int { return len(q.items) - q.head }

// take removes the first n items, which stay valid until tidy.
func (q *fifo[T]) take(n int) []T {
	q.head += n
	return q.items[q.head-n : q.head]
}

func (q *fifo[T]) tidy() {
	if q.head < q.len() {
		return
	}
	q.items, q.head = q.items[:copy(q.items, q.items[q.head:])], 0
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
	return f.bytes >= MaxBytesInFlight || f.packets.len() >= MaxPacketsInFlight
}

// settle acts on the fate of every packet up to the newest that was acknowledged.
// One that isn't acknowledged by then is lost, since the client takes no older packet.
func (p *Peer) settle() {
	f := &p.flight
	for f.packets.len() > 0 && f.packets.items[f.packets.head].sequence < f.heard {
		packet := f.packets.take(1)[0]
		shared, records := f.shared.take(int(packet.shared)), f.records.take(int(packet.records))
		f.bytes -= int(packet.size)

		age := f.heard - 1 - packet.sequence
		if age == 0 || p.cfg.Lossless || f.earlier>>(age-1)&1 != 0 {
			p.expectRecords(records)
			for _, r := range records {
				p.received(r, packet)
			}
			continue
		}
		p.stats.LostPackets++
		for _, i := range shared {
			if k := p.known.find(i); k != nil && k.stage == settled && !k.is(ownersCopy) {
				p.owe(k, packet.tick-1)
			}
		}
		for _, r := range records {
			p.lost(r, packet)
		}
	}
	f.packets.tidy()
	f.shared.tidy()
	f.records.tidy()
}

// current returns the entity that a record was about, unless the record has become moot.
func (p *Peer) current(r sentRecord, packet sentPacket) *known {
	if k := p.known.find(r.id); k != nil && k.reset <= packet.tick {
		return k
	}
	return nil
}

func (p *Peer) received(r sentRecord, packet sentPacket) {
	switch r.kind {
	case kindPrototype:
		p.prototypes[r.id].stage = settled
	case kindPiece:
		p.pieceReceived(r.id)
	case kindWhole:
		if k := p.current(r, packet); k != nil {
			k.stage = settled
			p.streamed(k)
		}
	case kindLeave:
		if k := p.current(r, packet); k != nil {
			p.known.remove(r.id)
		}
	}
}

// lost owes again what a record held. Until a whole is acknowledged only the
// last whole matters: packets are settled in order, and that one holds all before it.
func (p *Peer) lost(r sentRecord, packet sentPacket) {
	switch r.kind {
	case kindPrototype:
		if proto := &p.prototypes[r.id]; proto.stage == sentWhole && proto.sequence == uint16(packet.sequence) {
			proto.stage = owedWhole
		}
		return
	case kindPiece:
		p.pieceLost(r.id, r.piece)
		return
	}
	switch k := p.current(r, packet); {
	case k == nil:
	case k.stage == settled:
		if r.since != paidUp {
			p.owe(k, r.since)
		}
	case r.kind == kindLeave:
		k.stage = owedLeave
		p.queue(k)
	case r.kind == kindWhole && k.sequence == uint16(packet.sequence):
		k.stage, k.since = owedWhole, paidUp
		p.queue(k)
	}
}
