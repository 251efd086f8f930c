package schema

import (
	"bytes"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// Values holds encoded values by field id. An entity keeps here only what has differed
// from its prototype, and a prototype what differs from zero. The zero Values is empty.
type Values struct {
	entries []Entry // by id
	data    []byte  // their values, end to end
}

// An Entry describes one of the values.
type Entry struct {
	ID  FieldID
	end uint32 // of its value in data
	// Changed is the tick of its last change. Only the server sets it.
	Changed ecs.Tick
	// AtBaseline marks a value that has gone back to what the prototype says. The
	// entry stays, for its tick, but a client that starts afresh doesn't need it.
	AtBaseline bool
}

// Entries returns the entries in order of id. They must not be changed.
func (v *Values) Entries() []Entry { return v.entries }

// At returns the value of the ith entry.
func (v *Values) At(i int) []byte { return v.data[v.start(i):v.entries[i].end] }

// Size returns the bytes that all the values take.
func (v *Values) Size() int { return len(v.data) }

// Cap returns the bytes that are allocated for values.
func (v *Values) Cap() int { return cap(v.data) }

// find returns where id is, or where it belongs.
func (v *Values) find(id FieldID) (int, bool) {
	lo, hi := 0, len(v.entries)
	for lo < hi {
		if mid := (lo + hi) / 2; v.entries[mid].ID < id {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo, lo < len(v.entries) && v.entries[lo].ID == id
}

func (v *Values) start(i int) uint32 {
	if i == 0 {
		return 0
	}
	return v.entries[i-1].end
}

// Changed returns the tick of a field's last change, or zero if it has no entry.
func (v *Values) Changed(id FieldID) ecs.Tick {
	if i, ok := v.find(id); ok {
		return v.entries[i].Changed
	}
	return 0
}

// Set adds or replaces an entry. It copies value, which must not be part of v.
func (v *Values) Set(e Entry, value []byte) {
	i, found := v.find(e.ID)
	start := v.start(i)
	if found {
		e.end = v.entries[i].end
		v.entries[i] = e
	} else {
		e.end = start
		v.entries = slices.Insert(v.entries, i, e)
	}
	v.replace(i, start, e.end, value)
}

// Drop removes all of a component's entries.
func (v *Values) Drop(c *Component) {
	from, _ := v.find(c.Presence)
	to, _ := v.find(c.EndID())
	start, end := v.start(from), v.start(to)
	v.entries = slices.Delete(v.entries, from, to)
	v.replace(from, start, end, nil)
}

// replace swaps a range of data, and shifts the ends of the entries from i on.
func (v *Values) replace(i int, start, end uint32, value []byte) {
	v.data = slices.Replace(v.data, int(start), int(end), value...)
	if grown := uint32(len(value)) - (end - start); grown != 0 {
		for ; i < len(v.entries); i++ {
			v.entries[i].end += grown
		}
	}
}

// SizeOf returns the bytes that a component's values take.
func (v *Values) SizeOf(c *Component) int {
	from, _ := v.find(c.Presence)
	to, _ := v.find(c.EndID())
	return int(v.start(to) - v.start(from))
}

// AppendEntries appends all the values, as the entries of a record.
func (v *Values) AppendEntries(dst []byte) []byte {
	for i, e := range v.entries {
		dst = protocol.AppendValue(dst, uint32(e.ID), v.At(i))
	}
	return dst
}

// CopyFrom makes v equal to o, in its own memory.
func (v *Values) CopyFrom(o *Values) {
	v.entries, v.data = append(v.entries[:0], o.entries...), append(v.data[:0], o.data...)
}

func (v *Values) equal(o *Values) bool {
	return slices.Equal(v.entries, o.entries) && bytes.Equal(v.data, o.data)
}

// Prefetch starts to load the first values.
func (v *Values) Prefetch() {
	if len(v.entries) > 0 {
		prefetch.Start(v.entries)
		prefetch.Start(v.data)
	}
}

// MaxKeptBytes is the most memory that [Values.Clear] keeps for the next user.
const MaxKeptBytes = 1 << 10

// Clear removes all entries.
func (v *Values) Clear() {
	if cap(v.data) > MaxKeptBytes {
		*v = Values{}
	}
	v.entries, v.data = v.entries[:0], v.data[:0]
}

// A State is an entity's fields: its own values, over its prototype's, over zero.
type State struct {
	Own       *Values
	Prototype *Prototype
	Schema    *Schema
}

// Value returns a field's encoded value.
func (s State) Value(id FieldID) []byte {
	if i, ok := s.Own.find(id); ok {
		return s.Own.At(i)
	}
	return s.Baseline(id)
}

// Baseline returns the value that a field has if the entity has no entry for it.
func (s State) Baseline(id FieldID) []byte {
	if i, ok := s.Prototype.Values.find(id); ok {
		return s.Prototype.Values.At(i)
	}
	return s.Schema.Zero(id)
}

// Has reports whether the entity has a component.
func (s State) Has(c *Component) bool { return string(s.Value(c.Presence)) == Present }

// AppendComponents appends the components that the state says anything about, unless they are listed already.
func (s State) AppendComponents(list []*Component) []*Component {
	for _, c := range s.Prototype.Components {
		if !slices.Contains(list, c) {
			list = append(list, c)
		}
	}
	return s.Schema.AppendComponents(list, s.Own)
}

// AppendComponents appends the components that have an entry among the values, unless they are listed already.
func (s *Schema) AppendComponents(list []*Component, v *Values) []*Component {
	for _, e := range v.entries {
		if c := s.ComponentOf(e.ID); !slices.Contains(list, c) {
			list = append(list, c)
		}
	}
	return list
}
