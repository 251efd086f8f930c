package rawpack

import "reflect"

// What msgpack spends on a value in an interface, on the box around a string or a container, on
// a map, and on each of its entries.
const (
	valueBytes = 16
	boxBytes   = 24
	tableBytes = 336
	slotBytes  = 48
)

// An Estimator estimates the memory that MessagePack takes once it is decoded. The zero value is ready to use.
type Estimator struct{ shapes map[reflect.Type]*shape }

// DecodedBytes estimates the memory that well-formed data takes in a value of type t. That is at
// most what it takes as interfaces, slices and maps, so elements that are large structs take more.
func (e *Estimator) DecodedBytes(data []byte, t reflect.Type) int64 {
	var c census
	c.add(data, 0)
	untyped := valueBytes*c.values + boxBytes*c.boxes + c.payload + tableBytes*c.maps + slotBytes*c.entries
	s := e.shapeOf(t)
	if s.untyped {
		return untyped
	}
	typed := c.text + s.element*c.elements + s.pointee*c.values
	if s.repeatsMaps {
		typed += tableBytes*c.maps + s.slot*c.entries
	} else {
		// The other maps in the data are structs.
		typed += s.maps * (tableBytes + s.slot*c.longestMap)
	}
	return min(typed, untyped)
}

// census counts what some data holds.
type census struct {
	values, boxes             int64
	payload, text             int64 // the bytes after all tags, and those in strings and opaque extensions
	elements                  int64 // of all arrays
	maps, entries, longestMap int64
}

func (c *census) add(data []byte, depth int) {
	for len(data) > 0 {
		h, size := Token(data)
		kind, body, length := int8(data[h.Size-1]), data[h.Size:size], int64(h.Length)
		data = data[size:]
		c.values++
		c.payload += int64(h.Size - 1)
		switch {
		case h.Family == Scalar:
		case h.Family == Map:
			c.maps, c.entries, c.longestMap = c.maps+1, c.entries+length, max(c.longestMap, length)
		case h.Family == Array:
			c.boxes, c.elements = c.boxes+1, c.elements+length
		case h.Family == Extension && length > 0 && mayBeRead(kind, body[0]) && holdsValues(body, depth+1):
			c.add(body, depth+1)
		default:
			c.boxes, c.payload, c.text = c.boxes+1, c.payload+length, c.text+length
		}
	}
}

// shape is what a type, with its unexported fields, can keep of the data that it decodes.
type shape struct {
	untyped                bool  // it holds an interface
	element, pointee, slot int64 // the bytes of its largest slice element, target of a pointer, and map entry
	maps                   int64 // how many it holds, unless they repeat
	repeatsMaps            bool  // it can hold any number of maps
}

func (e *Estimator) shapeOf(t reflect.Type) *shape {
	if e.shapes == nil {
		e.shapes = map[reflect.Type]*shape{}
	}
	if e.shapes[t] == nil {
		e.shapes[t] = &shape{}
		e.shapes[t].add(t, false, map[reflect.Type]bool{})
	}
	return e.shapes[t]
}

// add takes in a type, which is repeated if it lies in a collection or behind a pointer. Those in seen are there already.
func (s *shape) add(t reflect.Type, repeated bool, seen map[reflect.Type]bool) {
	if repeated {
		if seen[t] {
			return
		}
		seen[t] = true
	}
	// No element counts for more than this, so that a product with a count cannot overflow.
	const largest = 1 << 20
	size := func(t reflect.Type) int64 { return int64(min(t.Size(), largest)) }
	switch t.Kind() {
	case reflect.Interface:
		s.untyped = true
	case reflect.Pointer:
		s.pointee = max(s.pointee, size(t.Elem()))
		s.add(t.Elem(), true, seen)
	case reflect.Slice:
		s.element = max(s.element, size(t.Elem()))
		s.add(t.Elem(), true, seen)
	case reflect.Array:
		s.add(t.Elem(), true, seen)
	case reflect.Map:
		s.maps++
		s.repeatsMaps = s.repeatsMaps || repeated
		s.slot = max(s.slot, 2*(size(t.Key())+size(t.Elem()))) // a table may be half empty
		s.add(t.Key(), true, seen)
		s.add(t.Elem(), true, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			s.add(field.Type, repeated, seen)
		}
	}
}
