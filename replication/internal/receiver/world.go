package receiver

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// spawn gives a ghost its entity in the world, under the handle that was reserved for it if there is one.
func (r *Receiver) spawn(g *ghost) {
	h := &r.handles
	local, referenced := h.referenced[g.remote]
	if referenced && h.reserved[local] == g.remote {
		// It is bound first, so that those who hear of the spawn can ask about it.
		g.local = local
		h.bind(g)
		delete(h.reserved, local)
		r.world.Revive(local)
	} else {
		g.local = r.world.Spawn()
		h.bind(g)
		if referenced {
			h.referenced[g.remote] = g.local // the game deleted the old one
		}
	}
	r.world.SetPrototype(g.local, r.prototypes[g.prototype].Label)
}

// despawn takes a ghost's entity out of the world. Its handle stays reserved if anything refers to it.
func (r *Receiver) despawn(g *ghost) {
	h := &r.handles
	if r.world.Alive(g.local) {
		r.events.Left(g.local, g.is(deleted))
	}
	// A ghost that has lost its index is not found by Local, which may have reserved another handle for it.
	if h.referenced[g.remote] == g.local && r.world.Alive(g.local) {
		r.world.Suspend(g.local)
		h.reserved[g.local] = g.remote
		return
	}
	r.world.Delete(g.local)
	// This comes last, since a hook of the deletion may have asked for the handle.
	if h.referenced[g.remote] == g.local {
		delete(h.referenced, g.remote)
	}
}

// parentOf returns this world's handle for the parent that the server gave a ghost.
func (r *Receiver) parentOf(g *ghost) ecs.Entity {
	if g.parent == 0 {
		return ecs.Entity{}
	}
	return r.ghosts.get(g.parent).local
}

func (r *Receiver) writeParent(g *ghost) error {
	parent := r.parentOf(g)
	if r.world.Parent(g.local) == parent || !r.world.Alive(g.local) {
		return nil
	}
	if !r.world.Alive(parent) && g.parent != 0 {
		// The game has deleted it. Its next record brings it back, and the children with it.
		r.world.Delete(g.local)
		return nil
	}
	if err := r.world.SetParent(g.local, parent); err != nil {
		return err
	}
	if g.parent != 0 && !r.ghosts.get(g.parent).is(hasTransform) {
		r.transforms.Remove(parent) // SetParent gave it one
	}
	return nil
}

func (r *Receiver) writeTransform(g *ghost) {
	if g.is(hasTransform) {
		r.transforms.Set(g.local, g.pose().Transform(r.schema.PositionStep))
	} else {
		r.transforms.Remove(g.local)
	}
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
		column, had := r.columns.Of(typ), !entering && old.Has(typ)
		if !state.Has(typ) {
			if had {
				column.Remove(g.local)
			}
			continue
		}
		from := len(r.changed)
		if had {
			r.changed = appendChangedFields(r.changed, typ, old, state)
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

func appendChangedFields(dst []int, typ *schema.Component, old, state schema.State) []int {
	for i := range typ.Fields {
		if !bytes.Equal(old.Value(typ.FieldID(i)), state.Value(typ.FieldID(i))) {
			dst = append(dst, i)
		}
	}
	return dst
}

// writeComponent decodes one component's state, and hands it to the entity's HandleState.
func (r *Receiver) writeComponent(g *ghost, column *schema.Column, state schema.State) error {
	if err := column.Decode(&r.reader, state); err != nil {
		return fmt.Errorf("%w: entity %v: %w", protocol.ErrMalformed, g.remote, err)
	}
	column.Handle(g.local)
	return nil
}

// writeAll writes all of a ghost to the world, whatever is there. It brings back an entity that the game deleted.
func (r *Receiver) writeAll(g *ghost) error {
	if r.predicted.has(g) {
		g.flags |= unwritten
		return nil
	}
	g.flags &^= unwritten
	if !r.world.Alive(g.local) {
		if g.parent != 0 && !r.world.Alive(r.parentOf(g)) {
			return r.writeAll(r.ghosts.get(g.parent))
		}
		r.spawn(g)
		defer r.respawnChildren(g)
	}
	if err := r.writeParent(g); err != nil {
		return err
	}
	r.writeTransform(g)
	state := r.stateOf(g)
	for i := range r.columns.All {
		column := &r.columns.All[i]
		if !state.Has(column.Type) {
			column.Remove(g.local)
			continue
		}
		if err := r.writeComponent(g, column, state); err != nil {
			return err
		}
		column.RaiseStateApplied(g.local, true, nil)
	}
	return nil
}

// respawnChildren brings back the children of an entity that the game had deleted. It reads every ghost.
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
		child := r.ghosts.at(index)
		if r.world.Alive(child.local) {
			continue
		}
		if err := r.writeAll(child); err != nil {
			r.Resync()
		}
	}
}
