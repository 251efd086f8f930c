package sender

import (
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// An outcome is what became of an attempt to send what is pending of one entity.
type outcome uint8

const (
	done          outcome = iota
	partlyDone            // a fragment was sent, and there are more
	blocked               // it waits for an acknowledgement; others may go ahead
	needsSlot             // it waits for a free transfer slot
	needsAncestor         // it waits for the first of its group to arrive
	outOfBudget           // nothing more can be sent on this tick
)

// sendByPriority serves the send queue, highest score first. It reports false if the budget ran out.
func (w *worker) sendByPriority() (finished bool) {
	c, now := w.client, w.snapshot.Now().Tick
	es := &c.entities
	es.unparkForSlots()
	if es.queue.len() == 0 {
		return true
	}
	w.rankQueue()
	es.queue.scored += uint64(len(es.queue.Items))
	heap, waiting := newSendHeap(es.queue.Items, now, c.viewersYield), w.blockedSends[:0]
	servedOthers, result := false, done
	for result != outOfBudget {
		heap = es.queue.withBestOfSurplus(heap, now)
		if len(heap) == 0 {
			break
		}
		t := es.tracked.Find(heap[0].index)
		if t == nil || !t.is(queued) {
			heap = heap.pop()
			continue
		}
		result = w.sendPending(t)
		servedOthers = servedOthers || result != outOfBudget && heap[0].priority != interest.ViewerPriority
		switch result {
		case done:
			es.onDequeued(t)
			heap = heap.pop()
		case partlyDone:
			heap.demoteFirst(now)
		case blocked:
			waiting = append(waiting, heap[0])
			heap = heap.pop()
		case needsSlot:
			es.parkForSlot(t, w.ranked(heap[0]))
			heap = heap.pop()
		case needsAncestor:
			es.parkForAncestor(t, heap[0], w.group.members[0].entity.index)
			heap = heap.pop()
		case outOfBudget:
			c.stats.Choked++
		}
	}
	// If the client's viewers use up a whole update, they lose their priority in the next, so that others get a turn.
	c.viewersYield = !servedOthers && len(heap) > 0
	es.queue.Items, w.blockedSends = append(es.queue.setSurplusAside(heap), waiting...), waiting
	es.queue.Shrink()
	return len(heap) == 0
}

// rankQueue gives each item its priority. There is no need if there is only one: the usual case, of a client's own entity.
func (w *worker) rankQueue() {
	q := &w.client.entities.queue
	if q.len() == 1 {
		return
	}
	for i := range q.Items {
		q.Items[i] = w.ranked(q.Items[i])
	}
}

func (w *worker) ranked(send pendingSend) pendingSend {
	if send.priority == unranked {
		send.priority = w.sender.interest.Priority(w.client.view, send.index)
	}
	return send
}

// sendPending sends the next record that an entity needs.
func (w *worker) sendPending(t *tracked) outcome {
	switch {
	case t.is(transferring):
		return w.sendFragment(w.client.entities.transfers.ofEntity(t.index))
	case t.stage == needsLeave:
		return w.sendLeave(t)
	case t.stage == needsFull:
		return w.sendFull(t)
	case t.since != nothingPending:
		return w.sendDelta(t)
	}
	return done // it has gone already, as another's ancestor
}

func (w *worker) sendLeave(t *tracked) outcome {
	w.record = protocol.Leave{Index: t.index, Deleted: t.is(deleted)}.Append(w.record[:0], w.snapshot.Now())
	if !w.out.tryWrite(w.record) {
		return outOfBudget
	}
	w.out.remember(sentLeave, t.index, 0)
	t.onLeaveSent()
	return done
}

func (w *worker) sendDelta(t *tracked) outcome {
	var fits bool
	w.record, fits = w.encoder.AppendDelta(w.record[:0], w.client.entities.subject(t), t.since, protocol.MaxRecordBytes)
	switch {
	case !fits && t.stage == fullAcked:
		return w.startEntityTransfer(t)
	case !fits:
		return blocked
	case len(w.record) > 0:
		interval := w.out.interval // it means nothing for a private record
		if !t.is(owned) {
			interval = w.client.intervalOf(t.index)
		}
		if !w.out.tryWriteDelta(w.record, interval) {
			return outOfBudget
		}
		w.out.remember(sentDelta, t.index, uint32(t.since))
	}
	t.onDeltaSent()
	return done
}
