package ecs

// Churn shuffles a table, and a join of shuffled tables misses the cache on
// every entity. So a table that has been disturbed enough is swept back into
// the order of its buckets, which for a common component is entity order. The
// sweep is spread over ticks and paid for by the churn that called for it.
const (
	// minTidyCells is the size below which a table fits the cache in any order.
	minTidyCells = 4096
	// A sweep starts when one cell in tidyRatio is out of place, and each tick
	// it visits twice that many buckets for every cell newly displaced.
	tidyRatio = 4
	// minTidySteps lets a sweep finish after the churn has stopped.
	minTidySteps = 256
)

type tidying struct {
	lastIndex uint32 // of the entity in the last slot
	fresh     int    // cells put out of order in this tick
	disorder  int    // cells put out of order since the last sweep began

	slot   uint32 // where the sweep puts its next cell; 0 between sweeps
	bucket int    // where it takes that cell from
}

func (t *tidying) noteAppend(e Entity) {
	if e.Index() < t.lastIndex {
		t.fresh++
	}
	t.lastIndex = e.Index()
}

// restart sends a sweep in progress back to the beginning.
func (t *tidying) restart() {
	t.slot, t.bucket = min(t.slot, 1), 0
}

// tidy does this tick's share of the sweep. The table must have no holes.
func (t *table[T]) tidy() {
	s := &t.tidying
	steps := minTidySteps + 2*tidyRatio*s.fresh
	s.disorder = min(s.disorder+s.fresh, t.count())
	s.fresh = 0
	if s.slot == 0 {
		if t.count() < minTidyCells || s.disorder*tidyRatio < t.count() {
			return
		}
		s.slot, s.bucket, s.disorder = 1, 0, 0
	}
	for ; steps > 0 && s.bucket < len(t.buckets); steps-- {
		for slot := t.buckets[s.bucket]; slot != 0; slot = t.at(slot).next {
			// A cell below s.slot filled a hole in the swept part, and stays.
			if slot >= s.slot {
				t.swap(slot, s.slot)
				slot = s.slot
				s.slot++
			}
		}
		s.bucket++
	}
	if s.bucket == len(t.buckets) {
		s.slot = 0
	}
}

func (t *table[T]) swap(i, j uint32) {
	if i == j {
		return
	}
	a, b := t.at(i), t.at(j)
	// Either referrer may be a link inside the other cell, so both are found
	// and rewritten before the cells move.
	toA, toB := t.referrer(a.entity), t.referrer(b.entity)
	*toA, *toB = j, i
	*a, *b = *b, *a
}
