package sender

import (
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// findShared lists, in w.ranges, the shared records of the buckets that the client's view covers.
func (w *worker) findShared() {
	window := &w.client.window
	w.ranges = w.snapshot.Changes().AppendRecordRanges(w.ranges[:0], window.Runs, window.Everything)
}

// sharedFits reports whether the client's shared records fit a budget. It allows
// for each packet to end early, by as much as the longest shared record.
func (w *worker) sharedFits(budget int) bool {
	changes, size := w.snapshot.Changes(), 0
	for _, r := range w.ranges {
		size += changes.Size(r)
	}
	if size <= protocol.MaxRecordBytes {
		return size <= budget
	}
	morePackets := size / (protocol.MaxRecordBytes - snapshot.MaxSharedLen)
	return morePackets < maxUpdatePackets*3/4 && size+morePackets*w.client.packetCost() <= budget
}

// copyShared copies the client's shared records into its packets. In most games this is nearly all of an update.
func (w *worker) copyShared() {
	changes, out := w.snapshot.Changes(), &w.out
	for _, r := range w.ranges {
		for {
			part := changes.Fitting(r, out.room())
			out.write(changes.Records(part))
			out.remember(sentShared, part.To-part.From, part.From)
			if part.To == r.To {
				break
			}
			r.From = part.To
			out.nextPacket()
		}
	}
}

// enqueueAll moves this tick's changes to the send queue, for a client that can't be sent them now.
func (w *worker) enqueueAll() {
	es, changes := &w.client.entities, w.snapshot.Changes()
	es.endBorderTurn()
	for _, r := range w.ranges {
		for _, i := range changes.Entities(r) {
			es.enqueueDelta(es.track(i), w.snapshot.Now().Tick-1)
		}
	}
}
