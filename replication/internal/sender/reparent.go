package sender

import (
	"github.com/tickwire/tickwire/ecs"
)

// A change of parent needs a full state, since that is what goes in a group with its ancestors. For a large entity
// that the client holds, a reparent takes the full state's place: a patch with a placement. The entity is then "reparenting".
// It goes through the same stages, but keeps a base: a tick up to which the client is known to have all its changes.
// So a reparent can always be applied, and a child may count on it as it does on a full state.
//
// A transfer goes on across a change of parent, and the reparent follows it.

// minReparentBytes is the size of an entity's fields from which it is not sent again when its parent changes.
const minReparentBytes = 128

// enqueueNewParent makes pending the new placement of an entity that is in view. Its owner has not changed.
func (c *Client) enqueueNewParent(t *tracked) {
	es := &c.entities
	switch {
	case t.is(reparenting):
		es.enqueueReparent(t, es.bases[t.index])
	case t.is(transferring) && t.stage == needsFull: // onTransferAcked will see to it
	case t.is(transferring):
		// The fate of all that is in flight is known before the transfer ends, and a loss lowers the base.
		es.enqueueReparent(t, min(t.since, c.completeUpTo()))
	case t.stage == fullAcked && es.isLarge(t.index) && !c.sent.hasUntrackedEnter(t.index):
		es.enqueueReparent(t, min(t.since, c.completeUpTo(), c.sent.deliveredUpTo(t.index, es.now())))
	default:
		es.enqueueFull(t, t.is(owned))
	}
}

func (es *entityStates) isLarge(i uint32) bool {
	size := es.snapshot.Detail(i).Size()
	if state := es.perClient[i]; state != nil {
		size += state.Size()
	}
	return size >= minReparentBytes
}

// deliveredUpTo returns a tick before now, up to which no change of entity i is in a packet that may yet be lost.
func (s *sentPackets) deliveredUpTo(i uint32, now ecs.Tick) ecs.Tick {
	if s.packets.Len() == 0 {
		return now - 1
	}
	oldest := s.packets.Items()[0].tick
	tick := oldest - 1
	for _, r := range s.records.Items() {
		if r.kind() == sentShared {
			tick = min(tick, oldest-min(oldest, r.sharedAge()))
		} else if r.id() == i && (r.kind() == sentDelta || r.kind() == sentFull) {
			tick = min(tick, ecs.Tick(r.arg))
		}
	}
	return tick
}
