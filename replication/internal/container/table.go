// Package container has the collections that replication keeps for each client. A server has thousands of
// each, so they are built to stay small between bursts, to allocate nothing in play, and to be prefetched.
package container

import (
	"iter"
	"math/bits"

	"github.com/tickwire/tickwire/internal/prefetch"
)

// A Table is a hash table with linear probing, for keys below the largest uint32. It holds its
// values in place, which a Go map can't offer, so that a lookup is one cache miss and can be
// started early. A pointer to a value lasts until the next Add, Remove or Trim. The zero Table is empty.
type Table[V any] struct {
	slots []slot[V]
	len   int32
	// Salt is for a table whose keys a peer chooses, who could otherwise make them all collide.
	// Set it while the table is empty.
	Salt  uint32
	shift uint8
	// spare is an empty array for reuse: the smallest size, or burstSlots while the smallest is in use.
	spare []slot[V]
}

type slot[V any] struct {
	tag   uint32 // the key plus 1; zero in an empty slot
	value V
}

const (
	minSlots = 8
	// burstSlots is the next size, which holds the entities that one lost packet described.
	burstSlots = 256
)

// Len returns the number of entries.
func (t *Table[V]) Len() int { return int(t.len) }

// home returns the slot where the search for a tag begins.
func (t *Table[V]) home(tag uint32) uint32 { return (tag ^ t.Salt) * 0x9E3779B1 >> (t.shift & 31) }

// Prefetch starts to load the slot where the search for a key begins.
func (t *Table[V]) Prefetch(key uint32) {
	if t.len > 0 {
		prefetch.Hint(&t.slots[t.home(key+1)])
	}
}

// Find returns the value of a key, or nil.
func (t *Table[V]) Find(key uint32) *V {
	if t.len == 0 {
		return nil
	}
	tag, mask := key+1, uint32(len(t.slots)-1)
	for at := t.home(tag); ; at = (at + 1) & mask {
		switch s := &t.slots[at]; s.tag {
		case 0:
			return nil
		case tag:
			return &s.value
		}
	}
}

// Add inserts a key that the table doesn't have.
func (t *Table[V]) Add(key uint32, value V) *V {
	t.len++
	if int(t.len)*4 > len(t.slots)*3 {
		t.resize(int(t.len) * 4 / 3)
	}
	return t.place(slot[V]{key + 1, value})
}

// Trim gives back the memory of a table that has nearly emptied.
func (t *Table[V]) Trim() {
	switch n := int(t.len); {
	case len(t.slots) > burstSlots && n*16 < len(t.slots):
		t.resize(max(2*n, burstSlots-1))
	case len(t.slots) == burstSlots && 2*n < minSlots:
		t.resize(0)
	}
}

func (t *Table[V]) place(s slot[V]) *V {
	at, mask := t.home(s.tag), uint32(len(t.slots)-1)
	for t.slots[at].tag != 0 {
		at = (at + 1) & mask
	}
	t.slots[at] = s
	return &t.slots[at].value
}

// resize moves to the smallest size that is above a number of slots.
func (t *Table[V]) resize(above int) {
	size, old := minSlots, t.slots
	if above >= minSlots {
		size = max(1<<bits.Len(uint(above)), burstSlots)
	}
	t.shift = uint8(32 - bits.TrailingZeros(uint(size)))
	if size == len(t.spare) {
		t.slots, t.spare = t.spare, nil
	} else {
		t.slots = make([]slot[V], size)
	}
	for _, s := range old {
		if s.tag != 0 {
			t.place(s)
		}
	}
	if len(old) == minSlots || len(old) == burstSlots && size == minSlots {
		clear(old)
		t.spare = old
	}
}

// Remove deletes a key that the table has. It closes the gap by moving later entries back.
func (t *Table[V]) Remove(key uint32) {
	tag, mask := key+1, uint32(len(t.slots)-1)
	gap := t.home(tag)
	for t.slots[gap].tag != tag {
		gap = (gap + 1) & mask
	}
	for at := (gap + 1) & mask; t.slots[at].tag != 0; at = (at + 1) & mask {
		if (at-t.home(t.slots[at].tag))&mask >= (at-gap)&mask {
			t.slots[gap], gap = t.slots[at], at
		}
	}
	t.slots[gap] = slot[V]{}
	t.len--
}

// All yields the entries, in an order that only their history and the salt decide. The loop must not add or remove.
func (t *Table[V]) All() iter.Seq2[uint32, *V] {
	return func(yield func(uint32, *V) bool) {
		for i := range t.slots {
			if s := &t.slots[i]; s.tag != 0 && !yield(s.tag-1, &s.value) {
				return
			}
		}
	}
}
