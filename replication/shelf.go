package replication

import (
	"encoding/binary"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/feed"
)

// A shelf sorts a tick's items by bucket, so that those of a run of buckets are
// one range. It costs the items and the strips that they touch, not the world.
type shelf[T any] struct {
	added  []shelved[T]
	sorted []T
	// strips[s][k] is where bucket k of strip s starts in sorted, and the last
	// number is where the strip ends. Until sort they are counts.
	strips [][feed.StripLen + 1]uint32
	// filled has a bit for each bucket with an item. It is small enough to stay in the cache.
	filled []uint16
	used   []uint32
}

type shelved[T any] struct {
	bucket uint32
	item   T
}

func (s *shelf[T]) reset() {
	for _, strip := range s.used {
		clear(s.strips[strip][:])
		s.filled[strip] = 0
	}
	s.added, s.sorted, s.used = s.added[:0], s.sorted[:0], s.used[:0]
}

func (s *shelf[T]) add(b feed.Bucket, item T) {
	bucket := uint32(b)
	strip := bucket / feed.StripLen
	for int(strip) >= len(s.strips) {
		s.strips, s.filled = append(s.strips, [feed.StripLen + 1]uint32{}), append(s.filled, 0)
	}
	if s.filled[strip] == 0 {
		s.used = append(s.used, strip)
	}
	s.filled[strip] |= 1 << (bucket % feed.StripLen)
	s.strips[strip][bucket%feed.StripLen]++
	s.added = append(s.added, shelved[T]{bucket, item})
}

func (s *shelf[T]) sort() {
	end := uint32(0)
	for _, strip := range s.used {
		counts := &s.strips[strip]
		for k := range feed.StripLen {
			end += counts[k]
			counts[k] = end
		}
		counts[feed.StripLen] = end
	}
	s.sorted = slices.Grow(s.sorted, len(s.added))[:len(s.added)]
	for i := len(s.added) - 1; i >= 0; i-- {
		a := &s.added[i]
		at := &s.strips[a.bucket/feed.StripLen][a.bucket%feed.StripLen]
		*at--
		s.sorted[*at] = a.item
	}
}

// A stretch is a range of a shelf's sorted items.
type stretch struct{ from, to uint32 }

// appendStretches appends the stretches of the runs that hold anything, or of the whole shelf.
func (s *shelf[T]) appendStretches(dst []stretch, runs []feed.Run, all bool) []stretch {
	if len(s.sorted) == 0 {
		return dst
	}
	if all {
		return append(dst, stretch{0, uint32(len(s.sorted))})
	}
	for _, r := range runs {
		strip, first := uint32(r.First)/feed.StripLen, uint32(r.First)%feed.StripLen
		width := uint32(r.End - r.First)
		if int(strip) < len(s.filled) && uint32(s.filled[strip])>>first&(1<<width-1) != 0 {
			dst = append(dst, stretch{s.strips[strip][first], s.strips[strip][first+width]})
		}
	}
	return dst
}

// A bulletin is what one tick tells all clients: each change encoded once, and
// notes on the entities that each client must judge for itself.
type bulletin struct {
	notes   shelf[uint32]
	records shelf[sharedRecord]
	patches []byte // as they were written

	// The records, in the order of the shelf.
	data    []byte
	offsets []uint32 // of each in data, and of the end
	indices []uint32

	// archive keeps the indices of the last ticks, so that a client need only remember which ranges it was sent.
	archive [archivedTicks]issue
	tick    ecs.Tick
}

// archivedTicks is about twice the longest round trip that anyone plays with.
const archivedTicks = 64

type issue struct {
	tick    ecs.Tick
	indices []uint32
}

// indicesAt reports false for a tick that is too long ago.
func (b *bulletin) indicesAt(tick ecs.Tick) ([]uint32, bool) {
	old := &b.archive[tick%archivedTicks]
	return old.indices, old.tick == tick
}

// A sharedRecord is three words, so that it travels in registers.
type sharedRecord struct {
	head uint32 // the entity's index<<8, and the length of a move or 0 for a patch
	// A move's own bytes; or a patch's offset in patches, and its length.
	low, high uint32
}

func (b *bulletin) reset(tick ecs.Tick) {
	b.tick = tick
	b.notes.reset()
	b.records.reset()
	b.patches = b.patches[:0]
}

func (b *bulletin) seal() {
	b.notes.sort()
	b.records.sort()
	filed := &b.archive[b.tick%archivedTicks]
	records := b.records.sorted
	if cap(filed.indices) < len(records) {
		filed.indices = make([]uint32, 0, 2*len(records)) // with room for the ticks that will take this one's place
	}
	indices, offsets := filed.indices[:len(records)], slices.Grow(b.offsets[:0], len(records)+1)[:len(records)]
	// A move is written as 8 bytes, and the next record covers what it didn't need.
	size := len(b.patches) + 8*len(records)
	data, end := slices.Grow(b.data[:0], size)[:size], uint32(0)
	for k, r := range records {
		offsets[k], indices[k] = end, r.head>>8
		if n := r.head & 0xFF; n == 0 {
			end += uint32(copy(data[end:], b.patches[r.low:][:r.high]))
		} else {
			binary.LittleEndian.PutUint64(data[end:], uint64(r.high)<<32|uint64(r.low))
			end += n
		}
	}
	b.data, b.offsets, b.indices = data[:end], append(offsets, end), indices
	*filed = issue{b.tick, indices}
}
