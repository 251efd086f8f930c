package ecs

import "github.com/tickwire/tickwire/internal/prefetch"

// This file tells a client which of a world's memory it is about to read. Nothing here changes the world.

// Prefetch starts to load what every tick reads of the world, beyond the World itself.
func (x worldInside) Prefetch() {
	w := x.world
	w.storeOf.Prefetch()
	w.singletons.Prefetch()
	prefetch.Start(w.schedule.ordered)
	prefetch.All(w.transforms)
}

// directEntry returns e's place in the direct index, or nil if that does not reach it.
func (t *table) directEntry(e Entity) **cell {
	if index := uint(e.Index()); index < uint(len(t.direct)) {
		return &t.direct[index]
	}
	return nil
}

// prefetchCell starts to load e's component, if the direct index has it.
func (t *table) prefetchCell(e Entity) {
	if entry := t.directEntry(e); entry != nil && *entry != nil {
		prefetch.Hint(*entry)
	}
}

// PrefetchTransforms starts to load the transforms of some entities.
func (x worldInside) PrefetchTransforms(entities []Entity) {
	x.world.transforms.core.prefetchCells(entities)
	if x.world.transforms3.Len() > 0 {
		x.world.transforms3.core.prefetchCells(entities)
	}
}

func (t *table) prefetchCells(entities []Entity) {
	for _, e := range entities {
		prefetch.Hint(t.directEntry(e))
	}
	for _, e := range entities {
		t.prefetchCell(e)
	}
}

// PrefetchEntities starts to load all that changing or deleting some entities reads. Each must be a handle that the
// world gave out. One cache line leads to the next, so it goes a level at a time, for all of the entities at once.
func (x worldInside) PrefetchEntities(entities []Entity) {
	w := x.world
	for _, e := range entities {
		prefetch.Hint(&w.records[e.Index()])
		if w.links.Has(e.Index()) {
			prefetch.Hint(w.links.At(e.Index()))
		}
		if w.prototypes.Has(e.Index()) {
			prefetch.Hint(w.prototypes.At(e.Index()))
		}
	}
	for _, e := range entities {
		if w.Alive(e) {
			prefetch.Hint(&w.parts.nodes[w.records[e.Index()].head])
		}
	}
	w.eachStoreOf(entities, func(s *storage, e Entity) { prefetch.Hint(s.directEntry(e)) })
	w.eachStoreOf(entities, (*storage).prefetchCell)
}

// eachStoreOf visits each component of those entities that are alive.
func (w *World) eachStoreOf(entities []Entity, visit func(*storage, Entity)) {
	for _, e := range entities {
		if !w.Alive(e) {
			continue
		}
		for node := w.records[e.Index()].head; node != 0; node = w.parts.nodes[node].next {
			visit(w.stores[w.parts.nodes[node].component], e)
		}
	}
}
