package save

import (
	"encoding"
	"reflect"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/internal/fields"
)

// A form is the way in which a Go type is stored.
type form uint8

const (
	byKind      form = iota // by its reflect.Kind
	asReference             // an entity
	asTime                  // as time.Time's binary form, which keeps the zone's offset
	asMsgpack               // by its own methods, as are the next two
	asBinary
	asText
	asBytes // a slice or array of bytes
)

// shape is what writing and reading both need to know of a type.
type shape struct {
	form   form
	fields []fields.Field // a struct's saved fields
	byName map[string]int
	// misplacedTag is the name of a field that is tagged as a deadline and holds no tick, if there is one.
	misplacedTag string
	opaque       bool // a struct that holds something, all of it out of reach
}

// shapes caches shapes for one save or load. The zero value works.
type shapes struct {
	fields fields.Cache
	known  map[reflect.Type]*shape
}

func (c *shapes) of(t reflect.Type) *shape {
	if s, ok := c.known[t]; ok {
		return s
	}
	s := &shape{form: formOf(t)}
	if s.form == byKind && t.Kind() == reflect.Struct {
		s.byName = map[string]int{}
		s.opaque = t.Size() > 0 && len(c.fields.Of(t)) == 0
		for _, f := range c.fields.Of(t) {
			if !f.Unsaved {
				s.byName[f.Name] = len(s.fields)
				s.fields = append(s.fields, f)
			}
		}
	}
	if c.known == nil {
		c.known = map[reflect.Type]*shape{}
	}
	c.known[t] = s
	s.misplacedTag = c.misplacedDeadline(t, s)
	return s
}

func formOf(t reflect.Type) form {
	switch {
	case t.Kind() == reflect.Interface:
		return byKind
	case fields.IsEntity(t):
		return asReference
	case fields.IsTime(t):
		return asTime
	case (fields.Implements[msgpack.CustomEncoder](t) || fields.Implements[msgpack.Marshaler](t)) && fields.DecodesMsgpack(t):
		return asMsgpack
	case fields.Implements[encoding.BinaryMarshaler](t) && fields.Implements[encoding.BinaryUnmarshaler](t):
		return asBinary
	case hasPrivateState(t) && fields.Implements[encoding.TextMarshaler](t) && fields.Implements[encoding.TextUnmarshaler](t):
		// Text is a last resort: it is written for people, and may round or refuse a value.
		return asText
	case (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem() == reflect.TypeFor[byte]():
		return asBytes
	}
	return byKind
}

func hasPrivateState(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for f := range t.Fields() {
		if !f.IsExported() {
			return true
		}
	}
	return false
}

// boxed reports whether a pointer to t is stored as a list of one, because t
// itself may be stored as nil and the two must not be confused.
func (c *shapes) boxed(t reflect.Type) bool {
	if form := c.of(t).form; form == asReference || form == asMsgpack {
		return true
	}
	return t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map
}

// path is the component and the fields that lead to the value in hand. An
// error leaves it as it stood, for the message.
type path []string

func (p *path) push(name string) { *p = append(*p, name) }
func (p *path) pop()             { *p = (*p)[:len(*p)-1] }

func (p *path) String() string {
	const most = 8
	names := *p
	if len(names) > most {
		names = append(slices.Clone(names[:most]), "..")
	}
	return strings.Join(names, ".")
}
