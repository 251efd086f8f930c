package sender

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/replication/internal/container"
)

// A sendQueue holds the tracked entities that have something pending. It may also hold stale
// items, of entities that are no longer flagged as queued. Those are dropped when they come up.
type sendQueue struct {
	container.Buffer[pendingSend]
	// surplus takes over the items that an update leaves, if they are many, so that they are not all scored again on every tick.
	surplus waitList
	// scored counts the times that an item was scored, which is the measure of the work on the queue.
	scored uint64
}

// A pendingSend is an entity's place in the queue. What is pending is in its tracked record.
// Its score is its priority times the ticks that it has waited, so nothing starves.
type pendingSend struct {
	index    uint32
	queued   ecs.Tick
	priority float32 // or unranked
	score    float32
}

func (p pendingSend) scoreAt(priority float32, now ecs.Tick) float32 {
	return priority * float32(now-p.queued+1)
}

const (
	unranked = 0
	// nearPriority is that of an entity in the viewer's own chunk. A leave has it too: leaves are tiny, and stale entities mislead.
	nearPriority = 1

	usualPendingSends = 4
	// minStaleSends is how many stale items a queue may hold, past one for each tracked entity.
	minStaleSends = 8
)

func newSendQueue() sendQueue {
	return sendQueue{Buffer: container.NewBuffer[pendingSend](usualPendingSends)}
}

func (q *sendQueue) len() int { return len(q.Items) + q.surplus.len }

// maxLeftInQueue is how many items an update may leave outside the surplus. Up to there, scoring them again is cheaper.
const maxLeftInQueue = 1024

// setSurplusAside moves what an update has left to the surplus, if that is much, and returns the rest. Viewers stay, since they may have to yield.
func (q *sendQueue) setSurplusAside(left []pendingSend) []pendingSend {
	if len(left) <= maxLeftInQueue {
		return left
	}
	kept := left[:0]
	for _, send := range left {
		if send.priority == interest.ViewerPriority {
			kept = append(kept, send)
		} else {
			q.surplus.add(send)
		}
	}
	return kept
}

// withBestOfSurplus returns the heap of an update, with the best of the surplus if that is to go first.
func (q *sendQueue) withBestOfSurplus(heap sendHeap, now ecs.Tick) sendHeap {
	if q.surplus.len == 0 {
		return heap
	}
	bar := float32(0)
	if len(heap) > 0 {
		bar = heap[0].score
	}
	send, ok := q.surplus.takeAbove(bar, now)
	if !ok {
		return heap
	}
	return heap.push(send)
}

// recallSurplus moves all of the surplus to the other items.
func (q *sendQueue) recallSurplus() { q.Items, q.surplus = q.surplus.appendAll(q.Items), waitList{} }

func (q *sendQueue) push(t *tracked, now ecs.Tick) {
	send := pendingSend{index: t.index, queued: now, priority: unranked}
	if !t.inView() {
		send.priority = nearPriority
	}
	q.Push(send)
}

// forgetPriorities has the queue ranked again after a jump of the view, since what was near no longer is.
func (es *entityStates) forgetPriorities() {
	es.unparkAll()
	es.queue.recallSurplus()
	for i := range es.queue.Items {
		send := &es.queue.Items[i]
		if t := es.tracked.Find(send.index); t != nil && t.inView() {
			send.priority = unranked
		}
	}
}

// pruneQueue drops the stale items, once there are many. Entities that come and go
// without being sent would otherwise pile up for a client that is never served.
func (es *entityStates) pruneQueue() {
	if es.parked.items > 2*es.parked.entities+minStaleSends {
		es.unparkAll()
	}
	q := &es.queue
	if q.len() <= 2*es.tracked.Len()+minStaleSends {
		return
	}
	q.recallSurplus()
	// Each entity loses its flag for a moment, so that a second item for it counts as stale.
	q.Items = slices.DeleteFunc(q.Items, func(send pendingSend) bool {
		t := es.tracked.Find(send.index)
		if t == nil || !t.is(queued) {
			return true
		}
		t.set(queued, false)
		return false
	})
	for _, send := range q.Items {
		es.tracked.Find(send.index).set(queued, true)
	}
}

// A sendHeap has its highest score first. Building one takes linear time, and an
// update pops only what fits, so a long queue is never sorted.
type sendHeap []pendingSend

// newSendHeap scores the items and orders them, in place. If the viewers yield, they count as any near entity.
func newSendHeap(items []pendingSend, now ecs.Tick, viewersYield bool) sendHeap {
	h := sendHeap(items)
	for i := range h {
		priority := h[i].priority
		if viewersYield && priority == interest.ViewerPriority {
			priority = nearPriority
		}
		h[i].score = h[i].scoreAt(priority, now)
	}
	for i := len(h)/2 - 1; i >= 0; i-- {
		h.siftDown(i)
	}
	return h
}

func (h sendHeap) siftDown(i int) {
	for {
		child := 2*i + 1
		if child+1 < len(h) && h[child+1].score > h[child].score {
			child++
		}
		if child >= len(h) || h[i].score >= h[child].score {
			return
		}
		h[i], h[child] = h[child], h[i]
		i = child
	}
}

// push returns the heap with one more item.
func (h sendHeap) push(send pendingSend) sendHeap {
	h = append(h, send)
	for i := len(h) - 1; i > 0 && h[(i-1)/2].score < h[i].score; i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
	return h
}

// pop returns the heap without its first item.
func (h sendHeap) pop() sendHeap {
	last := len(h) - 1
	h[0] = h[last]
	h[:last].siftDown(0)
	return h[:last]
}

// demoteFirst has the first item start to wait afresh, behind its equals, so that a large entity can't hold up the rest.
func (h sendHeap) demoteFirst(now ecs.Tick) {
	h[0].queued, h[0].score = now, min(h[0].score, h[0].priority)/2
	h.siftDown(0)
}
