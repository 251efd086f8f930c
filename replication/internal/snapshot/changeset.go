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
	// usual is the section of this tick's changes to the entities that are not slow, and the first of the sections.
	usual    Section
	sections []*Section // in order of their records; past its length are spare ones
	finished int        // how many of them have been laid out
	patches  []byte     // and 3D moves, in the order in which they were written

	// These hold the shared records of all sections, once they are sorted.
	data    []byte
	offsets []uint32 // of each in data, and of the end
	indices []uint32 // of each one's entity

	// history keeps the indices of the last ticks, so that a client need only remember which ranges it was sent.
	history [historyTicks]pastRecords
}

// A Section is the shared records of the entities that have one interval, for the clients that were last served one span ago.
// The tick's own have a span of 1, and [Snapshot.Merge] adds the others.
type Section struct {
	Span, Interval ecs.Tick
	// spanBefore is the longest span of those clients' earlier updates.
	spanBefore ecs.Tick
	merged     bool // it is not one of the tick's own

	records chunkIndex[sharedRecord]
	first   uint32 // the place of its first record among those of all sections
	// unshared has the entities of a merged section that must be encoded for each client.
	unshared chunkIndex[uint32]
}

// Age returns how many ticks' changes the records stand for.
func (s *Section) Age() ecs.Tick { return s.Span + s.Interval - 1 }

// historyTicks is about twice the longest round trip that anyone plays with.
const historyTicks = 64

type pastRecords struct {
	tick    ecs.Tick
	indices []uint32
	// repeats says of each record whether it is a move that also holds its entity's change before.
	repeats []bool
	own     []pastSection // the sections that are not merged
}

type pastSection struct {
	interval ecs.Tick
	entities []uint32
}

// A sharedRecord is a move or a patch that waits to be sorted. It is three words, so that it travels in registers.
// A 3D move may be too long for that, and is kept as a patch is.
type sharedRecord struct {
	head uint32 // the entity's index<<8; the low byte has the repeatFlag, and a move's length or 0 for a patch
	// These are a move's own bytes; or a patch's offset in patches, and its length.
	low, high uint32
}

// repeatFlag is set in the head of a record that also holds its entity's change before.
const repeatFlag = 1 << 7

func (c *ChangeSet) reset(tick ecs.Tick) {
	c.tick = tick
	c.candidates.reset()
	c.usual.reset(1, 1)
	c.sections, c.finished, c.patches = append(c.sections[:0], &c.usual), 0, c.patches[:0]

	past := &c.history[tick%historyTicks]
	*past = pastRecords{tick, past.indices[:0], past.repeats[:0], past.own[:0]}
	c.data, c.offsets = c.data[:0], append(c.offsets[:0], 0)
}

func (s *Section) reset(span, interval ecs.Tick) {
	s.Span, s.Interval, s.spanBefore = span, interval, span
	s.records.reset()
	s.unshared.reset()
}

// section finds or adds a section that has not been laid out.
func (c *ChangeSet) section(span, interval ecs.Tick) *Section {
	for _, s := range c.sections[c.finished:] {
		if s.Span == span && s.Interval == interval {
			return s
		}
	}
	n := len(c.sections)
	c.sections = slices.Grow(c.sections, 1)[:n+1]
	if c.sections[n] == nil {
		c.sections[n] = &Section{}
	}
	c.sections[n].reset(span, interval)
	c.sections[n].merged = c.finished > 0 // the tick's own are laid out first, and all at once
	return c.sections[n]
}

func (s *Section) addMove(b interest.Bucket, index uint32, move protocol.PackedMove) {
	s.records.add(b, sharedRecord{index<<8 | uint32(move.Len), uint32(move.Bytes), uint32(move.Bytes >> 32)})
}

// noteRepeat says whether the record that was added last also holds its entity's change before.
func (s *Section) noteRepeat(repeats bool) {
	if repeats {
		s.records.added[len(s.records.added)-1].item.head |= repeatFlag
	}
}

// addPatch adds a patch, or a 3D move, to a section. The caller has appended it to c.patches, and passes the result.
func (c *ChangeSet) addPatch(to *Section, b interest.Bucket, index uint32, patches []byte) {
	to.records.add(b, sharedRecord{index << 8, uint32(len(c.patches)), uint32(len(patches) - len(c.patches))})
	c.patches = patches
}

// finish sorts the sections that have been added, and lays their records end to end after the others.
func (c *ChangeSet) finish() {
	past := &c.history[c.tick%historyTicks]
	for _, s := range c.sections[c.finished:] {
		s.records.sort()
		s.unshared.sort()
		s.first = uint32(len(past.indices))
		past.indices = grown(past.indices, len(past.indices)+len(s.records.sorted))
		past.repeats = grown(past.repeats, len(past.indices))
		c.layOut(s.records.sorted, past.indices[s.first:], past.repeats[s.first:])
		if !s.merged {
			past.own = append(past.own, pastSection{s.Interval, past.indices[s.first:]})
		}
	}
	c.indices, c.finished, c.patches = past.indices, len(c.sections), c.patches[:0]
}

// layOut appends some records to the data, and fills in their part of the history.
func (c *ChangeSet) layOut(records []sharedRecord, indices []uint32, repeats []bool) {
	first := len(c.offsets)
	c.offsets = grown(c.offsets, first+len(records))
	ends, end := c.offsets[first:], uint32(len(c.data))
	// A move is written as 8 bytes, and the next record overwrites those that it didn't need.
	data := grown(c.data, len(c.data)+len(c.patches)+8*len(records))
	for k, r := range records {
		if n := r.head & (repeatFlag - 1); n == 0 {
			end += uint32(copy(data[end:], c.patches[r.low:][:r.high]))
		} else {
			binary.LittleEndian.PutUint64(data[end:], uint64(r.high)<<32|uint64(r.low))
			end += n
		}
		ends[k], indices[k], repeats[k] = end, r.head>>8, r.head&repeatFlag != 0
	}
	c.data = data[:end]
}

// AppendCandidateRanges appends the ranges of the candidates that are in the runs, or of all of them.
func (c *ChangeSet) AppendCandidateRanges(dst []Range, runs []interest.Run, all bool) []Range {
	return c.candidates.appendRanges(dst, runs, all, 0)
}

// Candidates returns the entities in a range of the candidates.
func (c *ChangeSet) Candidates(r Range) []uint32 { return c.candidates.sorted[r.From:r.To] }

// Only returns the usual section if there is no other, and otherwise nil.
func (c *ChangeSet) Only() *Section {
	if len(c.sections) > 1 {
		return nil
	}
	return &c.usual
}

// Sections returns the merged sections of a span, or else the tick's own, whose span is 1.
// There are none for a span that has not been merged, or in which nothing changed.
func (c *ChangeSet) Sections(span ecs.Tick, merged bool) []*Section {
	rest := c.sections
	for len(rest) > 0 && (rest[0].Span != span || rest[0].merged != merged) {
		rest = rest[1:]
	}
	n := 0
	for n < len(rest) && rest[n].Span == span && rest[n].merged == merged {
		n++
	}
	return rest[:n]
}

// AppendRanges appends the ranges of the section's records that are in the runs, or of all of them.
func (s *Section) AppendRanges(dst []Range, runs []interest.Run, all bool) []Range {
	return s.records.appendRanges(dst, runs, all, s.first)
}

// AppendUnsharedRanges is AppendRanges for the entities that belong in the section, but have no record that all may have.
func (s *Section) AppendUnsharedRanges(dst []Range, runs []interest.Run, all bool) []Range {
	return s.unshared.appendRanges(dst, runs, all, 0)
}

// Unshared returns the entities in one of those ranges.
func (s *Section) Unshared(r Range) []uint32 { return s.unshared.sorted[r.From:r.To] }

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

// AppendRepeated appends those of the [ChangeSet.PastEntities] whose records also held the change before, and so made up for its loss.
func (c *ChangeSet) AppendRepeated(dst []uint32, tick ecs.Tick, r Range) []uint32 {
	entities, _ := c.PastEntities(tick, r)
	for k, i := range entities {
		if c.history[tick%historyTicks].repeats[int(r.From)+k] {
			dst = append(dst, i)
		}
	}
	return dst
}
