package rawpack

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// A Decoder fills the value that target points at from MessagePack.
type Decoder func(data []byte, target reflect.Value) error

// Decode runs a type's own decoding on a new value, and returns a pointer to that. Such code
// often trusts its input, so a panic becomes an error.
func Decode(data []byte, t reflect.Type, decode Decoder) (target reflect.Value, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	target = reflect.New(t)
	return target, decode(bytes.Clone(data), target)
}

// Sorted returns data, the well-formed encoding of *original, with the entries of its maps in
// order. msgpack writes most Go maps in a random order, and equal values must give equal bytes.
//
// The bytes do not show whether an order is random or has a meaning, as it has in an ordered map
// or for a decoder that expects one key first. So Sorted decodes its result, and keeps the order
// of the maps at each level of nesting where sorting would change the value.
func Sorted(data []byte, original reflect.Value, codec Codec) []byte {
	sorted, unsorted := sortLevels(data, allLevels)
	if unsorted == 0 {
		return data
	}
	c := comparison{data: data, original: original, codec: codec}
	if c.same(sorted, unsorted) {
		return sorted
	}
	best, chosen := data, levels(0)
	for level := levels(1); level != 0; level <<= 1 {
		if unsorted&level == 0 {
			continue
		}
		sorted, moved := sortLevels(data, chosen|level)
		if c.same(sorted, moved) {
			best, chosen = sorted, chosen|level
		}
	}
	return best
}

// comparison tells whether other bytes decode to the same value as data does.
type comparison struct {
	data     []byte
	original reflect.Value
	codec    Codec
}

func (c *comparison) same(other []byte, moved levels) bool {
	// Sorting gives extensions new neighbours, which a misreading runs into.
	other, err := c.codec.Safe(other)
	if err != nil {
		return false
	}
	got, err := Decode(other, c.codec.Type, c.codec.Decode)
	if err != nil {
		return false
	}
	if equal(got, c.original) {
		return true
	}
	// The original may hold more than it marshals.
	want, err := Decode(c.data, c.codec.Type, c.codec.Decode)
	if err != nil {
		return false
	}
	if equal(got, want) {
		return true
	}
	// A value with a NaN or a func in it equals no other, so decoding without error must do.
	// That is not enough for the body of an extension, which may look like a map by chance.
	again, err := Decode(c.data, c.codec.Type, c.codec.Decode)
	return err == nil && !equal(want, again) && moved&inExtension == 0
}

func equal(a, b reflect.Value) bool { return reflect.DeepEqual(a.Interface(), b.Interface()) }

// levels has a bit for each depth of nesting. The upper half is for maps inside extensions.
type levels uint32

const (
	deepestLevel = 15 // it stands for all deeper ones too
	allLevels    = ^levels(0)
	inExtension  = allLevels &^ (1<<(deepestLevel+1) - 1)
)

// sortLevels sorts the maps at the chosen levels, and reports the levels at which that moved
// something. If there are none, it returns data itself.
func sortLevels(data []byte, chosen levels) (sorted []byte, moved levels) {
	s := sorter{data: data, chosen: chosen}
	for at := 0; at < len(data); {
		at = s.value(at, 0)
	}
	return s.data, s.moved
}

type sorter struct {
	data          []byte // a copy, from the first move on
	chosen, moved levels
	extensions    int    // how many are open
	entries       []span // of the maps that are open, innermost last
	scratch       []byte
}

// span is the place of one map entry in the data.
type span struct{ start, end int }

// value sorts the maps in the value at start, and returns its end.
func (s *sorter) value(start, depth int) (end int) {
	h, size := Token(s.data[start:])
	end = start + size
	switch h.Family {
	case Extension:
		kind, body := int8(s.data[start+h.Size-1]), s.data[start+h.Size:end]
		if kind >= 0 && len(body) > 0 && mayBeRead(kind, body[0]) && holdsValues(body, depth+1) {
			s.extensions++
			for at := start + h.Size; at < end; {
				at = s.value(at, depth+1)
			}
			s.extensions--
		}
	case Array:
		for range h.Length {
			end = s.value(end, depth+1)
		}
	case Map:
		outer := len(s.entries)
		for range h.Length {
			from := end
			end = s.value(s.value(from, depth+1), depth+1)
			s.entries = append(s.entries, span{from, end})
		}
		s.sort(s.entries[outer:], depth)
		s.entries = s.entries[:outer]
	}
	return end
}

func (s *sorter) sort(entries []span, depth int) {
	level := levels(1) << min(depth, deepestLevel)
	if s.extensions > 0 {
		level <<= deepestLevel + 1
	}
	if s.chosen&level == 0 || slices.IsSortedFunc(entries, s.compare) {
		return
	}
	if s.moved == 0 {
		s.data = bytes.Clone(s.data)
	}
	s.moved |= level
	start := entries[0].start
	slices.SortFunc(entries, s.compare)
	s.scratch = s.scratch[:0]
	for _, e := range entries {
		s.scratch = append(s.scratch, s.data[e.start:e.end]...)
	}
	copy(s.data[start:], s.scratch)
}

// compare orders entries by the text of their keys, as msgpack does where it sorts, and then by
// their bytes.
func (s *sorter) compare(a, b span) int {
	x, y := s.data[a.start:a.end], s.data[b.start:b.end]
	return cmp.Or(bytes.Compare(keyText(x), keyText(y)), bytes.Compare(x, y))
}

func keyText(entry []byte) []byte {
	if h, size := Token(entry); h.Family == String {
		return entry[h.Size:size]
	}
	return nil
}
