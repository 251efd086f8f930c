package replication

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/splice"
)

// This file reads records. Each is parsed in full before anything is changed.

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

var errTruncated = malformed("a record is cut short")

// A reading is a run of records being read.
type reading struct {
	*cursor
	stamp
	placement uint32 // of the last whole
	inBlob    bool
}

func (r *Replica) applyRecords(c *cursor, at stamp) error {
	in := reading{cursor: c, stamp: at, placement: noPlacement}
	r.expectMoves(c.rest, at.width)
	for len(in.rest) > 0 {
		if err := r.applyRecord(&in); err != nil {
			return err
		}
	}
	return nil
}

func (r *Replica) applyRecord(in *reading) error {
	if r.copies.bytes > MaxReplicaBytes {
		return errTooMany
	}
	switch kind := byte(in.fixed(1)); {
	case kind < kindWhole:
		return r.applyMove(in, kind, false)
	case kind < kindPatch:
		return r.applyWhole(in, kind)
	case kind < kindPrivateMove:
		return r.applyPatch(in, kind)
	case kind == kindPrivateMove:
		return r.applyMove(in, byte(in.fixed(1)), true)
	case kind == kindLeave || kind == kindDelete:
		index := in.fixed(in.width)
		if in.failed {
			return errTruncated
		}
		if c := r.copies.at(index); c != nil {
			r.depart(c, kind == kindDelete)
		}
		return nil
	case kind == kindPrototype:
		return r.applyPrototype(in)
	case kind == kindPiece && !in.inBlob:
		return r.applyPiece(in)
	default:
		return malformed("a record of kind %d", kind)
	}
}

// target returns the copy that a delta is valid on, or nil if it must be skipped.
// The server learns of the loss behind a skip by itself, and sends what is missing.
func (r *Replica) target(in *reading, index, age uint32, private bool) *replicated {
	c := r.copies.at(index)
	if c == nil || c.is(copyLeaving) || c.is(copyPrivate) != private || c.version >= in.tick {
		return nil
	}
	if uint32(in.tick-c.version) > age {
		c.skipped = in.tick
		return nil
	}
	return c
}

func (r *Replica) applyMove(in *reading, kind byte, private bool) error {
	turned := kind&1 != 0
	index, body := in.fixed(in.width), in.bytes(2+2*uint32(kind&1))
	if in.failed || kind >= kindWhole {
		return errTruncated
	}
	c := r.target(in, index, uint32(kind>>1)+1, private)
	if c == nil {
		return nil
	}
	c.version, c.x, c.y = in.tick, unwrap(c.x, body[0]), unwrap(c.y, body[1])
	if turned {
		c.angle = uint16(body[2]) | uint16(body[3])<<8
	}
	if t := r.transforms.Mut(c.local); t != nil && !c.is(copyBehind) {
		*t = c.pose().transform(r.schema.step)
		return nil
	}
	return r.showAll(c)
}

func (r *Replica) applyPatch(in *reading, kind byte) error {
	index, moved := in.fixed(in.width), kind&patchPose != 0
	var to pose
	if moved {
		to = in.pose(true)
	}
	entries, age := in.block(), in.uvarint()
	if in.failed {
		return errTruncated
	}
	c := r.target(in, index, age, kind&patchPrivate != 0)
	if c == nil {
		return nil
	}
	r.next.copyFrom(r.copies.fieldsOf(c))
	r.affected = r.affected[:0]
	if err := r.readEntries(entries, r.prototypes[c.proto], in.tick, c.version); err != nil {
		return err
	}
	c.version = in.tick
	if moved {
		c.setPose(to)
	}
	if c.is(copyBehind) || !r.world.Alive(c.local) {
		r.copies.setFields(c, &r.next)
		return r.showAll(c)
	}
	if moved {
		r.showPose(c)
	}
	return r.showNext(c, false)
}

func (r *Replica) applyWhole(in *reading, kind byte) error {
	index, generation, proto := in.fixed(in.width), in.uvarint(), r.prototype(in.uvarint())
	if kind&wholeSameParent == 0 {
		in.placement = in.uvarint()
	}
	next := wholeRecord{remote: ecs.EntityAt(index, generation), proto: proto, version: in.tick, spawned: kind&wholeSpawned != 0}
	if in.placement&1 != 0 {
		next.flags, next.pose = copyPlaced, in.pose(kind&wholeTurned != 0)
	}
	if kind&wholePrivate != 0 {
		next.flags |= copyPrivate
	}
	var entries []byte
	if kind&wholeFields != 0 {
		entries = in.block()
	}
	switch {
	case in.failed:
		return errTruncated
	case proto == nil || generation == 0:
		return malformed("entity %d has no such prototype or generation", index)
	case in.placement>>1 != 0:
		if next.parent = r.copies.at(in.placement>>1 - 1); next.parent == nil {
			return malformed("entity %d came before its parent", index)
		}
	}
	r.next.clear()
	r.affected = r.affected[:0]
	if err := r.readEntries(entries, proto, in.tick, paidUp); err != nil {
		return err
	}
	return r.takeWhole(&next)
}

func (r *Replica) applyPrototype(in *reading) error {
	id, name, entries := in.uvarint(), in.block(), in.block()
	switch {
	case in.failed:
		return errTruncated
	case id > MaxPrototypes || len(name) > maxPrototypeName:
		return malformed("prototype %d is past the limits", id)
	case r.prototype(id) != nil:
		return nil // it is repeated until it is acknowledged
	}
	r.next.clear()
	r.affected = r.affected[:0]
	if err := r.readEntries(entries, r.prototypes[0], in.tick, paidUp); err != nil {
		return err
	}
	r.copies.bytes += len(r.next.data)
	p := &prototype{id: id, label: ecs.NewPrototype(string(name)), components: slices.Clone(r.affected)}
	p.fields.copyFrom(&r.next)
	r.prototypes = append(r.prototypes, make([]*prototype, max(int(id)+1-len(r.prototypes), 0))...)
	r.prototypes[id] = p
	return nil
}

// readEntries applies entries to r.next, and lists their components in
// r.affected. Edits up to the tick held are already there, and are passed over.
func (r *Replica) readEntries(entries []byte, proto *prototype, now, held ecs.Tick) error {
	c, state := cursor{rest: entries}, layered{&r.next, proto, r.schema}
	edits := 0
	for len(c.rest) > 0 {
		code := c.uvarint()
		id := fieldID(code >> 1)
		if c.failed || int64(id) >= int64(len(r.schema.slots)) {
			return malformed("there is no field %d", id)
		}
		typ := r.schema.slots[id].component
		if n := len(r.affected); n == 0 || r.affected[n-1] != typ {
			if slices.Contains(r.affected, typ) {
				return malformed("the fields of %s are not together", typ.name)
			}
			r.affected, edits = append(r.affected, typ), 0
		}

		var value []byte
		if code&1 == 0 {
			size, err := wire.Size(c.rest)
			if err != nil {
				return malformed("a field of %s: %v", typ.name, err)
			}
			value = c.bytes(uint32(size))
		} else {
			age, script := c.uvarint(), c.block()
			if edits++; c.failed || held == paidUp || edits > maxLoggedEdits*len(typ.fields) {
				return malformed("an edit of %s", typ.name)
			}
			if age >= uint32(now-held) {
				continue
			}
			var err error
			if r.edited, err = splice.Apply(r.edited[:0], state.value(id), script, MaxEntityBytes); err != nil {
				return malformed("an edit of %s: %v", typ.name, err)
			}
			value = r.edited
		}

		if id == typ.presence {
			if string(value) != present && string(value) != absent {
				return malformed("the presence of %s", typ.name)
			}
			r.next.reset(typ)
		}
		if r.next.set(entry{id: id}, value); len(r.next.data) > maxRecordBytes {
			return malformed("an entity is past MaxEntityBytes")
		}
	}
	return nil
}

// An assembly gathers the pieces of one transfer.
// They are kept as they come, so that memory follows what was received and not what was promised.
type assembly struct {
	serial, size uint32
	pieces       map[uint32][]byte // nil once it is complete
}

func (r *Replica) applyPiece(in *reading) error {
	serial, size, piece := in.uvarint(), in.uvarint(), in.uvarint()
	count := (size + pieceLen - 1) / pieceLen
	if size > maxRecordBytes+blobHeaderLen || piece >= count {
		return malformed("piece %d of a record of %d bytes", piece, size)
	}
	data := in.bytes(min(pieceLen, size-piece*pieceLen))
	if in.failed {
		return errTruncated
	}
	if r.pieces == nil {
		r.pieces = make([]assembly, transferSlots)
	}
	a := &r.pieces[serial%transferSlots]
	if a.serial != serial {
		*a = assembly{serial, size, map[uint32][]byte{}}
	}
	if a.pieces == nil {
		return nil // an acknowledgement was lost
	}
	if a.size != size {
		return malformed("the pieces of a record disagree on its size")
	}
	if a.pieces[piece] = slices.Clone(data); len(a.pieces) < int(count) {
		return nil
	}

	c := cursor{rest: make([]byte, 0, size)}
	for n := range count {
		c.rest = append(c.rest, a.pieces[n]...)
	}
	a.pieces = nil
	blob := reading{cursor: &c, stamp: stamp{ecs.Tick(c.fixed(4)), int(c.fixed(1))}, placement: noPlacement, inBlob: true}
	if blob.width < 1 || blob.width > maxIndexWidth || blob.tick == 0 || blob.tick > in.tick {
		return malformed("the header of a record in pieces")
	}
	return r.applyRecord(&blob)
}
