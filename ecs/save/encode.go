package save

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/fields"
	"github.com/tickwire/tickwire/internal/rawpack"
	"github.com/tickwire/tickwire/internal/scene"
)

// encoder writes component values. Equal values give equal bytes.
type encoder struct {
	buf     bytes.Buffer
	out     *msgpack.Encoder // writes straight to buf
	shapes  shapes
	path    path
	places  map[ecs.Entity]uint32 // from 1
	severed int                   // references so far that pointed outside the save
	weight  int64                 // a rough measure of the memory that a load will take

	now        ecs.Tick // of the world that is being saved
	inDeadline bool     // the value in hand is part of a field that is tagged as a deadline
	inKey      bool     // it is part of a map's key

	estimator rawpack.Estimator
}

// value writes v, which must be addressable.
func (e *encoder) value(v reflect.Value, depth int) error {
	if depth > MaxNesting {
		return errTooDeep()
	}
	if e.buf.Len() > MaxBytes {
		return errTooLarge()
	}
	e.weight += int64(v.Type().Size())
	s := e.shapes.of(v.Type())
	switch s.form {
	case asReference:
		return e.reference(v.Convert(reflect.TypeFor[ecs.Entity]()).Interface().(ecs.Entity))
	case asTime:
		return e.marshalled(v.Convert(reflect.TypeFor[time.Time]()).Interface().(time.Time).MarshalBinary())
	case asMsgpack:
		return e.custom(v)
	case asBinary:
		return e.marshalled(v.Addr().Interface().(encoding.BinaryMarshaler).MarshalBinary())
	case asText:
		return e.marshalled(v.Addr().Interface().(encoding.TextMarshaler).MarshalText())
	case asBytes:
		return e.out.EncodeBytes(v.Bytes())
	}

	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return e.out.EncodeBool(v.Bool())
	case v.CanInt():
		return e.out.EncodeInt(v.Int())
	case e.inDeadline && v.Type() == reflect.TypeFor[ecs.Tick]():
		return e.deadline(ecs.Tick(v.Uint()))
	case v.CanUint():
		return e.out.EncodeUint(v.Uint())
	case kind == reflect.Float32:
		return e.out.EncodeFloat32(float32(v.Float()))
	case kind == reflect.Float64:
		return e.out.EncodeFloat64(v.Float())
	case kind == reflect.String:
		return e.out.EncodeString(v.String())
	case s.opaque && depth > 0: // at depth 0 it is a component, whose presence is worth saving
		return fmt.Errorf("%w %s, which has no exported fields: give it MarshalBinary and UnmarshalBinary, or tag the field `save:\"-\"`",
			ErrUnsupported, v.Type())
	case kind == reflect.Struct:
		return e.structure(v, s, depth)
	case kind == reflect.Array:
		return e.list(v, depth)
	case kind != reflect.Slice && kind != reflect.Map && kind != reflect.Pointer:
		return fmt.Errorf("%w %s: tag the field `save:\"-\"` to leave it out", ErrUnsupported, v.Type())
	case v.IsNil():
		return e.out.EncodeNil()
	case kind == reflect.Slice:
		return e.list(v, depth)
	case kind == reflect.Map:
		return e.dictionary(v, depth)
	default:
		return e.pointer(v, depth)
	}
}

func (e *encoder) reference(target ecs.Entity) error {
	place, inside := e.places[target]
	if !inside {
		if !target.IsZero() {
			e.severed++
		}
		return e.out.EncodeNil()
	}
	if err := e.out.EncodeExtHeader(referenceExt, referenceBytes); err != nil {
		return err
	}
	e.buf.Write(binary.BigEndian.AppendUint32(e.buf.AvailableBuffer(), place))
	return nil
}

func (e *encoder) marshalled(data []byte, err error) error {
	if err != nil {
		return err
	}
	if data == nil {
		data = []byte{} // nil would read back as a nil pointer
	}
	return e.out.EncodeBytes(data)
}

func (e *encoder) structure(v reflect.Value, s *shape, depth int) error {
	if s.misplacedTag != "" {
		e.path.push(s.misplacedTag)
		return fmt.Errorf("%w: the field is tagged `save:\"deadline\"`, but holds no ecs.Tick that a save can reach", ErrUnsupported)
	}
	if err := e.out.EncodeMapLen(len(s.fields)); err != nil {
		return err
	}
	inherited := e.inDeadline
	for _, f := range s.fields {
		e.path.push(f.Name)
		e.inDeadline = inherited || f.Deadline
		if err := e.out.EncodeString(f.Name); err != nil {
			return err
		}
		if err := e.value(v.FieldByIndex(f.Index), depth+1); err != nil {
			return err
		}
		e.path.pop()
	}
	e.inDeadline = inherited
	return nil
}

func (e *encoder) list(v reflect.Value, depth int) error {
	if err := e.out.EncodeArrayLen(v.Len()); err != nil {
		return err
	}
	for i := range v.Len() {
		if err := e.value(v.Index(i), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) pointer(v reflect.Value, depth int) error {
	if e.shapes.boxed(v.Type().Elem()) {
		if err := e.out.EncodeArrayLen(1); err != nil {
			return err
		}
		depth++
	}
	return e.value(v.Elem(), depth)
}

// dictionary writes a map's entries in the order of their bytes. It leaves out
// an entry whose key refers outside the save: all such keys would become the
// same one.
func (e *encoder) dictionary(v reflect.Value, depth int) error {
	e.weight += scene.MapBytes(v.Type(), v.Len())
	start := e.buf.Len()
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	var entries [][]byte
	keys := map[string]bool{}
	for it := v.MapRange(); it.Next(); {
		key.SetIterKey(it)
		value.SetIterValue(it)
		from, severed := e.buf.Len(), e.severed
		if err := e.key(key, depth+1); err != nil {
			return err
		}
		if e.severed != severed {
			continue
		}
		saved := string(e.buf.Bytes()[from:])
		if keys[saved] && !e.loadsAsNew(key) {
			return fmt.Errorf("%w %s: two keys differ only in what is not saved, so they would load as one", ErrUnsupported, v.Type())
		}
		keys[saved] = true
		if err := e.value(value, depth+1); err != nil {
			return err
		}
		entries = append(entries, bytes.Clone(e.buf.Bytes()[from:]))
	}
	slices.SortFunc(entries, bytes.Compare)
	e.buf.Truncate(start)
	if err := e.out.EncodeMapLen(len(entries)); err != nil {
		return err
	}
	for _, entry := range entries {
		e.buf.Write(entry)
	}
	return nil
}

func (e *encoder) key(v reflect.Value, depth int) error {
	outer := e.inKey
	e.inKey = true
	err := e.value(v, depth)
	e.inKey = outer
	return err
}

// loadsAsNew reports whether a key would load as one that equals no other, as a pointer or a NaN does.
func (e *encoder) loadsAsNew(key reflect.Value) bool {
	switch key.Kind() {
	case reflect.Pointer:
		return !key.IsNil()
	case reflect.Struct:
		return slices.ContainsFunc(e.shapes.of(key.Type()).fields, func(f fields.Field) bool {
			return e.loadsAsNew(key.FieldByIndex(f.Index))
		})
	case reflect.Array:
		for i := range key.Len() {
			if e.loadsAsNew(key.Index(i)) {
				return true
			}
		}
	}
	return key.CanFloat() && math.IsNaN(key.Float())
}
