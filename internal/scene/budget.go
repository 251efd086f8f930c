package scene

import (
	"fmt"
	"reflect"
	"runtime"
	"runtime/metrics"

	"github.com/tickwire/tickwire/ecs"
)

// MaxMemory is how much memory one load may keep, by estimate. With its garbage, a load then
// stays under 3 GiB.
const MaxMemory = 2304 << 20

const (
	// A load that keeps less than pacedFrom can leave its garbage to the collector, which lets the
	// heap double. A larger one collects before what it keeps and its garbage reach pacedHeap.
	pacedFrom = 768 << 20
	pacedHeap = MaxMemory + 256<<20
	// paceSteps is how many small steps pass between two looks at the heap.
	paceSteps = 1024
)

// ErrMemory means that a load would pass MaxMemory.
var ErrMemory = fmt.Errorf("loading would take more than %d MiB of memory", MaxMemory>>20)

// A Budget estimates the memory of one load before it is allocated. The estimate follows from the
// file and the game's types alone, so a file that loads once always does. The zero value is ready
// to use, and a nil Budget has no limit.
type Budget struct {
	used, peak int64
	steps      int
	collected  uint64 // how much the process had allocated at the last collection
}

// Used is the memory spent so far.
func (b *Budget) Used() int64 {
	if b == nil {
		return 0
	}
	return b.used
}

// Spend accounts for memory that the load is about to allocate and keep.
func (b *Budget) Spend(bytes int64) error {
	err := b.Borrow(bytes)
	if err == nil && b != nil {
		b.used += bytes
	}
	return err
}

// Borrow checks that there is room for memory that the load is about to need for a moment.
func (b *Budget) Borrow(bytes int64) error {
	if b == nil {
		return nil
	}
	if bytes > MaxMemory-b.used {
		return ErrMemory
	}
	b.peak = max(b.peak, b.used+bytes)
	if bytes >= 1<<20 {
		b.steps = paceSteps
	}
	b.Pace()
	return nil
}

// Pace marks a step that made a little garbage. In a very large load it runs the collector now and then.
func (b *Budget) Pace() {
	if b == nil || b.peak < pacedFrom {
		return
	}
	b.steps++
	if b.steps < paceSteps {
		return
	}
	b.steps = 0
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	if allocated := sample[0].Value.Uint64(); allocated-b.collected > uint64(pacedHeap-b.peak) {
		runtime.GC()
		b.collected = allocated
	}
}

// rewind gives back what was spent after Used returned used.
func (b *Budget) rewind(used int64) {
	if b != nil {
		b.used = used
	}
}

// What a world spends on an entity with a transform, and on a component besides its value.
const (
	EntityBytes    = 192
	ComponentBytes = 48
)

func componentBytes(t reflect.Type) int64 {
	if t == reflect.TypeFor[ecs.Transform]() {
		return 0 // EntityBytes has it
	}
	return ComponentBytes + ValueBytes(t, 1)
}

// ValueBytes estimates n values of type t. Any result past MaxMemory stands for all larger ones.
func ValueBytes(t reflect.Type, n int) int64 {
	return min(min(int64(t.Size()), MaxMemory+1)*min(int64(n), MaxMemory+1), MaxMemory+1)
}

// MapBytes estimates a map of type t with n entries. Its table has 8 slots or more, and may be half empty.
func MapBytes(t reflect.Type, n int) int64 {
	const header = 48
	if n == 0 {
		return header
	}
	slots := max(2*n, 8)
	return header + int64(slots) + ValueBytes(t.Key(), slots) + ValueBytes(t.Elem(), slots)
}

// ownedBytes estimates what a deep copy of v allocates besides v itself. It follows exported
// fields only, since a copy may share the others.
func ownedBytes(v reflect.Value, seen map[uintptr]bool) (bytes int64) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if v.IsNil() || seen[v.Pointer()] {
			return 0
		}
		seen[v.Pointer()] = true
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			bytes = ValueBytes(v.Elem().Type(), 1) + ownedBytes(v.Elem(), seen)
		}
	case reflect.Slice:
		bytes = ValueBytes(v.Type().Elem(), v.Len()) + elementBytes(v, seen)
	case reflect.Array:
		bytes = elementBytes(v, seen)
	case reflect.Map:
		bytes = MapBytes(v.Type(), v.Len())
		for _, value := range v.Seq2() {
			bytes += ownedBytes(value, seen)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() || field.Anonymous {
				bytes += ownedBytes(value, seen)
			}
		}
	}
	return bytes
}

func elementBytes(list reflect.Value, seen map[uintptr]bool) (bytes int64) {
	if list.Type().Elem().Kind() < reflect.Array { // numbers and booleans own nothing
		return 0
	}
	for i := range list.Len() {
		bytes += ownedBytes(list.Index(i), seen)
	}
	return bytes
}
