package replication

// A buffer is a list that a client's update touches on every tick, and that is
// short except in bursts. Between them it lives in a small array, since those of
// many clients share a page of memory where large ones would each take their own.
// The large array is kept for the next burst, so that play allocates nothing.
type buffer[T any] struct {
	items []T
	spare []T // the array that is not in use
}

const (
	// burstItems is room for a row of chunks, or for what a lost packet held.
	burstItems = 256
	// keptItems is the most room that a buffer keeps for bursts. A join may need more than play does.
	keptItems = 2048
)

func newBuffer[T any](usual int) buffer[T] { return buffer[T]{items: make([]T, 0, usual)} }

func (b *buffer[T]) push(item T) {
	if len(b.items) == cap(b.items) {
		b.grow()
	}
	b.items = append(b.items, item)
}

func (b *buffer[T]) grow() {
	old := b.items
	if cap(b.spare) > cap(old) {
		b.swap()
		return
	}
	b.items = append(make([]T, 0, max(2*cap(old), burstItems)), old...)
	if b.spare == nil {
		b.spare = old[:0]
	}
}

// shrink goes back to the small array once a burst is over.
func (b *buffer[T]) shrink() {
	if cap(b.spare) < cap(b.items) && 2*len(b.items) <= cap(b.spare) && b.spare != nil {
		if b.swap(); cap(b.spare) > keptItems {
			b.spare = make([]T, 0, keptItems)
		}
	}
}

func (b *buffer[T]) swap() { b.items, b.spare = append(b.spare[:0], b.items...), b.items[:0] }

// A fifo is a buffer that is emptied from the front.
type fifo[T any] struct {
	buffer[T]
	head int
}

func (q *fifo[T]) len() int     { return len(q.items) - q.head }
func (q *fifo[T]) waiting() []T { return q.items[q.head:] }

// take removes the first n items, which stay valid until tidy.
func (q *fifo[T]) take(n int) []T {
	q.head += n
	return q.items[q.head-n : q.head]
}

func (q *fifo[T]) tidy() {
	if q.head >= q.len() {
		q.items, q.head = q.items[:copy(q.items, q.waiting())], 0
		q.shrink()
	}
}
