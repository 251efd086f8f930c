package ecs

import "iter"

// The four loops below are one loop, written out for each number of components
// so that the compiler can inline it, with its body, into the caller.
//
// It walks the smallest required store and has three ways to fill a row, each
// slower than the last. Stores that are filled and emptied together have an
// entity in the same slot. Failing that, the direct index has it. A hole, a
// miss, a rare component and a filter are left to match, the only call.

// Query1 finds the entities that have one component and pass some filters.
// Make it once and keep it: creating a query allocates, and running it does not.
type Query1[A any] struct {
	query
	a *Store[A]
}

// NewQuery1 returns a query for the entities that have A.
func NewQuery1[A any](w *World, filters ...Filter) *Query1[A] {
	q := &Query1[A]{a: StoreOf[A](w)}
	q.query = newQuery(w, filters, q.a)
	return q
}

// All yields each matching entity with its row. The loop may change the world
// in any way. An entity that matches throughout is visited exactly once, one
// that no longer matches at its turn is skipped, and one that is spawned during
// the loop is not visited.
func (q *Query1[A]) All() iter.Seq2[Entity, Row1[A]] {
	return func(yield func(Entity, Row1[A]) bool) {
		var at walk
		for q.start(&at); at.nextPage(); {
			pageA := q.a.pageNear(at.first)
			for i := range min(pageSize, at.cells) {
				a := &pageA[i]
				e := a.entity
				if e.IsZero() || *q.objections != 0 {
					e = at.entities.at(i)
					var ok bool
					if a, ok = q.match(e); !ok {
						continue
					}
				}
				if !yield(e, Row1[A]{q, a}) {
					return
				}
			}
		}
	}
}

func (q *Query1[A]) match(e Entity) (a *cell[A], ok bool) {
	a = q.a.find(e)
	return a, q.accepts(e, a != nil)
}

// Query2 is Query1 for two components.
type Query2[A, B any] struct {
	query
	a *Store[A]
	b *Store[B]
}

// NewQuery2 returns a query for the entities that have A and B.
func NewQuery2[A, B any](w *World, filters ...Filter) *Query2[A, B] {
	q := &Query2[A, B]{a: StoreOf[A](w), b: StoreOf[B](w)}
	q.query = newQuery(w, filters, q.a, q.b)
	return q
}

// All yields each matching entity with its row, by the rules of Query1.All.
func (q *Query2[A, B]) All() iter.Seq2[Entity, Row2[A, B]] {
	return func(yield func(Entity, Row2[A, B]) bool) {
		var at walk
		for q.start(&at); at.nextPage(); {
			pageA, pageB := q.a.pageNear(at.first), q.b.pageNear(at.first)
			for i := range min(pageSize, at.cells) {
				a, b := &pageA[i], &pageB[i]
				e := a.entity
				if b.entity != e || e.IsZero() || *q.objections != 0 {
					e = at.entities.at(i)
					if a.entity != e {
						a = q.a.findDirect(e)
					}
					if b.entity != e {
						b = q.b.findDirect(e)
					}
					if a == nil || b == nil || e.IsZero() || *q.objections != 0 {
						var ok bool
						if a, b, ok = q.match(e); !ok {
							continue
						}
					}
				}
				if !yield(e, Row2[A, B]{q, a, b}) {
					return
				}
			}
		}
	}
}

func (q *Query2[A, B]) match(e Entity) (a *cell[A], b *cell[B], ok bool) {
	a, b = q.a.find(e), q.b.find(e)
	return a, b, q.accepts(e, a != nil, b != nil)
}

// Query3 is Query1 for three components.
type Query3[A, B, C any] struct {
	query
	a *Store[A]
	b *Store[B]
	c *Store[C]
}

// NewQuery3 returns a query for the entities that have A, B and C.
func NewQuery3[A, B, C any](w *World, filters ...Filter) *Query3[A, B, C] {
	q := &Query3[A, B, C]{a: StoreOf[A](w), b: StoreOf[B](w), c: StoreOf[C](w)}
	q.query = newQuery(w, filters, q.a, q.b, q.c)
	return q
}

// All yields each matching entity with its row, by the rules of Query1.All.
func (q *Query3[A, B, C]) All() iter.Seq2[Entity, Row3[A, B, C]] {
	return func(yield func(Entity, Row3[A, B, C]) bool) {
		var at walk
		for q.start(&at); at.nextPage(); {
			pageA, pageB, pageC := q.a.pageNear(at.first), q.b.pageNear(at.first), q.c.pageNear(at.first)
			for i := range min(pageSize, at.cells) {
				a, b, c := &pageA[i], &pageB[i], &pageC[i]
				e := a.entity
				if b.entity != e || c.entity != e || e.IsZero() || *q.objections != 0 {
					e = at.entities.at(i)
					if a.entity != e {
						a = q.a.findDirect(e)
					}
					if b.entity != e {
						b = q.b.findDirect(e)
					}
					if c.entity != e {
						c = q.c.findDirect(e)
					}
					if a == nil || b == nil || c == nil || e.IsZero() || *q.objections != 0 {
						var ok bool
						if a, b, c, ok = q.match(e); !ok {
							continue
						}
					}
				}
				if !yield(e, Row3[A, B, C]{q, a, b, c}) {
					return
				}
			}
		}
	}
}

func (q *Query3[A, B, C]) match(e Entity) (a *cell[A], b *cell[B], c *cell[C], ok bool) {
	a, b, c = q.a.find(e), q.b.find(e), q.c.find(e)
	return a, b, c, q.accepts(e, a != nil, b != nil, c != nil)
}

// Query4 is Query1 for four components.
type Query4[A, B, C, D any] struct {
	query
	a *Store[A]
	b *Store[B]
	c *Store[C]
	d *Store[D]
}

// NewQuery4 returns a query for the entities that have A, B, C and D.
func NewQuery4[A, B, C, D any](w *World, filters ...Filter) *Query4[A, B, C, D] {
	q := &Query4[A, B, C, D]{a: StoreOf[A](w), b: StoreOf[B](w), c: StoreOf[C](w), d: StoreOf[D](w)}
	q.query = newQuery(w, filters, q.a, q.b, q.c, q.d)
	return q
}

// All yields each matching entity with its row, by the rules of Query1.All.
func (q *Query4[A, B, C, D]) All() iter.Seq2[Entity, Row4[A, B, C, D]] {
	return func(yield func(Entity, Row4[A, B, C, D]) bool) {
		var at walk
		for q.start(&at); at.nextPage(); {
			pageA, pageB, pageC, pageD := q.a.pageNear(at.first), q.b.pageNear(at.first), q.c.pageNear(at.first), q.d.pageNear(at.first)
			for i := range min(pageSize, at.cells) {
				a, b, c, d := &pageA[i], &pageB[i], &pageC[i], &pageD[i]
				e := a.entity
				if b.entity != e || c.entity != e || d.entity != e || e.IsZero() || *q.objections != 0 {
					e = at.entities.at(i)
					if a.entity != e {
						a = q.a.findDirect(e)
					}
					if b.entity != e {
						b = q.b.findDirect(e)
					}
					if c.entity != e {
						c = q.c.findDirect(e)
					}
					if d.entity != e {
						d = q.d.findDirect(e)
					}
					if a == nil || b == nil || c == nil || d == nil || e.IsZero() || *q.objections != 0 {
						var ok bool
						if a, b, c, d, ok = q.match(e); !ok {
							continue
						}
					}
				}
				if !yield(e, Row4[A, B, C, D]{q, a, b, c, d}) {
					return
				}
			}
		}
	}
}

func (q *Query4[A, B, C, D]) match(e Entity) (a *cell[A], b *cell[B], c *cell[C], d *cell[D], ok bool) {
	a, b, c, d = q.a.find(e), q.b.find(e), q.c.find(e), q.d.find(e)
	return a, b, c, d, q.accepts(e, a != nil, b != nil, c != nil, d != nil)
}
