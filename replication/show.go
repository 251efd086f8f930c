package replication

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// This file puts what the records say into the world.

// A wholeRecord is a whole, parsed. Its fields are in Replica.next.
type wholeRecord struct {
	pose
	remote  ecs.Entity
	parent  *replicated
	proto   *prototype
	version ecs.Tick
	flags   copyFlags
	spawned bool
}

func (w *wholeRecord) writeTo(c *replicated) {
	c.setPose(w.pose)
	c.version, c.flags, c.parent = w.version, w.flags, idOf(w.parent)
}

type appliedState struct {
	column   column
	added    bool
	from, to int // its fields in Replica.changed
}

func announce[E any](bus *events.Bus, e ecs.Entity, event E) {
	if events.Heard[E](bus) {
		events.Raise(bus, events.RaiseOn(bus, e, event))
	}
}

func (r *Replica) takeWhole(next *wholeRecord) error {
	c := r.copies.at(next.remote.Index())
	if err := r.checkAncestry(next); err != nil {
		return err
	}
	if next.parent != nil {
		// Counted first, so that a parent on its way out is kept for this child.
		next.parent.children++
	}
	if c != nil && c.remote != next.remote {
		// The server has reused the index.
		r.copies.byIndex.remove(next.remote.Index())
		r.depart(c, true)
		c = nil
	}
	if c == nil {
		return r.enter(next)
	}

	c.flags &^= copyLeaving | copyDeleted
	behind := next.version < c.version
	if behind && c.is(copyPrivate) == (next.flags&copyPrivate != 0) {
		r.disown(next.parent)
		return nil // it came in pieces, and deltas have overtaken it
	}
	wasShown := !c.is(copyBehind) && r.world.Alive(c.local)
	former, moved := r.copies.get(c.parent), c.pose() != next.pose || c.is(copyPlaced) != (next.flags&copyPlaced != 0)
	next.writeTo(c)
	defer r.disown(former)

	if behind || !wasShown {
		r.copies.setFields(c, &r.next)
		if behind {
			// The delta that follows it will be newer than what the world shows.
			c.flags |= copyBehind
			return nil
		}
		return r.showAll(c)
	}
	if former != next.parent {
		if err := r.showParent(c); err != nil {
			return err
		}
	}
	if moved || former != next.parent {
		r.showPose(c)
	}
	r.affected = r.appendComponents(r.affected, layered{r.copies.fieldsOf(c), r.prototypes[0], r.schema})
	return r.showNext(c, false)
}

// checkAncestry refuses what no server sends: a cycle, or too deep a chain.
func (r *Replica) checkAncestry(next *wholeRecord) error {
	depth := 0
	for p := next.parent; p != nil; p = r.copies.get(p.parent) {
		if depth++; p.remote == next.remote || depth > ecs.MaxDepth {
			return malformed("entity %v can't have the parent that it names", next.remote)
		}
	}
	return nil
}

// disown follows a child's move away from a parent.
func (r *Replica) disown(parent *replicated) {
	if parent == nil {
		return
	}
	if parent.children--; parent.is(copyLeaving) {
		r.depart(parent, false)
	}
}

func (r *Replica) enter(next *wholeRecord) error {
	if r.copies.records.len() >= MaxReplicaEntities {
		r.disown(next.parent)
		return errTooMany
	}
	c := r.copies.add(next.remote, next.proto)
	next.writeTo(c)
	if r.keeper.adopt(c, next.spawned) {
		return nil
	}
	r.arrive(c)
	if err := r.showParent(c); err != nil {
		return err
	}
	r.showPose(c)
	r.affected = r.appendComponents(r.affected, r.stateOf(c))
	if err := r.showNext(c, true); err != nil {
		return err
	}
	announce(r.bus, c.local, Entered{c.local, next.spawned})
	return nil
}

// appendComponents adds the components that a state says anything about, unless they are listed already.
func (r *Replica) appendComponents(list []*componentType, state layered) []*componentType {
	add := func(typ *componentType) {
		if !slices.Contains(list, typ) {
			list = append(list, typ)
		}
	}
	for _, typ := range state.proto.components {
		add(typ)
	}
	for _, e := range state.own.entries {
		add(r.schema.slots[e.id].component)
	}
	return list
}

// parentOf returns this world's handle for the parent that the server gave c.
func (r *Replica) parentOf(c *replicated) ecs.Entity {
	if c.parent == 0 {
		return ecs.Entity{}
	}
	return r.copies.get(c.parent).local
}

func (r *Replica) showParent(c *replicated) error {
	parent := r.parentOf(c)
	if r.world.Parent(c.local) == parent || !r.world.Alive(c.local) {
		return nil
	}
	if !r.world.Alive(parent) && c.parent != 0 {
		// The game has deleted it. Its next record brings it back, and the children with it.
		r.world.Delete(c.local)
		return nil
	}
	if err := r.world.SetParent(c.local, parent); err != nil {
		return err
	}
	if c.parent != 0 && !r.copies.get(c.parent).is(copyPlaced) {
		r.transforms.Remove(parent) // SetParent gave it one
	}
	return nil
}

func (r *Replica) showPose(c *replicated) {
	if c.is(copyPlaced) {
		r.transforms.Set(c.local, c.pose().transform(r.schema.step))
	} else {
		r.transforms.Remove(c.local)
	}
}

// showNext makes r.next the copy's fields, and shows those of r.affected's components that differ.
func (r *Replica) showNext(c *replicated, fresh bool) error {
	old, state := r.stateOf(c), r.over(c, &r.next)
	r.applied, r.changed = r.applied[:0], r.changed[:0]
	for _, typ := range r.affected {
		col, had := r.columns[typ.number], !fresh && old.has(typ)
		if !state.has(typ) {
			if had {
				col.remove(c.local)
			}
			continue
		}
		from := len(r.changed)
		for i := 0; had && i < len(typ.fields); i++ {
			if !bytes.Equal(old.value(typ.field(i)), state.value(typ.field(i))) {
				r.changed = append(r.changed, i)
			}
		}
		if had && len(r.changed) == from {
			continue
		}
		if err := col.decode(&r.reader, state); err != nil {
			return fmt.Errorf("%w: entity %v: %w", ErrMalformed, c.remote, err)
		}
		col.handle(c.local)
		r.applied = append(r.applied, appliedState{col, !had, from, len(r.changed)})
	}
	r.copies.setFields(c, &r.next)
	for _, a := range r.applied {
		a.column.raiseApplied(c.local, a.added, r.changed[a.from:a.to])
	}
	return nil
}

// showAll writes all of a copy into the world, whatever is there. It brings back an entity that the game deleted.
func (r *Replica) showAll(c *replicated) error {
	if r.keeper.holds(c) {
		c.flags |= copyBehind
		return nil
	}
	c.flags &^= copyBehind
	if !r.world.Alive(c.local) {
		if c.parent != 0 && !r.world.Alive(r.parentOf(c)) {
			return r.showAll(r.copies.get(c.parent))
		}
		r.arrive(c)
		defer r.reviveChildren(c)
	}
	if err := r.showParent(c); err != nil {
		return err
	}
	r.showPose(c)
	state := r.stateOf(c)
	for number, col := range r.columns {
		if !state.has(r.schema.components[number]) {
			col.remove(c.local)
			continue
		}
		if err := col.decode(&r.reader, state); err != nil {
			return fmt.Errorf("%w: entity %v: %w", ErrMalformed, c.remote, err)
		}
		col.handle(c.local)
		col.raiseApplied(c.local, true, nil)
	}
	return nil
}

// reviveChildren is slow, and is only for a game that has deleted a replicated entity.
func (r *Replica) reviveChildren(parent *replicated) {
	if parent.children == 0 || !r.world.Alive(parent.local) {
		return
	}
	var children []uint32
	for c := range r.copies.all() {
		if c.parent == parent.id {
			children = append(children, c.remote.Index())
		}
	}
	slices.Sort(children) // so that a run replays from its seed
	for _, index := range children {
		if c := r.copies.at(index); !r.world.Alive(c.local) && r.showAll(c) != nil {
			r.Resync()
		}
	}
}
