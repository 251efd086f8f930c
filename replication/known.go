package replication

import (
	"math"
	"math/bits"

	"github.com/tickwire/tickwire/ecs"
)

// known is what the server remembers of one entity for one client: an entity
// that it sees, or may still hold.
//
// A client takes packets only in order, so each is either received or lost for
// good. Whatever it lacks is therefore either in a packet in flight or owed here,
// and a loss moves the first to the second.
type known struct {
	key uint32 // the entity's index plus 1; zero in an empty slot
	// since, unless it is paidUp, says that the changes after this tick are owed.
	since ecs.Tick
	// reset is when the entity last became owed whole, or left. Older packets no longer matter.
	reset    ecs.Tick
	sequence uint16 // of the packet with its last whole
	stage    stage
	flags    knownFlags
}

const paidUp ecs.Tick = math.MaxUint32

type stage uint8

const (
	owedWhole stage = iota
	sentWhole
	settled // a whole has been acknowledged
	owedLeave
	sentLeave
)

type knownFlags uint8

const (
	queued       knownFlags = 1 << iota // it is among the peer's debts
	mayHold                             // the client has been sent something under this index
	sentThis                            // and that was this entity, in this stay in view
	wasDeleted                          // its leave says so
	ownersCopy                          // the client gets private records, and ignores shared ones
	bornInView                          // its whole says so
	streaming                           // the view is not complete without it
	transferring                        // a record of it is going in pieces
)

func (k *known) index() uint32        { return k.key - 1 }
func (k *known) is(f knownFlags) bool { return k.flags&f != 0 }
func (k *known) inView() bool         { return k.stage < owedLeave }

func (k *known) set(f knownFlags, on bool) {
	if k.flags &^= f; on {
		k.flags |= f
	}
}

// knownTable is a hash table with linear probing. It holds its values in
// place, which a Go map can't offer, so that a lookup is one cache miss and its
// size follows the view, not the world. A pointer lasts until the next add or remove.
type knownTable struct {
	slots []known
	len   int
	shift uint8
}

const minKnownSlots = 16

func (t *knownTable) home(key uint32) uint32 { return key * 0x9E3779B1 >> t.shift }

// homeOf is the slot where the search for an index starts, or nil.
func (t *knownTable) homeOf(index uint32) *known {
	if len(t.slots) == 0 {
		return nil
	}
	return &t.slots[t.home(index+1)]
}

func (t *knownTable) find(index uint32) *known {
	if t.len == 0 {
		return nil
	}
	key, mask := index+1, uint32(len(t.slots)-1)
	for at := t.home(key); ; at = (at + 1) & mask {
		switch k := &t.slots[at]; k.key {
		case key:
			return k
		case 0:
			return nil
		}
	}
}

// add is for an index that the table doesn't have.
func (t *knownTable) add(index uint32) *known {
	if t.len++; t.len*6 > len(t.slots)*5 {
		t.resize(max(2*len(t.slots), minKnownSlots))
	}
	return t.place(known{key: index + 1, since: paidUp})
}

func (t *knownTable) place(k known) *known {
	at, mask := t.home(k.key), uint32(len(t.slots)-1)
	for t.slots[at].key != 0 {
		at = (at + 1) & mask
	}
	t.slots[at] = k
	return &t.slots[at]
}

func (t *knownTable) resize(size int) {
	old := t.slots
	t.slots, t.shift = make([]known, size), uint8(32-bits.TrailingZeros(uint(size)))
	for _, k := range old {
		if k.key != 0 {
			t.place(k)
		}
	}
}

// remove is for an index that the table has. It closes the gap by moving later entries back.
func (t *knownTable) remove(index uint32) {
	key, mask := index+1, uint32(len(t.slots)-1)
	gap := t.home(key)
	for t.slots[gap].key != key {
		gap = (gap + 1) & mask
	}
	for at := (gap + 1) & mask; t.slots[at].key != 0; at = (at + 1) & mask {
		if (at-t.home(t.slots[at].key))&mask >= (at-gap)&mask {
			t.slots[gap], gap = t.slots[at], at
		}
	}
	t.slots[gap] = known{}
	if t.len--; len(t.slots) > 1<<10 && t.len*8 < len(t.slots) {
		t.resize(len(t.slots) / 2)
	}
}
