package ecs

import "iter"

// The four loops below are one loop, written out for each number of components
// so that the compiler can inline it, with its body, into the caller.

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
		for q.core.start(&at); q.core.nextPage(&at); {
			for i := range min(pageSize, at.cells) {
				a := at.pages[0].at(i)
				e, valueA := a.entity, a.value()
				if e.IsZero() || *q.core.objections != 0 {
					if e = q.core.match(&at, i, nil); e.IsZero() {
						continue
					}
					valueA = at.values[0]
				}
				if !yield(e, Row1[A]{&q.core, (*A)(valueA)}) {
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
		var batches [2]batch
		for q.core.start(&at); q.core.nextPage(&at); {
			for i := range min(pageSize, at.cells) {
				var a, b *cell
				if at.gathered {
					a, b = batches[0][i], batches[1][i]
				} else {
					a, b = at.pages[0].at(i), at.pages[1].at(i)
				}
				e, valueA, valueB := a.entity, a.value(), b.value()
				if b.entity != e || e.IsZero() || *q.core.objections != 0 {
					if e = q.core.match(&at, i, batches[:]); e.IsZero() {
						continue
					}
					valueA, valueB = at.values[0], at.values[1]
				}
				if !yield(e, Row2[A, B]{&q.core, (*A)(valueA), (*B)(valueB)}) {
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
		var batches [3]batch
		for q.core.start(&at); q.core.nextPage(&at); {
			for i := range min(pageSize, at.cells) {
				var a, b, c *cell
				if at.gathered {
					a, b, c = batches[0][i], batches[1][i], batches[2][i]
				} else {
					a, b, c = at.pages[0].at(i), at.pages[1].at(i), at.pages[2].at(i)
				}
				e, valueA, valueB, valueC := a.entity, a.value(), b.value(), c.value()
				if b.entity != e || c.entity != e || e.IsZero() || *q.core.objections != 0 {
					if e = q.core.match(&at, i, batches[:]); e.IsZero() {
						continue
					}
					valueA, valueB, valueC = at.values[0], at.values[1], at.values[2]
				}
				if !yield(e, Row3[A, B, C]{&q.core, (*A)(valueA), (*B)(valueB), (*C)(valueC)}) {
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
		var batches [4]batch
		for q.core.start(&at); q.core.nextPage(&at); {
			for i := range min(pageSize, at.cells) {
				var a, b, c, d *cell
				if at.gathered {
					a, b, c, d = batches[0][i], batches[1][i], batches[2][i], batches[3][i]
				} else {
					a, b, c, d = at.pages[0].at(i), at.pages[1].at(i), at.pages[2].at(i), at.pages[3].at(i)
				}
				e, valueA, valueB, valueC, valueD := a.entity, a.value(), b.value(), c.value(), d.value()
				if b.entity != e || c.entity != e || d.entity != e || e.IsZero() || *q.core.objections != 0 {
					if e = q.core.match(&at, i, batches[:]); e.IsZero() {
						continue
					}
					valueA, valueB, valueC, valueD = at.values[0], at.values[1], at.values[2], at.values[3]
				}
				if !yield(e, Row4[A, B, C, D]{&q.core, (*A)(valueA), (*B)(valueB), (*C)(valueC), (*D)(valueD)}) {
					return
				}
			}
		}
	}
}
