package sender

import (
	"slices"

	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// A transfer sends one large record in fragments. Only those that are lost are sent again.
type transfer struct {
	record *largeRecord // nil in a free slot
	serial uint32       // modulo protocol.TransferSlots, it is the slot
	// The record is of this prototype, or if that is nil, of this entity.
	prototype *snapshot.Prototype
	index     uint32

	next    uint32 // the first fragment that was never sent
	lost    []uint32
	unacked uint32 // how many fragments have yet to be acknowledged
}

func (t *transfer) start(record *largeRecord) { t.record, t.unacked = record, record.fragments() }

func (t *transfer) free() { *t = transfer{} }

// transfers are those on their way to one client.
type transfers struct {
	slots   []transfer // made on first use
	started uint32
}

// maxTransferBytes is the size of the records on their way to a client, past which no other starts.
const maxTransferBytes = 2 * protocol.MaxEntityBytes

func (ts *transfers) find(match func(*transfer) bool) *transfer {
	for i := range ts.slots {
		if t := &ts.slots[i]; t.record != nil && match(t) {
			return t
		}
	}
	return nil
}

func (ts *transfers) ofEntity(index uint32) *transfer {
	return ts.find(func(t *transfer) bool { return t.prototype == nil && t.index == index })
}

func (ts *transfers) withSerial(serial uint32) *transfer {
	return ts.find(func(t *transfer) bool { return t.serial == serial })
}

// freeSlots returns how many more transfers may start.
func (ts *transfers) freeSlots() int {
	free, size := protocol.TransferSlots, 0
	for i := range ts.slots {
		if record := ts.slots[i].record; record != nil {
			free, size = free-1, size+len(record.data)
		}
	}
	if size > maxTransferBytes {
		return 0
	}
	return free
}

// takeSlot returns a free slot with a new serial, or nil if the client has too many large records on their way.
func (ts *transfers) takeSlot() *transfer {
	if ts.freeSlots() == 0 {
		return nil
	}
	if ts.slots == nil {
		ts.slots = make([]transfer, protocol.TransferSlots)
	}
	free := slices.IndexFunc(ts.slots, func(t transfer) bool { return t.record == nil })
	ts.started++
	ts.slots[free] = transfer{serial: ts.started*protocol.TransferSlots + uint32(free)}
	return &ts.slots[free]
}

// startEntityTransfer starts to send what is pending of an entity, in fragments.
func (w *worker) startEntityTransfer(t *tracked) outcome {
	es := &w.client.entities
	tr := es.transfers.takeSlot()
	if tr == nil {
		return needsSlot
	}
	tr.index = t.index
	tr.start(w.largeRecordOf(t))
	t.onTransferStarted()
	return w.sendFragment(tr)
}

// transferPrototype sends the next fragment of a large prototype. It is sent when one of its
// instances has its turn, and that stays in the send queue until the prototype has arrived.
func (w *worker) transferPrototype(p *snapshot.Prototype) outcome {
	ts := &w.client.entities.transfers
	// A prototype whose instances have all left would hold its slot for ever. So only one is sent at a time, on any instance's turn.
	tr := ts.find(func(t *transfer) bool { return t.prototype != nil })
	if tr == nil {
		tr = ts.takeSlot()
		if tr == nil {
			return blocked
		}
		tr.prototype = p
		tr.start(&largeRecord{data: append(w.snapshot.Now().StartLargeRecord(), p.Record...)})
	}
	if result := w.sendFragment(tr); result != done {
		return result
	}
	return blocked
}

// sendFragment sends a lost fragment again, or else the next. It returns done when every fragment is in flight or acknowledged.
func (w *worker) sendFragment(tr *transfer) outcome {
	number, resend := tr.next, len(tr.lost) > 0
	if resend {
		number = tr.lost[len(tr.lost)-1]
	} else if number == tr.record.fragments() {
		return done
	}
	fragment := protocol.CutFragment(tr.record.data, tr.serial, number)
	w.record = fragment.Append(w.record[:0])
	if !w.out.tryWrite(w.record) {
		return outOfBudget
	}
	w.out.remember(sentFragment, number, tr.serial)
	if resend {
		tr.lost = tr.lost[:len(tr.lost)-1]
	} else {
		tr.next++
	}
	if tr.prototype == nil {
		w.client.entities.tracked.Find(tr.index).onFragmentSent()
	}
	return partlyDone
}

// onFragmentAcked ends a transfer when its last fragment has arrived.
func (c *Client) onFragmentAcked(serial uint32) {
	es := &c.entities
	tr := es.transfers.withSerial(serial)
	if tr == nil {
		return
	}
	tr.unacked--
	if tr.unacked > 0 {
		return
	}
	if tr.prototype != nil {
		c.prototypes.of(tr.prototype).stage = fullAcked
	} else {
		es.onTransferAcked(es.tracked.Find(tr.index), tr.record)
	}
	tr.free()
}
