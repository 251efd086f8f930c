package ecs

import "slices"

// walk is a query's place in its leading store. The steps that move it are not
// inlined, because each query in a game would compile them again.
type walk struct {
	lead      *storage
	next, end uint32 // the slots still to come

	// The block that the loop is in.
	first         *cell
	bytes, stride uintptr

	// column is the lead's position in the row, and indices has the direct index
	// of each other position. If a filter's store leads, the loop uses neither.
	column  int
	indices [maxColumns - 1][]*cell
}

// start begins a walk of the required store that has the fewest slots.
//
//go:noinline
func (q *query) start(w *walk) {
	lead := q.required[0]
	for _, s := range q.required[1:] {
		if s.end < lead.end {
			lead = s
		}
	}
	w.lead, w.end, w.stride = lead, lead.end, lead.stride
	w.column = max(0, slices.Index(q.row[:q.columns], lead))
	for i := range q.columns - 1 {
		if i < w.column {
			w.indices[i] = q.row[i].direct
		} else {
			w.indices[i] = q.row[i+1].direct
		}
	}
}

// nextBlock moves on to the next run of adjacent cells, and reports whether there is one.
//
//go:noinline
func (w *walk) nextBlock() bool {
	if w.next == w.end {
		return false
	}
	page := int(w.next >> pageShift)
	cells := min(uint32(blockPages(page))*pageSize, w.end-w.next)
	w.first, w.bytes = w.lead.pages[page], uintptr(cells)*w.stride
	w.next += cells
	return true
}

// match returns the row of the entity at an offset in the current block, and
// reports whether the entity matches.
func (q *query) match(w *walk, offset uintptr) (a, b, c, d address, ok bool) {
	lead := w.first.after(offset)
	e := lead.entity
	if e.IsZero() {
		return nil, nil, nil, nil, false
	}
	var row [maxColumns]address
	for position, s := range q.row[:q.columns] {
		var found *cell
		if index := uint(e.Index()); index < uint(len(s.direct)) {
			found = s.direct[index]
		} else if lead.slot < s.end && s.at(lead.slot).entity == e {
			// Stores that are filled and emptied together have an entity in the
			// same slot, and looking there is much faster than asking the map.
			found = s.at(lead.slot)
		} else {
			found = s.distant[e]
		}
		if found != nil {
			row[position] = address(&found.value)
		} else if !q.optional[position] {
			return nil, nil, nil, nil, false
		}
	}
	return row[0], row[1], row[2], row[3], *q.objections == 0 || q.accepts(e)
}
