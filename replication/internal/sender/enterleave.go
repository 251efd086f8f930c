package sender

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/container"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// This file only sends the entities that enter or leave a view. visibility.go decides which do.

// borderQueues are the enter queue and the leave queue: the simple entities that have crossed the border of a view.
//
// Beside the shared records they are nearly all that a client is sent, hundreds at a time. Each is written straight
// into the packet and taken as delivered, so that its acknowledgement costs nothing. Only a loss has it
// tracked. A parent never enters this way, and therefore a parent that is in sync has truly arrived.
type borderQueues struct {
	entering []uint32 // they may repeat
	leaving  []uint32
	waited   uint8 // ticks for which some have been left over
}

// maxBorderWait is how many ticks the enter queue may stay unfinished, and send no bundle, before the rest of it moves to the send queue.
const maxBorderWait = 6

func newBorderQueues() borderQueues {
	return borderQueues{entering: make([]uint32, 0, container.BurstItems), leaving: make([]uint32, 0, container.BurstItems)}
}

func (b *borderQueues) len() int { return len(b.entering) + len(b.leaving) }

// sendBorder sends as much of both queues as the budget allows, leaves first. What should not wait any longer is tracked.
func (w *worker) sendBorder() {
	es := &w.client.entities
	b := &es.border
	es.onLeavesSent(w.sendQueued(b.leaving, (*worker).sendBundleLeaving, (*worker).sendLeaving))
	if len(b.leaving) == 0 {
		es.onEntersDone(w.sendQueued(b.entering, (*worker).sendBundleEntering, (*worker).sendEntering))
	}
	es.endBorderTurn()
}

// sendQueued sends a queue while the budget lasts, and returns how many of its entities it dealt with.
// The members of a bundle go together if they can, and all else goes singly.
func (w *worker) sendQueued(queue []uint32, together func(*worker, bundleRun) outcome, singly func(*worker, []uint32) int) int {
	if !w.snapshot.HasBundles() {
		return singly(w, queue)
	}
	sent := 0 // those from here up to n are to go singly
	for n := 0; n < len(queue); {
		run := w.runAt(queue[n:])
		if run.bundle != nil {
			sent += singly(w, queue[sent:n])
			if sent < n {
				return sent
			}
			switch together(w, run) {
			case outOfBudget:
				return sent
			case done:
				sent += len(run.entities)
			default:
			}
		}
		n += len(run.entities)
	}
	return sent + singly(w, queue[sent:])
}

// sendLeaving writes a leave for each entity while the budget lasts, and returns how many it wrote.
func (w *worker) sendLeaving(leaving []uint32) int {
	now := w.snapshot.Now()
	for n, i := range leaving {
		w.record = protocol.Leave{Index: i}.Append(w.record[:0], now)
		if !w.out.tryWrite(w.record) {
			return n
		}
		w.out.remember(sentUntrackedLeave, i, 0)
	}
	return len(leaving)
}

// sendEntering writes a full state for each entity while the budget lasts, and returns how many it dealt with.
// It has an entity tracked if that needs a parent or a prototype sent first, or does not fit the open packet.
func (w *worker) sendEntering(entering []uint32) int {
	c, out := w.client, &w.out
	es := &c.entities
	var readyParent ecs.Entity // one that the client has, or will have with the open packet
	for n, i := range entering {
		mark := es.marks.Get(i)
		if mark == markInSync {
			continue
		}
		d := w.snapshot.Detail(i)
		if parent := d.Parent(); parent != readyParent && !parent.IsZero() {
			if t := es.tracked.Find(parent.Index()); t == nil || out.canCountOn(t.delivery) {
				readyParent = parent
			}
		}
		ready := (d.Parent() == readyParent || d.Parent().IsZero()) && mark == unmarked && c.prototypes.acked(d.Prototype())
		if ready {
			w.record, ready = w.encoder.AppendFull(w.record[:0], snapshot.Subject{Index: i}, false, out.placement, protocol.MaxRecordBytes)
		}
		if ready && len(w.record) > out.room() {
			if !out.canAfford(len(w.record)) {
				return n
			}
			// The record was encoded for the packet that ends here, and may rely on a parent in it. So it can't go in the next.
			out.nextPacket()
			ready, readyParent = false, ecs.Entity{}
		}
		if !ready {
			es.trackEntering(i)
			continue
		}
		if !out.tryWrite(w.record) {
			return n
		}
		out.placement = w.snapshot.Placement(i)
		out.remember(sentUntrackedEnter, i, 0)
		es.onEnterSent(i)
	}
	return len(entering)
}
