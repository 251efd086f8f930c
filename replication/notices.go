package replication

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// ComponentGetState is raised on the server, at an entity whose component with
// the manual state S was dirtied. The handler fills State, which starts zero,
// and must not change the world.
type ComponentGetState[S any] struct {
	// Session is the client that will be sent the state, if it is declared perclient.
	Session events.SessionID
	State   *S
}

// ComponentHandleState is raised on the client, at an entity whose component
// with the manual state S has a new state. The handler may keep what State points to.
type ComponentHandleState[S any] struct {
	State *S
}

// FieldOf names a synced field of the component T. The generator writes a constant for each.
type FieldOf[T any] int

// StateApplied is raised on the client, at an entity whose component T was
// added or changed by the server, once the entity's whole update is in place.
type StateApplied[T any] struct {
	// Added is set when the client did not have the component. Every field then counts as changed.
	Added bool

	changed []int
}

// Changed reports whether the field differs from its last state. It may be called only in the handler.
func (a *StateApplied[T]) Changed(field FieldOf[T]) bool {
	return a.Added || slices.Contains(a.changed, int(field))
}

// Entered is raised on the client, at the entity and then as a broadcast, when an entity has come into view.
type Entered struct {
	Entity ecs.Entity
	// Spawned is set if the entity was spawned inside the view, rather than moving into it.
	Spawned bool
}

// Left is raised on the client, at the entity and then as a broadcast, just before an entity is taken out of the world.
// A deletion that is only predicted does not raise it. When the server confirms the deletion, the client briefly
// restores the entity so that the handlers can read it.
type Left struct {
	Entity ecs.Entity
	// Deleted is set if the server deleted the entity, rather than the entity going out of view.
	Deleted bool
}

// ViewComplete is broadcast on the client once every entity in its view has arrived, after a join, a teleport or a
// resync.
type ViewComplete struct{}

// viewEvents raises these events for a receiver.
type viewEvents struct{ bus *events.Bus }

func (v viewEvents) Entered(e ecs.Entity, spawned bool) {
	raiseOnAndBroadcast(v.bus, e, Entered{e, spawned})
}
func (v viewEvents) Left(e ecs.Entity, deleted bool) { raiseOnAndBroadcast(v.bus, e, Left{e, deleted}) }
func (v viewEvents) ViewComplete()                   { events.Raise(v.bus, ViewComplete{}) }

func (v viewEvents) HearsLeft() bool { return events.Heard[Left](v.bus) }

func raiseOnAndBroadcast[E any](bus *events.Bus, e ecs.Entity, event E) {
	if events.Heard[E](bus) {
		events.Raise(bus, events.RaiseOn(bus, e, event))
	}
}
