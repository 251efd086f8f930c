package events

import "github.com/tickwire/tickwire/ecs"

// Spawned is broadcast for a new entity, before it has any components.
type Spawned struct {
	Entity ecs.Entity
}

// Deleting is directed at an entity that is being deleted, and then broadcast.
// Its descendants are gone, but it is alive and has all of its components.
type Deleting struct {
	Entity ecs.Entity
}

// Reparented is directed at an entity whose parent has changed, and then
// broadcast. A zero Old or New means no parent.
type Reparented struct {
	Entity, Old, New ecs.Entity
}

// Added goes to the handlers that were subscribed on a component once it has
// been added and holds its value, and is then broadcast.
type Added struct {
	Entity    ecs.Entity
	Component ecs.ComponentID
}

// Removing goes to the handlers that were subscribed on a component when it is
// about to be removed, or deleted with its entity, and is then broadcast.
type Removing struct {
	Entity    ecs.Entity
	Component ecs.ComponentID
}

// lifecycleHooks returns the hooks that feed a topic, which are none unless it
// is one of the above. A world thus pays only for the events that it uses.
func lifecycleHooks(t *topic, kind eventPointer) ecs.Hooks {
	switch kind.(type) {
	case *Spawned:
		return ecs.Hooks{Spawned: func(e ecs.Entity) {
			announce(t, t.broadcast, e, Spawned{e})
		}}
	case *Deleting:
		return ecs.Hooks{Deleting: func(e ecs.Entity) {
			announce(t, t.matching(e), e, Deleting{e})
			announce(t, t.broadcast, e, Deleting{e})
		}}
	case *Reparented:
		return ecs.Hooks{Reparented: func(e, from, to ecs.Entity) {
			announce(t, t.matching(e), e, Reparented{e, from, to})
			announce(t, t.broadcast, e, Reparented{e, from, to})
		}}
	case *Added:
		return ecs.Hooks{Added: func(e ecs.Entity, c ecs.ComponentID) {
			announce(t, t.on(c), e, Added{e, c})
			announce(t, t.broadcast, e, Added{e, c})
		}}
	case *Removing:
		return ecs.Hooks{Removing: func(e ecs.Entity, c ecs.ComponentID) {
			announce(t, t.on(c), e, Removing{e, c})
			announce(t, t.broadcast, e, Removing{e, c})
		}}
	}
	return ecs.Hooks{}
}

// announce delivers a lifecycle event about e to some of its topic's handlers.
func announce[E any](t *topic, listeners []*listener, e ecs.Entity, ev E) {
	if len(listeners) == 0 {
		return
	}
	f := t.borrow()
	*f.event.(*E), f.target = ev, e
	f.deliver(listeners)
	f.recycle()
}
