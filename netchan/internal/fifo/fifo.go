// Package fifo has a queue whose items lie side by side, and which allocates nothing at a steady length.
package fifo

// A Queue is a first-in, first-out list. The zero value is empty.
type Queue[T any] struct {
	items []T
	head  int
}

// Items returns the items, oldest first. The slice is valid until the next Push.
func (q *Queue[T]) Items() []T { return q.items[q.head:] }

// Len returns the number of items.
func (q *Queue[T]) Len() int { return len(q.items) - q.head }

// Push adds items at the back. Before it grows, it reuses the front if half of the room is free there.
func (q *Queue[T]) Push(items ...T) {
	if len(q.items)+len(items) > cap(q.items) && q.head >= q.Len() {
		q.items, q.head = q.items[:copy(q.items, q.Items())], 0
	}
	q.items = append(q.items, items...)
}

// Drop removes the oldest n items.
func (q *Queue[T]) Drop(n int) {
	q.head += n
	if q.head == len(q.items) {
		q.items, q.head = q.items[:0], 0
	}
}

// Release frees the memory of an empty queue that has room for more than kept items.
func (q *Queue[T]) Release(kept int) {
	if q.Len() == 0 && cap(q.items) > kept {
		*q = Queue[T]{}
	}
}
