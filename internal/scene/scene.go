// Package scene adds a batch of entities to a world, all of them or none. It is
// the last step of loading a map or a save.
package scene

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/tickwire/tickwire/ecs"
)

// ErrFull means that the batch would take the world past ecs.MaxEntities.
var ErrFull = errors.New("the world has no room for so many entities")

// Node is one entity of a batch. The caller keeps its depth within ecs.MaxDepth.
type Node struct {
	Prototype *ecs.Prototype // or nil
	Parent    int            // the parent's index plus one, and before this node; 0 for a root
}

// Filler makes the changes by which node i differs from its prototype.
// entities has the handle of every node, for references.
type Filler func(i int, entities []ecs.Entity, d *Draft) error

// Spawn adds the nodes to w and returns their entities.
//
// It calls fill twice for each node. The first round is a rehearsal on made-up
// handles, so that any fault is found before the world is touched or a hook
// runs. In the second every entity is alive, and gets its transform, its parent
// and then its other components, parents first.
//
// The entities and their components are charged to memory, and fill charges what it adds to them.
func Spawn(w *ecs.World, nodes []Node, memory *Budget, fill Filler) ([]ecs.Entity, error) {
	if len(nodes) >= ecs.MaxEntities-w.Len() {
		return nil, ErrFull
	}
	start := memory.Used()
	b, err := rehearse(w, nodes, memory, fill)
	if err != nil {
		return nil, err
	}

	memory.rewind(start) // since fill is about to spend it all again
	for i, node := range nodes {
		b.entities[i] = b.spawn(node.Prototype)
		memory.Pace()
	}
	if err := b.build(fill); err != nil {
		// Only game code gets here: a hook, or an unmarshaller that changed its mind.
		for _, e := range b.entities {
			w.Delete(e)
		}
		return nil, err
	}
	return b.entities, nil
}

// Rehearse runs the first round of [Spawn] alone, and leaves w as it is.
func Rehearse(w *ecs.World, nodes []Node, memory *Budget, fill Filler) error {
	_, err := rehearse(w, nodes, memory, fill)
	return err
}

func rehearse(w *ecs.World, nodes []Node, memory *Budget, fill Filler) (*batch, error) {
	b := &batch{w: w, nodes: nodes, memory: memory, types: TypesOf(w), bases: map[*ecs.Prototype]base{}}
	for _, node := range nodes {
		if err := memory.Spend(EntityBytes + b.baseOf(node.Prototype).bytes); err != nil {
			return nil, err
		}
	}
	b.entities = make([]ecs.Entity, len(nodes))
	for i := range nodes {
		b.entities[i] = ecs.EntityAt(uint32(i+1), 1)
	}
	for i, node := range nodes {
		b.draft.reset(b.baseOf(node.Prototype).components)
		if err := fill(i, b.entities, &b.draft); err != nil {
			return nil, err
		}
		if err := memory.Spend(b.draft.AddedBytes()); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// TypesOf returns a world's registered components by their Go types.
func TypesOf(w *ecs.World) map[reflect.Type]*ecs.ComponentType {
	types := map[reflect.Type]*ecs.ComponentType{}
	for t := range w.ComponentTypes() {
		types[t.Type()] = t
	}
	return types
}

type batch struct {
	w        *ecs.World
	nodes    []Node
	memory   *Budget
	entities []ecs.Entity
	types    map[reflect.Type]*ecs.ComponentType
	bases    map[*ecs.Prototype]base
	draft    Draft
}

// base is a prototype as one world sees it.
type base struct {
	components []Component // those that are registered
	unnamed    bool        // it has others too
	bytes      int64       // that an instance takes for all of them
}

func (b *batch) baseOf(p *ecs.Prototype) base {
	found, ok := b.bases[p]
	if !ok && p != nil {
		found = b.examine(p)
		if found.components != nil || found.unnamed { // an empty one is not worth its entry
			b.bases[p] = found
		}
	}
	return found
}

func (b *batch) examine(p *ecs.Prototype) base {
	var found base
	for v := range p.Values() {
		found.bytes += componentBytes(v.Type()) + ownedBytes(v, map[uintptr]bool{})
		if t := b.types[v.Type()]; t != nil {
			found.components = append(found.components, Component{t, v})
		} else {
			found.unnamed = true
		}
	}
	return found
}

// spawn makes an empty entity where it can, so that hooks never see a value
// that is about to be replaced or removed. Only SpawnFrom can add a component
// that has no name, so a prototype with one of those is spawned whole.
func (b *batch) spawn(p *ecs.Prototype) ecs.Entity {
	if b.baseOf(p).unnamed {
		return b.w.SpawnFrom(p)
	}
	e := b.w.Spawn()
	b.w.SetPrototype(e, p)
	return e
}

func (b *batch) build(fill Filler) error {
	flat, solid := ecs.StoreOf[ecs.Transform](b.w), ecs.StoreOf[ecs.Transform3](b.w)
	var unplaced []ecs.Entity
	for i, node := range b.nodes {
		b.memory.Pace()
		e, d := b.entities[i], &b.draft
		d.reset(b.baseOf(node.Prototype).components)
		if err := fill(i, b.entities, d); err != nil {
			return err
		}
		for _, t := range d.removed {
			t.Remove(e)
		}
		components := d.complete()
		transform := transformIn(components)
		if transform.Type != nil {
			transform.Type.Set(e, transform.Value)
		} else if !flat.Has(e) && !solid.Has(e) {
			unplaced = append(unplaced, e)
		}
		if err := b.attach(e, node.Parent); err != nil {
			return err
		}
		for _, c := range components {
			if c.Type != transform.Type {
				c.Type.Set(e, c.Value)
			}
		}
	}
	// SetParent gives a transform to an entity that had none.
	removeIfZero(flat, unplaced)
	removeIfZero(solid, unplaced)
	return nil
}

func (b *batch) attach(e ecs.Entity, parent int) error {
	if parent == 0 {
		return nil
	}
	err := b.w.SetParent(e, b.entities[parent-1])
	if errors.Is(err, ecs.ErrNotAlive) {
		// A hook deleted one of the two, and a child goes with its parent.
		b.w.Delete(e)
		return nil
	}
	if err != nil {
		return fmt.Errorf("attaching an entity to its parent: %w", err)
	}
	return nil
}
