package sender

import (
	"math/bits"
	"slices"

	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// This file writes the members of a bundle as one record, where they stand together in the enter or the leave queue.
// Such a record means just what theirs would, one by one. So each is repaired as if it had been sent alone.

// skipping returns the mask that skips all of a slot's members but some. Its bits are those of the members, closed up.
func skipping(members, wanted uint64) (skipped uint64) {
	for unwanted := members &^ wanted; unwanted != 0; unwanted &= unwanted - 1 {
		below := unwanted&-unwanted - 1
		skipped |= 1 << bits.OnesCount64(members&below)
	}
	return skipped
}

// bundleMembers is some of those that a bundle began with. It stays true whatever becomes of the bundle.
type bundleMembers struct {
	bundle *snapshot.Bundle
	mask   uint64
}

func (m bundleMembers) all(yield func(uint32) bool) {
	for rest := m.mask; rest != 0 && yield(m.bundle.Members[bits.TrailingZeros64(rest)]); {
		rest &= rest - 1
	}
}

func (m bundleMembers) has(i uint32) bool {
	n := slices.Index(m.bundle.Members, i)
	return n >= 0 && m.mask>>n&1 != 0
}

// A bundleRun is the entities at the head of a queue that are in one bundle. If the first is in none, it is the only one, and the bundle is nil.
type bundleRun struct {
	bundleMembers
	entities []uint32
}

// runAt returns the run that a queue starts with.
func (w *worker) runAt(queue []uint32) bundleRun {
	first := w.snapshot.Seat(queue[0])
	if first == 0 || w.client.cfg.Lossless {
		return bundleRun{entities: queue[:1]}
	}
	b := w.snapshot.Bundle(first.BundleID())
	if whole := queue[:min(len(b.Resting), len(queue))]; slices.Equal(whole, b.Resting) {
		return bundleRun{bundleMembers{b, b.Left}, whole}
	}
	run, n := bundleRun{bundleMembers: bundleMembers{b, first.Bit()}}, 1
	for ; n < len(queue); n++ {
		seat := w.snapshot.Seat(queue[n])
		if seat.BundleID() != first.BundleID() || run.mask&seat.Bit() != 0 {
			break
		}
		run.mask |= seat.Bit()
	}
	run.entities = queue[:n]
	return run
}

// sendBundleLeaving writes one record for a run of the leave queue. It returns blocked if they must go one by one.
func (w *worker) sendBundleLeaving(run bundleRun) outcome {
	cached := w.client.bundles.find(run.bundle)
	if cached == nil {
		return blocked
	}
	record := protocol.Bundle{Action: protocol.LeaveBundle, Slot: uint32(cached.slot), Skipped: skipping(cached.members, run.mask)}
	w.record = record.Append(w.record[:0])
	if !w.out.tryWrite(w.record) {
		return outOfBudget
	}
	cached.used = true
	w.out.rememberMembers(sentBundleLeave, run.bundleMembers)
	return done
}

// sendBundleEntering writes one record for a run of the enter queue. It returns blocked if they must go one by one.
func (w *worker) sendBundleEntering(run bundleRun) outcome {
	es := &w.client.entities
	if !es.marks.AllAre(run.entities, unmarked) {
		return blocked
	}
	result := w.sendBundle(run.bundleMembers)
	if result == done {
		es.onBundleSent(run.entities)
	}
	return result
}

// resendBundle writes one record for those of the lost members that are still in the bundle, and in sync. It returns the mask of those that it has sent.
func (w *worker) resendBundle(lost bundleMembers) uint64 {
	b := lost.bundle
	for rest := lost.mask; rest != 0; rest &= rest - 1 {
		if n := bits.TrailingZeros64(rest); b.Left>>n&1 == 0 || !w.client.entities.inSync(b.Members[n]) {
			lost.mask &^= 1 << n
		}
	}
	if lost.mask != 0 && w.sendBundle(lost) == done {
		return lost.mask
	}
	return 0
}

// sendBundle writes the record by which some members enter, in one packet with the ancestors and prototypes that the client is not known to have.
func (w *worker) sendBundle(run bundleMembers) outcome {
	c, out, b := w.client, &w.out, run.bundle
	record := protocol.Bundle{Action: protocol.StoreBundle, Skipped: skipping(b.Left, run.mask), Members: b.Packed}
	cached := c.bundles.find(b)
	switch {
	case cached != nil:
		record = protocol.Bundle{Action: protocol.EnterBundle, Slot: uint32(cached.slot), Skipped: skipping(cached.members, run.mask)}
	case 2*bits.OnesCount64(run.mask) < bits.OnesCount64(b.Left):
		return blocked
	default:
		record.Slot = c.bundles.slotFor(b)
	}

	inOpenPacket := w.encodeBundle(b, &record, true) && len(w.record) <= out.room()
	cost := len(w.record)
	if !inOpenPacket {
		fits := w.encodeBundle(b, &record, false)
		if !fits {
			return blocked
		}
		cost = max(len(w.record), out.room()+1)
	}
	switch {
	case out.canAfford(cost):
	case float64(2*cost) > c.budget.perTick:
		return blocked // at this rate no later update is likely to have room for it either
	default:
		return outOfBudget
	}
	if !inOpenPacket {
		out.nextPacket()
	}
	if result := w.sendGroup(); result != done {
		return result
	}

	if record.Action == protocol.StoreBundle {
		c.bundles.onSent(b, record.Slot, out.sequence())
		out.remember(sentBundle, record.Slot, 0)
	} else {
		cached.used = true
	}
	out.rememberMembers(sentBundleEnter, run)
	return done
}

// encodeBundle is encodeGroup for a bundle's record.
func (w *worker) encodeBundle(b *snapshot.Bundle, record *protocol.Bundle, inOpenPacket bool) bool {
	w.findAncestry(b.Parent, inOpenPacket)
	if record.Action == protocol.StoreBundle {
		for _, p := range b.Prototypes {
			w.addPrototype(p, inOpenPacket)
		}
	}
	fits := w.encodeMembers(inOpenPacket)
	w.record = record.Append(w.record)
	return fits && len(w.record) <= protocol.MaxRecordBytes
}
