package prototype

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/scene"
)

// placement reads the pos, angle and rot of an entity in a YAML map. A z or a rot makes them a Transform3.
func (f *filler) placement(values map[string]*node, row *Row) error {
	pos, rot := values["pos"], values["rot"]
	var t ecs.Transform3
	hasZ := pos != nil && (hasKey(pos, "z") || pos.kind == listNode && len(pos.content) > 2)
	target := reflect.ValueOf(&row.Pos)
	if hasZ {
		target = reflect.ValueOf(&t.Pos)
	}
	err := f.fillKeys(values, keyed{"pos", target}, keyed{"angle", reflect.ValueOf(&row.Angle)}, keyed{"rot", reflect.ValueOf(&t.Rot)})
	if err != nil || !hasZ && rot == nil {
		return err
	}
	if rot != nil && values["angle"] != nil {
		return f.errorf(rot.line(), "the entity has both an angle and a rot; for a turn about an axis, write rot: {axis: [x, y, z], angle: 90 deg}")
	}
	if err := checkCoordinate("angle", row.Angle); err != nil {
		return f.errorf(row.Line, "%w", err)
	}
	if !hasZ {
		t.Pos = ecs.Vec3{X: row.Pos.X, Y: row.Pos.Y}
	}
	if row.Angle != 0 {
		t.Rot = ecs.AxisAngle(ecs.Vec3{Z: 1}, row.Angle)
	}
	row.Transform3, row.Pos, row.Angle = new(t), ecs.Vec2{}, 0
	return nil
}

func (r *Row) transform() ecs.Transform { return ecs.Transform{Pos: r.Pos, Angle: r.Angle} }

func (r *Row) checkPlacement() error {
	switch {
	case r.Transform3 == nil:
		return checkTransform(r.transform())
	case r.transform() != ecs.Transform{}:
		return errors.New("a row with a Transform3 cannot also have a Pos or an Angle")
	}
	return checkTransform3(*r.Transform3)
}

// place gives a draft the row's transform. flat and solid are the types of Transform and Transform3.
func (r *Row) place(d *scene.Draft, flat, solid *ecs.ComponentType) error {
	switch edited := d.EditedTransform(); {
	case edited == flat:
		return errors.New("in a map, give the Transform as the entity's pos and angle")
	case edited == solid:
		return errors.New("in a map, give the Transform3 as the entity's pos and rot")
	case r.Transform3 != nil:
		d.Edit(solid).Set(reflect.ValueOf(r.Transform3).Elem())
	case !d.Inherits(solid):
		d.Edit(flat).Set(reflect.ValueOf(r.transform()))
	case math.IsNaN(r.loneZ):
		return errors.New("z is not a number such as -1234.5, with the file's decimal mark and no thousands separator")
	default:
		t := r.transform().In3D()
		t.Pos.Z = r.loneZ
		d.Edit(solid).Set(reflect.ValueOf(t))
		return checkTransform3(t)
	}
	return nil
}

// checkIfTransform checks the numbers of a component that is a transform of either kind.
func checkIfTransform(component reflect.Value) error {
	switch t := component.Addr().Interface().(type) {
	case *ecs.Transform:
		return checkTransform(*t)
	case *ecs.Transform3:
		return checkTransform3(*t)
	}
	return nil
}

func checkTransform(t ecs.Transform) error {
	return cmp.Or(checkCoordinate("x", t.Pos.X), checkCoordinate("y", t.Pos.Y), checkCoordinate("angle", t.Angle))
}

func checkTransform3(t ecs.Transform3) error {
	q := t.Rot
	if err := cmp.Or(checkVec3(ecs.Vec3{X: q.X, Y: q.Y, Z: q.Z}), checkCoordinate("w", q.W)); err != nil {
		return fmt.Errorf("rot: %w", err)
	}
	return checkVec3(t.Pos)
}

func checkVec3(v ecs.Vec3) error {
	return cmp.Or(checkCoordinate("x", v.X), checkCoordinate("y", v.Y), checkCoordinate("z", v.Z))
}
