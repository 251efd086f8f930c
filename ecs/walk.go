package ecs

import "unsafe"

// walk is a query's place in its leading store. Keeping it in memory leaves
// the registers to the loop over a page.
type walk struct {
	lead      anyStore
	next, end uint32 // the slots still to come

	first    uint32 // the current page's first slot
	cells    uint   // how many slots there are from it to the end
	entities roster
}

// start begins a walk of the required store that has the fewest slots.
func (q *query) start(w *walk) {
	w.lead, w.end = q.required[0], q.required[0].slots()
	for _, s := range q.required[1:] {
		if slots := s.slots(); slots < w.end {
			w.lead, w.end = s, slots
		}
	}
}

func (w *walk) nextPage() bool {
	if w.next >= w.end {
		return false
	}
	w.first, w.cells = w.next, uint(w.end-w.next)
	w.entities = w.lead.roster(w.first)
	w.next += pageSize
	return true
}

// roster reads the entities of one page without knowing the type of its cells,
// so that any store can lead a query at the cost of one call a page.
type roster struct {
	first  *Entity // in the page's first cell
	stride uintptr // the size of a cell
}

// at returns the entity of cell i, which must be below pageSize.
func (r roster) at(i uint) Entity {
	return *(*Entity)(unsafe.Add(unsafe.Pointer(r.first), uintptr(i)*r.stride))
}

func (t *table[T]) roster(first uint32) roster {
	c := t.at(first)
	return roster{first: &c.entity, stride: unsafe.Sizeof(*c)}
}

func (t *table[T]) slots() uint32 { return t.end }

// pageNear returns the page of a slot, or the last page if the table is shorter.
func (t *table[T]) pageNear(slot uint32) *page[T] {
	return t.pages[min(int(slot>>pageShift), len(t.pages)-1)]
}

// findDirect returns the cell of a live entity if the direct index has it.
func (t *table[T]) findDirect(e Entity) *cell[T] {
	if index := uint(e.Index()); index < uint(len(t.direct)) {
		return t.direct[index]
	}
	return nil
}
