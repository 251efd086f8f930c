package ecs

import "reflect"

// isFlat reports whether assigning a value of type t leaves nothing for clone to do.
func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		return false
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if !isFlat(t.Field(i).Type) {
				return false
			}
		}
	}
	return true
}

// clone returns a pointer to a t that is a deep copy of v, by the rules that SpawnFrom states.
func clone(t reflect.Type, v reflect.Value) reflect.Value {
	p := reflect.New(t)
	p.Elem().Set(v)
	c := cloner{home: t.PkgPath()}
	c.detach(p.Elem())
	return p
}

type cloner struct {
	home string // the package of the component's type
	// copies keeps shared and circular references in the same shape.
	copies map[reference]reflect.Value
}

type reference struct {
	goType  reflect.Type
	address uintptr
	length  int
}

// follows reports whether a field is the component's to copy. Another package
// may rely on the identity of what its private fields point to.
func (c *cloner) follows(f reflect.StructField) bool {
	return f.IsExported() || f.PkgPath == c.home
}

// opaque reports whether t is a struct that is private to another package
// throughout. A pointer to one is a handle, like *Prototype, and is shared.
func (c *cloner) opaque(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for i := range t.NumField() {
		if c.follows(t.Field(i)) {
			return false
		}
	}
	return true
}

// detach replaces all that the addressable v refers to with copies.
func (c *cloner) detach(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if f := v.Type().Field(i); c.follows(f) {
				// Going by address lifts reflect's ban on setting unexported fields.
				c.detach(reflected(f.Type, v.Field(i).Addr().UnsafePointer()))
			}
		}
	case reflect.Array:
		c.detachElements(v)
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(c.copyOf(v.Elem()).Elem())
		}
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if !v.IsNil() {
			v.Set(c.copyTarget(v))
		}
	}
}

func (c *cloner) detachElements(v reflect.Value) {
	if isFlat(v.Type().Elem()) {
		return
	}
	for i := range v.Len() {
		c.detach(v.Index(i))
	}
}

// copyOf returns a pointer to a deep copy of v.
func (c *cloner) copyOf(v reflect.Value) reflect.Value {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	c.detach(p.Elem())
	return p
}

// copyTarget returns a pointer, slice or map like v, with contents of its own.
func (c *cloner) copyTarget(v reflect.Value) reflect.Value {
	t := v.Type()
	ref := reference{goType: t, address: v.Pointer()}
	if t.Kind() == reflect.Slice {
		ref.length = v.Len()
	}
	if known, ok := c.copies[ref]; ok {
		return known
	}
	if c.copies == nil {
		c.copies = map[reference]reflect.Value{}
	}
	switch t.Kind() {
	case reflect.Slice:
		c.copies[ref] = reflect.MakeSlice(t, v.Len(), v.Len())
		reflect.Copy(c.copies[ref], v)
		c.detachElements(c.copies[ref])
	case reflect.Map:
		c.copies[ref] = reflect.MakeMapWithSize(t, v.Len())
		for key, value := range v.Seq2() {
			c.copies[ref].SetMapIndex(key, c.copyOf(value).Elem())
		}
	default:
		if c.opaque(t.Elem()) {
			return v
		}
		c.copies[ref] = reflect.New(t.Elem())
		c.copies[ref].Elem().Set(v.Elem())
		c.detach(c.copies[ref].Elem())
	}
	return c.copies[ref]
}
