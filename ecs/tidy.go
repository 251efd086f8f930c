package ecs

// Churn shuffles a table, and a join of shuffled tables misses the cache on
// every entity. So a table that has been disturbed enough is swept back into
// entity order. The sweep is spread over ticks, at a pace set by the churn
// that called for it.
const (
	// minTidyCells is the size below which a table fits the cache in any order.
	minTidyCells = 4096
	// A sweep starts when one cell in tidyRatio is out of place, and each tick
	// it places tidyRatio cells for every one newly displaced.
	tidyRatio = 8
	// minTidyCellsPerTick lets a sweep finish after the churn has stopped.
	minTidyCellsPerTick = 256
)

type tidying struct {
	lastIndex uint32 // of the entity in the last slot
	fresh     int    // cells put out of order in this tick
	disorder  int    // cells put out of order since the last sweep began

	sweeping bool
	index    int    // the entity index that the sweep looks at next
	slot     uint32 // where it puts the next cell that it finds
	spare    *cell  // holds a cell during a swap
}

func (t *tidying) noteAppend(e Entity) {
	if e.Index() < t.lastIndex {
		t.fresh++
	}
	t.lastIndex = e.Index()
}

// untidy reports whether the table is due for a sweep.
func (t *table) untidy() bool {
	return t.count() >= minTidyCells && t.tidying.disorder*tidyRatio >= t.count()
}

// tidy does this tick's share of the sweep. The table must have no holes.
func (t *table) tidy() {
	s := t.tidying
	cells := minTidyCellsPerTick + tidyRatio*s.fresh
	s.disorder = min(s.disorder+s.fresh, t.count())
	s.fresh = 0
	if !s.sweeping {
		if !t.untidy() {
			return
		}
		s.sweeping, s.index, s.slot, s.disorder = true, 0, 0, 0
	}
	// Empty stretches of the index are cheap to pass, but not free.
	stop := s.index + min(cells, len(t.direct))*maxSparseness
	for stop = min(stop, len(t.direct)); cells > 0 && s.index < stop; s.index++ {
		// A cell below s.slot has filled a hole in the swept part, and stays.
		if c := t.direct[s.index]; c != nil && c.slot >= s.slot {
			t.moveTo(s.slot, c)
			s.slot++
			cells--
		}
	}
	t.layout.zero(s.spare, 1)
	s.sweeping = s.index < len(t.direct)
}

// moveTo swaps c with the cell in a slot.
func (t *table) moveTo(slot uint32, c *cell) {
	if c.slot != slot {
		moving := t.tidying.spare
		moving.header = c.header
		t.layout.assign(address(&moving.value), address(&c.value))
		t.place(c.slot, t.at(slot))
		t.place(slot, moving)
	}
}
