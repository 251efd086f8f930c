// Package fields is the view of Go types that the file formats share: which
// fields a struct has, what they are called in a file, and which types stand
// for one value rather than for their parts.
package fields

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/ecs"
)

// Field is an exported field of a struct, or of a struct embedded in it.
type Field struct {
	Name     string // in files
	Index    []int  // for reflect.Value.FieldByIndex; never passes through a pointer
	Unsaved  bool   // tagged save:"-"
	Deadline bool   // tagged save:"deadline"
}

// Cache remembers the fields of each struct. The zero value works. It belongs
// to one goroutine.
type Cache struct {
	known map[reflect.Type][]Field
}

// Of returns the fields of the struct t in declaration order. The fields of
// embedded structs are promoted; one that Go would hide or find ambiguous is
// called "Embedded.Field" instead, so that every field stays within reach.
func (c *Cache) Of(t reflect.Type) []Field {
	list, ok := c.known[t]
	if !ok {
		if c.known == nil {
			c.known = map[reflect.Type][]Field{}
		}
		list = qualify(t, collect(t, Field{}))
		c.known[t] = list
	}
	return list
}

// collect lists the fields of t, which is embedded as outer. They inherit its tag.
func collect(t reflect.Type, outer Field) []Field {
	var list []Field
	for i := range t.NumField() {
		f := t.Field(i)
		field := Field{
			Name:     tagName(f),
			Index:    append(slices.Clone(outer.Index), i),
			Unsaved:  outer.Unsaved || f.Tag.Get("save") == "-",
			Deadline: outer.Deadline || f.Tag.Get("save") == "deadline",
		}
		switch {
		case field.Name == "" && promotes(f):
			list = append(list, collect(f.Type, field)...)
		case f.IsExported():
			if field.Name == "" {
				field.Name = f.Name
			}
			list = append(list, field)
		}
	}
	return list
}

// promotes reports whether f is an embedded struct that is no more than its
// fields. One with private state, such as time.Time, is a value of its own.
func promotes(f reflect.StructField) bool {
	if !f.Anonymous || f.Type.Kind() != reflect.Struct {
		return false
	}
	if !f.IsExported() {
		return true
	}
	if IsEntity(f.Type) || IsTime(f.Type) {
		return false
	}
	methods := reflect.PointerTo(f.Type)
	for _, name := range []string{"DecodeMsgpack", "UnmarshalMsgpack", "UnmarshalBinary", "UnmarshalText"} {
		if _, ok := methods.MethodByName(name); ok {
			return false
		}
	}
	return true
}

func qualify(t reflect.Type, list []Field) []Field {
	named := slices.Clone(list)
	for i, f := range list {
		for j, rival := range list {
			if i != j && rival.Name == f.Name && len(rival.Index) <= len(f.Index) {
				named[i].Name = goPath(t, f.Index)
				break
			}
		}
	}
	return named
}

func goPath(t reflect.Type, index []int) string {
	names := make([]string, len(index))
	for i := range index {
		names[i] = t.FieldByIndex(index[:i+1]).Name
	}
	return strings.Join(names, ".")
}

func tagName(f reflect.StructField) string {
	for option := range strings.SplitSeq(f.Tag.Get("net"), ",") {
		if name, ok := strings.CutPrefix(strings.TrimSpace(option), "name="); ok {
			return name
		}
	}
	return ""
}

// IsEntity reports whether t is ecs.Entity or a type defined as it.
func IsEntity(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[ecs.Entity]())
}

// IsTime reports whether t is time.Time or a type defined as it.
func IsTime(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]())
}

// DecodesMsgpack reports whether t reads its own MessagePack.
func DecodesMsgpack(t reflect.Type) bool {
	return Implements[msgpack.CustomDecoder](t) || Implements[msgpack.Unmarshaler](t)
}

// Implements reports whether *t has the methods of I for the whole of t. A
// struct that embeds an I does not count: a promoted method would handle that
// one field and lose the others.
func Implements[I any](t reflect.Type) bool {
	methods := reflect.TypeFor[I]()
	if !reflect.PointerTo(t).Implements(methods) {
		return false
	}
	if t.Kind() != reflect.Struct {
		return true
	}
	for f := range t.Fields() {
		if f.Anonymous && (f.Type.Implements(methods) || reflect.PointerTo(f.Type).Implements(methods)) {
			return false
		}
	}
	return true
}
