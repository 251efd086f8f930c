package snapshot

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// An Encoder turns a snapshot's entities into records. It only reads the snapshot, so each goroutine may have one.
// Its methods append nothing, and report false, if the record would be longer than their limit.
type Encoder struct {
	snapshot *Snapshot
	entries  []byte // scratch space
}

// NewEncoder returns an encoder for one goroutine.
func (s *Snapshot) NewEncoder() Encoder { return Encoder{snapshot: s} }

// A Subject is an entity as one kind of client may see it.
type Subject struct {
	Index uint32
	// Private is set for the entity's owner.
	Private bool
	// PerClient is the client's own components. It is nil if the entity has none that differ by client.
	PerClient *PerClientState
	// Floor is the tick since which the client has had its present view of the entity. No delta reaches back past it: an
	// older edit may hold bytes that were not for this client, and its older per-client state has been forgotten.
	Floor ecs.Tick
	// AwaitsDelta is set if the client may need a delta even though nothing has changed.
	AwaitsDelta bool
}

// AppendDelta appends what changed after since: a move if that will do, or else a patch, or nothing if nothing changed and none is awaited.
func (enc *Encoder) AppendDelta(dst []byte, who Subject, since ecs.Tick, limit int) ([]byte, bool) {
	s := enc.snapshot
	m := &s.motions[who.Index]
	since = max(since, m.oldestBase, who.Floor)
	if m.poseChanged > since && who.PerClient == nil {
		fieldsChanged := m.fieldsChanged
		if who.Private && m.is(hasPrivate) {
			fieldsChanged = max(fieldsChanged, s.details[who.Index].privateChanged)
		}
		if m.is(spatial) {
			if longer, ok := s.appendMove3(dst, who.Index, since, fieldsChanged, who.Private); ok {
				return longer, true
			}
		} else if move, ok := m.packMove(s.now, who.Index, since, fieldsChanged); ok {
			return move.Append(dst, who.Private), true
		}
	}
	return enc.appendPatch(dst, who, since, limit)
}

// moveFloor returns the oldest base of a move with the changes after since, and whether that move has the angle or rotation.
// The base can be no older than the last change to anything that the move leaves out.
func (m *Motion) moveFloor(now, since, fieldsChanged ecs.Tick) (floor ecs.Tick, turned bool) {
	floor = max(fieldsChanged, m.oldestBase, now-min(now, protocol.MaxMoveAge))
	if m.angleChanged > since {
		return floor, true
	}
	return max(floor, m.angleChanged), false
}

// packMove encodes the changes after since as a 2D move. It reports false unless only the pose
// has changed, and not by much. FieldsChanged is the last change to a field that the client holds.
func (m *Motion) packMove(now protocol.Stamp, index uint32, since, fieldsChanged ecs.Tick) (protocol.PackedMove, bool) {
	floor, turned := m.moveFloor(now.Tick, since, fieldsChanged)
	if floor > m.version {
		return protocol.PackedMove{}, false
	}
	// A client that has all changes up to since may hold the last version before that.
	newest := now.Tick - m.version
	ages := protocol.MoveAges{Least: newest + m.history.newestBase(m.version-since)}
	if !turned {
		if ages.Least <= protocol.SteadyAge && newest+m.history.oldestBase(protocol.MaxSteadySteps, m.version-floor) >= protocol.SteadyAge {
			return now.PackSteadyMove(index, m.pose()), true
		}
		ages.Most = newest + m.history.oldestBase(protocol.MaxShortSteps, m.version-floor)
		if move, ok := now.PackShortMove(index, ages, m.pose()); ok {
			return move, true
		}
	}
	ages.Most = newest + m.history.oldestBase(protocol.MaxMoveSteps, m.version-floor)
	return now.PackMove(index, ages, m.pose(), turned)
}

func (enc *Encoder) appendPatch(dst []byte, who Subject, since ecs.Tick, limit int) ([]byte, bool) {
	s := enc.snapshot
	m := &s.motions[who.Index]
	w := entryWriter{snapshot: s, private: who.Private, limit: limit, since: since, base: max(m.oldestBase, who.Floor)}
	enc.writeEntries(&w, who)
	moved := m.poseChanged > since
	if w.overflowed || len(w.buf) == 0 && !moved && !who.AwaitsDelta {
		return dst, !w.overflowed
	}
	patch := protocol.Patch{Index: who.Index, Pose: s.pose(who.Index), HasPose: moved, Spatial: moved && m.is(spatial), Private: who.Private, Entries: w.buf}
	switch {
	case !moved:
		w.base = max(w.base, m.poseChanged)
	case patch.Spatial && m.angleChanged <= since:
		patch.KeepsRotation, w.base = true, max(w.base, m.angleChanged)
	}
	patch.Age = s.now.Tick - w.base
	return within(patch.Append(dst, s.now), len(dst), limit)
}

// AppendReparent appends an entity's placement, its pose, and the fields that changed after since.
func (enc *Encoder) AppendReparent(dst []byte, who Subject, since ecs.Tick, limit int) ([]byte, bool) {
	s := enc.snapshot
	w := entryWriter{snapshot: s, private: who.Private, limit: limit, since: max(since, who.Floor), base: who.Floor}
	enc.writeEntries(&w, who)
	if w.overflowed {
		return dst, false
	}
	reparent := protocol.Reparent{
		Index: who.Index, Age: s.now.Tick - w.base, Placement: s.Placement(who.Index),
		Pose: s.pose(who.Index), Private: who.Private, Entries: w.buf,
	}
	return within(reparent.Append(dst, s.now), len(dst), limit)
}

// AppendFull appends an entity's full state. Previous is the placement of the packet's last.
func (enc *Encoder) AppendFull(dst []byte, who Subject, spawned bool, previous protocol.Placement, limit int) ([]byte, bool) {
	s := enc.snapshot
	d := &s.details[who.Index]
	full := protocol.Full{
		Index: who.Index, Generation: d.generation, Prototype: d.prototype.ID, Placement: s.Placement(who.Index),
		Pose: s.pose(who.Index), Spawned: spawned, Private: who.Private,
	}
	if who.Private || who.PerClient != nil || d.cached.len == notCached {
		w := entryWriter{snapshot: s, private: who.Private, limit: limit, full: true}
		enc.writeEntries(&w, who)
		if w.overflowed {
			return dst, false
		}
		full.Entries = w.buf
	} else {
		full.Entries = d.cached.bytes[:d.cached.len]
	}
	return within(full.Append(dst, s.now, previous), len(dst), limit)
}

// within removes the record that starts at start, and reports false, if it is longer than limit.
func within(buf []byte, start, limit int) ([]byte, bool) {
	if len(buf)-start > limit {
		return buf[:start], false
	}
	return buf, true
}

// cacheEntries writes an entity's cached entries afresh, after a change to its fields.
func (enc *Encoder) cacheEntries(d *Detail) {
	w := entryWriter{snapshot: enc.snapshot, buf: enc.entries[:0], limit: len(d.cached.bytes), full: true}
	w.write(d)
	enc.entries, d.cached.len = w.buf, notCached
	if w.fits(0) {
		d.cached.len = uint8(copy(d.cached.bytes[:], w.buf))
	}
}

// writeEntries fills a writer with the subject's entries, in the encoder's scratch space.
func (enc *Encoder) writeEntries(w *entryWriter, who Subject) {
	w.buf = enc.entries[:0]
	w.write(&enc.snapshot.details[who.Index])
	if who.PerClient != nil {
		w.write(&who.PerClient.detail)
	}
	// The room for a large record is not kept.
	if cap(w.buf) <= 4*protocol.MaxPacketBytes {
		enc.entries = w.buf
	}
}

// An entryWriter picks the fields that one record carries.
type entryWriter struct {
	snapshot *Snapshot
	buf      []byte
	// limit ends the work early, on an entity that is far too large for the record.
	limit      int
	overflowed bool

	private bool
	// full asks for all that differs from the prototype. Otherwise it is what changed after since.
	full  bool
	since ecs.Tick
	// base is the last change to anything that the client holds and the record leaves out.
	base ecs.Tick
}

func (w *entryWriter) write(d *Detail) {
	for i, e := range d.values.Entries() {
		switch {
		case w.overflowed:
			return
		case !w.private && w.snapshot.schema.OwnerOnly(e.ID):
		case w.full:
			if !e.AtBaseline {
				w.writeValue(e.ID, d.values.At(i))
			}
		case e.Changed <= w.since:
			w.base = max(w.base, e.Changed)
		default:
			if edits, scripts := d.editLog(e.ID).after(w.since); len(edits) > 0 {
				w.writeEdits(e.ID, edits, scripts)
			} else {
				w.writeValue(e.ID, d.values.At(i))
			}
		}
	}
}

// fits reports whether n more bytes are within the limit. Once they are not, nothing more fits.
func (w *entryWriter) fits(n int) bool {
	w.overflowed = w.overflowed || len(w.buf)+n > w.limit
	return !w.overflowed
}

func (w *entryWriter) writeValue(id schema.FieldID, value []byte) {
	if w.fits(len(value)) {
		w.buf = protocol.AppendValue(w.buf, uint32(id), value)
	}
}

func (w *entryWriter) writeEdits(id schema.FieldID, edits []edit, scripts []byte) {
	if !w.fits(len(scripts)) {
		return
	}
	w.base = max(w.base, edits[0].from)
	for _, e := range edits {
		w.buf = protocol.AppendEdit(w.buf, uint32(id), w.snapshot.now.Tick-e.to, scripts[:e.size])
		scripts = scripts[e.size:]
	}
}
