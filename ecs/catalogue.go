package ecs

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// TypeOptions says how files treat a component type.
type TypeOptions struct {
	// Save has the component written to saves.
	Save bool
}

// ComponentType is a registered component type of one world, for loaders and
// inspectors that learn of types at run time. Game code uses a Store.
type ComponentType struct {
	store anyStore
	name  string
	saved bool
}

type catalogue struct {
	byID   []*ComponentType // nil for a type without a name
	byName map[string]*ComponentType
}

func (c *catalogue) add(s anyStore, name string, saved bool) {
	if c.byName == nil {
		c.byName = map[string]*ComponentType{}
	}
	t := &ComponentType{store: s, name: name, saved: saved}
	c.byID = extend(c.byID, uint32(s.ID()))
	c.byID[s.ID()], c.byName[name] = t, t
}

func (c *catalogue) find(id ComponentID) *ComponentType {
	if int(id) >= len(c.byID) {
		return nil
	}
	return c.byID[id]
}

// Register gives T the name by which files know it. Transform, Map, Grid and
// Paused are registered in every world, and saved.
//
// A type may be registered again under the same name, and is saved if any of
// the calls asks for that. A second name for a type, or a second type for a
// name, fails with ErrDuplicate.
func Register[T any](w *World, name string, o TypeOptions) error {
	goType := reflect.TypeFor[T]()
	if name == "" {
		return fmt.Errorf("%w: component type %v needs a name", ErrInvalid, goType)
	}
	if t, ok := w.ComponentType(name); ok {
		if t.Type() != goType {
			return fmt.Errorf("%w: component name %q is used by both %v and %v", ErrDuplicate, name, t.Type(), goType)
		}
		t.saved = t.saved || o.Save
		return nil
	}
	s := StoreOf[T](w)
	if t := w.catalogue.find(s.id); t != nil {
		return fmt.Errorf("%w: component type %v is named both %q and %q", ErrDuplicate, goType, t.name, name)
	}
	w.catalogue.add(s, name, o.Save)
	return nil
}

// ComponentType returns the type that was registered under a name.
func (w *World) ComponentType(name string) (*ComponentType, bool) {
	t, ok := w.catalogue.byName[name]
	return t, ok
}

// ComponentTypes yields the registered types, sorted by name.
func (w *World) ComponentTypes() iter.Seq[*ComponentType] {
	return sortedByName(slices.Clone(w.catalogue.byID))
}

// ComponentsOf yields the registered types of e's components, sorted by name.
func (w *World) ComponentsOf(e Entity) iter.Seq[*ComponentType] {
	var types []*ComponentType
	for id := range w.ComponentIDs(e) {
		types = append(types, w.catalogue.find(id))
	}
	return sortedByName(types)
}

func sortedByName(types []*ComponentType) iter.Seq[*ComponentType] {
	types = slices.DeleteFunc(types, func(t *ComponentType) bool { return t == nil })
	slices.SortFunc(types, func(a, b *ComponentType) int { return strings.Compare(a.name, b.name) })
	return slices.Values(types)
}

// Name is the name that the type was registered under.
func (t *ComponentType) Name() string { return t.name }

// Saved reports whether saves include the component.
func (t *ComponentType) Saved() bool { return t.saved }

// ID is the same as the ID of the type's Store.
func (t *ComponentType) ID() ComponentID { return t.store.ID() }

// Type is the component's Go type.
func (t *ComponentType) Type() reflect.Type { return t.store.valueType() }

// Get returns e's component itself, addressable and valid until the tick ends,
// or the zero Value if e has none. It does not dirty the component.
func (t *ComponentType) Get(e Entity) reflect.Value { return t.store.getValue(e) }

// Set is Store.Set, and reports whether e took the value. It panics unless v
// is of the component's type.
func (t *ComponentType) Set(e Entity, v reflect.Value) bool { return t.store.setValue(e, v) }

// Remove is Store.Remove.
func (t *ComponentType) Remove(e Entity) bool { return t.store.Remove(e) }

// Provide is the function Provide for a value of this type, and panics for any
// other. The prototype can still be used in any world.
func (t *ComponentType) Provide(p *Prototype, v reflect.Value) { t.store.provide(p, v) }

func (s *Store[T]) valueType() reflect.Type { return reflect.TypeFor[T]() }

func (s *Store[T]) getValue(e Entity) reflect.Value {
	return reflect.ValueOf(s.Get(e)).Elem()
}

func (s *Store[T]) setValue(e Entity, v reflect.Value) bool {
	return s.Set(e, valueAs[T](v)) != nil
}

func (s *Store[T]) provide(p *Prototype, v reflect.Value) { Provide(p, valueAs[T](v)) }

func valueAs[T any](v reflect.Value) T {
	value, ok := reflect.TypeAssert[T](v)
	if !ok {
		panic(fmt.Sprintf("ecs: a value of type %v was given for a component of type %v", v.Type(), reflect.TypeFor[T]()))
	}
	return value
}
