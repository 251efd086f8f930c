// Package prefetch asks the processor to start loading memory that will soon be needed.
//
// A tick visits a few thousand entities out of many, in no order, so most of its
// time would be spent waiting on one cache miss after another. Unlike an early
// read, a hint holds nothing up while it waits.
package prefetch

import "unsafe"

// Hint starts to load the cache line at p. It changes nothing, and p may be nil.
func Hint[T any](p *T) { hint(unsafe.Pointer(p)) }

// All is Hint for every cache line of a value.
func All[T any](p *T) { hintLines(unsafe.Pointer(p), (unsafe.Sizeof(*p)+CacheLine-1)/CacheLine) }

// Slice is Hint for every cache line of a slice's elements.
func Slice[T any](s []T) {
	if len(s) > 0 {
		hintLines(unsafe.Pointer(&s[0]), uintptr(len(s))*unsafe.Sizeof(s[0])/CacheLine+1)
	}
}

// Start is Hint for the first element that s has room for.
func Start[T any](s []T) { hint(unsafe.Pointer(unsafe.SliceData(s))) }

// CacheLine is the size of a cache line on the usual server processors.
const CacheLine = 64

// Distance is how many short iterations ahead a loop should hint.
const Distance = 40
