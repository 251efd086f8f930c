package ecs

import (
	"reflect"
	"unsafe"
)

// This file is all that the package knows of how components lie in memory.
//
// Go compiles generic code again for every component type, and a game may have
// a thousand. So the storage handles values by address, and Store and the
// queries only convert between an address and a pointer to their own type.

// address points to a component's value, or is nil. It may be converted only
// to and from a pointer to that component's type.
type address = unsafe.Pointer

// header is all that is known about one component.
type header struct {
	entity Entity // zero in a hole
	stamp  Tick   // when it was last dirtied, or drainedStamp
	slot   uint32
}

// cell is a header and the start of the value that follows it, so that checking,
// dirtying and writing a small component touch the same cache line. A cell
// exists only inside a block, and is never copied whole.
type cell struct {
	header
	value byte // only its address is used
}

// valueOffset is a multiple of every alignment that a Go type can have.
const valueOffset = int(unsafe.Offsetof(cell{}.value))

// after returns the cell that lies some bytes further on in the same block.
func (c *cell) after(bytes uintptr) *cell { return (*cell)(unsafe.Add(address(c), bytes)) }

// at returns the cell in a slot that the table has room for.
func (t *table) at(slot uint32) *cell {
	return (*cell)(unsafe.Add(address(t.pages[slot>>pageShift]), uintptr(slot%pageSize)*t.stride))
}

// dirty adds the cell of a value to this tick's changes, unless the value is
// nil or is listed already. It repeats markBusy because each query compiles
// it many times, and a nested call would add to the cost of each.
func (s *storage) dirty(value address) {
	if value == nil {
		return
	}
	if c := (*cell)(unsafe.Add(value, -valueOffset)); c.stamp != s.tick {
		if s.tick == 0 {
			s.tick, s.nextBusy, s.world.firstBusy = s.world.tick, s.world.firstBusy, storageLink(s.id)+1
		}
		c.stamp = s.tick
		s.changed = append(s.changed, c)
	}
}

// layout describes the cells of one component type.
type layout struct {
	block    reflect.Type // a slice of cells with their values
	stride   uintptr      // from one cell to the next
	size     uintptr      // of a value
	pointers []uintptr    // the offsets of the pointers in a value
}

func layoutOf(t reflect.Type) layout {
	// Go pads a struct that ends in an empty field, so even the address of an
	// empty value stays inside its block.
	whole := reflect.StructOf([]reflect.StructField{
		{Name: "Header", Type: reflect.TypeFor[header]()},
		{Name: "Value", Type: t},
	})
	return layout{block: reflect.SliceOf(whole), stride: whole.Size(), size: t.Size(), pointers: appendPointers(nil, t, 0)}
}

// appendPointers appends the offsets of the pointers in a t that lies at an offset.
func appendPointers(offsets []uintptr, t reflect.Type, at uintptr) []uintptr {
	switch t.Kind() {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Map, reflect.Chan, reflect.Func, reflect.String, reflect.Slice:
		return append(offsets, at)
	case reflect.Interface:
		return append(offsets, at, at+unsafe.Sizeof(address(nil)))
	case reflect.Struct:
		for f := range t.Fields() {
			offsets = appendPointers(offsets, f.Type, at+f.Offset)
		}
	case reflect.Array:
		inElement := appendPointers(nil, t.Elem(), at)
		for i := 0; i < t.Len() && len(inElement) > 0; i++ {
			for _, offset := range inElement {
				offsets = append(offsets, offset+uintptr(i)*t.Elem().Size())
			}
		}
	}
	return offsets
}

// allocate returns the first of n zero cells in one block. The block has their
// Go type, so the garbage collector follows the pointers in their values.
func (l *layout) allocate(n int) *cell {
	return (*cell)(reflect.MakeSlice(l.block, n, n).UnsafePointer())
}

// assign copies one value over another. It first writes each pointer as a
// pointer, because a collection in progress must be told of every such write.
// Copying the bytes then leaves those words as they are.
func (l *layout) assign(to, from address) {
	for _, offset := range l.pointers {
		*(*address)(unsafe.Add(to, offset)) = *(*address)(unsafe.Add(from, offset))
	}
	copy(unsafe.Slice((*byte)(to), l.size), unsafe.Slice((*byte)(from), l.size))
}

// zero clears n adjacent cells with their values. Pointers go first, as in assign.
func (l *layout) zero(first *cell, n uintptr) {
	for _, offset := range l.pointers {
		for i := range n {
			*(*address)(unsafe.Add(address(&first.after(i*l.stride).value), offset)) = nil
		}
	}
	clear(unsafe.Slice((*byte)(unsafe.Pointer(first)), n*l.stride))
}

// reflected returns the addressable value of type t at an address.
func reflected(t reflect.Type, value address) reflect.Value {
	return reflect.NewAt(t, value).Elem()
}
