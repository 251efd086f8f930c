package replication

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/ecs"
)

// This file writes the records that describe entities. It only reads the source,
// so workers share it. Each function appends nothing, and reports false, if the
// record would be longer than limit.

// A subject is an entity as one kind of client may see it.
type subject struct {
	index   uint32
	private bool    // for its owner
	custom  *fields // this client's own components; nil if the entity has none
	// floor is when the client came to see the entity as it does now. No delta
	// reaches back past it: an older edit may hold bytes that were not for this
	// client, and what it was once sent of its own components has been forgotten.
	floor ecs.Tick
}

// A move is a record of up to 8 bytes, first byte lowest.
type move struct {
	bytes uint64
	len   int
}

// moveOf writes the changes after since as a move, if only the pose changed and
// not by much. Floor is the last change to a field that the client holds.
func (st stamp) moveOf(m *motion, index uint32, since, floor ecs.Tick) (move, bool) {
	turned := m.angleTick > since
	if !turned {
		floor = max(floor, m.angleTick)
	}
	floor = max(floor, m.barrier, st.tick-min(st.tick, maxMoveAge))

	if floor > m.versions[0] {
		return move{}, false
	}
	base := m.oldestWithin(m.versions[0] - floor)
	if base > since {
		return move{}, false
	}
	head := uint64(st.tick-base-1)<<1 | uint64(index)<<8
	body, n := uint64(byte(m.x))|uint64(byte(m.y))<<8, 3+st.width
	if turned {
		head, body, n = head|1, body|uint64(m.angle)<<16, n+2
	}
	return move{head | body<<((8+8*st.width)&63), n}, true
}

func (mv move) append(dst []byte) []byte {
	return binary.LittleEndian.AppendUint64(dst, mv.bytes)[:len(dst)+mv.len]
}

// appendDelta writes what changed after since, which may be nothing.
func (s *Source) appendDelta(dst []byte, who subject, since ecs.Tick, limit int) ([]byte, bool) {
	m := &s.motions[who.index]
	since = max(since, m.barrier, who.floor)
	if m.poseTick > since && who.custom == nil {
		floor := m.fieldsTick
		if who.private && m.is(hasPrivate) {
			floor = max(floor, s.details[who.index].privateTick)
		}
		if mv, ok := s.now.moveOf(m, who.index, since, floor); ok {
			if who.private {
				dst = append(dst, kindPrivateMove)
			}
			return mv.append(dst), true
		}
	}
	return s.appendPatch(dst, who, since, limit)
}

// appendPatch writes the general delta:
//
//	kind, index, [pose], length, entries, uvarint age of the base
func (s *Source) appendPatch(dst []byte, who subject, since ecs.Tick, limit int) ([]byte, bool) {
	m, d := &s.motions[who.index], &s.details[who.index]
	moved := m.poseTick > since
	w := entryWriter{source: s, private: who.private, since: since, base: max(m.barrier, who.floor), end: len(dst) + limit}
	w.buf = s.now.appendHead(dst, kindPatch|flag(moved, patchPose)|flag(who.private, patchPrivate), who.index)
	if moved {
		w.buf = m.pose().append(w.buf, true)
	} else {
		w.base = max(w.base, m.poseTick)
	}
	if !w.block(d, who.custom) && !moved {
		return w.buf[:len(dst)], !w.overflowed
	}
	w.buf = binary.AppendUvarint(w.buf, uint64(s.now.tick-w.base))
	return w.finish(len(dst))
}

// noPlacement matches the placement of no entity.
const noPlacement = ^uint32(0)

// placement says what an entity's parent is, and whether it has a transform.
func (s *Source) placement(index uint32) uint32 {
	code := uint32(flag(s.motions[index].is(placed), 1))
	if parent := s.details[index].parent; !parent.IsZero() {
		code |= (parent.Index() + 1) << 1
	}
	return code
}

// appendWhole writes all that differs from the prototype. Previous is the placement of the packet's last whole.
//
//	kind, index, generation, prototype, [placement], [pose], [length, entries]
func (s *Source) appendWhole(dst []byte, who subject, spawned bool, previous uint32, limit int) ([]byte, bool) {
	m, d := &s.motions[who.index], &s.details[who.index]
	placement := s.placement(who.index)
	kind := kindWhole | flag(placement == previous, wholeSameParent) | flag(m.angle != 0, wholeTurned) |
		flag(spawned, wholeSpawned) | flag(who.private, wholePrivate)

	w := entryWriter{source: s, private: who.private, whole: true, end: len(dst) + limit}
	w.buf = s.now.appendHead(dst, kind, who.index)
	w.buf = binary.AppendUvarint(binary.AppendUvarint(w.buf, uint64(d.generation)), uint64(d.proto.id))
	if placement != previous {
		w.buf = binary.AppendUvarint(w.buf, uint64(placement))
	}
	if m.is(placed) {
		w.buf = m.pose().append(w.buf, m.angle != 0)
	}
	bare := len(w.buf)
	switch {
	case who.private || who.custom != nil || d.brief.len == tooLong:
		if !w.block(d, who.custom) {
			w.buf = w.buf[:bare]
		}
	case d.brief.len > 0:
		w.buf = append(append(w.buf, d.brief.len), d.brief.bytes[:d.brief.len]...)
	}
	w.buf[len(dst)] |= flag(len(w.buf) > bare, wholeFields)
	return w.finish(len(dst))
}

// abridge writes an entity's brief afresh, after a change to its fields.
func (s *Source) abridge(d *detail) {
	w := entryWriter{source: s, whole: true, buf: s.script[:0], end: len(d.brief.bytes)}
	w.entries(&d.fields, d)
	if s.script, d.brief.len = w.buf, tooLong; w.room(0) {
		d.brief.len = uint8(copy(d.brief.bytes[:], w.buf))
	}
}

// appendPrototype writes:
//
//	kind, id, length, name, length, entries
func (s *Source) appendPrototype(dst []byte, p *prototype) []byte {
	name := p.label.Name()
	dst = binary.AppendUvarint(append(dst, kindPrototype), uint64(p.id))
	dst = append(binary.AppendUvarint(dst, uint64(len(name))), name...)
	w := entryWriter{source: s, whole: true, buf: dst, end: maxRecordBytes}
	w.block(&detail{fields: p.fields}, nil)
	return w.buf
}

// An entryWriter writes the fields of one record. An entry is one of:
//
//	uvarint id<<1, value
//	uvarint id<<1|1, uvarint age of the edit, length, script
type entryWriter struct {
	source         *Source
	buf            []byte
	end            int
	overflowed     bool
	private, whole bool
	since          ecs.Tick
	base           ecs.Tick // the last change to anything that the client holds and the record leaves out
}

// block writes a length and the entries, and reports whether there were any.
func (w *entryWriter) block(d *detail, custom *fields) bool {
	at := len(w.buf)
	w.buf = append(w.buf, 0)
	w.entries(&d.fields, d)
	if custom != nil {
		w.entries(custom, &detail{})
	}
	if len(w.buf) == at+1 {
		return false
	}
	w.buf = sealLength(w.buf, at)
	return true
}

func (w *entryWriter) entries(f *fields, d *detail) {
	for i, e := range f.entries {
		switch {
		case w.overflowed:
			return
		case !w.private && w.source.schema.slots[e.id].ownerOnly:
		case w.whole:
			if !e.usual {
				w.value(e.id, f.at(i))
			}
		case e.tick <= w.since:
			w.base = max(w.base, e.tick)
		default:
			if edits, scripts := d.logOf(e.id).after(w.since); len(edits) > 0 {
				w.edits(e.id, edits, scripts)
			} else {
				w.value(e.id, f.at(i))
			}
		}
	}
}

func (w *entryWriter) room(n int) bool {
	w.overflowed = w.overflowed || len(w.buf)+n > w.end
	return !w.overflowed
}

func (w *entryWriter) value(id fieldID, value []byte) {
	if w.room(len(value)) {
		w.buf = append(binary.AppendUvarint(w.buf, uint64(id)<<1), value...)
	}
}

func (w *entryWriter) edits(id fieldID, edits []edit, scripts []byte) {
	if !w.room(len(scripts)) {
		return
	}
	w.base = max(w.base, edits[0].from)
	for _, e := range edits {
		w.buf = binary.AppendUvarint(w.buf, uint64(id)<<1|1)
		w.buf = binary.AppendUvarint(w.buf, uint64(w.source.now.tick-e.to))
		w.buf = append(binary.AppendUvarint(w.buf, uint64(e.size)), scripts[:e.size]...)
		scripts = scripts[e.size:]
	}
}

func (w *entryWriter) finish(start int) ([]byte, bool) {
	if !w.room(0) {
		return w.buf[:start], false
	}
	return w.buf, true
}
