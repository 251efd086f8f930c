package container

import "github.com/tickwire/tickwire/internal/prefetch"

// A Buffer is a list that a client's update touches on every tick, and that is
// short except in bursts. Between them it lives in a small array, since those of
// many clients share a page of memory where large ones would each take their own.
// The large array is kept for the next burst, so that play allocates nothing.
type Buffer[T any] struct {
	Items []T
	spare []T // the array that is not in use
}

const (
	// BurstItems is room for a row of chunks, or for what a lost packet held.
	BurstItems = 256
	// keptItems is the most room that a buffer keeps for bursts. A join may need more than play does.
	keptItems = 2048
)

// NewBuffer returns a buffer whose small array has room for the usual number of items.
func NewBuffer[T any](usual int) Buffer[T] { return Buffer[T]{Items: make([]T, 0, usual)} }

// Push appends an item.
func (b *Buffer[T]) Push(item T) {
	if len(b.Items) == cap(b.Items) {
		b.grow()
	}
	b.Items = append(b.Items, item)
}

func (b *Buffer[T]) grow() {
	old := b.Items
	if cap(b.spare) > cap(old) {
		b.swap()
		return
	}
	b.Items = append(make([]T, 0, max(2*cap(old), BurstItems)), old...)
	if b.spare == nil {
		b.spare = old[:0]
	}
}

// Shrink goes back to the small array if a burst is over.
func (b *Buffer[T]) Shrink() {
	if b.spare == nil || cap(b.spare) >= cap(b.Items) || 2*len(b.Items) > cap(b.spare) {
		return
	}
	b.swap()
	if cap(b.spare) > keptItems {
		b.spare = make([]T, 0, keptItems)
	}
}

func (b *Buffer[T]) swap() { b.Items, b.spare = append(b.spare[:0], b.Items...), b.Items[:0] }

// A Queue is a buffer that is emptied from the front.
type Queue[T any] struct {
	buffer Buffer[T]
	head   int
}

// NewQueue is as [NewBuffer].
func NewQueue[T any](usual int) Queue[T] { return Queue[T]{buffer: NewBuffer[T](usual)} }

// Push appends an item.
func (q *Queue[T]) Push(item T) { q.buffer.Push(item) }

// Len returns the number of items.
func (q *Queue[T]) Len() int { return len(q.buffer.Items) - q.head }

// Items returns the items, oldest first.
func (q *Queue[T]) Items() []T { return q.buffer.Items[q.head:] }

// Take removes the first n items, which stay valid until Compact.
func (q *Queue[T]) Take(n int) []T {
	q.head += n
	return q.buffer.Items[q.head-n : q.head]
}

// Compact reclaims the room of the items that were taken, once they outnumber the rest.
func (q *Queue[T]) Compact() {
	b := &q.buffer
	if q.head >= q.Len() {
		b.Items, q.head = b.Items[:copy(b.Items, q.Items())], 0
		b.Shrink()
	}
}

// Prefetch starts to load both ends of the queue.
func (q *Queue[T]) Prefetch() {
	if items := q.Items(); len(items) > 0 {
		prefetch.Hint(&items[0])
		prefetch.Hint(&items[len(items)-1])
	}
}
