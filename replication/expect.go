package replication

import (
	"encoding/binary"
	"unsafe"

	"github.com/tickwire/tickwire/internal/prefetch"
)

// An update reads a few dozen scattered cache lines, and does little
// with each. These start the loads early, so that the waits overlap. None changes anything.

// hotViewBytes is the part of a view that every tick reads.
const hotViewBytes = 224

// expectPeers loads the next peers, a step further for the nearer, since each step needs the pointers of the last.
func expectPeers(next []*Peer) {
	if len(next) > 1 {
		prefetch.Head(next[1], unsafe.Offsetof(next[1].backlog))
	}
	if len(next) > 0 {
		p := next[0]
		prefetch.Head(p.view, hotViewBytes)
		prefetch.Start(p.debts.items)
		p.flight.packets.expect()
		p.flight.records.expect()
		if p.known.len > 0 {
			prefetch.Hint(&p.source.motions[p.owned])
			p.known.expect(p.owned)
		}
	}
}

// expect loads both ends of the queue.
func (q *fifo[T]) expect() {
	if len(q.items) > 0 {
		prefetch.Hint(&q.items[q.head])
		prefetch.Hint(&q.items[len(q.items)-1])
	}
}

func (p *Peer) expectSuspects(suspects []uint32) {
	for _, i := range suspects {
		// Most often the only suspect is the client's own entity, and the quiet set need not be touched at all.
		if i != p.owned {
			prefetch.Hint(&p.source.motions[i])
			p.quiet.expect(i)
			p.known.expect(i)
		}
	}
}

// expectMoves loads what the moves at the start of a packet will touch, which is where the shared
// records are. Each needs three lines, one leading to the next, so they are fetched a level at a time.
func (r *Replica) expectMoves(records []byte, width int) {
	indices, mask := r.moving[:0], uint32(1)<<(8*width)-1
	for len(records) >= 3+width && records[0] < kindWhole {
		index := binary.LittleEndian.Uint32(records) >> 8 & mask
		r.copies.byIndex.expect(index)
		indices = append(indices, index)
		records = records[min(3+width+2*int(records[0]&1), len(records)):]
	}
	movers := r.movers[:0]
	for _, index := range indices {
		if c := r.copies.at(index); c != nil {
			prefetch.Hint(c)
			movers = append(movers, c)
		}
	}
	// Independent reads overlap by themselves, when nothing else is between them.
	for _, c := range movers {
		prefetch.Hint(r.transforms.Get(c.local))
	}
	r.moving, r.movers = indices, movers
}
