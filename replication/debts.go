package replication

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/feed"
)

// A debt is an entity's place in a peer's queue; what is owed is in its known.
// Its score is its priority times the ticks that it has waited, so nothing starves.
type debt struct {
	index    uint32
	queued   ecs.Tick
	priority float32 // zero until it is ranked
	score    float32
}

// leavePriority is that of an entity in the viewer's own chunk: leaves are tiny, and stale entities mislead.
const leavePriority = 1

func (p *Peer) queue(k *known) {
	if k.is(queued) {
		return
	}
	k.flags |= queued
	d := debt{index: k.index, queued: p.source.now.tick}
	if !k.inView() {
		d.priority = leavePriority
	}
	p.debts.push(d)
}

// rankDebts gives each its priority, unless there is only one: the usual case, of a client's own entity.
func (p *Peer) rankDebts() {
	for i := 0; i < len(p.debts.items) && len(p.debts.items) > 1; i++ {
		if d := &p.debts.items[i]; d.priority == 0 {
			d.priority = p.source.feed.Priority(p.view, d.index)
		}
	}
}

// unrankDebts follows a jump of the view, after which what was near no longer is.
func (p *Peer) unrankDebts() {
	for i := range p.debts.items {
		d := &p.debts.items[i]
		if k := p.known.find(d.index); k != nil && k.inView() {
			d.priority = 0
		}
	}
}

// pruneDebts drops the debts of entities that came and went without being sent,
// which would pile up for a client that is never served.
func (p *Peer) pruneDebts() {
	if len(p.debts.items) <= 2*int(p.known.len)+minTableSlots {
		return
	}
	p.debts.items = slices.DeleteFunc(p.debts.items, func(d debt) bool {
		k := p.known.find(d.index)
		if k == nil || !k.is(queued) {
			return true
		}
		k.flags &^= queued // so that a repeat is dropped
		return false
	})
	for _, d := range p.debts.items {
		p.known.find(d.index).flags |= queued
	}
}

// A debtHeap has its highest score first. Building one is linear, and an update
// pops only what fits, so a long queue is never sorted.
type debtHeap []debt

// init scores the debts. If the viewers yield, theirs count as those of any near entity.
func (h debtHeap) init(now ecs.Tick, viewersYield bool) {
	for i := range h {
		priority := h[i].priority
		if viewersYield && priority == feed.ViewerPriority {
			priority = 1
		}
		h[i].score = priority * float32(now-h[i].queued+1)
	}
	for i := len(h)/2 - 1; i >= 0; i-- {
		h.sink(i)
	}
}

func (h debtHeap) sink(i int) {
	for {
		child := 2*i + 1
		if child+1 < len(h) && h[child+1].score > h[child].score {
			child++
		}
		if child >= len(h) || h[i].score >= h[child].score {
			return
		}
		h[i], h[child], i = h[child], h[i], child
	}
}

func (h debtHeap) pop() debtHeap {
	last := len(h) - 1
	h[0] = h[last]
	h[:last].sink(0)
	return h[:last]
}
