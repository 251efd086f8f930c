package ecs

import "iter"

// The four loops below are one loop, written out for each number of components
// so that the compiler can inline it, with its body, into the caller.
//
// It walks the smallest required store. Stores that are filled and emptied
// together keep an entity in the same slot, so it tries that slot in each store
// before it turns to the store's index.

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
		lead, end := q.lead()
		for first := uint32(0); first < end; first += pageSize {
			entities := lead.roster(first)
			pageA := q.a.pageNear(first)
			for i := range min(pageSize, end-first) {
				e := entities.at(i)
				if e.IsZero() {
					continue
				}
				a := &pageA[i]
				if a.entity != e {
					if a = q.a.find(e); a == nil && !q.optional[0] {
						continue
					}
				}
				if q.selective() && !q.accepts(e) {
					continue
				}
				if !yield(e, Row1[A]{q, a}) {
					return
				}
			}
		}
	}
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
		lead, end := q.lead()
		for first := uint32(0); first < end; first += pageSize {
			entities := lead.roster(first)
			pageA, pageB := q.a.pageNear(first), q.b.pageNear(first)
			for i := range min(pageSize, end-first) {
				e := entities.at(i)
				if e.IsZero() {
					continue
				}
				a, b := &pageA[i], &pageB[i]
				if a.entity != e {
					if a = q.a.find(e); a == nil && !q.optional[0] {
						continue
					}
				}
				if b.entity != e {
					if b = q.b.find(e); b == nil && !q.optional[1] {
						continue
					}
				}
				if q.selective() && !q.accepts(e) {
					continue
				}
				if !yield(e, Row2[A, B]{q, a, b}) {
					return
				}
			}
		}
	}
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
		lead, end := q.lead()
		for first := uint32(0); first < end; first += pageSize {
			entities := lead.roster(first)
			pageA, pageB, pageC := q.a.pageNear(first), q.b.pageNear(first), q.c.pageNear(first)
			for i := range min(pageSize, end-first) {
				e := entities.at(i)
				if e.IsZero() {
					continue
				}
				a, b, c := &pageA[i], &pageB[i], &pageC[i]
				if a.entity != e {
					if a = q.a.find(e); a == nil && !q.optional[0] {
						continue
					}
				}
				if b.entity != e {
					if b = q.b.find(e); b == nil && !q.optional[1] {
						continue
					}
				}
				if c.entity != e {
					if c = q.c.find(e); c == nil && !q.optional[2] {
						continue
					}
				}
				if q.selective() && !q.accepts(e) {
					continue
				}
				if !yield(e, Row3[A, B, C]{q, a, b, c}) {
					return
				}
			}
		}
	}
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
		lead, end := q.lead()
		for first := uint32(0); first < end; first += pageSize {
			entities := lead.roster(first)
			pageA, pageB, pageC, pageD := q.a.pageNear(first), q.b.pageNear(first), q.c.pageNear(first), q.d.pageNear(first)
			for i := range min(pageSize, end-first) {
				e := entities.at(i)
				if e.IsZero() {
					continue
				}
				a, b, c, d := &pageA[i], &pageB[i], &pageC[i], &pageD[i]
				if a.entity != e {
					if a = q.a.find(e); a == nil && !q.optional[0] {
						continue
					}
				}
				if b.entity != e {
					if b = q.b.find(e); b == nil && !q.optional[1] {
						continue
					}
				}
				if c.entity != e {
					if c = q.c.find(e); c == nil && !q.optional[2] {
						continue
					}
				}
				if d.entity != e {
					if d = q.d.find(e); d == nil && !q.optional[3] {
						continue
					}
				}
				if q.selective() && !q.accepts(e) {
					continue
				}
				if !yield(e, Row4[A, B, C, D]{q, a, b, c, d}) {
					return
				}
			}
		}
	}
}
