package sender

import (
	"github.com/tickwire/tickwire/replication/internal/container"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// A bundleCache is what the server knows of a client's cache of bundles. The server chooses the slot for each.
type bundleCache struct {
	byID container.Table[cachedBundle]
	// ids has the ID of the bundle in each slot.
	ids []uint32
	// hand goes round the slots, and gives away the first that has not been used since it last came by.
	hand int
}

type cachedBundle struct {
	serial uint64
	// members has a bit for each that was left in the bundle when it was sent.
	members uint64
	delivery
	slot uint16
	used bool
}

// find returns the entry of a bundle that the client is known to have, or nil.
func (bc *bundleCache) find(b *snapshot.Bundle) *cachedBundle {
	if cached := bc.byID.Find(b.ID); cached != nil && cached.serial == b.Serial && cached.stage == fullAcked {
		return cached
	}
	return nil
}

// slotFor returns the slot that a bundle should be sent for.
func (bc *bundleCache) slotFor(b *snapshot.Bundle) uint32 {
	if cached := bc.byID.Find(b.ID); cached != nil {
		return uint32(cached.slot)
	}
	if len(bc.ids) < protocol.BundleSlots {
		return uint32(len(bc.ids))
	}
	for {
		cached := bc.byID.Find(bc.ids[bc.hand])
		if !cached.used {
			return uint32(bc.hand)
		}
		cached.used, bc.hand = false, (bc.hand+1)%len(bc.ids)
	}
}

func (bc *bundleCache) onSent(b *snapshot.Bundle, slot uint32, sequence uint16) {
	if int(slot) == len(bc.ids) {
		bc.ids = append(bc.ids, b.ID)
	} else {
		bc.byID.Remove(bc.ids[slot])
		bc.ids[slot] = b.ID
	}
	bc.byID.Add(b.ID, cachedBundle{serial: b.Serial, members: b.Left, delivery: delivery{sequence, fullSent}, slot: uint16(slot), used: true})
}

// onAcked notes that the client has a slot's bundle, unless a later packet has replaced it.
func (bc *bundleCache) onAcked(slot uint32, sequence uint16) {
	if cached := bc.byID.Find(bc.ids[slot]); cached.sequence == sequence {
		cached.stage = fullAcked
	}
}
