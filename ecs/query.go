package ecs

import "iter"

// The four loops below are one loop, written out for each number of components
// so that the compiler can inline it, with its body, into the caller.
//
// It walks the smallest required store, the lead, and finds each entity's other
// components in their direct indices. A hole, a miss, a rare component and a
// filter are left to match, the only call. What the loop reads from the walk is
// copied to variables first, so that it stays in registers.
//
// As in Store, the empty field of each query forbids converting it to other types.

// Query1 finds the entities that have one component and pass some filters.
// Make it once and keep it: creating a query allocates, and running it does not.
type Query1[A any] struct {
	_    [0]*Row1[A]
	core query
}

// NewQuery1 returns a query for the entities that have A.
func NewQuery1[A any](w *World, filters ...Filter) *Query1[A] {
	return (*Query1[A])(address(newQuery(w, filters, (*A)(nil))))
}

// All yields each matching entity with its row. The loop may change the world
// in any way. An entity that matches throughout is visited exactly once, one
// that no longer matches at its turn is skipped, and one that is spawned during
// the loop is not visited.
func (q *Query1[A]) All() iter.Seq2[Entity, Row1[A]] {
	return func(yield func(Entity, Row1[A]) bool) {
		var at walk
		for q.core.start(&at); at.nextBlock(); {
			first, bytes, stride, objections := at.first, at.bytes, at.stride, q.core.objections
			for offset := uintptr(0); offset < bytes; offset += stride {
				lead := first.after(offset)
				e := lead.entity
				var a address
				if e.IsZero() || *objections != 0 {
					var ok bool
					a, _, _, _, ok = q.core.match(&at, offset)
					if !ok {
						continue
					}
				} else {
					a = address(&lead.value)
				}
				if !yield(e, Row1[A]{&q.core, (*A)(a)}) {
					return
				}
			}
		}
	}
}

// Query2 is Query1 for two components.
type Query2[A, B any] struct {
	_    [0]*Row2[A, B]
	core query
}

// NewQuery2 returns a query for the entities that have A and B.
func NewQuery2[A, B any](w *World, filters ...Filter) *Query2[A, B] {
	return (*Query2[A, B])(address(newQuery(w, filters, (*A)(nil), (*B)(nil))))
}

// All yields each matching entity with its row, by the rules of Query1.All.
func (q *Query2[A, B]) All() iter.Seq2[Entity, Row2[A, B]] {
	return func(yield func(Entity, Row2[A, B]) bool) {
		var at walk
		for q.core.start(&at); at.nextBlock(); {
			first, bytes, stride, objections := at.first, at.bytes, at.stride, q.core.objections
			column, other := at.column, at.indices[0]
			for offset := uintptr(0); offset < bytes; offset += stride {
				lead := first.after(offset)
				e, i := lead.entity, uint(uint32(lead.entity.bits))
				var a, b address
				if i >= uint(len(other)) || other[i] == nil || *objections != 0 {
					var ok bool
					a, b, _, _, ok = q.core.match(&at, offset)
					if !ok {
						continue
					}
				} else if column == 0 {
					a, b = address(&lead.value), address(&other[i].value)
				} else {
					a, b = address(&other[i].value), address(&lead.value)
				}
				if !yield(e, Row2[A, B]{&q.core, (*A)(a), (*B)(b)}) {
					return
				}
			}
		}
	}
}

// Query3 is Query1 for three components.
type Query3[A, B, C any] struct {
	_    [0]*Row3[A, B, C]
	core query
}

// NewQuery3 returns a query for the entities that have A, B and C.
func NewQuery3[A, B, C any](w *World, filters ...Filter) *Query3[A, B, C] {
	return (*Query3[A, B, C])(address(newQuery(w, filters, (*A)(nil), (*B)(nil), (*C)(nil))))
}

// All yields each matching entity with its row, by the rules of Query1.All.
func (q *Query3[A, B, C]) All() iter.Seq2[Entity, Row3[A, B, C]] {
	return func(yield func(Entity, Row3[A, B, C]) bool) {
		var at walk
		for q.core.start(&at); at.nextBlock(); {
			first, bytes, stride, objections := at.first, at.bytes, at.stride, q.core.objections
			column, x, y := at.column, at.indices[0], at.indices[1]
			for offset := uintptr(0); offset < bytes; offset += stride {
				lead := first.after(offset)
				e, i := lead.entity, uint(uint32(lead.entity.bits))
				var a, b, c address
				if i >= uint(len(x)) || x[i] == nil ||
					i >= uint(len(y)) || y[i] == nil || *objections != 0 {
					var ok bool
					a, b, c, _, ok = q.core.match(&at, offset)
					if !ok {
						continue
					}
				} else {
					a, b, c = address(&lead.value), address(&x[i].value), address(&y[i].value)
					if column > 0 { // move the lead along to its position
						a, b = b, a
					}
					if column > 1 {
						b, c = c, b
					}
				}
				if !yield(e, Row3[A, B, C]{&q.core, (*A)(a), (*B)(b), (*C)(c)}) {
					return
				}
			}
		}
	}
}

// Query4 is Query1 for four components.
type Query4[A, B, C, D any] struct {
	_    [0]*Row4[A, B, C, D]
	core query
}

// NewQuery4 returns a query for the entities that have A, B, C and D.
func NewQuery4[A, B, C, D any](w *World, filters ...Filter) *Query4[A, B, C, D] {
	return (*Query4[A, B, C, D])(address(newQuery(w, filters, (*A)(nil), (*B)(nil), (*C)(nil), (*D)(nil))))
}

// All yields each matching entity with its row, by the rules of Query1.All.
func (q *Query4[A, B, C, D]) All() iter.Seq2[Entity, Row4[A, B, C, D]] {
	return func(yield func(Entity, Row4[A, B, C, D]) bool) {
		var at walk
		for q.core.start(&at); at.nextBlock(); {
			first, bytes, stride, objections := at.first, at.bytes, at.stride, q.core.objections
			column, x, y, z := at.column, at.indices[0], at.indices[1], at.indices[2]
			for offset := uintptr(0); offset < bytes; offset += stride {
				lead := first.after(offset)
				e, i := lead.entity, uint(uint32(lead.entity.bits))
				var a, b, c, d address
				if i >= uint(len(x)) || x[i] == nil ||
					i >= uint(len(y)) || y[i] == nil ||
					i >= uint(len(z)) || z[i] == nil || *objections != 0 {
					var ok bool
					a, b, c, d, ok = q.core.match(&at, offset)
					if !ok {
						continue
					}
				} else {
					a, b, c, d = address(&lead.value), address(&x[i].value), address(&y[i].value), address(&z[i].value)
					if column > 0 { // move the lead along to its position
						a, b = b, a
					}
					if column > 1 {
						b, c = c, b
					}
					if column > 2 {
						c, d = d, c
					}
				}
				if !yield(e, Row4[A, B, C, D]{&q.core, (*A)(a), (*B)(b), (*C)(c), (*D)(d)}) {
					return
				}
			}
		}
	}
}
