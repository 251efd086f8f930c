package schema

import (
	"reflect"

	"github.com/tickwire/tickwire/ecs"
)

// LerpFields reads and writes the floats of a component that are interpolated, as a list of numbers.
type LerpFields struct {
	// Angles says which of the numbers are angles.
	Angles []bool
	// Rotations has the index of the first number of each ecs.Quat, whose X, Y, Z and W follow each other.
	// The four must be blended together, along the shortest arc.
	Rotations []int
	floats    []floatField
}

// CanLerp reports whether the component has a field that is interpolated.
func (c *Column) CanLerp() bool { return c.Type.Lerp != nil && !c.Type.Manual() }

// LerpFields finds the interpolated floats of a component that has some.
//
// The generated Lerp function is the only record of them, so it is tried on every float at once. Half way
// from zero to three quarters of a turn, a number is over 1, an angle is negative, the four parts of
// a rotation are between 0 and 1, and any other float is still zero.
func (c *Column) LerpFields() *LerpFields {
	const threeQuarterTurn = 4.7
	typ := c.Type
	floats := appendFloats(nil, typ.GoType, 0)
	_, probe := newValue(typ.GoType)
	_, from := newValue(typ.StateType)
	_, to := newValue(typ.StateType)
	_, between := newValue(typ.StateType)
	for _, f := range floats {
		f.set(probe, threeQuarterTurn)
	}
	typ.GetState(probe, to)
	typ.Lerp(between, from, to, 0.5)
	_, result := newValue(typ.GoType)
	typ.HandleState(result, between)

	fields := &LerpFields{}
	rotationParts := 0
	for _, f := range floats {
		v := f.get(result)
		if v == 0 {
			continue
		}
		if v > 0 && v < 1 {
			if rotationParts%4 == 0 {
				fields.Rotations = append(fields.Rotations, len(fields.floats))
			}
			rotationParts++
		}
		fields.floats, fields.Angles = append(fields.floats, f), append(fields.Angles, v < 0)
	}
	return fields
}

// appendFloats appends the floats that a type holds by value.
func appendFloats(dst []floatField, t reflect.Type, offset uintptr) []floatField {
	switch t.Kind() {
	case reflect.Float32, reflect.Float64:
		dst = append(dst, floatField{offset, t.Kind() == reflect.Float32})
	case reflect.Struct:
		for field := range t.Fields() {
			dst = appendFloats(dst, field.Type, offset+field.Offset)
		}
	case reflect.Array:
		element := appendFloats(nil, t.Elem(), offset)
		for i := range uintptr(t.Len()) {
			for _, f := range element {
				dst = append(dst, floatField{f.offset + i*t.Elem().Size(), f.narrow})
			}
		}
	default:
	}
	return dst
}

// Get copies a component's interpolated floats to dst, with each rotation at a length of 1.
func (l *LerpFields) Get(dst []float64, component *Opaque) {
	for i, f := range l.floats {
		dst[i] = f.get(component)
	}
	for _, i := range l.Rotations {
		q := ecs.Quat{X: dst[i], Y: dst[i+1], Z: dst[i+2], W: dst[i+3]}.Unit()
		dst[i], dst[i+1], dst[i+2], dst[i+3] = q.X, q.Y, q.Z, q.W
	}
}

// Set is the reverse of Get.
func (l *LerpFields) Set(component *Opaque, values []float64) {
	for i, f := range l.floats {
		f.set(component, values[i])
	}
}
