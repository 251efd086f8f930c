package ecs

import (
	"fmt"
	"iter"
	"reflect"
	"sync/atomic"
)

// Prototype is a named set of component values from which entities are
// spawned. It belongs to no world. Once a world has used it, it cannot change,
// and any number of worlds and goroutines may share it.
type Prototype struct {
	name     string
	defaults []anyDefault // in the order in which they were first provided
	used     atomic.Bool
}

// anyDefault is a componentDefault of a type that the caller does not know.
type anyDefault interface {
	addTo(w *World, e Entity)
	reflected() reflect.Value
}

type componentDefault[T any] struct {
	value T
	flat  bool // assignment copies all of it
}

func (d *componentDefault[T]) addTo(w *World, e Entity) {
	if d.flat {
		StoreOf[T](w).Set(e, d.value)
	} else {
		StoreOf[T](w).Set(e, clone(d.value))
	}
}

func (d *componentDefault[T]) reflected() reflect.Value { return reflect.ValueOf(&d.value).Elem() }

// NewPrototype returns a prototype with no components.
func NewPrototype(name string) *Prototype { return &Prototype{name: name} }

// Name is the name that the prototype was created with.
func (p *Prototype) Name() string { return p.name }

// Values yields the prototype's components in the order in which they were
// first provided. They must not be changed.
func (p *Prototype) Values() iter.Seq[reflect.Value] {
	return func(yield func(reflect.Value) bool) {
		for _, d := range p.defaults {
			if !yield(d.reflected()) {
				return
			}
		}
	}
}

// Provide gives p a deep copy of a component, in place of any of the same
// type. It panics if a world has already used p.
func Provide[T any](p *Prototype, v T) {
	if p.used.Load() {
		panic(fmt.Sprintf("ecs: prototype %q cannot change, because a world has used it", p.name))
	}
	if existing := Provided[T](p); existing != nil {
		*existing = clone(v)
		return
	}
	p.defaults = append(p.defaults, &componentDefault[T]{value: clone(v), flat: isFlat(reflect.TypeFor[T]())})
}

// Provided returns p's component of type T, which must not be changed. It
// returns nil if p has none or is nil.
func Provided[T any](p *Prototype) *T {
	if p == nil {
		return nil
	}
	for _, d := range p.defaults {
		if typed, ok := d.(*componentDefault[T]); ok {
			return &typed.value
		}
	}
	return nil
}

// SpawnFrom spawns an entity, labelled with p, and adds a deep copy of each of
// p's components in the order in which they were provided.
//
// The copy follows pointers, slices, maps and interfaces. It shares functions,
// channels, map keys, and whatever a package other than the component's own
// keeps in unexported fields, such as the location of a time.Time.
func (w *World) SpawnFrom(p *Prototype) Entity {
	if p == nil {
		panic("ecs: SpawnFrom was given a nil prototype")
	}
	e := w.allocate()
	w.label(e, p)
	w.enliven(e)
	for _, d := range p.defaults {
		d.addTo(w, e)
	}
	return e
}

// PrototypeOf returns the prototype that e is labelled with, or nil.
func (w *World) PrototypeOf(e Entity) *Prototype {
	if !w.Alive(e) || !w.prototypes.Has(e.Index()) {
		return nil
	}
	return *w.prototypes.At(e.Index())
}

// SetPrototype labels e with p, or with nothing if p is nil, and leaves its
// components alone. It is for code that rebuilds an entity, as replicas and
// saves do, and belongs in the tick of the spawn.
func (w *World) SetPrototype(e Entity, p *Prototype) {
	if w.Alive(e) && p != w.PrototypeOf(e) {
		w.label(e, p)
	}
}

func (w *World) label(e Entity, p *Prototype) {
	// Reading first keeps worlds on different cores from fighting over the flag.
	if p != nil && !p.used.Load() {
		p.used.Store(true)
	}
	*w.prototypes.Reach(e.Index()) = p
}
