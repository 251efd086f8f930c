package protocol

import "encoding/binary"

// A Bundle stands for the full states, or the leaves, of many entities that rest side by side. The client keeps their
// packed states in a slot of its cache. So they can all leave in a few bytes, and come back in as few.
//
//	u8       236 if they enter with their states, 237 if they enter from the slot, or 238 if they leave
//	uvarint  slot
//	uvarint  skipped, of up to 64 bits
//	[block   the members, if the first byte is 236; see members.go]
type Bundle struct {
	Action BundleAction
	Slot   uint32
	// Skipped has a bit, from the lowest, for each member of the slot that the record does not apply to.
	Skipped uint64
	// Members replaces what the slot holds, if the action is StoreBundle.
	Members []byte
}

// A BundleAction says what becomes of a bundle's members.
type BundleAction uint8

// The actions, in the order of their first bytes.
const (
	StoreBundle BundleAction = iota // they enter, and their states come with the record
	EnterBundle                     // they enter with the states in the slot
	LeaveBundle                     // they leave
)

const (
	// BundleSlots is the size of a client's cache of bundles.
	BundleSlots = 512
	// MaxBundleMembers bounds the entities of a bundle.
	MaxBundleMembers = 64
	// MaxBundleBytes bounds their packed states.
	MaxBundleBytes = 700
)

// Append appends the record.
func (b *Bundle) Append(dst []byte) []byte {
	dst = binary.AppendUvarint(appendUvarint(append(dst, firstBundle+byte(b.Action)), b.Slot), b.Skipped)
	if b.Action == StoreBundle {
		dst = appendBlock(dst, b.Members)
	}
	return dst
}

// Bundle parses a record of [KindBundle].
func (r *Reader) Bundle(b *Bundle) error {
	*b = Bundle{Action: BundleAction(r.byte() - firstBundle), Slot: r.uvarint(), Skipped: r.uvarint64()}
	if b.Action == StoreBundle {
		b.Members = r.block()
	}
	if b.Slot >= BundleSlots || len(b.Members) > MaxBundleBytes {
		return Malformed("a bundle of %d bytes for slot %d", len(b.Members), b.Slot)
	}
	return r.err()
}
