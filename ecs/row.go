package ecs

// Row1 holds one entity's component from a Query1. It is valid until the tick ends.
type Row1[A any] struct {
	query *Query1[A]
	a     *cell[A]
}

// A returns the component, or nil if it is Optional and absent.
func (r Row1[A]) A() *A { return r.a.get() }

// MutA is A, and dirties the component.
func (r Row1[A]) MutA() *A { return r.query.a.mut(r.a) }

// Row2 holds one entity's components from a Query2. It is valid until the tick ends.
type Row2[A, B any] struct {
	query *Query2[A, B]
	a     *cell[A]
	b     *cell[B]
}

// A returns the first component, or nil if it is Optional and absent.
func (r Row2[A, B]) A() *A { return r.a.get() }

// MutA is A, and dirties the component.
func (r Row2[A, B]) MutA() *A { return r.query.a.mut(r.a) }

// B returns the second component, or nil if it is Optional and absent.
func (r Row2[A, B]) B() *B { return r.b.get() }

// MutB is B, and dirties the component.
func (r Row2[A, B]) MutB() *B { return r.query.b.mut(r.b) }

// Row3 holds one entity's components from a Query3. It is valid until the tick ends.
type Row3[A, B, C any] struct {
	query *Query3[A, B, C]
	a     *cell[A]
	b     *cell[B]
	c     *cell[C]
}

// A returns the first component, or nil if it is Optional and absent.
func (r Row3[A, B, C]) A() *A { return r.a.get() }

// MutA is A, and dirties the component.
func (r Row3[A, B, C]) MutA() *A { return r.query.a.mut(r.a) }

// B returns the second component, or nil if it is Optional and absent.
func (r Row3[A, B, C]) B() *B { return r.b.get() }

// MutB is B, and dirties the component.
func (r Row3[A, B, C]) MutB() *B { return r.query.b.mut(r.b) }

// C returns the third component, or nil if it is Optional and absent.
func (r Row3[A, B, C]) C() *C { return r.c.get() }

// MutC is C, and dirties the component.
func (r Row3[A, B, C]) MutC() *C { return r.query.c.mut(r.c) }

// Row4 holds one entity's components from a Query4. It is valid until the tick ends.
type Row4[A, B, C, D any] struct {
	query *Query4[A, B, C, D]
	a     *cell[A]
	b     *cell[B]
	c     *cell[C]
	d     *cell[D]
}

// A returns the first component, or nil if it is Optional and absent.
func (r Row4[A, B, C, D]) A() *A { return r.a.get() }

// MutA is A, and dirties the component.
func (r Row4[A, B, C, D]) MutA() *A { return r.query.a.mut(r.a) }

// B returns the second component, or nil if it is Optional and absent.
func (r Row4[A, B, C, D]) B() *B { return r.b.get() }

// MutB is B, and dirties the component.
func (r Row4[A, B, C, D]) MutB() *B { return r.query.b.mut(r.b) }

// C returns the third component, or nil if it is Optional and absent.
func (r Row4[A, B, C, D]) C() *C { return r.c.get() }

// MutC is C, and dirties the component.
func (r Row4[A, B, C, D]) MutC() *C { return r.query.c.mut(r.c) }

// D returns the fourth component, or nil if it is Optional and absent.
func (r Row4[A, B, C, D]) D() *D { return r.d.get() }

// MutD is D, and dirties the component.
func (r Row4[A, B, C, D]) MutD() *D { return r.query.d.mut(r.d) }
