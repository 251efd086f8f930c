package ecs

// Delete removes e and its descendants now, children first. It reports false
// if e is not alive or is already being deleted. Pointers to their components
// stay valid until the tick ends.
func (w *World) Delete(e Entity) bool {
	if w.keepsHandle(e) {
		w.Suspend(e)
		return true
	}
	if !w.destroy(e) {
		return false
	}
	w.recycle(e.Index())
	return true
}

// Suspend is Delete, except that e's handle stays reserved for Revive or
// Release. Its descendants are deleted for good.
func (w *World) Suspend(e Entity) {
	if w.destroy(e) {
		w.records[e.Index()].flags = isReserved
	}
}

type queuedDeletion struct {
	entity Entity
	// shared is set if shared code queued it.
	shared bool
}

// QueueDelete schedules e for deletion at the next Flush or EndTick; until then it is an ordinary entity. It reports
// false if e is not alive or is already queued.
func (w *World) QueueDelete(e Entity) bool {
	if !w.Alive(e) || w.DeleteQueued(e) {
		return false
	}
	w.records[e.Index()].flags |= isQueued
	w.doomed = append(w.doomed, queuedDeletion{e, w.watcher.shared})
	return true
}

// DeleteQueued reports whether QueueDelete was called for e, which is still alive.
func (w *World) DeleteQueued(e Entity) bool { return w.is(e, isQueued) }

// Flush runs the queued deletions in order, and any that they queue in turn.
// Called from a hook of one of those deletions, it does nothing.
func (w *World) Flush() {
	if w.flushing {
		return
	}
	w.flushing = true
	defer func() { w.flushing = false }()
	defer w.setShared(w.watcher.shared)
	for i := 0; i < len(w.doomed); i++ { //nolint:intrange // hooks may lengthen the queue
		// The flag is gone if the entity was suspended and revived meanwhile.
		if queued := w.doomed[i]; w.DeleteQueued(queued.entity) {
			w.setShared(queued.shared)
			w.Delete(queued.entity)
		}
	}
	w.doomed = w.doomed[:0]
}

// destroy takes e apart and leaves its record for the caller to reset.
func (w *World) destroy(e Entity) bool {
	r, index := w.record(e), e.Index()
	if r == nil || r.flags&(isAlive|isDying) != isAlive {
		return false
	}
	if len(w.hooks.deleting)+len(w.hooks.deleted)+len(w.hooks.removing) == 0 && w.firstChild(index) == 0 {
		w.strip(e, r)
	} else {
		w.dismantle(e)
	}
	if w.links.Has(index) {
		w.unlink(index)
	}
	if w.prototypes.Has(index) {
		*w.prototypes.At(index) = nil
	}
	if len(w.timers.byEntity) > 0 {
		w.timers.stopAll(e)
	}
	if w.records[index].flags&isPaused != 0 {
		w.paused--
	}
	w.alive--
	return true
}

// strip is dismantle for a leaf that no hook is watching, so that nothing can
// see or change it half way.
func (w *World) strip(e Entity, r *record) {
	for r.head != 0 {
		s := w.stores[w.parts.pop(&r.head)]
		s.vacate(e)
		s.markBusy()
	}
}

// dismantle is the part of a deletion that calls hooks. They may spawn, which
// moves w.records, so no pointer into it is kept.
func (w *World) dismantle(e Entity) {
	index := e.Index()
	w.records[index].flags |= isDying
	// If a hook panics, what is left of e can be deleted again.
	defer func() { w.records[index].flags &^= isDying | isSealed }()

	for child := w.firstChild(index); child != 0; child = w.firstChild(index) {
		if !w.Delete(w.entityAt(child)) {
			// One of this child's own hooks is deleting e. The child's deletion
			// goes on when that hook returns.
			w.unlink(child)
		}
	}
	for _, hook := range w.hooks.deleting {
		hook(e)
	}
	w.records[index].flags |= isSealed
	for w.records[index].head != 0 {
		id := w.parts.nodes[w.records[index].head].component
		if len(w.hooks.removing) > 0 {
			w.announceRemoval(e, id)
		}
		w.stores[id].drop(e)
	}
	for _, hook := range w.hooks.deleted {
		hook(e)
	}
}
