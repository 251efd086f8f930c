package replication

import (
	"encoding/binary"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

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

func (mv move) shared(index uint32) sharedRecord {
	return sharedRecord{index<<8 | uint32(mv.len), uint32(mv.bytes), uint32(mv.bytes >> 32)}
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
