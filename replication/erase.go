package replication

import (
	"reflect"
	"unsafe"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// This file is the package's only use of unsafe. A game's types appear in these structs only behind
// pointers, so each struct has the same layout, and its functions the same calls, whatever the types.

// RegisterComponent adds a networked component.
//
//go:noinline
func RegisterComponent[T, S any](r *Registry, c Component[T, S]) {
	// This is compiled for every component of a game, so it only names the types.
	r.addComponent((*Component[schema.Opaque, schema.Opaque])(unsafe.Pointer(&c)), typeTag{(*T)(nil)}, typeTag{(*S)(nil)})
}

func eraseInput[I any](in *Input[I]) *Input[schema.Opaque] {
	return (*Input[schema.Opaque])(unsafe.Pointer(in))
}

func eraseCommand[C any](c *Command[C]) *Command[schema.Opaque] {
	return (*Command[schema.Opaque])(unsafe.Pointer(c))
}

// A typeTag names a type by a nil pointer to it. Unlike reflect.TypeFor, making one compiles no function.
type typeTag struct{ nilPointer any }

func (t typeTag) goType() reflect.Type { return reflect.TypeOf(t.nilPointer).Elem() }

// A typeKey identifies a type by the address of its descriptor. As a map's key it is half the size of a reflect.Type, and faster.
type typeKey uintptr

func keyOf(t reflect.Type) typeKey { return typeKey(reflect.ValueOf(t).Pointer()) }

// fieldInfos returns the same array as a list of the schema's type, which differs from Field only in its tags.
func fieldInfos(fields []Field) []schema.FieldInfo {
	return unsafe.Slice((*schema.FieldInfo)(unsafe.SliceData(fields)), len(fields))
}

// GetState raises a [ComponentGetState].
func (r *raiser) GetState(c *schema.Component, e ecs.Entity, session events.SessionID, state *schema.Opaque) {
	if kind := r.find(getStateEvent, c.StateType); kind != nil {
		seam.Of(r.bus).RaiseOn(kind, e, func(event *schema.Opaque) {
			*(*ComponentGetState[schema.Opaque])(unsafe.Pointer(event)) = ComponentGetState[schema.Opaque]{Session: session, State: state}
		})
	}
}

// HandleState raises a [ComponentHandleState].
func (r *raiser) HandleState(c *schema.Component, e ecs.Entity, state *schema.Opaque) {
	if kind := r.find(handleStateEvent, c.StateType); kind != nil {
		seam.Of(r.bus).RaiseOn(kind, e, func(event *schema.Opaque) {
			(*ComponentHandleState[schema.Opaque])(unsafe.Pointer(event)).State = state
		})
	}
}

// StateApplied raises a [StateApplied].
func (r *raiser) StateApplied(c *schema.Component, e ecs.Entity, added bool, changed []int) {
	if kind := r.find(stateAppliedEvent, c.GoType); kind != nil {
		seam.Of(r.bus).RaiseOn(kind, e, func(event *schema.Opaque) {
			*(*StateApplied[schema.Opaque])(unsafe.Pointer(event)) = StateApplied[schema.Opaque]{Added: added, changed: changed}
		})
	}
}
