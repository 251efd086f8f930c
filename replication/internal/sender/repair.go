package sender

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// repairLostPacket enqueues again all that a lost packet held. No bytes are kept to
// be sent again: each entity goes as it is when its turn comes, with its changes since the loss.
func (w *worker) repairLostPacket(packet sentPacket, records []sentRecord, runs []bundleMembers, expired *expiredLoss) {
	c := w.client
	c.stats.LostPackets++
	w.findRepeated(packet.tick + 1)
	defer w.markRepeated(false)
	es, sequence := &c.entities, uint16(packet.sequence)
	for _, r := range records {
		switch r.kind() {
		case sentShared:
			entities, ok := es.snapshot.Changes().PastEntities(packet.tick, r.sharedRange())
			if since := packet.tick - r.sharedAge(); ok {
				c.repairShared(w.withoutRepeated(entities, r.sharedAge()), since)
			} else if !expired.found || since < expired.since {
				*expired = expiredLoss{true, since}
			}
		case sentUntrackedEnter:
			c.repairUntrackedEnter(r.id(), packet)
		case sentUntrackedLeave:
			es.onUntrackedLeaveLost(r.id())
		case sentBundleEnter:
			if lost := (lostBundle{runs[0], packet}); packet.sequence < c.firstPacketAfterJump {
				c.repairMembers(lost) // the next packet's header must say that the view waits for them
			} else {
				w.lostBundles = append(w.lostBundles, lost)
			}
			runs = runs[1:]
		case sentBundleLeave:
			for i := range runs[0].all {
				es.onUntrackedLeaveLost(i)
			}
			runs = runs[1:]
		case sentDelta:
			if t := es.track(r.id()); t.stillNeeds(packet) {
				es.onDeltaLost(t, ecs.Tick(r.arg))
			}
		case sentFull:
			if t := es.track(r.id()); t.stillNeeds(packet) {
				es.onFullLost(t, ecs.Tick(r.arg), sequence)
			}
		case sentLeave:
			if t := es.track(r.id()); t.stillNeeds(packet) {
				es.onLeaveLost(t)
			}
		case sentBundle: // its slot is never acknowledged, and the record of its members follows
		case sentPrototype:
			c.prototypes.onLost(r.id(), sequence)
		case sentFragment:
			c.repairFragment(r.arg, r.id())
		}
	}
}

// A steady mover's record repeats its previous change. So most of what one lost packet shared has reached the client with
// the next tick's, and needs no repair. If the client could not apply that record, the repair of an earlier loss has it all.

// findRepeated lists and marks the entities that were repeated in the acknowledged packets of a tick. Those follow the lost one.
func (w *worker) findRepeated(tick ecs.Tick) {
	sent := &w.client.sent
	w.repeated = w.repeated[:0]
	records := sent.records.Items()
	for _, packet := range sent.packets.Items() {
		if packet.tick > tick || packet.sequence >= sent.acked {
			break
		}
		for _, r := range records[:packet.records] {
			if packet.tick == tick && r.kind() == sentShared && sent.wasAcked(packet) {
				w.repeated = w.snapshot.Changes().AppendRepeated(w.repeated, tick, r.sharedRange())
			}
		}
		records = records[packet.records:]
	}
	w.markRepeated(true)
}

func (w *worker) markRepeated(on bool) {
	if count := w.snapshot.Len(); len(w.isRepeated) < count {
		w.isRepeated = make([]bool, 2*count)
	}
	for _, i := range w.repeated {
		w.isRepeated[i] = on
	}
}

// withoutRepeated returns those of the entities of some lost shared records that need a repair.
func (w *worker) withoutRepeated(entities []uint32, age ecs.Tick) []uint32 {
	w.candidates = slices.DeleteFunc(append(w.candidates[:0], entities...), func(i uint32) bool {
		return age == 1 && w.isRepeated[i] && w.client.entities.inSync(i)
	})
	return w.candidates
}

// repairShared enqueues the changes after since, of the entities whose shared records were lost. An owner ignores those anyway.
func (c *Client) repairShared(entities []uint32, since ecs.Tick) {
	es := &c.entities
	for _, i := range entities {
		if t := es.track(i); t != nil && !t.is(owned) {
			es.onDeltaLost(t, since)
		}
	}
}

// An expiredLoss notes lost shared records that are too old for the change set to say which entities they were of.
type expiredLoss struct {
	found bool
	since ecs.Tick
}

// repairExpiredLoss enqueues every entity of the client's that has changed after a tick.
func (w *worker) repairExpiredLoss(tick ecs.Tick) {
	w.candidates = w.client.entities.appendAll(w.candidates[:0])
	changed := slices.DeleteFunc(w.candidates, func(i uint32) bool { return w.snapshot.Motion(i).Version() <= tick })
	w.client.repairShared(changed, tick)
}

// repairUntrackedEnter enqueues a full state that was taken as delivered.
func (c *Client) repairUntrackedEnter(i uint32, packet sentPacket) {
	es := &c.entities
	t := es.track(i)
	if t == nil || !t.inView() {
		return
	}
	if t.stillNeeds(packet) {
		es.enqueueFull(t, false)
	}
	// A view that is still streaming in is incomplete without this entity, even if a later full state has replaced the lost one.
	if packet.sequence < c.firstPacketAfterJump {
		es.setStreaming(t, true)
	}
}

// A lostBundle is members whose record was in a lost packet.
type lostBundle struct {
	bundleMembers
	packet sentPacket
}

// repairLostBundles sends the bundles of this update's lost packets again, if canSend is set. What can't go at once, as a bundle, is enqueued member by member.
func (w *worker) repairLostBundles(canSend bool) {
	for _, lost := range w.lostBundles {
		if canSend {
			lost.mask &^= w.resendBundle(lost.bundleMembers)
		}
		w.client.repairMembers(lost)
	}
	clear(w.lostBundles)
	w.lostBundles = w.lostBundles[:0]
}

func (c *Client) repairMembers(lost lostBundle) {
	for i := range lost.all {
		c.repairUntrackedEnter(i, lost.packet)
	}
}

// repairFragment has a fragment sent again, if its transfer is still on.
func (c *Client) repairFragment(serial, number uint32) {
	es := &c.entities
	tr := es.transfers.withSerial(serial)
	if tr == nil {
		return
	}
	tr.lost = append(tr.lost, number)
	if tr.prototype == nil {
		es.enqueue(es.tracked.Find(tr.index))
	}
}
