package ecs

import (
	"encoding"
	"reflect"
	"slices"
	"strconv"
)

// A merger makes a three-way merge of one entity's components: it applies what differs between
// two definitions of a prototype, wherever the entity has not made a change of its own.
type merger struct {
	component reflect.Type // the one in hand
	hidden    []changedPart
	entered   []uintptr // the pointers that lead to the value in hand, in case they form a loop
}

// hide records a change that the new definition is about to hide.
func (m *merger) hide(path string) { m.hidden = append(m.hidden, changedPart{m.component, path}) }

// reveal drops the record of a hidden change, and reports whether there was one.
func (m *merger) reveal(path string) bool {
	return m.revealWhere(func(p changedPart) bool { return p == changedPart{m.component, path} })
}

// revealComponent is reveal for every part of the component.
func (m *merger) revealComponent() bool {
	return m.revealWhere(func(p changedPart) bool { return p.component == m.component })
}

func (m *merger) revealWhere(match func(changedPart) bool) bool {
	before := len(m.hidden)
	m.hidden = slices.DeleteFunc(m.hidden, match)
	return len(m.hidden) < before
}

// merge updates live, and reports whether it changed. The three are addressable, and old and next
// differ. Their path is the numbers of the fields that lead to them.
func (m *merger) merge(live, old, next reflect.Value, path string) bool {
	switch t := live.Type(); {
	case mergesByField(t):
		return m.mergeFields(live, old, next, path)
	case t.Kind() == reflect.Pointer && mergesByField(t.Elem()) && !live.IsNil() && !old.IsNil() && !next.IsNil():
		return m.mergeTargets(live, old, next, path)
	}
	wasHidden := m.reveal(path)
	if wasHidden || !sameValue(live, old) {
		if sameValue(live, next) {
			m.hide(path)
		}
		return false
	}
	c := cloner{home: m.component.PkgPath()}
	live.Set(c.copyOf(next).Elem())
	return true
}

func (m *merger) mergeFields(live, old, next reflect.Value, path string) (changed bool) {
	for i := range live.NumField() {
		if sameValue(old.Field(i), next.Field(i)) {
			continue
		}
		took := m.merge(settableField(live, i), settableField(old, i), settableField(next, i), path+"."+strconv.Itoa(i))
		changed = changed || took
	}
	return changed
}

// mergeTargets merges into a copy of what live points to, since the game may have shared that with other entities.
func (m *merger) mergeTargets(live, old, next reflect.Value, path string) (changed bool) {
	if slices.Contains(m.entered, live.Pointer()) {
		return false
	}
	m.entered = append(m.entered, live.Pointer())
	target := reflect.New(live.Type().Elem())
	target.Elem().Set(live.Elem())
	changed = m.mergeFields(target.Elem(), old.Elem(), next.Elem(), path)
	m.entered = m.entered[:len(m.entered)-1]
	if changed {
		live.Set(target)
	}
	return changed
}

// settableField goes by address, which lifts reflect's ban on setting unexported fields.
func settableField(v reflect.Value, i int) reflect.Value {
	field := v.Field(i)
	return reflected(field.Type(), field.Addr().UnsafePointer())
}

// mergesByField reports whether t is a struct whose fields each mean something alone. Half of one
// direction, rotation or colour and half of another would be a value that nobody asked for.
func mergesByField(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t == reflect.TypeFor[Vec2]() || t == reflect.TypeFor[Vec3]() || t == reflect.TypeFor[Quat]() {
		return false
	}
	open := false
	for i := range t.NumField() {
		f := t.Field(i)
		if f.Anonymous && unmarshalsItself(f.Type) {
			return true // the method that t has is that field's
		}
		open = open || f.IsExported() || f.Anonymous
	}
	return open && !unmarshalsItself(t)
}

func unmarshalsItself(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) || p.Implements(reflect.TypeFor[encoding.BinaryUnmarshaler]())
}
