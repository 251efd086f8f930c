package vectors

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/ecs"
)

// A Plain is a value in the vectors' notation, ready to be marshalled as JSON.
type Plain interface{ any }

// maxExact is the largest integer that every JSON parser reads exactly.
const maxExact = 1<<53 - 1

// ID returns an entity in the vectors' notation.
func ID(e ecs.Entity) Plain {
	if e.IsZero() {
		return nil
	}
	return fmt.Sprintf("%dv%d", e.Index(), e.Generation())
}

// PlainOf returns a value of a networked type in the vectors' notation. Remote gives the server's name for an entity.
func PlainOf[T any](value T, remote func(ecs.Entity) ecs.Entity) Plain {
	return notation{remote}.of(reflect.ValueOf(value))
}

type notation struct{ remote func(ecs.Entity) ecs.Entity }

func (n notation) of(v reflect.Value) Plain {
	if v.Kind() == reflect.Pointer {
		return n.ofPointer(v)
	}
	switch value := v.Interface().(type) {
	case ecs.Entity:
		return ID(n.remote(value))
	case time.Time:
		return value.UTC().Format("2006-01-02T15:04:05.000Z")
	case encoding.BinaryMarshaler:
		data, _ := value.MarshalBinary() // the vectors' types do not fail
		return Hex(data)
	}
	switch {
	case v.CanInt() && (v.Int() > maxExact || v.Int() < -maxExact), v.CanUint() && v.Uint() > maxExact:
		return fmt.Sprint(v)
	case v.CanFloat():
		return ofFloat(v.Float())
	case v.CanComplex():
		return []Plain{ofFloat(real(v.Complex())), ofFloat(imag(v.Complex()))}
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		return n.ofList(v)
	case v.Kind() == reflect.Map:
		return n.ofMap(v)
	case v.Kind() == reflect.Struct:
		fields := map[string]Plain{}
		for field, value := range v.Fields() {
			fields[field.Name] = n.of(value)
		}
		return fields
	}
	return v.Interface()
}

func ofFloat(f float64) Plain {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(f))
	}
	return f
}

func (n notation) ofPointer(v reflect.Value) Plain {
	switch target := v.Type().Elem(); {
	case v.IsNil():
		return nil
	case target.Kind() == reflect.Pointer, target == reflect.TypeFor[ecs.Entity]():
		return []Plain{n.of(v.Elem())}
	}
	return n.of(v.Elem())
}

func (n notation) ofList(v reflect.Value) Plain {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		data := make(Hex, v.Len())
		reflect.Copy(reflect.ValueOf(data), v)
		return data
	}
	items := make([]Plain, v.Len())
	for i := range items {
		items[i] = n.of(v.Index(i))
	}
	return items
}

func (n notation) ofMap(v reflect.Value) Plain {
	entries := [][2]Plain{}
	for key, value := range v.Seq2() {
		entries = append(entries, [2]Plain{n.of(key), n.of(value)})
	}
	slices.SortFunc(entries, func(a, b [2]Plain) int { return strings.Compare(fmt.Sprint(a[0]), fmt.Sprint(b[0])) })
	return map[string]Plain{"entries": entries}
}
