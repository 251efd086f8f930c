package ecs

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"sync/atomic"
)

// Prototype is a named set of component values from which entities are
// spawned. It belongs to no world. Once a world has used it, only
// [Prototype.Redefine] can change it, and any number of worlds and goroutines may share it.
type Prototype struct {
	name        string
	provisional componentDefaults          // what Provide has given it; they stand until it is first used
	current     atomic.Pointer[definition] // nil until then
}

// A definition is one version of a prototype, and never changes. An entity is labelled
// with the one that it took its values from, so a reload can tell which it has changed since.
type definition struct {
	prototype *Prototype
	defaults  componentDefaults
}

// componentDefaults are in the order in which they were first provided.
type componentDefaults []*componentDefault

func (ds componentDefaults) find(t reflect.Type) *componentDefault {
	for _, d := range ds {
		if d.goType == t {
			return d
		}
	}
	return nil
}

// defaults returns p's components as they are now.
func (p *Prototype) defaults() componentDefaults {
	if d := p.current.Load(); d != nil {
		return d.defaults
	}
	return p.provisional
}

// use returns p's definition, or nil if p is nil. Provide refuses p from then on.
func (p *Prototype) use() *definition {
	if p == nil {
		return nil
	}
	if p.current.Load() == nil {
		p.current.CompareAndSwap(nil, &definition{p, p.provisional})
	}
	return p.current.Load()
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
		for _, d := range p.defaults() {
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
	if p.current.Load() != nil {
		panic(fmt.Sprintf("ecs: prototype %q cannot change, because a world has used it", p.name))
	}
	if existing := p.find(t); existing != nil {
		existing.pointer.Elem().Set(clone(t, v).Elem())
		return
	}
	if isTransform(t) {
		p.provisional = slices.DeleteFunc(p.provisional, func(d *componentDefault) bool { return isTransform(d.goType) })
	}
	p.provisional = append(p.provisional, &componentDefault{goType: t, pointer: clone(t, v), flat: isFlat(t)})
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

func (p *Prototype) find(t reflect.Type) *componentDefault { return p.defaults().find(t) }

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
	from := p.use()
	w.label(e, from)
	w.enliven(e)
	for _, d := range from.defaults {
		d.addTo(w, e)
	}
}

// PrototypeOf returns the prototype that e is labelled with, or nil.
func (w *World) PrototypeOf(e Entity) *Prototype {
	if d := w.definitionOf(e); d != nil {
		return d.prototype
	}
	return nil
}

func (w *World) definitionOf(e Entity) *definition {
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
		w.label(e, p.use())
		delete(w.hiddenChanges, e)
	}
}

func (w *World) label(e Entity, d *definition) { *w.prototypes.Reach(e.Index()) = d }
