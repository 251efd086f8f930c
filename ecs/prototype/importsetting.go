package prototype

import (
	"reflect"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/fields"
	"github.com/tickwire/tickwire/internal/scene"
)

// A Setting is one thing that another program's file says about a component. Unless it removes the component, it adds it if it is missing.
type Setting struct {
	Component string
	// Field is the field that Value is for. If it is empty, Value is a mapping of fields, or null to set none.
	Field string
	// Value also gives the [Place] that errors report, so it needs one even if it is null.
	Value Value
	Mode  Mode
}

// Mode is what a [Setting] does with the value that is there already.
type Mode uint8

const (
	// ModeOverride changes a struct field by field and replaces other values, as Tickwire's own files do.
	ModeOverride Mode = iota
	// ModeReplace sets the value to zero first.
	ModeReplace
	// ModeExtend appends to a slice, and gives a map the keys that it lacks. It leaves any other value as it is.
	ModeExtend
	// ModeRemove leaves the component out.
	ModeRemove
)

// importState says which part of a Setting a filler is at.
type importState struct {
	by        *Importer // nil for our own files
	component string
	path      *fieldPath
	tag       reflect.StructTag
}

// fieldPath is the name of a field as the file has it, and those of the fields around it.
type fieldPath struct {
	name  string
	outer *fieldPath
}

// enter steps into a field of the struct t, and returns the state to go back to.
func (s *importState) enter(t reflect.Type, field fields.Field, name string) importState {
	outer := *s
	if s.by != nil {
		s.path, s.tag = &fieldPath{name, s.path}, t.FieldByIndex(field.Index).Tag
	}
	return outer
}

func (s *importState) skip(at Place, name string) {
	for p := s.path; p != nil; p = p.outer {
		name = p.name + "." + name
	}
	s.by.Skip(at, s.component, name)
}

// convert passes a value through the importer's Convert. It returns nil if there is nothing left to decode.
func (f *filler) convert(n *node, v reflect.Value) (*node, error) {
	if f.imported.by.Convert == nil {
		return n, nil
	}
	converted, err := f.imported.by.Convert(f.value(n), v, f.imported.tag)
	if err != nil {
		return nil, err
	}
	return converted.n, nil
}

func (f *filler) applySettings(w *ecs.World, im *Importer, settings []Setting, d *scene.Draft) error {
	defer func() { f.imported = importState{} }()
	for _, s := range settings {
		f.source, f.imported = source(s.Value.File), importState{by: im, component: s.Component}
		n := s.Value.node()
		if err := f.spend(n); err != nil {
			return err
		}
		switch t, registered := w.ComponentType(s.Component); {
		case !registered:
			im.Skip(s.Value.Place, s.Component, "")
		case s.Mode == ModeRemove:
			d.Remove(t)
		default:
			if err := f.applySetting(s, n, d.Edit(t)); err != nil {
				return within(t.Name(), err)
			}
		}
	}
	return nil
}

func (f *filler) applySetting(s Setting, n *node, component reflect.Value) error {
	var err error
	switch {
	case s.Field != "":
		err = f.setField(s, n, component)
	case !isNull(n):
		err = f.set(s.Mode, n, component)
	}
	if err != nil {
		return err
	}
	if err := checkIfTransform(component); err != nil {
		return f.errorf(n.line(), "%w", err)
	}
	return nil
}

func (f *filler) setField(s Setting, n *node, component reflect.Value) error {
	list := fieldsOf(&f.fields, component.Type())
	at, err := f.findField(list, &node{value: s.Field, at: n.at})
	if err != nil || at < 0 {
		return err
	}
	f.imported.enter(component.Type(), list[at], s.Field)
	return within(list[at].Name, f.set(s.Mode, n, component.FieldByIndex(list[at].Index)))
}

func (f *filler) set(mode Mode, n *node, v reflect.Value) error {
	switch mode {
	case ModeExtend:
		return f.extend(n, v)
	case ModeReplace:
		v.SetZero()
	}
	return f.fill(n, v)
}

func (f *filler) extend(n *node, v reflect.Value) error {
	more := reflect.New(v.Type()).Elem()
	if err := f.fill(n, more); err != nil {
		return err
	}
	switch {
	case v.Kind() == reflect.Slice:
		v.Set(reflect.AppendSlice(v, more))
	case v.Kind() != reflect.Map:
	case v.IsNil():
		v.Set(more)
	default:
		for key, value := range more.Seq2() {
			if !v.MapIndex(key).IsValid() {
				v.SetMapIndex(key, value)
			}
		}
	}
	return nil
}
