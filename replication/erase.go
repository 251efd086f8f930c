package replication

import (
	"unsafe"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// This file is the package's only use of unsafe. A game's types appear in these structs only behind
// pointers, so each struct has the same layout, and its functions the same calls, whatever the types.

func eraseComponent[T, S any](c *Component[T, S]) *Component[schema.Opaque, schema.Opaque] {
	return (*Component[schema.Opaque, schema.Opaque])(unsafe.Pointer(c))
}

func eraseInput[I any](in *Input[I]) *Input[schema.Opaque] {
	return (*Input[schema.Opaque])(unsafe.Pointer(in))
}

func eraseCommand[C any](c *Command[C]) *Command[schema.Opaque] {
	return (*Command[schema.Opaque])(unsafe.Pointer(c))
}

func opaque[T any](p *T) *schema.Opaque { return (*schema.Opaque)(unsafe.Pointer(p)) }

// typedStore is the [schema.Store] of the component T, whose state is S.
type typedStore[T, S any] struct {
	*ecs.Store[T]
	bus *events.Bus
}

func bindStore[T, S any](w *ecs.World) schema.Store {
	return &typedStore[T, S]{ecs.StoreOf[T](w), events.BusOf(w)}
}

func (s *typedStore[T, S]) Get(e ecs.Entity) *schema.Opaque { return opaque(s.Store.Get(e)) }
func (s *typedStore[T, S]) Mut(e ecs.Entity) *schema.Opaque { return opaque(s.Store.Mut(e)) }

func (s *typedStore[T, S]) Set(e ecs.Entity, component *schema.Opaque) {
	s.Store.Set(e, *(*T)(unsafe.Pointer(component)))
}

func (s *typedStore[T, S]) Provided(p *ecs.Prototype) *schema.Opaque {
	return opaque(ecs.Provided[T](p))
}

func (s *typedStore[T, S]) AppendChanged(dst []ecs.Entity) []ecs.Entity {
	for e := range s.Changed() {
		dst = append(dst, e)
	}
	return dst
}

func (s *typedStore[T, S]) AppendAll(dst []ecs.Entity) []ecs.Entity {
	for e := range s.All() {
		dst = append(dst, e)
	}
	return dst
}

func (s *typedStore[T, S]) RaiseGetState(e ecs.Entity, session events.SessionID, state *schema.Opaque) {
	events.RaiseOn(s.bus, e, ComponentGetState[S]{Session: session, State: (*S)(unsafe.Pointer(state))})
}

func (s *typedStore[T, S]) RaiseHandleState(e ecs.Entity, state *schema.Opaque) {
	events.RaiseOn(s.bus, e, ComponentHandleState[S]{State: (*S)(unsafe.Pointer(state))})
}

func (s *typedStore[T, S]) RaiseStateApplied(e ecs.Entity, added bool, changed []int) {
	if events.Heard[StateApplied[T]](s.bus) {
		events.RaiseOn(s.bus, e, StateApplied[T]{Added: added, changed: changed})
	}
}
