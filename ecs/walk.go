package ecs

// walk is a query's place in its leading store. Keeping it in memory leaves
// the registers to the loop over a page.
type walk struct {
	lead      *storage
	next, end uint32 // the slots still to come

	cells    uint // how many slots the current page has
	leadPage page
	// pages has the page of each of the row's stores with the same slots.
	pages [maxColumns]page
	// gathered says that those proved wrong, and that the loop has the cells
	// for the rest of this page in its batches.
	gathered bool

	values [maxColumns]address // the row that match found
}

// page is pageSize cells in one block.
type page struct {
	first  *cell
	stride uintptr
}

func (p *page) at(i uint) *cell { return p.first.after(uintptr(i) * p.stride) }

// batch holds one store's cells for the entities of a page of the leading store.
type batch [pageSize]*cell

// start begins a walk of the required store that has the fewest slots.
func (q *query) start(w *walk) {
	w.lead = q.required[0]
	for _, s := range q.required[1:] {
		if s.end < w.lead.end {
			w.lead = s
		}
	}
	w.end = w.lead.end
}

// nextPage moves a walk to its next page, and reports whether there is one.
func (q *query) nextPage(w *walk) bool {
	if w.next >= w.end {
		return false
	}
	number := int(w.next >> pageShift)
	w.leadPage = page{w.lead.pages[number], w.lead.stride}
	for position, s := range q.row[:q.columns] {
		if number < len(s.pages) {
			w.pages[position] = page{s.pages[number], s.stride}
		} else {
			w.pages[position] = page{first: &q.hole.cell}
		}
	}
	w.cells, w.gathered = uint(min(pageSize, w.end-w.next)), false
	w.next += pageSize
	return true
}

// match looks up the entity in cell i of the leading page. If it matches, match
// returns it and leaves its row in w.values. Otherwise it returns the zero Entity.
func (q *query) match(w *walk, i uint, batches []batch) Entity {
	e := w.leadPage.at(i).entity
	if e.IsZero() {
		return e
	}
	if !w.gathered && *q.objections == 0 {
		q.gather(w, i+1, batches)
	}
	for position, s := range q.row[:q.columns] {
		w.values[position] = s.get(e)
		if w.values[position] == nil && !q.optional[position] {
			return Entity{}
		}
	}
	if *q.objections != 0 && !q.accepts(e) {
		return Entity{}
	}
	return e
}

// gather fills the batches for the rest of the page.
func (q *query) gather(w *walk, from uint, batches []batch) {
	w.gathered = true
	lead, end, hole := w.leadPage, min(w.cells, pageSize), &q.hole.cell
	for position := range batches {
		cells, s := &batches[position], q.row[position]
		if s == w.lead {
			for i := from; i < end; i++ {
				cells[i] = lead.at(i)
			}
			continue
		}
		direct := s.direct
		for i := from; i < end; i++ {
			c := hole
			if index := uint(lead.at(i).entity.Index()); index < uint(len(direct)) && direct[index] != nil {
				c = direct[index]
			}
			cells[i] = c
		}
	}
}
