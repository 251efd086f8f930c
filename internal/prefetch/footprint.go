package prefetch

import (
	"reflect"
	"unsafe"
)

// A Footprint lists the pieces of memory that one job reads, such as taking in one client's packet. They lead
// from one to the next, so each would be a wait of its own. With their addresses at hand, they load together.
type Footprint struct {
	starts [maxPieces]unsafe.Pointer
	lines  [maxPieces]uint8
	len    uint8
}

// A Duplex is the footprints of one client's incoming packet, and of its outgoing one.
type Duplex struct{ In, Out Footprint }

const (
	// maxPieces is the most pieces that a footprint holds. It ignores any more.
	maxPieces = 12
	// maxPieceLines is how much of a larger piece is loaded.
	maxPieceLines = 16
)

// Add adds a value to a footprint.
func Add[T any](f *Footprint, p *T) { f.add(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// AddSlice adds the elements of a slice.
func AddSlice[T any](f *Footprint, s []T) {
	if len(s) > 0 {
		f.add(unsafe.Pointer(&s[0]), uintptr(len(s))*unsafe.Sizeof(s[0]))
	}
}

// AddBehind adds the value that an interface points to. It does nothing if the interface holds no pointer.
func AddBehind[I comparable](f *Footprint, i I) {
	if v := reflect.ValueOf(i); v.Kind() == reflect.Pointer && !v.IsNil() {
		f.add(v.UnsafePointer(), v.Type().Elem().Size())
	}
}

func (f *Footprint) add(p unsafe.Pointer, size uintptr) {
	if size > 0 && f.len < maxPieces {
		lines := (uintptr(p)%CacheLine + size + CacheLine - 1) / CacheLine
		f.starts[f.len], f.lines[f.len] = p, uint8(min(lines, maxPieceLines))
		f.len++
	}
}

// Hint starts to load all the pieces.
func (f *Footprint) Hint() {
	for n, start := range f.starts[:f.len] {
		hintLines(start, uintptr(f.lines[n]))
	}
}
