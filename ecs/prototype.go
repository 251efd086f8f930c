package ecs

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"sync/atomic"
)

// Prototype is a named set of component values from which entities are
// spawned. It belongs to no world. Once a world has used it, it cannot change,
// and any number of worlds and goroutines may share it.
type Prototype struct {
	name     string
	defaults []*componentDefault // in the order in which they were first provided
	used     atomic.Bool
}

// componentDefault is one of a prototype's components.
type componentDefault struct {
	goType  reflect.Type
	pointer reflect.Value // to the value
	flat    bool          // assignment copies all of it
}

func (d *componentDefault) addTo(w *World, e Entity) {
	pointer := d.pointer
	if !d.flat {
		pointer = clone(d.goType, pointer.Elem())
	}
	w.storageOf(d.goType).set(e, pointer.UnsafePointer())
}

// NewPrototype returns a prototype with no components.
func NewPrototype(name string) *Prototype { return &Prototype{name: name} }

// Name is the name that the prototype was created with.
func (p *Prototype) Name() string { return p.name }

// Values yields the prototype's components in the order in which they were
// first provided. They must not be changed.
func (p *Prototype) Values() iter.Seq[reflect.Value] {
	return func(yield func(reflect.Value) bool) {
		for _, d := range p.defaults {
			if !yield(d.pointer.Elem()) {
				return
			}
		}
	}
}

// Provide gives p a deep copy of a component, in place of any of the same
// type. A Transform and a Transform3 also replace each other. It panics if a world has already used p.
func Provide[T any](p *Prototype, v T) { p.provideFrom(&v) }

// provideFrom is Provide, given a *T.
func (p *Prototype) provideFrom(pointer any) {
	v := reflect.ValueOf(pointer).Elem()
	p.provide(v.Type(), v)
}

// provide is Provide for a value that can be assigned to a t.
func (p *Prototype) provide(t reflect.Type, v reflect.Value) {
	if p.used.Load() {
		panic(fmt.Sprintf("ecs: prototype %q cannot change, because a world has used it", p.name))
	}
	if existing := p.find(t); existing != nil {
		existing.pointer.Elem().Set(clone(t, v).Elem())
		return
	}
	if isTransform(t) {
		p.defaults = slices.DeleteFunc(p.defaults, func(d *componentDefault) bool { return isTransform(d.goType) })
	}
	p.defaults = append(p.defaults, &componentDefault{goType: t, pointer: clone(t, v), flat: isFlat(t)})
}

// Provided returns p's component of type T, which must not be changed. It
// returns nil if p has none or is nil.
func Provided[T any](p *Prototype) *T { return (*T)(p.provided((*T)(nil))) }

// provided is Provided, given a nil *T.
func (p *Prototype) provided(nilPointer any) address {
	if p == nil {
		return nil
	}
	if d := p.find(reflect.TypeOf(nilPointer).Elem()); d != nil {
		return d.pointer.UnsafePointer()
	}
	return nil
}

func (p *Prototype) find(t reflect.Type) *componentDefault {
	for _, d := range p.defaults {
		if d.goType == t {
			return d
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
	w.enlivenFrom(e, p)
	return e
}

func (w *World) enlivenFrom(e Entity, p *Prototype) {
	w.label(e, p)
	w.enliven(e)
	for _, d := range p.defaults {
		d.addTo(w, e)
	}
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
