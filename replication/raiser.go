package replication

import (
	"reflect"

	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/typemap"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A raiser raises the events about components in one world. It is the world's [schema.Raiser].
//
// It learns the events' Go types from the bus, and not from the registrations. So Go compiles
// only those that a game subscribes to, and not three for each of its components.
type raiser struct {
	bus *events.Bus
	// examined is how many of the bus's event types have been looked at.
	examined int
	// kinds holds a nil pointer of each event type that was found, by the type of its component or state.
	kinds [eventFamilies]typemap.Map[any]
}

// An eventFamily is one of the generic events about a component.
type eventFamily int

const (
	getStateEvent eventFamily = iota
	handleStateEvent
	stateAppliedEvent
	eventFamilies
)

// A componentEvent is a pointer to an event of one of the families, or to a struct that embeds one.
type componentEvent interface {
	// describe returns the event's family, its type argument, and its own type.
	describe() (family eventFamily, argument, event typeTag)
}

func (*ComponentGetState[S]) describe() (family eventFamily, argument, event typeTag) {
	return getStateEvent, typeTag{(*S)(nil)}, typeTag{(*ComponentGetState[S])(nil)}
}

func (*ComponentHandleState[S]) describe() (family eventFamily, argument, event typeTag) {
	return handleStateEvent, typeTag{(*S)(nil)}, typeTag{(*ComponentHandleState[S])(nil)}
}

func (*StateApplied[T]) describe() (family eventFamily, argument, event typeTag) {
	return stateAppliedEvent, typeTag{(*T)(nil)}, typeTag{(*StateApplied[T])(nil)}
}

func newRaiser(bus *events.Bus) schema.Raiser { return &raiser{bus: bus} }

// find returns a nil pointer to a family's event for a type argument, or nil if the bus does not know that event.
func (r *raiser) find(family eventFamily, argument reflect.Type) any {
	for known := seam.Of(r.bus).Types(); r.examined < len(known); r.examined++ {
		r.examine(known[r.examined])
	}
	return r.kinds[family].Get(typemap.KeyOf(argument))
}

// examine remembers one of the bus's event types, if it belongs to a family.
func (r *raiser) examine(t reflect.Type) {
	// A game's own struct has the method too if it embeds such an event, perhaps behind a nil pointer.
	if t.PkgPath() != reflect.TypeFor[raiser]().PkgPath() {
		return
	}
	described, ok := reflect.New(t).Interface().(componentEvent)
	if !ok {
		return
	}
	family, argument, event := described.describe()
	r.kinds[family].Add(typemap.KeyOf(argument.goType()), event.nilPointer)
}
