package sender

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/replication/internal/container"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// entityStates is the state of every entity for one client. Only this file changes one.
//
// A client takes packets only in order, so each packet is either received or lost for good. Whatever the client
// lacks is therefore either in a packet in flight or pending here, and a loss turns the first into the second.
//
// Most entities are simple to a client: it doesn't own them, and they have no weight, no child, no edit log and no
// per-client state. A simple entity costs two bits, and what is sent of it is taken as delivered. Any other is tracked,
// with a record, and so is a simple one while something about it is pending.
//
//	state        kept in           meaning
//	absent       nothing           the client neither sees it nor holds it
//	joining      join.waiting      simple, and in view since a jump; it waits to be let in
//	entering     border.entering   simple, and just in view; its full state waits
//	in sync      marks             the client has it, or will with the packets in flight
//	leaving      border.leaving    simple, and just out of view; its leave waits
//	needsFull    tracked           its full state is pending
//	fullSent     tracked           its full state is in flight; changes since then may be pending
//	fullAcked    tracked           the client has it; changes may be pending
//	needsLeave   tracked           its leave is pending
//	leaveSent    tracked           its leave is in flight
//
//	from                  when                                    to           by
//	absent                a jump brings it into view              joining      setJoinQueue
//	absent, joining       it is in view, and simple               entering     queueEnter
//	entering              its full state is written               in sync      onEnterSent, onBundleSent
//	in sync               it goes out of view                     leaving      queueLeave
//	leaving               its leave is written                    absent       onLeavesSent
//	entering              it can't go in bulk                     needsFull    trackEntering
//	leaving               it can't go in bulk                     needsLeave   trackLeaving
//	absent                its untracked leave is lost             leaving      onUntrackedLeaveLost
//	leaving               it is back by the client's turn         needsFull    cancelLeaves
//	in sync               it needs any of the below               fullAcked    track
//	any                   it enters, or changes parent or owner   needsFull    enterView, enqueueFull
//	any in view           it is large, and changes parent         needsFull    enqueueReparent
//	needsFull, fullSent   its full state is written               fullSent     onFullSent
//	fullSent              that is acknowledged                    fullAcked    onFullAcked
//	fullSent              that is lost                            needsFull    onFullLost
//	needsFull             all its fragments are acknowledged      fullAcked    onTransferAcked
//	fullSent, fullAcked   it changes, or a delta is lost          the same     enqueueDelta, onDeltaLost
//	fullAcked             nothing is pending, and it is simple    in sync      untrackIfIdle
//	any tracked           it goes out of view, or is deleted      needsLeave   leaveView; absent if it was never sent
//	needsLeave            its leave is written                    leaveSent    onLeaveSent
//	leaveSent             that is acknowledged                    absent       onLeaveAcked
//	leaveSent             that is lost                            needsLeave   onLeaveLost
type entityStates struct {
	snapshot *snapshot.Snapshot

	// marks says which entities are in sync, and which are tracked.
	marks container.Marks
	// tracked has the records. A pointer to one lasts until another entity is tracked or untracked.
	tracked container.Table[tracked]
	// queue orders the tracked entities that have something pending.
	queue  sendQueue
	parked parkedSends
	border borderQueues
	join   joinQueue

	// streaming counts the tracked entities that the view is not complete without.
	streaming int
	// lastOwned is the last entity that the client came to own, as a guess at what to prefetch.
	lastOwned uint32
	transfers transfers
	// bases has, for each entity that is reparenting, the tick up to which the client is known to have its changes.
	bases     map[uint32]ecs.Tick
	perClient map[uint32]*snapshot.PerClientState
}

func newEntityStates(snap *snapshot.Snapshot) entityStates {
	return entityStates{snapshot: snap, queue: newSendQueue(), border: newBorderQueues()}
}

// The marks. An entity that is absent, or in one of the queues of simple entities, has none.
const (
	unmarked container.Mark = iota
	markInSync
	markTracked
)

// tracked is the record of one entity that a client sees, or may still hold.
type tracked struct {
	index uint32
	// since says that the changes after this tick are pending, unless it is nothingPending.
	since ecs.Tick
	// restarted is when the entity last came to need a full state or a leave. Older packets no longer matter.
	restarted ecs.Tick
	delivery
	flags trackedFlags
}

// nothingPending is later than any tick, so that the earlier of two is always the one to keep.
const nothingPending ecs.Tick = math.MaxUint32

// A delivery is how far an entity or a prototype has got to a client.
type delivery struct {
	sequence uint16 // of the packet with its last full state
	stage    stage
}

type stage uint8

const (
	needsFull stage = iota
	fullSent
	fullAcked
	needsLeave
	leaveSent
)

type trackedFlags uint16

const (
	queued       trackedFlags = 1 << iota // it is in the send queue
	indexSent                             // the client has been sent some entity under this index
	entitySent                            // the client has been sent this entity since it last came into view
	deleted                               // the entity was deleted, and its leave will say so
	owned                                 // the client gets private records, and ignores shared ones
	spawned                               // its full state says that it was born in view
	streaming                             // the view is not complete without it
	transferring                          // a record of it is going in fragments
	parked                                // it is out of the send queue until something else has arrived
	reparenting                           // the client holds it, and a reparent stands in for its full state
	// changedHands is set from a change of whether the client owns it, until a full state that came in one packet is acknowledged.
	// The client does not show one that came in fragments, if deltas of the other kind overtook it, until it gets a delta of the new kind.
	changedHands

	// activeFlags are those that an entity can't have while it is in sync.
	activeFlags = queued | owned | streaming | transferring | parked | changedHands
)

func (t *tracked) is(f trackedFlags) bool { return t.flags&f != 0 }

func (t *tracked) set(f trackedFlags, on bool) {
	t.flags &^= f
	if on {
		t.flags |= f
	}
}

func (t *tracked) inView() bool { return t.stage != needsLeave && t.stage != leaveSent }

func (es *entityStates) now() ecs.Tick { return es.snapshot.Now().Tick }

// inView reports whether the client has an entity in its view, or is being sent it by the send queue.
func (es *entityStates) inView(i uint32) bool {
	mark := es.marks.Get(i)
	return mark == markInSync || mark == markTracked && es.tracked.Find(i).inView()
}

func (es *entityStates) inSync(i uint32) bool { return es.marks.Get(i) == markInSync }

// Simple entities.

// setJoinQueue makes the entities wait to be let in, best first.
func (es *entityStates) setJoinQueue(waiting []uint32) { es.join = joinQueue{waiting, true} }

// queueEnter adds entities that have come into view to the enter queue.
func (es *entityStates) queueEnter(entities ...uint32) {
	es.border.entering = append(es.border.entering, entities...)
}

// takeEntering empties the enter queue, whose entities are judged again on each tick that they wait.
func (es *entityStates) takeEntering() []uint32 {
	entering := es.border.entering
	es.border.entering = entering[:0]
	return entering
}

// onEnterSent takes the full state of an entity in the enter queue as delivered.
func (es *entityStates) onEnterSent(i uint32) { es.marks.Change(i, unmarked, markInSync) }

// onBundleSent is onEnterSent for the members of a bundle.
func (es *entityStates) onBundleSent(members []uint32) {
	es.marks.ChangeAll(members, unmarked, markInSync)
	es.border.waited = 0
}

// onEntersDone removes the first n of the enter queue, which are now in sync or tracked.
func (es *entityStates) onEntersDone(n int) {
	b := &es.border
	b.entering = b.entering[:copy(b.entering, b.entering[n:])]
}

// queueLeave adds entities that were in sync, and are out of view, to the leave queue.
func (es *entityStates) queueLeave(entities ...uint32) {
	es.marks.ChangeAll(entities, markInSync, unmarked)
	es.border.leaving = append(es.border.leaving, entities...)
}

// onUntrackedLeaveLost has the leave of a simple entity sent again, in this update if it can be.
func (es *entityStates) onUntrackedLeaveLost(i uint32) {
	if es.marks.Get(i) == unmarked {
		es.border.leaving = append(es.border.leaving, i)
	} else {
		es.trackLeaving(i)
	}
}

// onLeavesSent takes the first n of the leave queue as delivered.
func (es *entityStates) onLeavesSent(n int) {
	b := &es.border
	b.leaving = b.leaving[:copy(b.leaving, b.leaving[n:])]
}

// From simple to tracked, and back.

// add starts a record for an entity that is neither tracked nor in sync.
func (es *entityStates) add(i uint32) *tracked {
	es.marks.Change(i, unmarked, markTracked)
	return es.tracked.Add(i, tracked{index: i, since: nothingPending, delivery: delivery{stage: needsFull}})
}

// untrack drops an entity's record, and leaves it in sync or absent.
func (es *entityStates) untrack(i uint32, mark container.Mark) {
	es.marks.Change(i, markTracked, mark)
	es.tracked.Remove(i)
}

// track returns an entity's record, which it makes for one that is in sync. It returns nil for any other.
func (es *entityStates) track(i uint32) *tracked {
	if t := es.tracked.Find(i); t != nil || !es.inSync(i) {
		return t
	}
	es.marks.Change(i, markInSync, markTracked)
	return es.tracked.Add(i, tracked{index: i, since: nothingPending, delivery: delivery{stage: fullAcked}, flags: indexSent | entitySent})
}

// untrackIfIdle puts an entity back in sync, if nothing about it needs remembering. That makes t invalid.
func (es *entityStates) untrackIfIdle(t *tracked) {
	i := t.index
	if t.stage == fullAcked && !t.is(activeFlags) && t.since == nothingPending && !es.snapshot.Motion(i).NeedsTracking() {
		es.untrack(i, markInSync)
	}
}

// trackBorder moves all that is in the enter and leave queues to the send queue.
func (es *entityStates) trackBorder() {
	b := &es.border
	es.trackLeaves()
	for _, i := range b.entering {
		if !es.inSync(i) {
			es.trackEntering(i)
		}
	}
	b.entering, b.waited = b.entering[:0], 0
}

// cancelLeaves takes out of the leave queue the entities that have come back while it waited for the client's turn, and are tracked.
// The send queue goes first, so their leaves would follow their full states. A simple one may leave and enter again.
func (es *entityStates) cancelLeaves() {
	es.border.leaving = slices.DeleteFunc(es.border.leaving, func(i uint32) bool {
		t := es.tracked.Find(i)
		if t != nil {
			t.flags |= indexSent
		}
		return t != nil
	})
}

// trackLeaves moves the leave queue to the send queue.
func (es *entityStates) trackLeaves() {
	for _, i := range es.border.leaving {
		es.trackLeaving(i)
	}
	es.border.leaving = es.border.leaving[:0]
}

// endBorderTurn tracks what may not wait in the enter and leave queues for the next tick.
func (es *entityStates) endBorderTurn() {
	b := &es.border
	b.waited++
	if len(b.entering) == 0 || b.waited > maxBorderWait {
		es.trackBorder()
	} else {
		es.trackLeaves()
	}
}

// trackEntering enqueues the full state of a simple entity that is in view and not in sync.
func (es *entityStates) trackEntering(i uint32) {
	t := es.tracked.Find(i)
	if t == nil {
		t = es.add(i)
	}
	if !t.inView() || !t.is(queued|parked|transferring) && t.stage == needsFull {
		es.enterView(t, false, false)
		es.enqueueFull(t, false)
	}
}

// trackLeaving enqueues the leave of a simple entity that the client may still hold.
func (es *entityStates) trackLeaving(i uint32) {
	if t := es.tracked.Find(i); t != nil {
		// It has come back, or another record is on its way that does the job.
		t.flags |= indexSent
	} else if !es.inSync(i) {
		t = es.add(i)
		t.flags |= indexSent
		es.leaveView(t, false)
	}
}

// What makes something pending.

// enterView starts an entity's stay in view. Its full state must be enqueued next.
func (es *entityStates) enterView(t *tracked, bornInView, jumped bool) {
	t.set(entitySent, false)
	t.set(spawned, bornInView)
	// While the join queue is active, any entity that was not just spawned may have come from it, so the view waits for it.
	if jumped || es.join.active && !bornInView {
		es.setStreaming(t, true)
	}
	es.dropPerClientState(t)
	prefetch.All(es.snapshot.Detail(t.index))
}

// leaveView ends an entity's stay in view, and enqueues its leave if the client may hold it.
// It may stop tracking the entity, which makes t invalid.
func (es *entityStates) leaveView(t *tracked, wasDeleted bool) {
	es.restart(t, needsLeave)
	es.setStreaming(t, false)
	es.dropPerClientState(t)
	if !t.is(indexSent) {
		es.untrack(t.index, unmarked)
		return
	}
	// If this entity was never sent, the leave is still about the one that was.
	if t.is(entitySent) {
		t.set(deleted, wasDeleted)
	}
	es.enqueue(t)
}

// enqueueFull makes an entity's full state pending, as a private record if the client owns it.
func (es *entityStates) enqueueFull(t *tracked, owns bool) {
	es.restart(t, needsFull)
	if owns != t.is(owned) {
		t.flags ^= owned
		t.flags |= changedHands
	}
	if owns {
		es.lastOwned = t.index
	}
	es.enqueue(t)
}

// enqueueReparent makes an entity's placement pending, with its changes after a base that the client is known to have.
func (es *entityStates) enqueueReparent(t *tracked, base ecs.Tick) {
	if es.bases == nil {
		es.bases = map[uint32]ecs.Tick{}
	}
	es.bases[t.index] = base
	t.stage, t.since, t.flags = needsFull, nothingPending, t.flags|reparenting
	if !t.is(transferring) {
		es.setParked(t, false)
		es.enqueue(t)
	}
}

// lowerBase notes that the client may lack the changes after since, if the entity is reparenting.
func (es *entityStates) lowerBase(t *tracked, since ecs.Tick) {
	if t != nil && t.is(reparenting) {
		es.bases[t.index] = min(es.bases[t.index], since)
	}
}

func (es *entityStates) endReparenting(t *tracked) {
	if t.is(reparenting) {
		t.flags &^= reparenting
		delete(es.bases, t.index)
	}
}

// enqueueDelta makes an entity's changes after since pending. It does nothing if t is nil, or needs more than a delta.
func (es *entityStates) enqueueDelta(t *tracked, since ecs.Tick) {
	es.lowerBase(t, since)
	if t == nil || t.stage != fullSent && t.stage != fullAcked {
		return
	}
	t.since = min(t.since, since)
	if !t.is(transferring) {
		es.enqueue(t)
	}
}

// enqueueDeltas is enqueueDelta for those of the entities that the client has.
func (es *entityStates) enqueueDeltas(entities []uint32, since ecs.Tick) {
	for _, i := range entities {
		es.enqueueDelta(es.track(i), since)
	}
}

// restart moves an entity to a stage in which all that is in flight about it no longer matters.
func (es *entityStates) restart(t *tracked, to stage) {
	if t.is(transferring) {
		t.flags &^= transferring
		es.transfers.ofEntity(t.index).free()
	}
	es.endReparenting(t)
	es.setParked(t, false)
	es.unparkDescendants(t.index)
	t.stage, t.since, t.restarted = to, nothingPending, es.now()
}

// enqueue puts an entity in the send queue, unless it is there or is parked.
func (es *entityStates) enqueue(t *tracked) {
	if !t.is(queued | parked) {
		t.flags |= queued
		es.queue.push(t, es.now())
	}
}

// setParked parks an entity that has been taken from the send queue, or ends that. What is pending must then be enqueued.
func (es *entityStates) setParked(t *tracked, on bool) {
	switch {
	case on:
		t.flags = t.flags&^queued | parked
		es.parked.entities++
	case t.is(parked):
		t.flags &^= parked
		es.parked.entities--
	}
}

// setStreaming says whether the view is incomplete without an entity.
func (es *entityStates) setStreaming(t *tracked, on bool) {
	switch {
	case on && !t.is(streaming):
		es.streaming++
	case !on && t.is(streaming):
		es.streaming--
	}
	t.set(streaming, on)
}

// What was written into a packet.

// onDequeued notes that all that was pending of an entity was sent. It may stop tracking the entity, which makes t invalid.
func (es *entityStates) onDequeued(t *tracked) {
	t.flags &^= queued
	es.untrackIfIdle(t)
}

func (t *tracked) onFullSent(sequence uint16) {
	t.stage, t.since, t.sequence = fullSent, nothingPending, sequence
	t.flags |= indexSent | entitySent
}

func (t *tracked) onDeltaSent() { t.since = nothingPending }

func (t *tracked) onLeaveSent() { t.stage = leaveSent }

func (t *tracked) onTransferStarted() { t.since, t.flags = nothingPending, t.flags|transferring }

func (t *tracked) onFragmentSent() { t.flags |= indexSent | entitySent }

// What became of a packet. Packets are processed in order, and each of these may make t invalid.

// onFullAcked notes that the client has the entity as it was on a tick. That is not enough if its parent has changed since.
func (es *entityStates) onFullAcked(t *tracked, sent ecs.Tick) {
	es.setStreaming(t, false)
	es.unparkDescendants(t.index)
	if t.is(reparenting) && sent < es.snapshot.Motion(t.index).OldestBase() {
		es.bases[t.index] = max(es.bases[t.index], sent)
		return
	}
	t.stage, t.flags = fullAcked, t.flags&^changedHands
	es.endReparenting(t)
	es.untrackIfIdle(t)
}

// onLeaveAcked forgets the entity, unless it came back within the tick of its leave.
func (es *entityStates) onLeaveAcked(t *tracked) {
	if t.stage == leaveSent {
		es.untrack(t.index, unmarked)
	}
}

// onTransferAcked notes that the client has a large record, and enqueues what has changed since that was written.
func (es *entityStates) onTransferAcked(t *tracked, record *largeRecord) {
	t.flags &^= transferring
	es.unparkDescendants(t.index)
	// A record that clients share may be older than the entity's entry into this view, and deltas must reach back to it.
	t.restarted = min(t.restarted, record.tick)
	if record.tick < es.snapshot.Motion(t.index).OldestBase() {
		base := record.tick
		if record.kind == largeDelta && es.bases[t.index] < record.since {
			base = es.bases[t.index] // the client may have lacked the delta's base
		}
		es.enqueueReparent(t, base)
		return
	}
	t.stage = fullAcked
	es.endReparenting(t)
	es.setStreaming(t, false)
	// Changes from before the start of a delta stay pending, since the client may have lacked that delta's base.
	if record.kind != largeDelta || t.since >= record.since {
		t.since = nothingPending
	}
	es.enqueueDelta(t, record.tick)
}

// onFullLost enqueues a full state again, if it was the last that was sent and no other has been acknowledged.
// If one has, it enqueues the changes that this one stood in for: those after since.
func (es *entityStates) onFullLost(t *tracked, since ecs.Tick, sequence uint16) {
	es.lowerBase(t, since)
	if t.stage == fullAcked {
		es.onDeltaLost(t, since)
	} else if t.sequence == sequence {
		t.stage, t.since = needsFull, nothingPending
		es.enqueue(t)
	}
}

// onDeltaLost enqueues the changes after since again. Until a full state is acknowledged
// there is no need, since only the last full state matters, and that holds all before it.
func (es *entityStates) onDeltaLost(t *tracked, since ecs.Tick) {
	switch {
	case t.stage != fullAcked:
		es.lowerBase(t, since)
	case since == nothingPending:
		es.untrackIfIdle(t)
	default:
		es.enqueueDelta(t, since)
	}
}

// onLeaveLost enqueues a leave again.
func (es *entityStates) onLeaveLost(t *tracked) {
	if t.stage == leaveSent {
		t.stage = needsLeave
		es.enqueue(t)
	}
}

// Per-client states.

// perClientState returns the client's own state of an entity, which starts empty.
func (es *entityStates) perClientState(i uint32) *snapshot.PerClientState {
	state := es.perClient[i]
	if state == nil {
		if es.perClient == nil {
			es.perClient = map[uint32]*snapshot.PerClientState{}
		}
		state = &snapshot.PerClientState{}
		es.perClient[i] = state
	}
	return state
}

func (es *entityStates) dropPerClientState(t *tracked) {
	if len(es.perClient) > 0 {
		delete(es.perClient, t.index)
	}
}

// subject returns a tracked entity as this client may see it.
func (es *entityStates) subject(t *tracked) snapshot.Subject {
	who := snapshot.Subject{Index: t.index, Private: t.is(owned), Floor: t.restarted, AwaitsDelta: t.is(changedHands) && t.stage == fullAcked}
	if es.snapshot.Motion(t.index).HasPerClientState() {
		who.PerClient = es.perClient[t.index]
	}
	return who
}

// appendAll appends the entities that are in sync or tracked.
func (es *entityStates) appendAll(dst []uint32) []uint32 { return es.marks.AppendAll(dst) }
