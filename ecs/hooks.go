package ecs

// Hooks are called as a world changes. Any may be nil, and each may change the
// world in turn. They are for building indices and tools: game code is better
// served by the lifecycle events of package events.
type Hooks struct {
	// Spawned is called for a new or revived entity, before it has components.
	Spawned func(e Entity)
	// Deleting is called after e's descendants are gone, while e is still alive
	// with its parent and all of its components.
	Deleting func(e Entity)
	// Deleted is called last, when e has lost its components. It must not change the world.
	Deleted func(e Entity)
	// Added is called once a new component's value is in place.
	Added func(e Entity, c ComponentID)
	// Removing is called while the component can still be read. It is also
	// called for each component of an entity that is being deleted, newest first.
	Removing func(e Entity, c ComponentID)
	// Reparented is called after e has moved. Deletion does not call it.
	Reparented func(e, from, to Entity)
	// TickEnding is called by EndTick after the queued deletions, while the tick's
	// changes are still listed. It must not change the world.
	TickEnding func()

	// SystemStarting and SystemFinished bracket each run of a system, even one
	// that panics. A profiler reads its clock in them.
	SystemStarting func(name string)
	SystemFinished func(name string)
}

// hookLists holds the hooks by kind, so that an unused kind costs one test.
type hookLists struct {
	spawned, deleting, deleted []func(Entity)
	added, removing            []func(Entity, ComponentID)
	reparented                 []func(e, from, to Entity)
	tickEnding                 []func()
	starting, finished         []func(string)
}

// Observe installs a set of hooks for the life of the world. Sets run in the
// order in which they were installed.
func (w *World) Observe(h Hooks) {
	l := &w.hooks
	if h.Spawned != nil {
		l.spawned = append(l.spawned, h.Spawned)
	}
	if h.Deleting != nil {
		l.deleting = append(l.deleting, h.Deleting)
	}
	if h.Deleted != nil {
		l.deleted = append(l.deleted, h.Deleted)
	}
	if h.Added != nil {
		l.added = append(l.added, h.Added)
	}
	if h.Removing != nil {
		l.removing = append(l.removing, h.Removing)
	}
	if h.Reparented != nil {
		l.reparented = append(l.reparented, h.Reparented)
	}
	if h.TickEnding != nil {
		l.tickEnding = append(l.tickEnding, h.TickEnding)
	}
	if h.SystemStarting != nil {
		l.starting = append(l.starting, h.SystemStarting)
	}
	if h.SystemFinished != nil {
		l.finished = append(l.finished, h.SystemFinished)
	}
}

// removal names a component whose Removing hooks are running.
type removal struct {
	entity    Entity
	component ComponentID
}

// announceRemoval runs the Removing hooks. It reports false, and runs none, if
// they are already running for this component further up the stack.
func (w *World) announceRemoval(e Entity, c ComponentID) bool {
	for _, r := range w.removals {
		if r == (removal{e, c}) {
			return false
		}
	}
	w.removals = append(w.removals, removal{e, c})
	defer func() { w.removals = w.removals[:len(w.removals)-1] }()
	for _, hook := range w.hooks.removing {
		hook(e, c)
	}
	return true
}
