package ecs

import "math/bits"

// A table keeps its cells in pages that never move, which is what lets a
// pointer outlive any number of additions. Pages are small because a process
// may hold thousands of worlds, each with many types that few entities have.
const (
	pageShift = 6
	pageSize  = 1 << pageShift

	// maxPagesAtOnce bounds how many pages one allocation holds.
	maxPagesAtOnce = 64
)

// cell is one component with all that is known about it, so that finding,
// checking, dirtying and writing a small one touch a single cache line.
type cell[T any] struct {
	entity Entity // zero in a hole
	stamp  Tick   // when it was last dirtied, or drained
	next   uint32 // the next slot in the same bucket
	value  T
}

type page[T any] [pageSize]cell[T]

// table is a dense array of cells, numbered by slot, with a chained hash index.
//
// An entity index below len(buckets) is its own hash, so for a common
// component this is a plain sparse set, with no collisions. For a rare one the
// index stays in proportion to the components, not to the world.
type table[T any] struct {
	pages   []*page[T]
	buckets []uint32 // the first slot of each chain; the length is a power of two
	shift   uint32   // log2 of len(buckets)
	end     uint32   // slots 1 to end-1 are cells or holes; slot 0 means "none"
	holes   []uint32 // slots vacated in this tick
	tidying tidying
}

func newTable[T any]() table[T] {
	return table[T]{buckets: make([]uint32, 1), end: 1}
}

// hash folds in the bits that the mask would drop, so that entities at a
// regular stride do not share a chain.
func hash(e Entity, shift uint32) uint32 {
	return uint32(e.bits) + uint32(e.bits)>>(shift&31)*0x9E3779B1
}

func (t *table[T]) bucket(e Entity) *uint32 {
	return &t.buckets[int(hash(e, t.shift))&(len(t.buckets)-1)]
}

func (t *table[T]) at(slot uint32) *cell[T] {
	return &t.pages[slot>>pageShift][slot%pageSize]
}

func (t *table[T]) count() int { return int(t.end) - 1 - len(t.holes) }

// find returns e's cell, or nil. It spells out bucket and at to stay within
// the compiler's budget for inlining.
func (t *table[T]) find(e Entity) (c *cell[T]) {
	for slot := t.buckets[int(hash(e, t.shift))&(len(t.buckets)-1)]; slot != 0; slot = c.next {
		c = &t.pages[slot>>pageShift][slot%pageSize]
		if c.entity == e {
			return c
		}
	}
	return nil
}

// insert appends a cell for e, which must have none. The world has used
// entity indices below the given limit.
func (t *table[T]) insert(e Entity, limit int) *cell[T] {
	if int(t.end>>pageShift) == len(t.pages) {
		t.addPages()
	}
	if 2*t.count() >= len(t.buckets) && len(t.buckets) < limit {
		t.growIndex()
	}
	slot := t.end
	t.end++
	t.tidying.noteAppend(e)
	c, head := t.at(slot), t.bucket(e)
	c.entity = e
	c.next, *head = *head, slot
	return c
}

// addPages grows the table by about an eighth, in one block so that a scan
// runs through adjacent memory.
func (t *table[T]) addPages() {
	block := make([]page[T], min(1+len(t.pages)/8, maxPagesAtOnce))
	for i := range block {
		t.pages = append(t.pages, &block[i])
	}
}

func (t *table[T]) growIndex() {
	t.buckets = make([]uint32, max(16, 2*len(t.buckets)))
	t.shift = uint32(bits.TrailingZeros(uint(len(t.buckets))))
	for slot := uint32(1); slot < t.end; slot++ {
		if c := t.at(slot); !c.entity.IsZero() {
			head := t.bucket(c.entity)
			c.next, *head = *head, slot
		}
	}
	t.tidying.restart()
}

// referrer returns the bucket or link that holds the slot of e's cell. If e
// has no cell, it is the zero at the end of the chain.
func (t *table[T]) referrer(e Entity) *uint32 {
	ref := t.bucket(e)
	for *ref != 0 {
		c := t.at(*ref)
		if c.entity == e {
			break
		}
		ref = &c.next
	}
	return ref
}

// vacate turns e's cell into a hole and reports whether there was one. The
// value is left for whoever still points at it.
func (t *table[T]) vacate(e Entity) bool {
	ref := t.referrer(e)
	slot := *ref
	if slot == 0 {
		return false
	}
	c := t.at(slot)
	*ref = c.next
	c.entity = Entity{}
	t.holes = push(t.holes, slot)
	return true
}

// closeHoles fills the holes with cells from the end, and zeroes the slots
// that this frees so that they keep nothing from the garbage collector.
func (t *table[T]) closeHoles() {
	end := t.end - uint32(len(t.holes))
	source := end
	for _, hole := range t.holes {
		if hole >= end {
			continue
		}
		for t.at(source).entity.IsZero() {
			source++
		}
		c := t.at(source)
		*t.referrer(c.entity) = hole
		*t.at(hole) = *c
		source++
		t.tidying.fresh++
	}
	for slot := end; slot < t.end; slot++ {
		*t.at(slot) = cell[T]{}
	}
	t.end = end
	t.holes = t.holes[:0]
	t.tidying.lastIndex = t.at(end - 1).entity.Index()
}
