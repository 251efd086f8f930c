package ecs

// Paused is a component that pauses an entity and all of its descendants, so putting it on a map stops everything
// there. Queries skip paused entities, and timers that are tied to them stop counting. Stores and events treat them as
// usual, and the component is replicated, so they are paused on clients too.
type Paused struct{}

// IsPaused reports whether e or one of its ancestors has the Paused component.
func (w *World) IsPaused(e Entity) bool { return w.is(e, isPaused) }

// refreshPause brings isPaused up to date in a subtree, after its root gained
// or lost the component or changed its parent.
func (w *World) refreshPause(index uint32) {
	e := w.entityAt(index)
	paused := w.pauses.find(e) != nil || w.IsPaused(w.Parent(e))
	if paused == w.IsPaused(e) {
		return
	}
	w.records[index].flags ^= isPaused
	if paused {
		w.paused++
		w.timers.freeze(e, w.tick)
	} else {
		w.paused--
		w.timers.thaw(e, w.tick)
	}
	for child := w.firstChild(index); child != 0; child = w.links.At(child).next {
		w.refreshPause(child)
	}
}
