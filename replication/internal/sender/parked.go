package sender

import (
	"maps"
	"math"
	"slices"

	"github.com/tickwire/tickwire/internal/interest"
)

// parkedSends holds what was taken out of the send queue because it can't go for some time.
// It costs nothing while it waits. Like the queue it may hold stale items, of entities that are no longer flagged as parked.
type parkedSends struct {
	// backlog is the full states and leaves that the send queue has no room for.
	backlog sendHeap
	// forSlot wait for a free transfer slot.
	forSlot sendHeap
	// forAncestor wait for an ancestor's full state to be acknowledged, by its index.
	forAncestor map[uint32][]pendingSend

	items    int // in all three, stale ones included
	entities int // that are flagged as parked
}

// parkedPatience is how many ticks after it was queued a parked entity of priority 1 is due.
const parkedPatience = 64

// park parks a queued entity in one of the heaps, from which viewers are taken first, and then those that are
// due first. Unlike the queue's scores that order holds while they wait, and still nothing starves.
func (es *entityStates) park(in *sendHeap, t *tracked, send pendingSend) {
	send.score = -(float32(send.queued) + parkedPatience/send.priority)
	if send.priority == interest.ViewerPriority {
		send.score = math.MaxFloat32
	}
	*in = in.push(send)
	es.parked.items++
	es.setParked(t, true)
}

// trimQueue keeps between one and two windows of full states and leaves in the send queue, and the rest in
// the backlog. So a burst of them is not scored again on each tick that it takes to send. The queue must be ranked.
func (es *entityStates) trimQueue(window int) {
	q, p := &es.queue, &es.parked
	if len(p.backlog) == 0 && q.len()/2 <= window {
		return
	}
	count := 0
	for _, send := range q.Items {
		if es.tracked.Find(send.index).mayJoinBacklog() {
			count++
		}
	}
	if count/2 > window {
		kept := q.Items[:0]
		for _, send := range q.Items {
			if t := es.tracked.Find(send.index); t.mayJoinBacklog() {
				es.park(&p.backlog, t, send)
			} else {
				kept = append(kept, send)
			}
		}
		q.Items, count = kept, 0
	}
	es.unparkFirst(&p.backlog, window-count)
}

func (t *tracked) mayJoinBacklog() bool {
	return t != nil && t.is(queued) && !t.is(transferring) && (t.stage == needsFull || t.stage == needsLeave)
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

// unparkFirst unparks up to n entities from one of the heaps.
func (es *entityStates) unparkFirst(from *sendHeap, n int) {
	for ; n > 0 && len(*from) > 0; *from = from.pop() {
		wasParked := es.unpark((*from)[0])
		if wasParked {
			n--
		}
	}
	if len(*from) == 0 {
		*from = nil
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

// unparkAll puts all that is parked back in the send queue.
func (es *entityStates) unparkAll() {
	p := &es.parked
	if p.items == 0 {
		return
	}
	for _, send := range slices.Concat(p.backlog, p.forSlot) {
		es.unpark(send)
	}
	for _, ancestor := range slices.Sorted(maps.Keys(p.forAncestor)) {
		es.unparkDescendants(ancestor)
	}
	*p = parkedSends{}
}
