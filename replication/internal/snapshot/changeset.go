package snapshot

import (
	"encoding/binary"
	"slices"
	"sort"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// A ChangeSet is what one tick has for all clients, sorted by bucket: the shared records, which are each
// change encoded once, and the candidates, which are the entities that each client must judge for itself.
type ChangeSet struct {
	tick       ecs.Tick
	candidates chunkIndex[uint32]
	records    chunkIndex[sharedRecord]
	patches    []byte // in the order in which they were written

	// These hold the shared records once they are sorted.
	data    []byte
	offsets []uint32 // of each in data, and of the end
	indices []uint32 // of each one's entity

	// history keeps the indices of the last ticks, so that a client need only remember which ranges it was sent.
	history [historyTicks]pastIndices
}

// historyTicks is about twice the longest round trip that anyone plays with.
const historyTicks = 64

type pastIndices struct {
	tick    ecs.Tick
	indices []uint32
}

// A sharedRecord is a move or a patch that waits to be sorted. It is three words, so that it travels in registers.
type sharedRecord struct {
	head uint32 // the entity's index<<8; the low byte is a move's length, or 0 for a patch
	// These are a move's own bytes; or a patch's offset in patches, and its length.
	low, high uint32
}

func (c *ChangeSet) reset(tick ecs.Tick) {
	c.tick = tick
	c.candidates.reset()
	c.records.reset()
	c.patches = c.patches[:0]
}

func (c *ChangeSet) addMove(b interest.Bucket, index uint32, move protocol.PackedMove) {
	c.records.add(b, sharedRecord{index<<8 | uint32(move.Len), uint32(move.Bytes), uint32(move.Bytes >> 32)})
}

// addPatch adds a patch to the shared records. The caller has appended it to c.patches, and passes the result.
func (c *ChangeSet) addPatch(b interest.Bucket, index uint32, patches []byte) {
	c.records.add(b, sharedRecord{index << 8, uint32(len(c.patches)), uint32(len(patches) - len(c.patches))})
	c.patches = patches
}

// finish sorts the change set, and lays the shared records end to end.
func (c *ChangeSet) finish() {
	c.candidates.sort()
	c.records.sort()
	past, records := &c.history[c.tick%historyTicks], c.records.sorted
	if cap(past.indices) < len(records) {
		past.indices = make([]uint32, 0, 2*len(records)) // later ticks reuse this slot, and may have more
	}
	indices, offsets := past.indices[:len(records)], slices.Grow(c.offsets[:0], len(records)+1)[:len(records)]
	// A move is written as 8 bytes, and the next record overwrites those that it didn't need.
	size := len(c.patches) + 8*len(records)
	data, end := slices.Grow(c.data[:0], size)[:size], uint32(0)
	for k, r := range records {
		offsets[k], indices[k] = end, r.head>>8
		if n := r.head & 0xFF; n == 0 {
			end += uint32(copy(data[end:], c.patches[r.low:][:r.high]))
		} else {
			binary.LittleEndian.PutUint64(data[end:], uint64(r.high)<<32|uint64(r.low))
			end += n
		}
	}
	c.data, c.offsets, c.indices = data[:end], append(offsets, end), indices
	*past = pastIndices{c.tick, indices}
}

// AppendCandidateRanges appends the ranges of the candidates that are in the runs, or of all of them.
func (c *ChangeSet) AppendCandidateRanges(dst []Range, runs []interest.Run, all bool) []Range {
	return c.candidates.appendRanges(dst, runs, all)
}

// Candidates returns the entities in a range of the candidates.
func (c *ChangeSet) Candidates(r Range) []uint32 { return c.candidates.sorted[r.From:r.To] }

// AppendRecordRanges appends the ranges of the shared records that are in the runs, or of all of them.
func (c *ChangeSet) AppendRecordRanges(dst []Range, runs []interest.Run, all bool) []Range {
	return c.records.appendRanges(dst, runs, all)
}

// Records returns the bytes of a range of the shared records.
func (c *ChangeSet) Records(r Range) []byte { return c.data[c.offsets[r.From]:c.offsets[r.To]] }

// Size returns how many bytes a range of the shared records takes.
func (c *ChangeSet) Size(r Range) int { return int(c.offsets[r.To] - c.offsets[r.From]) }

// Fitting returns as much of the start of a range of the shared records as fits in so many bytes.
func (c *ChangeSet) Fitting(r Range, room int) Range {
	limit := c.offsets[r.From] + uint32(room)
	if c.offsets[r.To] > limit {
		ends := c.offsets[r.From+1 : r.To+1]
		r.To = r.From + uint32(sort.Search(len(ends), func(n int) bool { return ends[n] > limit }))
	}
	return r
}

// Entities returns the entities that a range of the shared records describes.
func (c *ChangeSet) Entities(r Range) []uint32 { return c.indices[r.From:r.To] }

// PastEntities is Entities for the change set of an earlier tick. It reports false if that is too long ago.
func (c *ChangeSet) PastEntities(tick ecs.Tick, r Range) ([]uint32, bool) {
	past := &c.history[tick%historyTicks]
	if past.tick != tick {
		return nil, false
	}
	return past.indices[r.From:r.To], true
}
