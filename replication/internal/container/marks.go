package container

import (
	"math/bits"

	"github.com/tickwire/tickwire/internal/prefetch"
)

// Marks holds a [Mark] for every entity index. The low indices, which are all that most worlds have, are in an array.
// The rest are in a table, where they take at worst 8 bytes each, however large the world. The zero Marks has no mark.
type Marks struct {
	dense  []uint32
	sparse Table[uint32]
	len    int
}

// A Mark is 0 for none, or 1 to 3.
type Mark uint32

const (
	markBits     = 2
	markMask     = 1<<markBits - 1
	marksPerWord = 32 / markBits
	// denseWords makes the array 16 KiB at most, which is what the table takes for a view of a thousand scattered entities.
	denseWords = 4096
	// The array grows by denseStep words at a time.
	denseStep = 256
)

func shiftOf(i uint32) uint32 { return i % marksPerWord * markBits }

// Len returns the number of indices that have a mark.
func (m *Marks) Len() int { return m.len }

// Prefetch starts to load the mark of i.
func (m *Marks) Prefetch(i uint32) {
	if n := uint(i / marksPerWord); n < uint(len(m.dense)) {
		prefetch.Hint(&m.dense[n])
	} else {
		m.sparse.Prefetch(i / marksPerWord)
	}
}

// Trim gives back the memory of a table that has nearly emptied.
func (m *Marks) Trim() { m.sparse.Trim() }

// Get returns the mark of i.
func (m *Marks) Get(i uint32) Mark {
	if n := uint(i / marksPerWord); n < uint(len(m.dense)) {
		return Mark(m.dense[n] >> shiftOf(i) & markMask)
	}
	return m.getSparse(i)
}

func (m *Marks) getSparse(i uint32) Mark {
	if word := m.sparse.Find(i / marksPerWord); word != nil {
		return Mark(*word >> shiftOf(i) & markMask)
	}
	return 0
}

// AllAre reports whether each of the indices has a mark. It does not stop at the first that has another, so that their cache misses overlap.
func (m *Marks) AllAre(indices []uint32, mark Mark) bool {
	dense, differences := m.dense, Mark(0)
	for _, i := range indices {
		if n := uint(i / marksPerWord); n < uint(len(dense)) {
			differences |= Mark(dense[n]>>shiftOf(i)) ^ mark
		} else {
			differences |= m.getSparse(i) ^ mark
		}
	}
	return differences&markMask == 0
}

// Change gives i another mark than the one that it has, which the caller passes as old.
func (m *Marks) Change(i uint32, old, mark Mark) { m.ChangeAll([]uint32{i}, old, mark) }

// ChangeAll is Change for several indices, which all differ.
func (m *Marks) ChangeAll(indices []uint32, old, mark Mark) {
	switch {
	case old == 0:
		m.len += len(indices)
	case mark == 0:
		m.len -= len(indices)
	}
	for _, i := range indices {
		n, flip := i/marksPerWord, uint32(old^mark)<<shiftOf(i)
		if uint(n) < uint(len(m.dense)) {
			m.dense[n] ^= flip
		} else {
			m.flipBeyond(n, flip)
		}
	}
}

// flipBeyond flips some bits of a word that the array does not have.
func (m *Marks) flipBeyond(n, flip uint32) {
	if n < denseWords {
		m.dense = append(make([]uint32, 0, (n/denseStep+1)*denseStep), m.dense...)
		m.dense = m.dense[:cap(m.dense)]
		m.dense[n] = flip
		return
	}
	switch word := m.sparse.Find(n); {
	case word == nil:
		m.sparse.Add(n, flip)
	case *word == flip:
		m.sparse.Remove(n)
	default:
		*word ^= flip
	}
}

// AppendAll appends the indices that have a mark, in an order that only their history decides.
func (m *Marks) AppendAll(dst []uint32) []uint32 {
	for n, word := range m.dense {
		dst = appendMarked(dst, uint32(n), word)
	}
	for n, word := range m.sparse.All() {
		dst = appendMarked(dst, n, *word)
	}
	return dst
}

func appendMarked(dst []uint32, n, word uint32) []uint32 {
	for word != 0 {
		place := uint32(bits.TrailingZeros32(word)) / markBits
		dst, word = append(dst, n*marksPerWord+place), word&^(markMask<<(place*markBits))
	}
	return dst
}
