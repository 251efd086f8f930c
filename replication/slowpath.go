package replication

import (
	"slices"

	"github.com/tickwire/tickwire/internal/feed"
)

// An outcome is what became of an attempt to pay a debt.
type outcome uint8

const (
	paid       outcome = iota
	partlyPaid         // a piece was sent, and there are more
	blocked            // it waits for an acknowledgement; others may go ahead
	broke              // the budget is used up
)

// payDebts is the slow path: it serves what the peer is owed, highest score first.
// It reports false if the budget ran out.
func (w *worker) payDebts() (solvent bool) {
	p, now := w.peer, w.source.now.tick
	if len(p.debts.items) == 0 {
		return true
	}
	p.rankDebts()
	heap, waiting := debtHeap(p.debts.items), w.waiting[:0]
	heap.init(now, p.viewersYield)
	// Viewers that take a whole update give way in the next, so that even they starve nothing.
	servedOthers := false
serve:
	for len(heap) > 0 {
		k := p.known.find(heap[0].index)
		if k == nil || !k.is(queued) {
			heap = heap.pop()
			continue
		}
		result := w.pay(k)
		servedOthers = servedOthers || result != broke && heap[0].priority != feed.ViewerPriority
		switch result {
		case paid:
			k.flags &^= queued
			p.closeAccount(k)
			heap = heap.pop()
		case partlyPaid:
			// It starts to wait afresh, behind its equals, so that a large entity can't hold up the rest.
			heap[0].queued, heap[0].score = now, min(heap[0].score, heap[0].priority)/2
			heap.sink(0)
		case blocked:
			waiting = append(waiting, heap[0])
			heap = heap.pop()
		case broke:
			p.stats.Choked++
			break serve
		}
	}
	p.viewersYield = !servedOthers && len(heap) > 0
	p.debts.items, w.waiting = append(heap, waiting...), waiting
	p.debts.shrink()
	return len(heap) == 0
}

func (w *worker) pay(k *known) outcome {
	switch {
	case k.is(transferring):
		return w.sendPiece(w.peer.transfers.of(k))
	case k.stage == owedLeave:
		return w.sendLeave(k)
	case k.stage == owedWhole:
		return w.sendWhole(k)
	case k.since != paidUp:
		return w.sendDelta(k)
	}
	return paid // it went as another's ancestor
}

// afford reports whether n more bytes may be sent, in a new packet if need be.
// The first debt of an update may overdraw the budget, which later updates then
// make good; otherwise a record larger than the budget would never go.
func (w *worker) afford(n int) bool {
	if n > w.room() {
		if len(w.ends)+1 >= maxUpdatePackets && !w.peer.cfg.Lossless {
			return false
		}
		n += headerLen + w.peer.cfg.Overhead
	}
	return n <= w.budget || w.overdraft
}

// send writes w.record, which must fit an empty packet.
func (w *worker) send() bool {
	if !w.afford(len(w.record)) {
		return false
	}
	if len(w.record) > w.room() {
		w.nextPacket()
	}
	w.write(w.record)
	w.overdraft = false
	return true
}

func (w *worker) sendLeave(k *known) outcome {
	kind := byte(kindLeave)
	if k.is(wasDeleted) {
		kind = kindDelete
	}
	if w.record = w.source.now.appendHead(w.record[:0], kind, k.index); !w.send() {
		return broke
	}
	w.log(sentDeparture, k.index, 0)
	k.stage = sentLeave
	return paid
}

func (p *Peer) subject(k *known) subject {
	who := subject{index: k.index, private: k.is(ownersCopy), floor: k.reset}
	if p.source.motions[who.index].is(hasCustom) {
		who.custom = &p.customs[who.index].fields
	}
	return who
}

func (w *worker) sendDelta(k *known) outcome {
	var fits bool
	w.record, fits = w.source.appendDelta(w.record[:0], w.peer.subject(k), k.since, maxRecordLen)
	switch {
	case !fits && k.stage == settled:
		return w.transferEntity(k)
	case !fits:
		return blocked
	case len(w.record) > 0:
		if !w.send() {
			return broke
		}
		w.log(sentDelta, k.index, uint32(k.since))
	}
	k.since = paidUp
	return paid
}

// A member of a group is an entity or a prototype.
type member struct {
	entity *known
	proto  *prototype
}

func (p *Peer) stageOf(proto *prototype) *delivery {
	for int(proto.id) >= len(p.prototypes) {
		p.prototypes = append(p.prototypes, delivery{})
	}
	return &p.prototypes[proto.id]
}

// sendWhole sends an entity in one packet with every ancestor and prototype that
// the client is not known to have, so that it can always be applied.
func (w *worker) sendWhole(k *known) outcome {
	if w.encodeGroup(k, true) && len(w.record) <= w.room() {
		return w.sendGroup()
	}
	if !w.encodeGroup(k, false) {
		return w.sendApart(k)
	}
	if !w.afford(max(len(w.record), w.room()+1)) {
		return broke
	}
	w.nextPacket()
	return w.sendGroup()
}

// encodeGroup fills w.group and w.record, for the open packet or for a new one. It reports whether they fit a packet.
func (w *worker) encodeGroup(k *known, open bool) bool {
	s, p := w.source, w.peer
	needs := func(d delivery) bool { return d.stage != settled && (!open || !w.hasArrived(d)) }
	w.group = w.group[:0]
	for i, link := k.index, k; ; {
		d := &s.details[i]
		if link != nil && needs(link.delivery) {
			w.group = append(w.group, member{entity: link})
			if d.proto.id != 0 && needs(*p.stageOf(d.proto)) {
				w.group = append(w.group, member{proto: d.proto})
			}
		}
		if d.parent.IsZero() {
			break
		}
		i = d.parent.Index()
		link = p.known.find(i)
	}
	slices.Reverse(w.group)

	w.record, w.groupPlacement = w.record[:0], noPlacement
	if open {
		w.groupPlacement = w.placement
	}
	for _, m := range w.group {
		room, fits := maxRecordLen-len(w.record), false
		if m.proto != nil {
			if fits = len(m.proto.record) <= room; fits {
				w.record = append(w.record, m.proto.record...)
			}
		} else if !m.entity.is(transferring) {
			w.record, fits = s.appendWhole(w.record, p.subject(m.entity), m.entity.is(bornInView), w.groupPlacement, room)
			w.groupPlacement = s.placement(m.entity.index)
		}
		if !fits {
			return false
		}
	}
	return true
}

func (w *worker) sendGroup() outcome {
	if !w.send() {
		return broke
	}
	w.placement = w.groupPlacement
	for _, m := range w.group {
		if m.proto != nil {
			w.logPrototype(m.proto)
			continue
		}
		k := m.entity
		// An earlier whole may yet be acknowledged; the loss of this one must then restore the debt that it cleared.
		w.log(sentEntity, k.index, uint32(k.since))
		k.stage, k.since, k.sequence = sentWhole, paidUp, uint16(w.open.sequence)
		k.flags |= mayHold | sentThis
	}
	return paid
}

func (w *worker) logPrototype(proto *prototype) {
	w.log(sentPrototype, proto.id, 0)
	*w.peer.stageOf(proto) = delivery{uint16(w.open.sequence), sentWhole}
}

// sendApart is for a group that fits no packet. Its members go one at a time, each when those before it are acknowledged.
func (w *worker) sendApart(k *known) outcome {
	first := w.group[0]
	switch {
	case first.entity == k:
		return w.transferEntity(k)
	case first.entity != nil:
		return blocked // that ancestor has a debt of its own
	case len(first.proto.record) > maxRecordLen:
		return w.transferPrototype(first.proto)
	case w.peer.stageOf(first.proto).stage == owedWhole:
		if w.record = append(w.record[:0], first.proto.record...); !w.send() {
			return broke
		}
		w.logPrototype(first.proto)
	}
	return blocked
}
