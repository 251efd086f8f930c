package schema

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
)

// This file is the package's only use of unsafe.

// Opaque stands for any of a game's types.
type Opaque = seam.Opaque

// newValue returns a new variable of a type, and a pointer to it.
func newValue(t reflect.Type) (reflect.Value, *Opaque) {
	p := reflect.New(t)
	return p.Elem(), (*Opaque)(p.UnsafePointer())
}

// mustBe panics unless T is the type that an opaque pointer really has.
func mustBe[T any](actual reflect.Type) {
	if want := reflect.TypeFor[T](); want != actual {
		panic(fmt.Sprintf("replication: a %v was used as a %v", actual, want))
	}
}

// InputAs returns the variable in v, which must be an I.
func InputAs[I any](v InputValue) *I {
	mustBe[I](v.Type.GoType)
	return (*I)(unsafe.Pointer(v.value))
}

// StateAs returns the state that a column holds, which must be an S.
func StateAs[S any](c *Column) *S {
	mustBe[S](c.Type.StateType)
	return (*S)(unsafe.Pointer(c.state()))
}

// OpaqueOf returns a pointer to a value of the column's component, which must be a T.
func OpaqueOf[T any](c *Column, component *T) *Opaque {
	mustBe[T](c.Type.GoType)
	return (*Opaque)(unsafe.Pointer(component))
}

// A floatField is the place of a float within a component.
type floatField struct {
	offset uintptr
	narrow bool // it is a float32
}

func (f floatField) get(component *Opaque) float64 {
	p := unsafe.Add(unsafe.Pointer(component), f.offset)
	if f.narrow {
		return float64(*(*float32)(p))
	}
	return *(*float64)(p)
}

func (f floatField) set(component *Opaque, v float64) {
	p := unsafe.Add(unsafe.Pointer(component), f.offset)
	if f.narrow {
		*(*float32)(p) = float32(v)
	} else {
		*(*float64)(p) = v
	}
}

// Quats yields each ecs.Quat that the column's state holds by value.
func (c *Column) Quats(yield func(*ecs.Quat) bool) {
	state := c.state()
	s := c.scratch
	if s.quats == nil {
		s.quats = appendQuats([]uintptr{}, c.Type.StateType, 0)
	}
	for _, offset := range s.quats {
		if !yield((*ecs.Quat)(unsafe.Add(unsafe.Pointer(state), offset))) {
			return
		}
	}
}

// HasQuats reports whether Quats yields any.
func (c *Column) HasQuats() bool {
	for range c.Quats {
		return true
	}
	return false
}

// appendQuats appends the offsets of the Quats that a type holds by value.
func appendQuats(dst []uintptr, t reflect.Type, offset uintptr) []uintptr {
	switch {
	case t == reflect.TypeFor[ecs.Quat]():
		dst = append(dst, offset)
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			dst = appendQuats(dst, field.Type, offset+field.Offset)
		}
	case t.Kind() == reflect.Array:
		for _, first := range appendQuats(nil, t.Elem(), offset) {
			for i := range uintptr(t.Len()) {
				dst = append(dst, first+i*t.Elem().Size())
			}
		}
	}
	return dst
}
