package replication

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// fields holds encoded values by field id. An entity keeps here only what has
// differed from its prototype, and a prototype what differs from zero.
type fields struct {
	entries []entry // by id
	data    []byte  // their values, end to end
}

type entry struct {
	id   fieldID
	end  uint32   // of its value in data
	tick ecs.Tick // of its last change; the server's alone
	// usual marks a value that has gone back to what the prototype says. The
	// entry stays, for its tick, but a client that starts afresh doesn't need it.
	usual bool
}

// find returns where id is, or where it belongs.
func (f *fields) find(id fieldID) (int, bool) {
	lo, hi := 0, len(f.entries)
	for lo < hi {
		if mid := (lo + hi) / 2; f.entries[mid].id < id {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo, lo < len(f.entries) && f.entries[lo].id == id
}

func (f *fields) start(i int) uint32 {
	if i == 0 {
		return 0
	}
	return f.entries[i-1].end
}

func (f *fields) at(i int) []byte { return f.data[f.start(i):f.entries[i].end] }

// tickOf is zero for a field with no entry.
func (f *fields) tickOf(id fieldID) ecs.Tick {
	if i, ok := f.find(id); ok {
		return f.entries[i].tick
	}
	return 0
}

// set copies value, which must not be part of f.
func (f *fields) set(e entry, value []byte) {
	i, ok := f.find(e.id)
	start := f.start(i)
	if e.end = start; ok {
		e.end = f.entries[i].end
		f.entries[i] = e
	} else {
		f.entries = slices.Insert(f.entries, i, e)
	}
	f.replace(i, start, e.end, value)
}

// reset drops all of a component's entries.
func (f *fields) reset(c *componentType) {
	from, _ := f.find(c.presence)
	to, _ := f.find(c.end())
	start, end := f.start(from), f.start(to)
	f.entries = slices.Delete(f.entries, from, to)
	f.replace(from, start, end, nil)
}

// replace swaps a range of data, and shifts the ends of the entries from i on.
func (f *fields) replace(i int, start, end uint32, value []byte) {
	f.data = slices.Replace(f.data, int(start), int(end), value...)
	if grown := uint32(len(value)) - (end - start); grown != 0 {
		for ; i < len(f.entries); i++ {
			f.entries[i].end += grown
		}
	}
}

// sizeOf is the bytes that a component's entries hold.
func (f *fields) sizeOf(c *componentType) int {
	from, _ := f.find(c.presence)
	to, _ := f.find(c.end())
	return int(f.start(to) - f.start(from))
}

func (f *fields) copyFrom(o *fields) {
	f.entries, f.data = append(f.entries[:0], o.entries...), append(f.data[:0], o.data...)
}

// maxKeptBytes is the most that an emptied fields keeps for its next user.
const maxKeptBytes = 1 << 10

func (f *fields) clear() {
	if cap(f.data) > maxKeptBytes {
		*f = fields{}
	}
	f.entries, f.data = f.entries[:0], f.data[:0]
}

// A prototype is the baseline of its instances: the public part of an [ecs.Prototype].
type prototype struct {
	id         uint32 // from 1; the prototype of an entity that has none is 0
	label      *ecs.Prototype
	fields     fields
	components []*componentType
	record     []byte // that describes it to a client; the server's alone
}

// layered is an entity's state: its own fields, over its prototype's, over zero.
type layered struct {
	own    *fields
	proto  *prototype
	schema *Schema
}

func (l layered) value(id fieldID) []byte {
	if i, ok := l.own.find(id); ok {
		return l.own.at(i)
	}
	return l.baseline(id)
}

func (l layered) baseline(id fieldID) []byte {
	if i, ok := l.proto.fields.find(id); ok {
		return l.proto.fields.at(i)
	}
	return l.schema.slots[id].zero
}

func (l layered) has(c *componentType) bool { return string(l.value(c.presence)) == present }
