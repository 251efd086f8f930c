package protocol

import (
	"encoding/binary"
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// A Checkpoint starts a description of all that a client holds, which replays store so that they can seek.
//
//	u8   epoch
//	u32  tick
//	u8   1 if the view is complete
//
// Records follow it, each after the uvarint age of its version: the prototypes; the bundles, with every member skipped; a full state for
// each entity, parents first; a leave for each that stays only for its children; each full state that has
// [OrphanPlacement]; and the fragments of the large records that are partly here. Their indices have the widest width.
type Checkpoint struct {
	Epoch    Epoch
	Tick     ecs.Tick
	Complete bool
}

// Append appends the start of the checkpoint.
func (c Checkpoint) Append(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(append(dst, byte(c.Epoch)), uint32(c.Tick))
	return append(dst, flag(c.Complete, 1))
}

// AppendPrototype appends a prototype to the checkpoint.
func (c Checkpoint) AppendPrototype(dst []byte, p *Prototype) []byte {
	return p.Append(appendUvarint(dst, 0))
}

// AppendBundle appends to the checkpoint the members that a slot holds.
func (c Checkpoint) AppendBundle(dst []byte, slot uint32, members []byte) []byte {
	b := Bundle{Action: StoreBundle, Slot: slot, Skipped: math.MaxUint64, Members: members}
	return b.Append(appendUvarint(dst, 0))
}

// AppendEntity appends an entity to the checkpoint, as of its version.
func (c Checkpoint) AppendEntity(dst []byte, f *Full, version ecs.Tick) []byte {
	dst = appendUvarint(dst, uint32(c.Tick-version))
	return f.append(dst, Stamp{Width: MaxIndexWidth}, fullHasAngle|fullHasEntries)
}

// AppendLeave appends a leave to the checkpoint.
func (c Checkpoint) AppendLeave(dst []byte, l Leave) []byte {
	return l.Append(appendUvarint(dst, 0), Stamp{Width: MaxIndexWidth})
}

// AppendFragment appends a fragment to the checkpoint.
func (c Checkpoint) AppendFragment(dst []byte, f *Fragment) []byte {
	return f.Append(appendUvarint(dst, 0))
}

// ParseCheckpoint returns the start of a checkpoint, and a reader of its records. Call [Checkpoint.Next] before each.
func ParseCheckpoint(b []byte) (Checkpoint, Reader, error) {
	c := cursor{rest: b}
	start := Checkpoint{Epoch: Epoch(c.byte() & epochMask), Tick: ecs.Tick(c.fixed(4)), Complete: c.byte() != 0}
	return start, NewReader(c.rest, Stamp{}), c.err()
}

// Next reads the age that comes before a record, and stamps the reader with that record's version.
func (c Checkpoint) Next(r *Reader) {
	r.Stamp = Stamp{Tick: c.Tick - ecs.Tick(r.uvarint()), Width: MaxIndexWidth}
	r.placement = NoPlacement
}
