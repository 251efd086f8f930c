package prototype

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/tickwire/tickwire/ecs"
)

// rotation reads an ecs.Quat, as its four numbers or as an axis and an angle. Unlike
// another struct it is replaced whole, since a mixture of two rotations' numbers means nothing.
func (f *filler) rotation(n *node, v reflect.Value) error {
	if hasKey(n, "axis") || hasKey(n, "angle") {
		q, err := f.axisAngle(n)
		v.Set(reflect.ValueOf(q))
		return err
	}
	v.SetZero()
	var err error
	if n.kind == mappingNode {
		err = f.namedFields(n, v)
	} else {
		err = f.orderedFields(n, v, "four numbers, [x, y, z, w], or {axis: [x, y, z], angle: 90 deg}")
	}
	if err != nil {
		return err
	}
	q, _ := reflect.TypeAssert[ecs.Quat](v)
	if err := checkTypedQuat(q); err != nil {
		return f.errorf(n.line(), "%w; for an axis and an angle, write {axis: [x, y, z], angle: 90 deg}", err)
	}
	return nil
}

func (f *filler) axisAngle(n *node) (ecs.Quat, error) {
	values, err := f.record(n, "axis", "angle")
	if err != nil {
		return ecs.Quat{}, err
	}
	if values["axis"] == nil || values["angle"] == nil {
		return ecs.Quat{}, f.errorf(n.line(), "a rotation needs both its axis and its angle")
	}
	var axis ecs.Vec3
	if err := f.fill(values["axis"], reflect.ValueOf(&axis).Elem()); err != nil {
		return ecs.Quat{}, within("axis", err)
	}
	angle, err := f.angleWithUnit(values["angle"])
	if err != nil {
		return ecs.Quat{}, within("angle", err)
	}
	if err := checkAxis(axis, angle); err != nil {
		return ecs.Quat{}, f.errorf(n.line(), "%w", err)
	}
	return ecs.AxisAngle(axis, angle), nil
}

// angleWithUnit reads an angle such as "1.57", "1.57 rad" or "90°", and returns radians.
func (f *filler) angleWithUnit(n *node) (float64, error) {
	if err := f.spend(n); err != nil {
		return 0, err
	}
	text, unit := cutUnit(strings.TrimSpace(n.value))
	angle, ok := parseDecimal(strings.TrimSpace(text), 64)
	switch {
	case !ok || n.kind != scalarNode:
		return 0, f.expected(n, "an angle such as 1.57 or 90 deg")
	case unit == degrees:
		return toRadians(angle), nil
	case unit == noUnit && math.Abs(angle) > fullTurn:
		return 0, f.errorf(n.line(), "%v radians is more than a full turn; write %[1]v deg or %[1]v rad", angle)
	}
	return angle, nil
}

// hasKey reports whether n is a mapping with a key, in any letter case.
func hasKey(n *node, key string) bool {
	for i := 0; n.kind == mappingNode && i < len(n.content); i += 2 {
		if strings.EqualFold(nameIn(n.content[i]), key) {
			return true
		}
	}
	return false
}

// checkTypedQuat refuses what is more likely an axis and an angle, or Euler angles, than a quaternion.
func checkTypedQuat(q ecs.Quat) error {
	const most = 1.001 // allowing for rounding
	for _, v := range [...]float64{q.X, q.Y, q.Z, q.W} {
		if !(math.Abs(v) <= most) {
			return fmt.Errorf("the numbers of a quaternion are from -1 to 1, and %v is not", v)
		}
	}
	return nil
}

func checkAxis(axis ecs.Vec3, angle float64) error {
	if axis == (ecs.Vec3{}) && angle != 0 {
		return errors.New("the axis is zero, so it has no direction to turn about")
	}
	if err := checkVec3(axis); err != nil {
		return fmt.Errorf("axis: %w", err)
	}
	return checkCoordinate("angle", angle)
}
