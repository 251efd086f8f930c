package prototype

import (
	"reflect"
)

// A Place is a line of a file, counted from 1. Line 0 stands for the whole file.
type Place struct {
	File string
	Line int
}

// Errorf returns an [*Error] at the place.
func (p Place) Errorf(format string, args ...any) error {
	return source(p.File).errorf(p.Line, format, args...)
}

// Scalar returns a scalar value at the place. Its text is parsed according to the type of the field that it is decoded
// into.
func (p Place) Scalar(text string) Value {
	return Value{p, &node{value: text, at: int32(p.Line)}}
}

// List returns a list at the place. Its items must be from the same file.
func (p Place) List(items ...Value) Value {
	n := &node{kind: listNode, at: int32(p.Line), content: make([]*node, len(items))}
	for i, item := range items {
		n.content[i] = item.node()
	}
	return Value{p, n}
}

// Mapping returns a mapping at the place. Its entries must be from the same file.
func (p Place) Mapping(entries ...Entry) Value {
	n := &node{kind: mappingNode, at: int32(p.Line), content: make([]*node, 0, 2*len(entries))}
	for _, entry := range entries {
		n.content = append(n.content, entry.Value.Scalar(entry.Key).n, entry.Value.node())
	}
	return Value{p, n}
}

// Kind is the shape of a [Value].
type Kind uint8

// The kinds of value.
const (
	KindNull Kind = iota
	KindScalar
	KindList
	KindMapping
)

// A Value is part of another program's file, with its place. It never changes. The zero Value is null.
type Value struct {
	Place
	n *node
}

// An Entry is a key of a mapping, with its value.
type Entry struct {
	Key   string
	Value Value
}

func (v Value) node() *node {
	if v.n == nil {
		return &node{tag: nullTag, at: int32(v.Line)}
	}
	return v.n
}

func (s source) value(n *node) Value { return Value{Place{string(s), n.line()}, n} }

// Kind returns the shape of the value.
func (v Value) Kind() Kind {
	switch {
	case v.n == nil || isNull(v.n):
		return KindNull
	case v.n.kind == listNode:
		return KindList
	case v.n.kind == mappingNode:
		return KindMapping
	}
	return KindScalar
}

// Text returns the text of a scalar, and "" for any other value.
func (v Value) Text() string {
	if v.Kind() != KindScalar {
		return ""
	}
	return v.n.value
}

// Tag returns the YAML tag of a list or a mapping, without [Importer.TagPrefix], or "" if it has none.
func (v Value) Tag() string {
	if v.Kind() < KindList {
		return ""
	}
	return v.n.value
}

// Expected returns the error for a value that is not what it should be, such as "a name".
func (v Value) Expected(what string) error { return source(v.File).expected(v.node(), what) }

// Items returns the items of a list. Null has none, and any other value is an error.
func (v Value) Items() ([]Value, error) {
	if v.Kind() == KindNull {
		return nil, nil
	}
	if v.Kind() != KindList {
		return nil, v.Expected("a list")
	}
	items := make([]Value, len(v.n.content))
	for i, item := range v.n.content {
		items[i] = source(v.File).value(item)
	}
	return items, nil
}

// Entries returns the entries of a mapping in order. Null has none. Any other value is an error, as is a repeated key.
func (v Value) Entries() ([]Entry, error) {
	if v.Kind() == KindNull {
		return nil, nil
	}
	if v.Kind() != KindMapping {
		return nil, v.Expected("a mapping")
	}
	s := source(v.File)
	entries := make([]Entry, 0, len(v.n.content)/2)
	seen := map[string]bool{}
	for i := 0; i < len(v.n.content); i += 2 {
		key := v.n.content[i]
		if key.kind != scalarNode {
			return nil, s.expected(key, "a key")
		}
		name := nameIn(key)
		if seen[name] {
			return nil, s.errorf(key.line(), "%w key %s", ErrDuplicate, quote(name))
		}
		seen[name] = true
		entries = append(entries, Entry{name, s.value(v.n.content[i+1])})
	}
	return entries, nil
}

// Decode decodes v into a settable Go value, by the rules of Tickwire's own files.
func (v Value) Decode(to reflect.Value) error {
	f := filler{source: source(v.File)}
	return f.fill(v.node(), to)
}
