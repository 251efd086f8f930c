package sender

import (
	"maps"
	"slices"
)

// parkedSends holds what was taken out of the send queue because it can't go before something else has arrived.
// It costs nothing while it waits. Like the queue it may hold stale items, of entities that are no longer flagged as parked.
type parkedSends struct {
	// forSlot wait for a free transfer slot.
	forSlot waitList
	// forAncestor wait for an ancestor's full state to be acknowledged, by its index.
	forAncestor map[uint32][]pendingSend

	items    int // in both, stale ones included
	entities int // that are flagged as parked
}

// parkForSlot parks a queued entity until a transfer slot is free. Its item must be ranked.
func (es *entityStates) parkForSlot(t *tracked, send pendingSend) {
	es.parked.forSlot.add(send)
	es.parked.items++
	es.setParked(t, true)
}

// parkForAncestor parks a queued entity until the client has one of its ancestors, or that has restarted.
func (es *entityStates) parkForAncestor(t *tracked, send pendingSend, ancestor uint32) {
	p := &es.parked
	if p.forAncestor == nil {
		p.forAncestor = map[uint32][]pendingSend{}
	}
	p.forAncestor[ancestor] = append(p.forAncestor[ancestor], send)
	p.items++
	es.setParked(t, true)
}

// unpark puts an item back in the send queue, with the time that it has waited. It reports false if the item was stale.
func (es *entityStates) unpark(send pendingSend) bool {
	es.parked.items--
	t := es.tracked.Find(send.index)
	if t == nil || !t.is(parked) {
		return false
	}
	es.setParked(t, false)
	t.set(queued, true)
	es.queue.Push(send)
	return true
}

// unparkForSlots unparks as many entities as there are free transfer slots.
func (es *entityStates) unparkForSlots() {
	waiting := &es.parked.forSlot
	if waiting.len == 0 {
		return
	}
	for free := es.transfers.freeSlots(); free > 0 && waiting.len > 0; {
		send, _ := waiting.takeAbove(0, es.now())
		wasParked := es.unpark(send)
		if wasParked {
			free--
		}
	}
}

// unparkDescendants unparks the entities that wait for an ancestor.
func (es *entityStates) unparkDescendants(ancestor uint32) {
	if p := &es.parked; len(p.forAncestor) > 0 {
		for _, send := range p.forAncestor[ancestor] {
			es.unpark(send)
		}
		delete(p.forAncestor, ancestor)
	}
}

// unparkAll unparks all that is parked.
func (es *entityStates) unparkAll() {
	p := &es.parked
	if p.items == 0 {
		return
	}
	for _, send := range p.forSlot.appendAll(nil) {
		es.unpark(send)
	}
	for _, ancestor := range slices.Sorted(maps.Keys(p.forAncestor)) {
		es.unparkDescendants(ancestor)
	}
	*p = parkedSends{}
}
