package replication

import (
	"iter"
	"math/bits"

	"github.com/tickwire/tickwire/internal/prefetch"
)

// A table is a hash table with linear probing, for keys below the largest uint32. It holds its
// values in place, which a Go map can't offer, so that a lookup is one cache miss
// and can be started early. A pointer lasts until the next add, remove or trim.
type table[V any] struct {
	slots []tableSlot[V]
	len   int32
	// salt is for a table whose keys a peer chooses, who could otherwise make them all collide.
	salt  uint32
	shift uint8
	// As a buffer does, it keeps an empty array: the smallest, or while that is in use, one of burstSlots.
	spare []tableSlot[V]
}

type tableSlot[V any] struct {
	tag   uint32 // the key plus 1; zero in an empty slot
	value V
}

const (
	minTableSlots = 8
	// burstSlots is the next size, which holds what a lost packet leaves owing.
	burstSlots = 256
)

func (t *table[V]) home(tag uint32) uint32 { return (tag ^ t.salt) * 0x9E3779B1 >> (t.shift & 31) }

// expect starts to load the slot where the search for a key begins.
func (t *table[V]) expect(key uint32) {
	if t.len > 0 {
		prefetch.Hint(&t.slots[t.home(key+1)])
	}
}

func (t *table[V]) find(key uint32) *V {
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

// add is for a key that the table doesn't have.
func (t *table[V]) add(key uint32, value V) *V {
	if t.len++; int(t.len)*4 > len(t.slots)*3 {
		t.resize(int(t.len) * 4 / 3)
	}
	return t.place(tableSlot[V]{key + 1, value})
}

// trim gives back the memory of a table that has nearly emptied.
func (t *table[V]) trim() {
	switch n := int(t.len); {
	case len(t.slots) > burstSlots && n*16 < len(t.slots):
		t.resize(max(2*n, burstSlots-1))
	case len(t.slots) == burstSlots && 2*n < minTableSlots:
		t.resize(0)
	}
}

func (t *table[V]) place(s tableSlot[V]) *V {
	at, mask := t.home(s.tag), uint32(len(t.slots)-1)
	for t.slots[at].tag != 0 {
		at = (at + 1) & mask
	}
	t.slots[at] = s
	return &t.slots[at].value
}

// resize moves to the smallest size that is above a number of slots.
func (t *table[V]) resize(above int) {
	size, old := minTableSlots, t.slots
	if above >= minTableSlots {
		size = max(1<<bits.Len(uint(above)), burstSlots)
	}
	if t.shift = uint8(32 - bits.TrailingZeros(uint(size))); size == len(t.spare) {
		t.slots, t.spare = t.spare, nil
	} else {
		t.slots = make([]tableSlot[V], size)
	}
	for _, s := range old {
		if s.tag != 0 {
			t.place(s)
		}
	}
	if len(old) == minTableSlots || len(old) == burstSlots && size == minTableSlots {
		clear(old)
		t.spare = old
	}
}

// remove is for a key that the table has. It closes the gap by moving later entries back.
func (t *table[V]) remove(key uint32) {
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
	t.slots[gap] = tableSlot[V]{}
	t.len--
}

// all yields the entries, in an order that only their history and the salt decide. The loop must not add or remove.
func (t *table[V]) all() iter.Seq2[uint32, *V] {
	return func(yield func(uint32, *V) bool) {
		for i := range t.slots {
			if s := &t.slots[i]; s.tag != 0 && !yield(s.tag-1, &s.value) {
				return
			}
		}
	}
}

// An indexSet is a sparse bit set: at worst 8 bytes a member, however large the
// world, and much less where members have neighbouring indices.
type indexSet struct {
	words table[uint32]
	len   int
}

const wordBits = 32

func (s *indexSet) expect(i uint32) { s.words.expect(i / wordBits) }

func (s *indexSet) has(i uint32) bool {
	word := s.words.find(i / wordBits)
	return word != nil && *word>>(i%wordBits)&1 != 0
}

// add is for an index that the set doesn't have.
func (s *indexSet) add(i uint32) {
	s.len++
	if word := s.words.find(i / wordBits); word != nil {
		*word |= 1 << (i % wordBits)
	} else {
		s.words.add(i/wordBits, 1<<(i%wordBits))
	}
}

// remove reports whether the set had the index.
func (s *indexSet) remove(i uint32) bool {
	word, bit := s.words.find(i/wordBits), uint32(1)<<(i%wordBits)
	if word == nil || *word&bit == 0 {
		return false
	}
	s.len--
	if *word &^= bit; *word == 0 {
		s.words.remove(i / wordBits)
	}
	return true
}

func (s *indexSet) appendAll(dst []uint32) []uint32 {
	for key, word := range s.words.all() {
		for rest := *word; rest != 0; rest &= rest - 1 {
			dst = append(dst, key*wordBits+uint32(bits.TrailingZeros32(rest)))
		}
	}
	return dst
}
