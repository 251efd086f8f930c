package prototype

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/fields"
)

// filler sets Go values from YAML nodes. It overrides structs field by field,
// also behind pointers, and replaces lists and maps whole.
type filler struct {
	source
	fields fields.Cache
	spent  int // against MaxValues
	// entity finds the entity of a uid in the map being spawned. It is nil for prototypes.
	entity func(UID) (ecs.Entity, bool)
}

func (f *filler) spend(n *yaml.Node) error {
	if f.spent += weight(n); f.spent > MaxValues {
		return f.errorf(n.Line, "%w: more than %d values, counting inherited ones", ErrLimit, MaxValues)
	}
	return nil
}

func (f *filler) fill(n *yaml.Node, v reflect.Value) error {
	if err := f.spend(n); err != nil {
		return err
	}
	t := v.Type()
	switch {
	case isNull(n) && mayBeEmpty(t):
		v.SetZero()
		return nil
	case fields.IsEntity(t):
		return f.reference(n, v)
	case fields.IsTime(t):
		return f.instant(n, v)
	case n.Tag == "!!binary" && fields.Implements[encoding.BinaryUnmarshaler](t):
		v.SetZero()
		return f.unmarshal(n, v.Addr().Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary)
	case n.Kind == yaml.ScalarNode && !isNull(n) && fields.Implements[encoding.TextUnmarshaler](t):
		v.SetZero()
		return f.unmarshal(n, v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText)
	case t.Kind() == reflect.Struct && len(f.fields.Of(t)) == 0 && fields.DecodesMsgpack(t):
		return f.throughMsgpack(n, v)
	}

	switch t.Kind() {
	case reflect.Struct:
		return f.structure(n, v)
	case reflect.Slice, reflect.Array:
		return f.list(n, v)
	case reflect.Map:
		return f.dictionary(n, v)
	case reflect.Pointer:
		// A new target, since the old one may be shared with another field.
		target := reflect.New(t.Elem())
		if !v.IsNil() {
			target.Elem().Set(v.Elem())
		}
		v.Set(target)
		return f.fill(n, target.Elem())
	default:
		return f.scalar(n, v)
	}
}

// mayBeEmpty reports whether leaving a value out has a plain meaning for t.
// For a number it is more likely a slip.
func mayBeEmpty(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.String:
		return true
	case reflect.Struct:
		return t.NumField() == 0 || fields.IsEntity(t)
	default:
		return false
	}
}

func (f *filler) reference(n *yaml.Node, v reflect.Value) error {
	var uid UID
	if f.scalar(n, reflect.ValueOf(&uid).Elem()) != nil {
		return f.expected(n, "the uid of an entity in the same map")
	}
	if uid == 0 {
		v.SetZero()
		return nil
	}
	if f.entity == nil {
		return f.errorf(n.Line, "a prototype cannot refer to an entity; set the field in a map")
	}
	e, ok := f.entity(uid)
	if !ok {
		return f.errorf(n.Line, "%w uid %d: the map has no such entity", ErrUnknown, uid)
	}
	v.Set(reflect.ValueOf(e).Convert(v.Type()))
	return nil
}

func (f *filler) structure(n *yaml.Node, v reflect.Value) error {
	if v.Type() == reflect.TypeFor[ecs.Vec2]() && n.Kind != yaml.MappingNode {
		if len(n.Content) != 2 {
			return f.expected(n, "two numbers, [x, y]")
		}
		if err := f.fill(n.Content[0], v.FieldByName("X")); err != nil {
			return err
		}
		return f.fill(n.Content[1], v.FieldByName("Y"))
	}
	if n.Kind != yaml.MappingNode {
		return f.expected(n, "a mapping of fields")
	}
	list := f.fields.Of(v.Type())
	given := make([]bool, len(list))
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		at, err := findField(list, strings.TrimSpace(key.Value))
		if err != nil {
			return f.errorf(key.Line, "%w", err)
		}
		if given[at] {
			return f.errorf(key.Line, "%w field %s", ErrDuplicate, quote(key.Value))
		}
		given[at] = true
		if err := f.fill(n.Content[i+1], v.FieldByIndex(list[at].Index)); err != nil {
			return within(list[at].Name, err)
		}
	}
	return nil
}

// findField matches without regard to case, unless case is all that tells two
// fields apart.
func findField(list []fields.Field, name string) (int, error) {
	if at := slices.IndexFunc(list, func(f fields.Field) bool { return f.Name == name }); at >= 0 {
		return at, nil
	}
	found := -1
	for i, field := range list {
		if !strings.EqualFold(field.Name, name) {
			continue
		}
		if found >= 0 {
			return 0, fmt.Errorf("the field %s could be %s or %s; match its case", quote(name), list[found].Name, field.Name)
		}
		found = i
	}
	if found >= 0 {
		return found, nil
	}
	known := make([]string, len(list))
	for i, field := range list {
		known[i] = field.Name
	}
	return 0, unknown("field", name, known)
}

func (f *filler) list(n *yaml.Node, v reflect.Value) error {
	t := v.Type()
	if n.Kind == yaml.ScalarNode && t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]() {
		return f.unmarshal(n, func(data []byte) error {
			v.SetBytes(data)
			return nil
		})
	}
	if n.Kind != yaml.SequenceNode {
		return f.expected(n, "a list")
	}
	switch {
	case t.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(t, len(n.Content), len(n.Content)))
	case t.Len() == len(n.Content):
		v.SetZero()
	default:
		return f.errorf(n.Line, "expected a list of %d, found %d", t.Len(), len(n.Content))
	}
	for i, item := range n.Content {
		if err := f.fill(item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// dictionary fills a map from a mapping, or a set from a list of its members.
func (f *filler) dictionary(n *yaml.Node, v reflect.Value) error {
	t := v.Type()
	isSet := t.Elem().Kind() == reflect.Struct && t.Elem().NumField() == 0
	step := 2
	switch {
	case n.Kind == yaml.MappingNode:
	case isSet && n.Kind == yaml.SequenceNode:
		step = 1
	case isSet:
		return f.expected(n, "a list")
	default:
		return f.expected(n, "a mapping")
	}
	v.Set(reflect.MakeMap(t))
	for entry := range slices.Chunk(n.Content, step) {
		key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		if err := f.fill(entry[0], key); err != nil {
			return err
		}
		if v.MapIndex(key).IsValid() {
			return f.errorf(entry[0].Line, "%w key %s", ErrDuplicate, quote(entry[0].Value))
		}
		if step == 2 {
			if err := f.fill(entry[1], value); err != nil {
				return err
			}
		}
		v.SetMapIndex(key, value)
	}
	return nil
}
