// Package typemap has a hash table whose keys are Go types.
//
// A game finds its stores, singletons and events by type many times in a tick. A Go map hashes and compares
// such a key through an interface, and spreads one lookup over several cache lines. Here it reads one.
package typemap

import (
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/tickwire/tickwire/internal/prefetch"
)

// A Key identifies a type within this process. It is the address of the type's descriptor.
type Key struct{ descriptor unsafe.Pointer }

// words is the layout of an interface value.
type words struct{ typ, data unsafe.Pointer }

// KeyOf returns the key of a type.
func KeyOf(t reflect.Type) Key { return Key{(*words)(unsafe.Pointer(&t)).data} }

// KeyOfValue returns the key of the type of a value, which must not be the nil interface.
func KeyOfValue(value any) Key { return Key{(*words)(unsafe.Pointer(&value)).typ} }

// A Map holds one value for each of some types. It only grows. The zero Map is empty.
type Map[V any] struct {
	slots []slot[V] // a power of two of them, probed in a row
	len   int
}

type slot[V any] struct {
	key   Key // zero in an empty slot
	value V
}

// Get returns a type's value, or the zero value if it has none.
func (m *Map[V]) Get(key Key) (value V) {
	if m.len > 0 {
		value = m.find(key).value
	}
	return value
}

// Add gives a value to a type, which must have none.
func (m *Map[V]) Add(key Key, value V) {
	m.Grow(1)
	*m.find(key) = slot[V]{key, value}
	m.len++
}

// Grow makes room for some more types.
func (m *Map[V]) Grow(more int) {
	needed := (m.len + more) * 4 / 3
	if needed < len(m.slots) {
		return
	}
	old := m.slots
	m.slots = make([]slot[V], 1<<bits.Len(uint(needed)))
	for _, s := range old {
		if s.key != (Key{}) {
			*m.find(s.key) = s
		}
	}
}

// find returns the slot of a key, or the empty one where it belongs.
func (m *Map[V]) find(key Key) *slot[V] {
	for at := uint64(uintptr(key.descriptor)) * 0x9E3779B97F4A7C15 >> 40; ; at++ {
		if s := &m.slots[at&uint64(len(m.slots)-1)]; s.key == key || s.key.descriptor == nil {
			return s
		}
	}
}

// Prefetch starts to load the table, if it is small enough for most of it to be read.
func (m *Map[V]) Prefetch() {
	if len(m.slots) <= maxPrefetchedSlots {
		prefetch.Slice(m.slots)
	}
}

const maxPrefetchedSlots = 64
