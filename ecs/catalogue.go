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
	// Save includes the component in saves.
	Save bool
}

// ComponentType is a registered component type of one world, for loaders and
// inspectors that learn of types at run time. Game code uses a Store.
type ComponentType struct {
	store *storage
	name  string
	saved bool
}

// Games could use the name Transform3 before it was built in. So the built-in type always answers
// to its long name, and gives up the short one to any other type that is registered under it.
const (
	transform3Name     = "Transform3"
	transform3LongName = "tickwire.Transform3"
)

type catalogue struct {
	byID   []*ComponentType // nil for a type without a name
	byName map[string]*ComponentType
}

func (c *catalogue) add(s *storage, name string, saved bool) {
	if c.byName == nil {
		c.byName = map[string]*ComponentType{}
	}
	t := &ComponentType{store: s, name: name, saved: saved}
	c.byID = extend(c.byID, uint32(s.id))
	c.byID[s.id], c.byName[name] = t, t
}

func (c *catalogue) find(id ComponentID) *ComponentType {
	if int(id) >= len(c.byID) {
		return nil
	}
	return c.byID[id]
}

// Register gives T the name by which files know it. Transform, Transform3, Map, Grid and Paused are registered in every
// world, and saved. A game may take the name "Transform3" for a type of its own, and the built-in one is then
// "tickwire.Transform3".
//
// A type may be registered again under the same name, and is saved if any of the calls asks for that. A second name for
// a type, or a second type for a name, fails with [ErrDuplicate]. An empty name fails with [ErrInvalid].
func Register[T any](w *World, name string, o TypeOptions) error {
	return w.register(reflect.TypeOf((*T)(nil)).Elem(), name, o)
}

func (w *World) register(goType reflect.Type, name string, o TypeOptions) error {
	if name == "" {
		return fmt.Errorf("%w: component type %v needs a name", ErrInvalid, goType)
	}
	t, taken := w.ComponentType(name)
	yields := name == transform3Name && t.store == &w.transforms3.core && goType != t.Type()
	if taken && !yields {
		if t.Type() != goType {
			return fmt.Errorf("%w: component name %q is used by both %v and %v", ErrDuplicate, name, t.Type(), goType)
		}
		t.saved = t.saved || o.Save
		return nil
	}
	s := w.storageOf(goType)
	if named := w.catalogue.find(s.id); named != nil {
		return fmt.Errorf("%w: component type %v is named both %q and %q", ErrDuplicate, goType, named.name, name)
	}
	if yields {
		t.name = transform3LongName
	}
	w.catalogue.add(s, name, o.Save)
	return nil
}

// ComponentType returns the type that was registered under a name.
func (w *World) ComponentType(name string) (*ComponentType, bool) {
	if name == transform3LongName {
		return w.catalogue.find(w.transforms3.ID()), true
	}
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
func (t *ComponentType) ID() ComponentID { return t.store.id }

// Type is the component's Go type.
func (t *ComponentType) Type() reflect.Type { return t.store.goType }

// Get returns e's component itself, addressable and valid until the tick ends,
// or the zero Value if e has none. It does not dirty the component.
func (t *ComponentType) Get(e Entity) reflect.Value {
	value := t.store.get(e)
	if value == nil {
		return reflect.Value{}
	}
	return reflected(t.Type(), value)
}

// Set is like [Store.Set], and reports whether the component was set. It panics unless v is of the component's type.
func (t *ComponentType) Set(e Entity, v reflect.Value) bool {
	v = t.checked(v)
	value, announce := t.store.put(e)
	if value != nil {
		reflected(t.Type(), value).Set(v)
	}
	if announce {
		t.store.announce(e)
	}
	return value != nil
}

// Remove is Store.Remove.
func (t *ComponentType) Remove(e Entity) bool { return t.store.remove(e) }

// Provide is like the function [Provide], and panics unless v is of the component's type. The prototype can still be
// used in any world.
func (t *ComponentType) Provide(p *Prototype, v reflect.Value) { p.provide(t.Type(), t.checked(v)) }

// checked returns v as a type assertion to the component's type would, and
// panics where that would fail.
func (t *ComponentType) checked(v reflect.Value) reflect.Value {
	if !v.CanInterface() {
		panic(fmt.Sprintf("ecs: the value given for a component of type %v comes from an unexported field", t.Type()))
	}
	if v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	if want := t.Type(); v.Type() != want && (want.Kind() != reflect.Interface || !v.Type().Implements(want)) {
		panic(fmt.Sprintf("ecs: a value of type %v was given for a component of type %v", v.Type(), want))
	}
	return v
}
