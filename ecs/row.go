package ecs

// Row1 holds one entity's component from a Query1. It is valid until the tick ends.
type Row1[A any] struct {
	query *query
	a     *A
}

// A returns the component, or nil if it is Optional and absent.
func (r Row1[A]) A() *A { return r.a }

// MutA is A, and dirties the component.
func (r Row1[A]) MutA() *A {
	r.query.row[0].dirty(address(r.a))
	return r.a
}

// Row2 holds one entity's components from a Query2. It is valid until the tick ends.
type Row2[A, B any] struct {
	query *query
	a     *A
	b     *B
}

// A returns the first component, or nil if it is Optional and absent.
func (r Row2[A, B]) A() *A { return r.a }

// MutA is A, and dirties the component.
func (r Row2[A, B]) MutA() *A {
	r.query.row[0].dirty(address(r.a))
	return r.a
}

// B returns the second component, or nil if it is Optional and absent.
func (r Row2[A, B]) B() *B { return r.b }

// MutB is B, and dirties the component.
func (r Row2[A, B]) MutB() *B {
	r.query.row[1].dirty(address(r.b))
	return r.b
}

// Row3 holds one entity's components from a Query3. It is valid until the tick ends.
type Row3[A, B, C any] struct {
	query *query
	a     *A
	b     *B
	c     *C
}

// A returns the first component, or nil if it is Optional and absent.
func (r Row3[A, B, C]) A() *A { return r.a }

// MutA is A, and dirties the component.
func (r Row3[A, B, C]) MutA() *A {
	r.query.row[0].dirty(address(r.a))
	return r.a
}

// B returns the second component, or nil if it is Optional and absent.
func (r Row3[A, B, C]) B() *B { return r.b }

// MutB is B, and dirties the component.
func (r Row3[A, B, C]) MutB() *B {
	r.query.row[1].dirty(address(r.b))
	return r.b
}

// C returns the third component, or nil if it is Optional and absent.
func (r Row3[A, B, C]) C() *C { return r.c }

// MutC is C, and dirties the component.
func (r Row3[A, B, C]) MutC() *C {
	r.query.row[2].dirty(address(r.c))
	return r.c
}

// Row4 holds one entity's components from a Query4. It is valid until the tick ends.
type Row4[A, B, C, D any] struct {
	query *query
	a     *A
	b     *B
	c     *C
	d     *D
}

// A returns the first component, or nil if it is Optional and absent.
func (r Row4[A, B, C, D]) A() *A { return r.a }

// MutA is A, and dirties the component.
func (r Row4[A, B, C, D]) MutA() *A {
	r.query.row[0].dirty(address(r.a))
	return r.a
}

// B returns the second component, or nil if it is Optional and absent.
func (r Row4[A, B, C, D]) B() *B { return r.b }

// MutB is B, and dirties the component.
func (r Row4[A, B, C, D]) MutB() *B {
	r.query.row[1].dirty(address(r.b))
	return r.b
}

// C returns the third component, or nil if it is Optional and absent.
func (r Row4[A, B, C, D]) C() *C { return r.c }

// MutC is C, and dirties the component.
func (r Row4[A, B, C, D]) MutC() *C {
	r.query.row[2].dirty(address(r.c))
	return r.c
}

// D returns the fourth component, or nil if it is Optional and absent.
func (r Row4[A, B, C, D]) D() *D { return r.d }

// MutD is D, and dirties the component.
func (r Row4[A, B, C, D]) MutD() *D {
	r.query.row[3].dirty(address(r.d))
	return r.d
}
