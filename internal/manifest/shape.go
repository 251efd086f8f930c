package manifest

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is a way of encoding a value. The package comment of codegen/wire gives the bytes of each.
type Kind uint8

// The kinds.
const (
	Bool Kind = iota + 1
	Int
	Uint
	Float
	Complex
	String
	Bytes
	ByteArray
	Entity
	Time
	// Custom is a type that marshals itself.
	Custom
	Array
	Slice
	Map
	Pointer
	Struct
)

// A Shape is a wire type. Shapes form a graph, with cycles where types are recursive.
type Shape struct {
	Kind Kind
	// Name is that of a type with no parts, such as "int16" or "binary(netip.Addr)".
	Name string
	// Bits is the width of an Int, a Uint, a Float or a Complex.
	Bits int
	// Step is what a Float is rounded to, or zero.
	Step float64
	// Len is the length of an Array or a ByteArray.
	Len int
	// Max is the longest that a String, Bytes, a Slice or a Map may be, or zero for no limit.
	Max int
	// Key is a Map's. Elem is the element of an Array or a Slice, the value of a Map, or what a Pointer points at.
	// For Bytes and a ByteArray it is a uint8, so that they can be mapped on to wider integers.
	Key, Elem *Shape
	Members   []Member
}

// A Member is a field of a Struct.
type Member struct {
	Name  string
	Shape *Shape
}

// Nillable reports whether an encoding can be nil. A pointer to such a value puts it in an array of one.
func (s *Shape) Nillable() bool {
	return s.Kind == Pointer || s.Kind == Entity || s.Kind == Custom && strings.HasPrefix(s.Name, "msgpack(")
}

// Contains reports whether match holds for the shape or for any within it.
func (s *Shape) Contains(match func(*Shape) bool) bool {
	seen := map[*Shape]bool{}
	var visit func(*Shape) bool
	visit = func(s *Shape) bool {
		if s == nil || seen[s] {
			return false
		}
		seen[s] = true
		return match(s) || visit(s.Key) || visit(s.Elem) || slices.ContainsFunc(s.Members, func(m Member) bool { return visit(m.Shape) })
	}
	return visit(s)
}

// Quantised reports whether the wire rounds any float of the shape.
func (s *Shape) Quantised() bool { return s.Contains(func(s *Shape) bool { return s.Step != 0 }) }

// String names the shape for a message, without its parts.
func (s *Shape) String() string {
	switch s.Kind {
	case ByteArray:
		return fmt.Sprintf("bytes[%d]", s.Len)
	case Array:
		return fmt.Sprintf("an array of %d", s.Len)
	case Slice:
		return "a slice"
	case Map:
		return "a map"
	case Pointer:
		return "a pointer"
	case Struct:
		return "a struct"
	default:
		quoted := fmt.Sprintf("%.100q", s.Name)
		return quoted[1 : len(quoted)-1]
	}
}
