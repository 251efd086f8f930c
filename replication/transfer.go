package replication

import (
	"encoding/binary"
	"sync"
	"weak"

	"github.com/tickwire/tickwire/ecs"
)

// A blob is one record that fits no packet, pinned at the tick that it was written in.
//
//	u32 tick, u8 index width, record
type blob struct {
	data  []byte
	tick  ecs.Tick
	since ecs.Tick // paidUp for a whole
}

func (b *blob) pieces() uint32 { return uint32(len(b.data)+pieceLen-1) / pieceLen }

func (st stamp) blobHeader() []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(st.tick)), byte(st.width))
}

// A transfer sends a blob in pieces. Only those that are lost are sent again.
//
//	kind, uvarint serial, uvarint length of the blob, uvarint piece number, bytes
type transfer struct {
	blob    *blob  // nil in a free slot
	serial  uint32 // modulo transferSlots, the slot
	key     uint32 // the entity's index plus 1; zero for a prototype
	proto   *prototype
	next    uint32 // the first piece that was never sent
	lost    []uint32
	missing uint32 // pieces not yet acknowledged
}

type transfers struct {
	slots  []transfer // made on first use
	rounds uint32
}

func (ts *transfers) find(match func(*transfer) bool) *transfer {
	for i := range ts.slots {
		if t := &ts.slots[i]; t.blob != nil && match(t) {
			return t
		}
	}
	return nil
}

func (ts *transfers) of(k *known) *transfer {
	return ts.find(func(t *transfer) bool { return t.key == k.index+1 })
}

func (ts *transfers) numbered(serial uint32) *transfer {
	return ts.find(func(t *transfer) bool { return t.serial == serial })
}

// vacancy returns a free slot with a new serial, unless the peer already has its fill of blobs.
func (ts *transfers) vacancy() *transfer {
	if ts.slots == nil {
		ts.slots = make([]transfer, transferSlots)
	}
	free, held := -1, 0
	for i := range ts.slots {
		if b := ts.slots[i].blob; b == nil {
			free = i
		} else {
			held += len(b.data)
		}
	}
	if free < 0 || held > 2*MaxEntityBytes {
		return nil
	}
	ts.rounds++
	ts.slots[free] = transfer{serial: ts.rounds*transferSlots + uint32(free)}
	return &ts.slots[free]
}

func (t *transfer) load(b *blob) { t.blob, t.missing = b, b.pieces() }

func (w *worker) transferEntity(k *known) outcome {
	p := w.peer
	t := p.transfers.vacancy()
	if t == nil {
		return blocked
	}
	t.key = k.index + 1
	t.load(w.source.blobOf(p.subject(k), k.since, k.is(bornInView)))
	k.since = paidUp
	k.flags |= transferring
	return w.sendPiece(t)
}

// transferPrototype is driven by the debt of an instance, which stays queued until the prototype has arrived.
func (w *worker) transferPrototype(proto *prototype) outcome {
	ts := &w.peer.transfers
	t := ts.find(func(t *transfer) bool { return t.proto == proto })
	if t == nil {
		// A prototype whose instances all left would hold its slot for ever, so one goes at a time.
		if other := ts.find(func(t *transfer) bool { return t.proto != nil }); other != nil {
			t = other
		} else if t = ts.vacancy(); t == nil {
			return blocked
		} else {
			t.proto = proto
			t.load(&blob{data: append(w.source.now.blobHeader(), proto.record...)})
		}
	}
	if result := w.sendPiece(t); result != paid {
		return result
	}
	return blocked
}

// sendPiece reports paid when every piece is in flight or acknowledged.
func (w *worker) sendPiece(t *transfer) outcome {
	piece, resend := t.next, len(t.lost) > 0
	if resend {
		piece = t.lost[len(t.lost)-1]
	} else if piece == t.blob.pieces() {
		return paid
	}
	data := t.blob.data
	w.record = binary.AppendUvarint(append(w.record[:0], kindPiece), uint64(t.serial))
	w.record = binary.AppendUvarint(binary.AppendUvarint(w.record, uint64(len(data))), uint64(piece))
	data = data[piece*pieceLen:]
	if w.record = append(w.record, data[:min(len(data), pieceLen)]...); !w.send() {
		return broke
	}
	w.log(sentPiece, piece, t.serial)
	if resend {
		t.lost = t.lost[:len(t.lost)-1]
	} else {
		t.next++
	}
	if t.proto == nil {
		w.peer.known.find(t.key - 1).flags |= mayHold | sentThis
	}
	return partlyPaid
}

func (p *Peer) abortTransfer(k *known) {
	if k.is(transferring) {
		k.flags &^= transferring
		*p.transfers.of(k) = transfer{}
	}
}

func (p *Peer) pieceLost(serial, piece uint32) {
	if t := p.transfers.numbered(serial); t != nil {
		if t.lost = append(t.lost, piece); t.proto == nil {
			p.queue(p.known.find(t.key - 1))
		}
	}
}

func (p *Peer) pieceReceived(serial uint32) {
	t := p.transfers.numbered(serial)
	if t == nil {
		return
	}
	if t.missing--; t.missing > 0 {
		return
	}
	done := *t
	*t = transfer{}
	if done.proto != nil {
		p.stageOf(done.proto).stage = settled
		return
	}

	k := p.known.find(done.key - 1)
	k.flags &^= transferring
	// A shared blob may be older than the entity's entry into this view, and deltas must reach back to it.
	k.stage, k.reset = settled, min(k.reset, done.blob.tick)
	p.streamed(k)
	// A debt older than the blob's own stands, since the client may have lacked the blob's base.
	if done.blob.since == paidUp || k.since >= done.blob.since {
		k.since = paidUp
	}
	p.owe(k, done.blob.tick)
}

// blobCache lets the clients that need the same large record share one copy, for as long as any of them holds it.
type blobCache struct {
	mu    sync.Mutex
	blobs map[uint32]cachedBlob
}

type cachedBlob struct {
	blob    weak.Pointer[blob]
	spawned bool
	floor   ecs.Tick
}

func (c *blobCache) forget(index uint32) { delete(c.blobs, index) }

// blobOf encodes an entity's changes after since, or all of it if since is paidUp.
func (s *Source) blobOf(who subject, since ecs.Tick, spawned bool) *blob {
	c, common := &s.blobs, !who.private && who.custom == nil
	if common {
		c.mu.Lock()
		defer c.mu.Unlock()
		if b := c.blobs[who.index].blob.Value(); b != nil && b.tick >= s.motions[who.index].noticed &&
			b.since == since && c.blobs[who.index].spawned == spawned &&
			(since == paidUp || c.blobs[who.index].floor == who.floor) { // a delta's base depends on the floor
			return b
		}
	}
	b := &blob{tick: s.now.tick, since: since}
	if since == paidUp {
		b.data, _ = s.appendWhole(s.now.blobHeader(), who, spawned, noPlacement, maxRecordBytes)
	} else {
		b.data, _ = s.appendDelta(s.now.blobHeader(), who, since, maxRecordBytes)
	}
	if common {
		if c.blobs == nil {
			c.blobs = map[uint32]cachedBlob{}
		}
		c.blobs[who.index] = cachedBlob{weak.Make(b), spawned, who.floor}
	}
	return b
}
