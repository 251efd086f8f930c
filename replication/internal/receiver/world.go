package receiver

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// takeHandle gives a new ghost its handle: the one that was reserved for its entity, or else a new one.
func (r *Receiver) takeHandle(g *ghost) {
	h := &r.handles
	if local, ok := h.referenced[g.remote]; ok {
		delete(h.reserved, local)
		g.local = local
	} else {
		g.local = r.world.Reserve()
	}
	h.bind(g)
}

// spawn brings a ghost's entity to life, with no components. It gets a new handle if the game has deleted the old one.
func (r *Receiver) spawn(g *ghost) {
	h := &r.handles
	r.world.Revive(g.local)
	if !r.world.Alive(g.local) {
		g.local = r.world.Reserve()
		h.bind(g)
		if _, ok := h.referenced[g.remote]; ok {
			h.referenced[g.remote] = g.local
		}
		r.world.Revive(g.local)
	}
	r.world.SetPrototype(g.local, r.prototypes[g.prototype].Label)
}

// raiseEntered tells the game of an entity that is in the world, unless it has been told.
func (r *Receiver) raiseEntered(g *ghost) {
	if !g.is(entered) {
		g.flags |= entered
		r.events.Entered(g.local, g.is(bornInView))
	}
}

// parentOf returns this world's handle for the parent that the server gave a ghost.
func (r *Receiver) parentOf(g *ghost) ecs.Entity {
	if g.parent == 0 {
		return ecs.Entity{}
	}
	return r.ghosts.get(g.parent).local
}

func (r *Receiver) parentIsAlive(g *ghost) bool { return g.parent == 0 || r.world.Alive(r.parentOf(g)) }

// writeParent gives an entity its ghost's parent. It reports false if the world has no place for it
// there: the parent is not alive, or the world's hierarchy differs so that it would have a cycle or be too deep.
func (r *Receiver) writeParent(g *ghost) bool {
	parent := r.parentOf(g)
	if r.world.Parent(g.local) == parent {
		return true
	}
	parentHadTransform := parent.IsZero() || r.transforms.Has(parent) || r.transforms3.Has(parent)
	if err := r.world.SetParent(g.local, parent); err != nil {
		return false
	}
	if !parentHadTransform {
		r.removeTransform(parent) // SetParent gave it one
	}
	return true
}

// deferWrite leaves an entity as it is in the world, until there is a place for it.
func (r *Receiver) deferWrite(g *ghost) {
	if !g.is(deferred) {
		g.flags |= deferred
		r.deferred = append(r.deferred, g.id)
	}
}

// WriteDeferred tries again to write the entities that had no place in the world, for as long as
// any finds one. It reports whether any did.
func (r *Receiver) WriteDeferred() (wrote bool) {
	for progress := true; progress && len(r.deferred) > 0; {
		waiting := r.deferred
		r.deferred, progress = nil, false
		for _, id := range waiting {
			g := r.ghosts.get(id)
			if !g.is(deferred) {
				continue
			}
			g.flags &^= deferred
			if !r.parentIsAlive(g) {
				r.deferWrite(g)
			} else if err := r.writeAll(g); err != nil {
				r.Resync()
			}
			if !g.is(deferred) {
				progress = true
				r.predicted.noteLate(g.version)
			}
		}
		wrote = wrote || progress
	}
	return wrote
}

func (r *Receiver) writeTransform(g *ghost) {
	switch pose := r.ghosts.poseOf(g); g.shape() {
	case protocol.Flat:
		r.transforms.Set(g.local, pose.Transform(r.schema.PositionStep))
	case protocol.Spatial:
		r.transforms3.Set(g.local, pose.Transform3(r.schema.PositionStep))
	case protocol.Unplaced:
		r.removeTransform(g.local)
	}
}

func (r *Receiver) removeTransform(e ecs.Entity) {
	r.transforms.Remove(e)
	r.transforms3.Remove(e)
}

// An appliedState is a StateApplied event that waits for the rest of its entity to be written.
type appliedState struct {
	column   *schema.Column
	added    bool
	from, to int // its fields in Receiver.changed
}

// writeNext makes r.next a ghost's values, and writes to the world those of r.affected that differ.
func (r *Receiver) writeNext(g *ghost, entering bool) error {
	old, state := r.stateOf(g), r.stateWith(g, &r.next)
	r.applied, r.changed = r.applied[:0], r.changed[:0]
	for _, typ := range r.affected {
		column, had := r.columns.OfWire(typ), !entering && old.Has(typ)
		if column == nil {
			continue
		}
		if !state.Has(typ) {
			if had {
				column.Remove(g.local)
			}
			continue
		}
		from := len(r.changed)
		if had {
			r.changed = column.AppendChangedFields(r.changed, old, state)
			if len(r.changed) == from {
				continue
			}
		}
		if err := r.writeComponent(g, column, state); err != nil {
			return err
		}
		r.applied = append(r.applied, appliedState{column, !had, from, len(r.changed)})
	}
	r.ghosts.setValues(g, &r.next)
	for _, a := range r.applied {
		a.column.RaiseStateApplied(g.local, a.added, r.changed[a.from:a.to])
	}
	return nil
}

// writeComponent decodes one component's state, and hands it to the entity's HandleState.
func (r *Receiver) writeComponent(g *ghost, column *schema.Column, state schema.State) error {
	if err := column.Decode(&r.reader, state); err != nil {
		return fmt.Errorf("%w: entity %v: %w", protocol.ErrMalformed, g.remote, err)
	}
	column.Handle(g.local)
	return nil
}

// writeAll writes all of a ghost to the world, whatever is there, unless it is predicted or
// has no place there. It brings back an entity that the game deleted, and the ancestors that went with it.
func (r *Receiver) writeAll(g *ghost) error {
	g.flags &^= overtaken
	if g.is(predicted | deferred) {
		return nil
	}
	if !r.parentIsAlive(g) {
		r.deferWrite(g)
		return r.writeAll(r.ghosts.get(g.parent))
	}
	wasAlive := r.world.Alive(g.local)
	if !wasAlive {
		r.spawn(g)
	}
	placed := r.writeParent(g)
	if !placed {
		if !wasAlive {
			r.world.Suspend(g.local)
		}
		r.deferWrite(g)
		return nil
	}
	r.writeTransform(g)
	if err := r.writeComponents(g, func(*schema.Component) bool { return true }); err != nil {
		return err
	}
	for _, a := range r.applied {
		a.column.RaiseStateApplied(g.local, a.added, r.changed[a.from:a.to])
	}
	if !wasAlive && g.is(entered) {
		r.respawnChildren(g)
	}
	r.raiseEntered(g)
	return nil
}

// writeComponents makes some of an entity's components as its ghost has them, whatever they are now. It lists them in r.applied.
func (r *Receiver) writeComponents(g *ghost, wanted func(*schema.Component) bool) error {
	state := r.stateOf(g)
	r.present = r.columns.AppendOf(r.present[:0], g.local)
	for _, column := range r.present {
		if wanted(column.Type) && !column.IsIn(state) {
			column.Remove(g.local)
		}
	}
	r.applied, r.changed = r.applied[:0], r.changed[:0]
	r.affected = state.AppendComponents(r.affected[:0])
	for _, typ := range r.affected {
		column, from := r.columns.OfWire(typ), len(r.changed)
		if column == nil || !wanted(column.Type) || !state.Has(typ) {
			continue
		}
		for i := range column.Type.Fields {
			r.changed = append(r.changed, i)
		}
		r.applied = append(r.applied, appliedState{column, !column.Has(g.local), from, len(r.changed)})
		if err := r.writeComponent(g, column, state); err != nil {
			return err
		}
	}
	return nil
}

// respawnChildren has the children of an entity that the game had deleted brought back. It reads every ghost.
func (r *Receiver) respawnChildren(parent *ghost) {
	if parent.children == 0 || !r.world.Alive(parent.local) {
		return
	}
	var children []uint32
	for g := range r.ghosts.all() {
		if g.parent == parent.id {
			children = append(children, g.remote.Index())
		}
	}
	slices.Sort(children) // so that a run replays from its seed
	for _, index := range children {
		if child := r.ghosts.at(index); !r.world.Alive(child.local) {
			r.deferWrite(child)
		}
	}
}
