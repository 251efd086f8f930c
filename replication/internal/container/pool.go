package container

import "github.com/tickwire/tickwire/internal/paged"

// A Pool numbers values from 1, and reuses those that are freed. Number 0 stays
// the zero value. A pointer to a value is good for the life of the pool.
type Pool[T any] struct {
	values paged.Array[T]
	last   uint32
	free   []uint32
}

// Len returns how many values are in use.
func (p *Pool[T]) Len() int { return int(p.last) - len(p.free) }

// Take returns a value that is not in use, as its last user left it.
func (p *Pool[T]) Take() (n uint32, value *T) {
	if top := len(p.free) - 1; top >= 0 {
		n, p.free = p.free[top], p.free[:top]
	} else {
		p.last++
		n = p.last
	}
	return n, p.values.Reach(n)
}

// At returns the value with a number that Take gave, or the zero value for 0.
func (p *Pool[T]) At(n uint32) *T { return p.values.Reach(n) }

// Free gives a value back.
func (p *Pool[T]) Free(n uint32) { p.free = append(p.free, n) }
