package sender

import (
	"slices"

	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/replication/internal/debug"
)

// check asserts the invariants of the worker's client, after its update. Only a debug build calls it.
func (w *worker) check() {
	w.checkTracked()
	w.checkVisibility()

	sent := &w.client.sent
	bytes, records := 0, 0
	for _, packet := range sent.packets.Items() {
		bytes, records = bytes+int(packet.size), records+int(packet.records)
	}
	debug.Assert(bytes == sent.bytes && records == sent.records.Len(), "the sent packets add up", 0)
}

func (w *worker) checkTracked() {
	es := &w.client.entities
	inQueue := map[uint32]bool{}
	for _, send := range es.queue.surplus.appendAll(slices.Clone(es.queue.Items)) {
		inQueue[send.index] = true
	}
	inParked := map[uint32]bool{}
	for _, send := range es.parked.forSlot.appendAll(nil) {
		inParked[send.index] = true
	}
	for ancestor, sends := range es.parked.forAncestor {
		t := es.tracked.Find(ancestor)
		debug.Assert(t != nil && t.inView() && t.stage != fullAcked, "an ancestor that is waited for is on its way", ancestor)
		for _, send := range sends {
			inParked[send.index] = true
		}
	}
	streamingCount, parkedCount := 0, 0
	for i, t := range es.tracked.All() {
		pending := t.stage == needsFull || t.stage == needsLeave || t.since != nothingPending
		debug.Assert(es.marks.Get(i) == markTracked, "an entity that has a record is marked as tracked", i)
		debug.Assert(!t.is(queued) || inQueue[i], "what is flagged as queued is in the send queue", i)
		debug.Assert(!pending || t.is(queued|parked|transferring), "what is pending is queued, parked or in a transfer", i)
		debug.Assert(!t.is(parked) || inParked[i] && !t.is(queued|transferring), "what is flagged as parked is only parked", i)
		_, hasBase := es.bases[i]
		debug.Assert(t.is(reparenting) == hasBase && (!hasBase || t.stage == needsFull || t.stage == fullSent), "what is reparenting has a base", i)
		debug.Assert(t.is(transferring) == (es.transfers.ofEntity(i) != nil), "a transfer and its flag go together", i)
		debug.Assert(t.inView() || t.is(indexSent), "a leave is only for an index that was sent", i)
		debug.Assert(t.inView() || !t.is(streaming), "the view does not wait for what has left", i)
		debug.Assert(!t.inView() || !es.snapshot.Motion(i).HasPerClientState() || es.perClient[i] != nil, "a per-client state is at hand", i)
		if t.is(streaming) {
			streamingCount++
		}
		if t.is(parked) {
			parkedCount++
		}
	}
	debug.Assert(parkedCount == es.parked.entities, "the parked entities are counted", 0)
	debug.Assert(streamingCount == es.streaming, "the streaming entities are counted", 0)
	for i := range es.perClient {
		debug.Assert(es.tracked.Find(i) != nil, "only a tracked entity has a per-client state", i)
	}
}

// checkVisibility compares the client's states with a fresh verdict on all that it holds or could see.
func (w *worker) checkVisibility() {
	c, index := w.client, w.sender.interest
	es := &c.entities
	waiting := map[uint32]bool{}
	for _, i := range slices.Concat(es.border.entering, es.join.waiting) {
		waiting[i] = true
	}
	entities := index.AppendInRange(es.appendAll(nil), c.view)
	for n, verdict := range index.AppendVerdicts(nil, c.view, entities) {
		i := entities[n]
		t := es.tracked.Find(i)
		seen := verdict.Is(interest.Seen) && es.snapshot.Motion(i).Networked()
		debug.Assert(t != nil || es.marks.Get(i) != markTracked, "an entity that is marked as tracked has a record", i)
		inView := es.inView(i)
		debug.Assert(seen || !inView, "what the client may not see has left its view", i)
		debug.Assert(!seen || inView || waiting[i], "what the client sees is in its view, or waits to enter", i)
		debug.Assert(!inView || verdict.Is(interest.Owned) == (t != nil && t.is(owned)), "exactly the owner gets private records", i)
	}
}
