package save

import (
	"encoding"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/fields"
	"github.com/tickwire/tickwire/internal/rawpack"
	"github.com/tickwire/tickwire/internal/scene"
)

// decoder reads component values over those of a prototype. A field that the
// save does not mention keeps what it had.
type decoder struct {
	*cursor
	shapes   shapes
	path     path
	entities []ecs.Entity
	now      ecs.Tick // of the world that is being loaded into
	memory   *scene.Budget
	room     int64          // bytes of component data that may still be made
	skipped  map[string]int // by path

	estimator rawpack.Estimator
}

func (d *decoder) value(v reflect.Value, depth int) error {
	if depth > MaxNesting {
		return errTooDeep()
	}
	d.memory.Pace()
	code, err := d.in.PeekCode()
	if err != nil {
		return err
	}
	s, kind := d.shapes.of(v.Type()), v.Kind()
	nilable := kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || s.form == asReference
	switch {
	case s.form == asMsgpack:
		return d.custom(v)
	case code == msgpcode.Nil && nilable:
		v.SetZero()
		return d.in.DecodeNil()
	case s.form == asReference && code == msgpcode.FixExt4:
		return d.reference(v)
	case s.form != byKind && s.form != asReference && isText(code):
		return d.blob(v, s.form)
	case s.form != byKind && s.form != asBytes:
		return d.mismatch(v)
	case kind == reflect.Pointer:
		return d.pointer(v, code, depth)
	case kind == reflect.Struct && isMap(code):
		return d.structure(v, s, depth)
	case kind == reflect.Map && isMap(code):
		return d.dictionary(v, depth)
	case (kind == reflect.Slice || kind == reflect.Array) && isList(code):
		return d.list(v, depth)
	case (kind == reflect.Slice || kind == reflect.Array) && msgpcode.IsBin(code) && d.isPlainInteger(v.Type().Elem()):
		return d.widenBytes(v)
	case code == msgpcode.FixExt8:
		return d.deadline(v)
	case isMap(code) || isList(code) || msgpcode.IsExt(code):
		return d.mismatch(v)
	case isText(code):
		return d.string(v)
	default:
		return d.scalar(v)
	}
}

// mismatch reports that the next value does not fit v.
func (d *decoder) mismatch(v reflect.Value) error {
	saved, err := d.take()
	if err != nil {
		return err
	}
	return mismatchOf(saved, v)
}

func mismatchOf(saved []byte, v reflect.Value) error {
	return fmt.Errorf("%w: the saved value %s does not fit %s", ErrMismatch, wire.Format(saved), v.Type())
}

// allow accounts for n values of type t before they are made.
func (d *decoder) allow(t reflect.Type, n int) error {
	if err := d.grow(scene.ValueBytes(t, n)); err != nil {
		return err
	}
	return d.memory.Spend(scene.ValueBytes(t, n))
}

// grow accounts for component data against the size of the save.
func (d *decoder) grow(bytes int64) error {
	if bytes > d.room {
		return fmt.Errorf("%w: the save would load as more than %d times its size", ErrLimit, maxGrowth)
	}
	d.room -= bytes
	return nil
}

// skip steps over the value of a component or field that this build lacks, and counts it.
func (d *decoder) skip(name []byte) error {
	d.memory.Pace()
	d.path.push(printable(name))
	path := d.path.String()
	d.path.pop()
	if d.skipped[path] == 0 {
		if err := d.memory.Spend(nameBytes + int64(len(path))); err != nil {
			return err
		}
	}
	d.skipped[path]++
	_, err := d.take()
	return err
}

func (d *decoder) string(v reflect.Value) error {
	if v.Kind() != reflect.String {
		return d.mismatch(v)
	}
	text, err := d.text()
	if err != nil {
		return err
	}
	if err := d.memory.Spend(int64(len(text))); err != nil {
		return err
	}
	v.SetString(string(text))
	return nil
}

func (d *decoder) scalar(v reflect.Value) error {
	before := d.remaining()
	saved, err := d.in.DecodeInterfaceLoose()
	if err != nil {
		return err
	}
	fits := false
	switch saved := saved.(type) {
	case bool:
		fits = v.Kind() == reflect.Bool
		if fits {
			v.SetBool(saved)
		}
	case int64:
		fits = setInt(v, saved)
	case uint64:
		fits = setUint(v, saved)
	case float64:
		fits = setFloat(v, saved)
	}
	if !fits {
		return mismatchOf(before[:len(before)-d.rest.Len()], v)
	}
	return nil
}

func setInt(v reflect.Value, n int64) bool {
	switch {
	case v.CanInt() && !v.OverflowInt(n):
		v.SetInt(n)
	case v.CanUint() && n >= 0 && !v.OverflowUint(uint64(n)):
		v.SetUint(uint64(n))
	case v.CanFloat():
		v.SetFloat(float64(n))
	default:
		return false
	}
	return true
}

func setUint(v reflect.Value, n uint64) bool {
	switch {
	case n <= math.MaxInt64:
		return setInt(v, int64(n))
	case v.CanUint() && !v.OverflowUint(n):
		v.SetUint(n)
	case v.CanFloat():
		v.SetFloat(float64(n))
	default:
		return false
	}
	return true
}

func setFloat(v reflect.Value, f float64) bool {
	if v.CanFloat() && !v.OverflowFloat(f) {
		v.SetFloat(f)
		return true
	}
	return f == math.Trunc(f) && math.Abs(f) < 1<<63 && setInt(v, int64(f))
}

func (d *decoder) reference(v reflect.Value) error {
	saved, err := d.take()
	if err != nil {
		return err
	}
	if saved[1] != referenceExt {
		return mismatchOf(saved, v)
	}
	place := binary.BigEndian.Uint32(saved[2:])
	if place == 0 || uint64(place) > uint64(len(d.entities)) {
		return fmt.Errorf("%w: a reference to entity %d of %d", ErrDamaged, place, len(d.entities))
	}
	v.Set(reflect.ValueOf(d.entities[place-1]).Convert(v.Type()))
	return nil
}

func (d *decoder) blob(v reflect.Value, f form) error {
	data, err := d.text()
	if err != nil {
		return err
	}
	if f != asBytes { // the type's method may keep a copy of its own
		if err := d.memory.Borrow(2 * int64(len(data))); err != nil {
			return err
		}
	}
	if err := d.memory.Spend(int64(len(data))); err != nil {
		return err
	}
	data = append(make([]byte, 0, len(data)), data...)
	v.SetZero()
	return unmarshal(v, func() error {
		switch {
		case f == asTime:
			var t time.Time
			err := t.UnmarshalBinary(data)
			v.Set(reflect.ValueOf(t).Convert(v.Type()))
			return err
		case f == asBinary:
			return v.Addr().Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary(data)
		case f == asText:
			return v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(data)
		case v.Kind() == reflect.Slice:
			v.SetBytes(data)
		case copy(v.Bytes(), data) < len(data):
			return fmt.Errorf("the save has %d bytes", len(data))
		}
		return nil
	})
}

// unmarshal runs a type's own decoding. Such code often trusts its input, and
// a save from another build must not take the process down.
func unmarshal(v reflect.Value, decode func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
		if err != nil {
			err = fmt.Errorf("%w: reading %s: %w", ErrMismatch, v.Type(), err)
		}
	}()
	return decode()
}

func (d *decoder) structure(v reflect.Value, s *shape, depth int) error {
	n, err := d.in.DecodeMapLen()
	if err != nil {
		return err
	}
	for range n {
		if !isText(d.remaining()[0]) {
			return fmt.Errorf("%w: the saved value is a map that does not fit %s", ErrMismatch, v.Type())
		}
		name, err := d.text()
		if err != nil {
			return err
		}
		if at, ok := s.byName[string(name)]; ok {
			err = d.field(v, s.fields[at], depth)
		} else {
			err = d.skip(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) field(v reflect.Value, f fields.Field, depth int) error {
	d.path.push(f.Name)
	if err := d.value(v.FieldByIndex(f.Index), depth+1); err != nil {
		return err
	}
	d.path.pop()
	return nil
}

func (d *decoder) list(v reflect.Value, depth int) error {
	n, err := d.in.DecodeArrayLen()
	if err != nil {
		return err
	}
	if err := d.makeRoom(v, n); err != nil {
		return err
	}
	for i := range n {
		if err := d.value(v.Index(i), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// isPlainInteger reports whether a type is an integer that does not marshal itself.
func (d *decoder) isPlainInteger(t reflect.Type) bool {
	zero := reflect.Zero(t)
	return (zero.CanInt() || zero.CanUint()) && d.shapes.of(t).form == byKind
}

// widenBytes loads what was saved as bytes into a slice or an array of other integers.
func (d *decoder) widenBytes(v reflect.Value) error {
	data, err := d.text()
	if err != nil {
		return err
	}
	if err := d.makeRoom(v, len(data)); err != nil {
		return err
	}
	for i, b := range data {
		if fits := setInt(v.Index(i), int64(b)); !fits {
			return fmt.Errorf("%w: the saved value %d does not fit %s", ErrMismatch, b, v.Type().Elem())
		}
	}
	return nil
}

// makeRoom gives a slice n elements, or checks that an array has as many.
func (d *decoder) makeRoom(v reflect.Value, n int) error {
	if v.Kind() == reflect.Slice {
		if err := d.allow(v.Type().Elem(), n); err != nil {
			return err
		}
		v.Set(reflect.MakeSlice(v.Type(), n, n))
	} else if n > v.Len() {
		return fmt.Errorf("%w: the %d saved elements do not fit %s", ErrMismatch, n, v.Type())
	}
	return nil
}

func (d *decoder) dictionary(v reflect.Value, depth int) error {
	n, err := d.in.DecodeMapLen()
	if err != nil {
		return err
	}
	t := v.Type()
	if err := d.grow(scene.ValueBytes(t.Key(), n) + scene.ValueBytes(t.Elem(), n)); err != nil {
		return err
	}
	if err := d.memory.Spend(scene.MapBytes(t, n)); err != nil {
		return err
	}
	v.Set(reflect.MakeMap(t))
	key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
	for range n {
		key.SetZero()
		value.SetZero()
		if err := d.value(key, depth+1); err != nil {
			return err
		}
		if err := d.value(value, depth+1); err != nil {
			return err
		}
		if !key.Comparable() || v.MapIndex(key).IsValid() {
			return fmt.Errorf("%w: the saved keys are not distinct as %s", ErrMismatch, t.Key())
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

func (d *decoder) pointer(v reflect.Value, code byte, depth int) error {
	t := v.Type().Elem()
	if d.shapes.boxed(t) {
		if code != msgpcode.FixedArrayLow|1 {
			return d.mismatch(v)
		}
		if _, err := d.in.DecodeArrayLen(); err != nil {
			return err
		}
		depth++
	}
	if err := d.allow(t, 1); err != nil {
		return err
	}
	// A new target, since the old one may be shared with another field.
	target := reflect.New(t)
	if !v.IsNil() {
		target.Elem().Set(v.Elem())
	}
	v.Set(target)
	return d.value(target.Elem(), depth)
}
