package prototype

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/fields"
	"github.com/tickwire/tickwire/internal/scene"
)

// filler sets Go values from YAML nodes. It overrides structs field by field,
// also behind pointers, and replaces lists and maps whole.
type filler struct {
	source
	fields fields.Cache
	memory *scene.Budget
	spent  int // against MaxValues
	// entity finds the entity of a uid in the map being spawned. It is nil for prototypes.
	entity func(UID) (ecs.Entity, bool)
	// imported is set while a Setting is applied.
	imported importState
}

// allocate accounts for memory that the value of n is about to take.
func (f *filler) allocate(n *node, bytes int64) error {
	if f.memory.Spend(bytes) != nil {
		return f.tooLarge(n.line())
	}
	return nil
}

func (f *filler) spend(n *node) error {
	f.memory.Pace()
	f.spent += weight(n)
	if f.spent > MaxValues {
		return f.errorf(n.line(), "%w: more than %d values, counting inherited ones", ErrLimit, MaxValues)
	}
	return nil
}

func (f *filler) fill(n *node, v reflect.Value) error {
	if err := f.spend(n); err != nil {
		return err
	}
	if f.imported.by != nil {
		var err error
		n, err = f.convert(n, v)
		if n == nil {
			return err
		}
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
	case n.tag == binaryTag && fields.Implements[encoding.BinaryUnmarshaler](t):
		v.SetZero()
		return f.unmarshal(n, v.Addr().Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary)
	case n.kind == scalarNode && !isNull(n) && fields.Implements[encoding.TextUnmarshaler](t):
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
		if err := f.allocate(n, scene.ValueBytes(t.Elem(), 1)); err != nil {
			return err
		}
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

func (f *filler) reference(n *node, v reflect.Value) error {
	var uid UID
	if f.scalar(n, reflect.ValueOf(&uid).Elem()) != nil {
		return f.expected(n, "the uid of an entity in the same map")
	}
	if uid == 0 {
		v.SetZero()
		return nil
	}
	if f.entity == nil {
		return f.errorf(n.line(), "a prototype cannot refer to an entity; set the field in a map")
	}
	e, ok := f.entity(uid)
	if !ok {
		return f.errorf(n.line(), "%w uid %d: the map has no such entity", ErrUnknown, uid)
	}
	v.Set(reflect.ValueOf(e).Convert(v.Type()))
	return nil
}

func (f *filler) structure(n *node, v reflect.Value) error {
	switch t := v.Type(); {
	case t == reflect.TypeFor[ecs.Quat]():
		return f.rotation(n, v)
	case n.kind == mappingNode:
		return f.namedFields(n, v)
	case t == reflect.TypeFor[ecs.Vec2]():
		return f.orderedFields(n, v, "two numbers, [x, y]")
	case t == reflect.TypeFor[ecs.Vec3]():
		return f.orderedFields(n, v, "three numbers, [x, y, z]")
	}
	return f.expected(n, "a mapping of fields")
}

// orderedFields fills a struct from a list of all its fields, which want describes.
func (f *filler) orderedFields(n *node, v reflect.Value, want string) error {
	if len(n.content) != v.NumField() {
		return f.expected(n, want)
	}
	for i, item := range n.content {
		if err := f.fill(item, v.Field(i)); err != nil {
			return err
		}
	}
	return nil
}

// namedFields sets those of a struct's fields that a mapping names.
func (f *filler) namedFields(n *node, v reflect.Value) error {
	list := f.fields.Of(v.Type())
	given := make([]bool, len(list))
	for i := 0; i < len(n.content); i += 2 {
		key := n.content[i]
		at, err := f.findField(list, key)
		if err != nil {
			return err
		}
		if at < 0 {
			continue
		}
		if given[at] {
			return f.errorf(key.line(), "%w field %s", ErrDuplicate, quote(key.value))
		}
		given[at] = true
		outer := f.imported.enter(v.Type(), list[at], key.value)
		err = f.fill(n.content[i+1], v.FieldByIndex(list[at].Index))
		f.imported = outer
		if err != nil {
			return within(list[at].Name, err)
		}
	}
	return nil
}

// findField returns the place of the field that a key names, or -1 for one that an Importer skips.
func (f *filler) findField(list []fields.Field, key *node) (int, error) {
	name := nameIn(key)
	at, err := matchField(list, name)
	switch {
	case err != nil:
		return 0, f.errorf(key.line(), "%w", err)
	case at >= 0:
		return at, nil
	case f.imported.by != nil:
		f.imported.skip(Place{string(f.source), key.line()}, name)
		return -1, nil
	}
	known := make([]string, len(list))
	for i, field := range list {
		known[i] = field.Name
	}
	return 0, f.errorf(key.line(), "%w", unknown("field", name, known))
}

// matchField matches without regard to case, unless case is all that tells two
// fields apart. It returns -1 if there is no such field.
func matchField(list []fields.Field, name string) (int, error) {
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
	return found, nil
}

func (f *filler) list(n *node, v reflect.Value) error {
	t := v.Type()
	if n.kind == scalarNode && t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]() {
		return f.unmarshal(n, func(data []byte) error {
			v.SetBytes(data)
			return nil
		})
	}
	if n.kind != listNode {
		return f.expected(n, "a list")
	}
	switch {
	case t.Kind() == reflect.Slice:
		if err := f.allocate(n, scene.ValueBytes(t.Elem(), len(n.content))); err != nil {
			return err
		}
		v.Set(reflect.MakeSlice(t, len(n.content), len(n.content)))
	case t.Len() == len(n.content):
		v.SetZero()
	default:
		return f.errorf(n.line(), "expected a list of %d, found %d", t.Len(), len(n.content))
	}
	for i, item := range n.content {
		if err := f.fill(item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// dictionary fills a map from a mapping, or a set from a list of its members.
func (f *filler) dictionary(n *node, v reflect.Value) error {
	t := v.Type()
	isSet := t.Elem().Kind() == reflect.Struct && t.Elem().NumField() == 0
	step := 2
	switch {
	case n.kind == mappingNode:
	case isSet && n.kind == listNode:
		step = 1
	case isSet:
		return f.expected(n, "a list")
	default:
		return f.expected(n, "a mapping")
	}
	if err := f.allocate(n, scene.MapBytes(t, len(n.content)/step)); err != nil {
		return err
	}
	v.Set(reflect.MakeMap(t))
	for entry := range slices.Chunk(n.content, step) {
		key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		if err := f.fill(entry[0], key); err != nil {
			return err
		}
		if v.MapIndex(key).IsValid() {
			return f.errorf(entry[0].line(), "%w key %s", ErrDuplicate, quote(entry[0].value))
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
