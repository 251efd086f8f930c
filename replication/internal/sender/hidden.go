package sender

import (
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// An entity that one view hides keeps its shared records, and they lie in the ranges that the view covers. So such a view's
// ranges are cut down to the entities that are in it. Nothing else is needed: to the other paths, what is hidden is out of view.

// cutShared takes out of w.parts the records that the client must not be sent.
func (w *worker) cutShared() {
	changes, kept := w.snapshot.Changes(), w.cutRanges[:0]
	for _, r := range w.ranges {
		for _, i := range changes.Entities(r) {
			w.client.entities.marks.Prefetch(i)
		}
	}
	for n := range w.parts {
		part, first := &w.parts[n], len(kept)
		for _, r := range part.ranges {
			from := r.From
			for k, i := range changes.Entities(r) {
				if w.client.entities.inSync(i) || w.client.takesShared(i, part) {
					continue
				}
				at := r.From + uint32(k)
				kept, from = appendRange(kept, from, at), at+1
			}
			kept = appendRange(kept, from, r.To)
		}
		part.ranges = kept[first:]
	}
	w.ranges, w.cutRanges = kept, w.ranges
}

// appendRange appends a range unless it is empty.
func appendRange(dst []snapshot.Range, from, to uint32) []snapshot.Range {
	if from == to {
		return dst
	}
	return append(dst, snapshot.Range{From: from, To: to})
}

// takesShared reports whether the client may be sent a part's shared record of an entity that is not in sync.
// If the entity is in view and it may not, it enqueues a delta in the record's place.
func (c *Client) takesShared(i uint32, part *sharedPart) bool {
	es := &c.entities
	if !es.inView(i) {
		return false
	}
	// The record may repeat edits from while the entity was hidden, and those hold bytes that have since been overwritten.
	t := es.tracked.Find(i)
	if es.snapshot.Motion(i).NeedsTracking() && !t.is(owned) && es.now()-t.restarted <= part.redundantTicks {
		es.enqueueDelta(t, es.now()-part.age)
		return false
	}
	return true
}
