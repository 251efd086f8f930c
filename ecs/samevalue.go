package ecs

import (
	"math"
	"reflect"
)

// sameValue reports whether two values of one type are deeply equal. Unlike reflect.DeepEqual, it
// always finds a value equal to its own copy, NaNs and functions included, and an empty list or map equal to nil.
func sameValue(a, b reflect.Value) bool {
	var c comparer
	return c.same(a, b)
}

type comparer struct {
	// seen holds the pairs of references that have been followed, so that a loop ends.
	seen map[[2]reference]bool
}

func (c *comparer) same(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		return a.Float() == b.Float() || math.IsNaN(a.Float()) && math.IsNaN(b.Float())
	case reflect.Func:
		return a.Pointer() == b.Pointer()
	case reflect.Struct:
		for i := range a.NumField() {
			if !c.same(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Array:
		return c.sameElements(a, b)
	case reflect.Slice:
		return a.Len() == b.Len() && (c.met(a, b) || c.sameElements(a, b))
	case reflect.Map:
		return a.Len() == b.Len() && (c.met(a, b) || c.sameEntries(a, b))
	case reflect.Pointer:
		if a.IsNil() || b.IsNil() || a.Type() == reflect.TypeFor[*Prototype]() {
			return a.Pointer() == b.Pointer()
		}
		return c.met(a, b) || c.same(a.Elem(), b.Elem())
	case reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		return a.Elem().Type() == b.Elem().Type() && c.same(a.Elem(), b.Elem())
	}
	return a.Equal(b)
}

// met reports whether two references need not be followed: they are the same one, or have been followed before.
func (c *comparer) met(a, b reflect.Value) bool {
	length := 0
	if a.Kind() == reflect.Slice {
		length = a.Len()
	}
	pair := [2]reference{{a.Type(), a.Pointer(), length}, {b.Type(), b.Pointer(), length}}
	if pair[0] == pair[1] || c.seen[pair] {
		return true
	}
	if c.seen == nil {
		c.seen = map[[2]reference]bool{}
	}
	c.seen[pair] = true
	return false
}

func (c *comparer) sameElements(a, b reflect.Value) bool {
	for i := range a.Len() {
		if !c.same(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return true
}

func (c *comparer) sameEntries(a, b reflect.Value) bool {
	for it := a.MapRange(); it.Next(); {
		other := b.MapIndex(it.Key())
		if !other.IsValid() || !c.same(it.Value(), other) {
			return false
		}
	}
	return true
}
