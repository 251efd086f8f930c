package schema

import (
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
)

type limb struct {
	Name   string
	Length float32
	bend   float64
}

type skeleton struct {
	Weight float64
	Limbs  [2]limb
}

func TestLerpFieldsAreThoseThatLerpBlends(t *testing.T) {
	as := func(p *Opaque) *skeleton { return (*skeleton)(unsafe.Pointer(p)) }
	column := &Column{Type: &Component{
		GoType: reflect.TypeFor[skeleton](), StateType: reflect.TypeFor[skeleton](),
		GetState:    func(c, s *Opaque) { *as(s) = *as(c) },
		HandleState: func(c, s *Opaque) { *as(c) = *as(s) },
		Lerp: func(dst, from, to *Opaque, t float64) {
			for i := range 2 {
				wire.Lerp(&as(dst).Limbs[i].Length, as(from).Limbs[i].Length, as(to).Limbs[i].Length, t)
				wire.LerpAngle(&as(dst).Limbs[i].bend, as(from).Limbs[i].bend, as(to).Limbs[i].bend, t)
			}
		},
	}}
	fields := column.LerpFields()
	assert.Equal(t, []bool{false, true, false, true}, fields.Angles)

	value, numbers := skeleton{9, [2]limb{{"arm", 1, 2}, {"leg", 3, 4}}}, make([]float64, 4)
	fields.Get(numbers, OpaqueOf(column, &value))
	assert.Equal(t, []float64{1, 2, 3, 4}, numbers)
	fields.Set(OpaqueOf(column, &value), []float64{5, 6, 7, 8})
	assert.Equal(t, skeleton{9, [2]limb{{"arm", 5, 6}, {"leg", 7, 8}}}, value)
}

type turret struct {
	Still ecs.Quat
	Range float64
	Guns  [2]ecs.Quat
}

func TestLerpFieldsFindRotations(t *testing.T) {
	as := func(p *Opaque) *turret { return (*turret)(unsafe.Pointer(p)) }
	column := &Column{Type: &Component{
		GoType: reflect.TypeFor[turret](), StateType: reflect.TypeFor[turret](),
		GetState:    func(c, s *Opaque) { *as(s) = *as(c) },
		HandleState: func(c, s *Opaque) { *as(c) = *as(s) },
		Lerp: func(dst, from, to *Opaque, t float64) {
			wire.Lerp(&as(dst).Range, as(from).Range, as(to).Range, t)
			for i := range 2 {
				wire.LerpQuat(&as(dst).Guns[i], as(from).Guns[i], as(to).Guns[i], t)
			}
		},
	}}
	fields := column.LerpFields()
	assert.Equal(t, []int{1, 5}, fields.Rotations)
	assert.Equal(t, make([]bool, 9), fields.Angles)

	numbers := make([]float64, 9)
	fields.Get(numbers, OpaqueOf(column, &turret{Range: 7, Guns: [2]ecs.Quat{{Y: -2}, {}}}))
	assert.Equal(t, []float64{7, 0, -1, 0, 0, 0, 0, 0, 1}, numbers)
}
