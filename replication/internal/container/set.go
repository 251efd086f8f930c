package container

import "math/bits"

// A Set is a sparse bit set of entity indices. It takes at worst 8 bytes a member, however large
// the world, and much less where members have neighbouring indices. The zero Set is empty.
type Set struct {
	words Table[uint32]
	len   int
}

const wordBits = 32

// Len returns the number of members.
func (s *Set) Len() int { return s.len }

// Prefetch starts to load the word that holds i.
func (s *Set) Prefetch(i uint32) { s.words.Prefetch(i / wordBits) }

// Trim gives back the memory of a set that has nearly emptied.
func (s *Set) Trim() { s.words.Trim() }

// Has reports whether i is a member.
func (s *Set) Has(i uint32) bool {
	word := s.words.Find(i / wordBits)
	return word != nil && *word>>(i%wordBits)&1 != 0
}

// Add inserts an index that the set doesn't have.
func (s *Set) Add(i uint32) {
	s.len++
	if word := s.words.Find(i / wordBits); word != nil {
		*word |= 1 << (i % wordBits)
	} else {
		s.words.Add(i/wordBits, 1<<(i%wordBits))
	}
}

// Remove deletes an index, and reports whether the set had it.
func (s *Set) Remove(i uint32) bool {
	word, bit := s.words.Find(i/wordBits), uint32(1)<<(i%wordBits)
	if word == nil || *word&bit == 0 {
		return false
	}
	s.len--
	*word &^= bit
	if *word == 0 {
		s.words.Remove(i / wordBits)
	}
	return true
}

// AppendAll appends the members, in an order that only their history decides.
func (s *Set) AppendAll(dst []uint32) []uint32 {
	for key, word := range s.words.All() {
		for rest := *word; rest != 0; rest &= rest - 1 {
			dst = append(dst, key*wordBits+uint32(bits.TrailingZeros32(rest)))
		}
	}
	return dst
}
