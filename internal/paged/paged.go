// Package paged has an array that grows without moving.
//
// A slice that is appended to leaves several times its size to the collector. That
// is nothing for one world, but a load test fills a thousand at once, and the
// first touch of each page of memory is then most of what it spends.
package paged

const (
	pageShift = 7
	pageSize  = 1 << pageShift
)

// An Array is a run of values that start as zero. The zero Array is empty.
type Array[T any] struct {
	pages []*[pageSize]T
}

// Has reports whether the array reaches index i.
func (a *Array[T]) Has(i uint32) bool { return uint(i>>pageShift) < uint(len(a.pages)) }

// At returns the value at an index that the array has. The pointer is good for the array's life.
func (a *Array[T]) At(i uint32) *T { return &a.pages[i>>pageShift][i%pageSize] }

// Reach is At for any index. It extends the array as far as it must.
func (a *Array[T]) Reach(i uint32) *T {
	for !a.Has(i) {
		a.pages = append(a.pages, new([pageSize]T))
	}
	return a.At(i)
}
