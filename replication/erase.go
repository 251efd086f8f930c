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
	r.addComponent((*Component[schema.Opaque, schema.Opaque])(unsafe.Pointer(&c)), &componentTypes{
		component: typeTag{(*T)(nil)}, state: typeTag{(*S)(nil)},
		getState: typeTag{(*ComponentGetState[S])(nil)}, handleState: typeTag{(*ComponentHandleState[S])(nil)},
		stateApplied: typeTag{(*StateApplied[T])(nil)},
	})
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

// componentTypes names a component, its state, and the events about it. It is their [schema.Events].
type componentTypes struct {
	component, state                    typeTag
	getState, handleState, stateApplied typeTag
}

func (t *componentTypes) GetState(bus *events.Bus, e ecs.Entity, session events.SessionID, state *schema.Opaque) {
	seam.Of(bus).RaiseOn(t.getState.nilPointer, e, func(event *schema.Opaque) {
		*(*ComponentGetState[schema.Opaque])(unsafe.Pointer(event)) = ComponentGetState[schema.Opaque]{Session: session, State: state}
	})
}

func (t *componentTypes) HandleState(bus *events.Bus, e ecs.Entity, state *schema.Opaque) {
	seam.Of(bus).RaiseOn(t.handleState.nilPointer, e, func(event *schema.Opaque) {
		(*ComponentHandleState[schema.Opaque])(unsafe.Pointer(event)).State = state
	})
}

func (t *componentTypes) StateApplied(bus *events.Bus, e ecs.Entity, added bool, changed []int) {
	seam.Of(bus).RaiseOn(t.stateApplied.nilPointer, e, func(event *schema.Opaque) {
		*(*StateApplied[schema.Opaque])(unsafe.Pointer(event)) = StateApplied[schema.Opaque]{Added: added, changed: changed}
	})
}
