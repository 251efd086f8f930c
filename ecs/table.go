package ecs

import (
	"math/bits"
	"reflect"
)

// A table keeps its cells in pages that never move, which is what lets a
// pointer outlive any number of additions. Pages are small because a process
// may hold thousands of worlds, each with many types that few entities have.
const (
	pageShift = 6
	pageSize  = 1 << pageShift

	// maxPagesAtOnce bounds how many pages one allocation holds.
	maxPagesAtOnce = 64

	// The direct index is extended to an entity if that takes no more than
	// minDirect entries, or no more than maxSparseness for each cell.
	minDirect     = 256
	maxSparseness = 32
)

// table is a sparse set: a dense run of cells, numbered by slot, and an index
// from entities to cells.
//
// The index is an array for a common component. For a rare one, an array would
// be as long as the world and nearly empty, a thousand times over in a large
// game, so entities beyond its end are kept in a map.
type table struct {
	direct  []*cell          // by entity index
	distant map[Entity]*cell // entities that direct does not reach
	pages   []*cell          // the first cell of each
	end     uint32           // the slots below it are cells or holes
	holes   []uint32         // slots vacated in this tick
	goType  reflect.Type

	// These are set with the first page, since most types go unused in most worlds.
	stride  uintptr // the layout's, copied so that at need not visit it
	layout  *layout
	tidying *tidying
}

func (t *table) count() int { return int(t.end) - len(t.holes) }

// find returns e's cell, or nil.
func (t *table) find(e Entity) *cell {
	index := uint(uint32(e.bits))
	if index >= uint(len(t.direct)) {
		return t.distant[e]
	}
	if c := t.direct[index]; c != nil && c.entity == e {
		return c
	}
	return nil
}

// get returns the value of the cell that find returns. Both are kept small
// enough for Store.Get and Store.Has to be inlined.
func (t *table) get(e Entity) address {
	var c *cell
	if uint(uint32(e.bits)) < uint(len(t.direct)) {
		c = t.direct[uint32(e.bits)]
	} else {
		c = t.distant[e]
	}
	if c == nil || c.entity != e {
		return nil
	}
	return address(&c.value)
}

// point makes the index lead to c.
func (t *table) point(c *cell) {
	if index := uint(c.entity.Index()); index < uint(len(t.direct)) {
		t.direct[index] = c
	} else {
		t.distant[c.entity] = c
	}
}

// full reports whether the next cell needs a new page.
func (t *table) full() bool { return int(t.end>>pageShift) == len(t.pages) }

// add appends a cell for e to a table that is not full, and leaves it to the
// caller to point the index at it.
func (t *table) add(e Entity) *cell {
	c := t.at(t.end)
	c.entity, c.slot = e, t.end
	t.end++
	t.tidying.noteAppend(e)
	return c
}

// blockPages is the length of the block that starts at a page. A table grows by
// about an eighth, in one block so that a scan runs through adjacent memory.
func blockPages(first int) int { return min(1+first/8, maxPagesAtOnce) }

// addPages adds a block to the table.
func (t *table) addPages() {
	if t.pages == nil {
		t.layout, t.tidying = new(layoutOf(t.goType)), new(tidying)
		t.stride = t.layout.stride
	}
	pages := blockPages(len(t.pages))
	block := t.layout.allocate(pages * pageSize)
	for i := range uintptr(pages) {
		t.pages = append(t.pages, block.after(i*pageSize*t.stride))
	}
	if t.tidying.spare == nil && len(t.pages)*pageSize >= minTidyCells {
		t.tidying.spare = t.layout.allocate(1)
	}
}

// reach prepares one index or the other for an entity beyond the direct one.
func (t *table) reach(e Entity) {
	size := 1 << bits.Len32(e.Index())
	if size > max(minDirect, maxSparseness*t.count()) {
		if t.distant == nil {
			t.distant = map[Entity]*cell{}
		}
		return
	}
	old := t.direct
	t.direct = resized(old, size)[:size]
	clear(old) // a running query may hold it, and must not trust it
	for other, c := range t.distant {
		if int(other.Index()) < size {
			t.direct[other.Index()] = c
			delete(t.distant, other)
		}
	}
	if len(t.distant) == 0 {
		t.distant = nil
	}
}

// vacate turns e's cell into a hole, and reports whether it had one. The value
// is left for whoever still points at it.
func (t *table) vacate(e Entity) bool {
	c := t.find(e)
	if c == nil {
		return false
	}
	if index := uint(e.Index()); index < uint(len(t.direct)) {
		t.direct[index] = nil
	} else {
		delete(t.distant, e)
	}
	c.entity = Entity{}
	t.holes = append(t.holes, c.slot)
	return true
}

// place writes a copy of a cell into a slot, and points the index at it.
func (t *table) place(slot uint32, from *cell) {
	c := t.at(slot)
	c.header = header{entity: from.entity, stamp: from.stamp, slot: slot}
	t.layout.assign(address(&c.value), address(&from.value))
	t.point(c)
}

// closeHoles fills the holes with cells from the end, and zeroes the slots
// that this frees so that they keep nothing from the garbage collector.
func (t *table) closeHoles() {
	end := uint32(t.count())
	source := end
	for _, hole := range t.holes {
		if hole >= end {
			continue
		}
		for t.at(source).entity.IsZero() {
			source++
		}
		t.place(hole, t.at(source))
		source++
		t.tidying.fresh++
	}
	for slot := end; slot < t.end; {
		n := min(pageSize-slot%pageSize, t.end-slot)
		t.layout.zero(t.at(slot), uintptr(n))
		slot += n
	}
	t.end = end
	t.holes = t.holes[:0]
	t.tidying.lastIndex = 0
	if end > 0 {
		t.tidying.lastIndex = t.at(end - 1).entity.Index()
	}
}
