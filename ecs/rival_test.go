package ecs_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
)

// rivals is a world with one entity, which starts with a Transform, and a log of the hooks.
type rivals struct {
	*ecs.World
	flat  *ecs.Store[ecs.Transform]
	solid *ecs.Store[ecs.Transform3]
	e     ecs.Entity
	log   []string
}

func newRivals() *rivals {
	w := ecs.NewWorld()
	r := &rivals{World: w, flat: ecs.StoreOf[ecs.Transform](w), solid: ecs.StoreOf[ecs.Transform3](w), e: w.Spawn()}
	r.flat.Set(r.e, ecs.Transform{Angle: 1})
	names := map[ecs.ComponentID]string{r.flat.ID(): "2D", r.solid.ID(): "3D"}
	w.Observe(ecs.Hooks{
		Added:    func(_ ecs.Entity, c ecs.ComponentID) { r.log = append(r.log, "+"+names[c]) },
		Removing: func(_ ecs.Entity, c ecs.ComponentID) { r.log = append(r.log, "-"+names[c]) },
	})
	return r
}

func (r *rivals) has() []ecs.ComponentID { return slices.Collect(r.ComponentIDs(r.e)) }

func (r *rivals) onRemovingFlat(f func()) {
	r.Observe(ecs.Hooks{Removing: func(_ ecs.Entity, c ecs.ComponentID) {
		if c == r.flat.ID() {
			f()
		}
	}})
}

func TestSettingOneKindOfTransformRemovesTheOther(t *testing.T) {
	r := newRivals()
	r.solid.Set(r.e, ecs.Transform3{})
	r.solid.Set(r.e, ecs.Transform3{})
	assert.Equal(t, []ecs.ComponentID{r.solid.ID()}, r.has())
	flatType, _ := r.ComponentType("Transform")
	flatType.Set(r.e, reflect.ValueOf(ecs.Transform{}))
	assert.Equal(t, []ecs.ComponentID{r.flat.ID()}, r.has())
	assert.Equal(t, []string{"-2D", "+3D", "-3D", "+2D"}, r.log)
	assert.Equal(t, []ecs.Entity{r.e}, entitiesOf(r.flat.Changed()))
	assert.Empty(t, entitiesOf(r.solid.Changed()))
}

func TestHooksCannotLeaveAnEntityWithBothKindsOfTransform(t *testing.T) {
	high := ecs.Transform3{Pos: ecs.Vec3{Z: 9}}
	for name, hook := range map[string]func(*rivals){
		"sets the old kind": func(r *rivals) { r.flat.Set(r.e, ecs.Transform{}) },
		"sets the new kind": func(r *rivals) { r.solid.Set(r.e, ecs.Transform3{}) },
		"sets both":         func(r *rivals) { r.solid.Set(r.e, ecs.Transform3{}); r.flat.Set(r.e, ecs.Transform{}) },
		"removes the old":   func(r *rivals) { r.flat.Remove(r.e) },
		"reparents":         func(r *rivals) { require.NoError(t, r.SetParent(r.Spawn(), r.e)) },
	} {
		r := newRivals()
		r.onRemovingFlat(func() { hook(r) })
		r.onRemovingFlat(func() { assert.True(t, r.flat.Has(r.e), "a later hook can still read it") })
		assert.Equal(t, &high, r.solid.Set(r.e, high), name)
		assert.Equal(t, []ecs.ComponentID{r.solid.ID()}, r.has(), name)
		r.EndTick()
		assert.Equal(t, &high, r.solid.Get(r.e), name)
	}
}

func TestAHookMayDeleteAnEntityThatChangesItsKindOfTransform(t *testing.T) {
	r := newRivals()
	r.onRemovingFlat(func() { r.Delete(r.e) })
	assert.Nil(t, r.solid.Set(r.e, ecs.Transform3{}))
	assert.Zero(t, r.flat.Len()+r.solid.Len())
}

func TestARefusedTransformLeavesTheOtherKind(t *testing.T) {
	r := newRivals()
	healths := ecs.StoreOf[Health](r.World)
	healths.Set(r.e, Health{})
	var kept bool
	r.Observe(ecs.Hooks{Removing: func(_ ecs.Entity, c ecs.ComponentID) {
		if c == healths.ID() {
			kept = r.solid.Set(r.e, ecs.Transform3{}) == nil && r.flat.Has(r.e)
		}
	}})
	r.Delete(r.e)
	assert.True(t, kept)
}

// Prediction copies a component in its Removing hook, and later puts it back through the seam.
func TestAChangeOfTransformCanBeUndoneThroughTheSeam(t *testing.T) {
	r := newRivals()
	inside := seam.Of(r.World)
	store := inside.StoreByID(r.flat.ID())
	var saved *seam.Opaque
	r.onRemovingFlat(func() { saved = store.Copy(r.e) })
	r.solid.Set(r.e, ecs.Transform3{})
	assert.Contains(t, inside.AppendChangedStores(nil), r.solid.ID())
	r.EndTick()

	store.Set(r.e, saved)
	assert.Equal(t, &ecs.Transform{Angle: 1}, r.flat.Get(r.e))
	assert.Equal(t, []ecs.ComponentID{r.flat.ID()}, r.has())
}

func TestAPrototypeHasOneKindOfTransform(t *testing.T) {
	p := ecs.NewPrototype("drone")
	ecs.Provide(p, ecs.Transform{})
	ecs.Provide(p, Health{})
	ecs.Provide(p, ecs.Transform3{})
	assert.Nil(t, ecs.Provided[ecs.Transform](p))
	assert.Len(t, slices.Collect(p.Values()), 2)
	ecs.Provide(p, ecs.Transform{})
	assert.Nil(t, ecs.Provided[ecs.Transform3](p))
}

func TestAGameMayTakeTheNameTransform3(t *testing.T) {
	w := ecs.NewWorld()
	builtIn, _ := w.ComponentType("tickwire.Transform3")
	assert.Equal(t, "Transform3", builtIn.Name())
	require.NoError(t, ecs.Register[ecs.Transform3](w, "Transform3", ecs.TypeOptions{}))
	require.ErrorIs(t, ecs.Register[ecs.Transform](w, "Transform3", ecs.TypeOptions{}), ecs.ErrDuplicate)
	require.ErrorIs(t, ecs.Register[Position](w, "tickwire.Transform3", ecs.TypeOptions{}), ecs.ErrDuplicate)
	assert.Equal(t, "Transform3", builtIn.Name(), "a refused call changes nothing")

	require.NoError(t, ecs.Register[Position](w, "Transform3", ecs.TypeOptions{}))
	own, _ := w.ComponentType("Transform3")
	assert.Equal(t, reflect.TypeFor[Position](), own.Type())
	assert.False(t, own.Saved())
	assert.Equal(t, "tickwire.Transform3", builtIn.Name())
	assert.ErrorIs(t, ecs.Register[Velocity](w, "Transform3", ecs.TypeOptions{}), ecs.ErrDuplicate)
}
