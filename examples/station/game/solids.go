package game

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/tiles"
)

// A wallBuilder keeps a wall tile under each [Solid] that is not a door. It runs on the server, and clients are sent the tiles.
type wallBuilder struct {
	world  *ecs.World
	solids map[tile][]ecs.Entity
	filed  map[ecs.Entity]tile
	// changed solids wait for the next build, since a new one may not have its place yet.
	changed []ecs.Entity
}

func newWallBuilder(w *ecs.World) *wallBuilder {
	b := &wallBuilder{world: w, solids: map[tile][]ecs.Entity{}, filed: map[ecs.Entity]tile{}, changed: entitiesWith[Solid](w)}
	bus := events.BusOf(w)
	events.SubscribeOn(bus, func(e ecs.Entity, _ *Solid, _ *events.Added) { b.changed = append(b.changed, e) })
	events.SubscribeOn(bus, func(e ecs.Entity, _ *Solid, _ *events.Reparented) { b.changed = append(b.changed, e) })
	events.SubscribeOn(bus, func(e ecs.Entity, _ *Solid, _ *events.Removing) { b.changed = append(b.changed, e) })
	return b
}

func (b *wallBuilder) build() {
	w := b.world
	for _, e := range b.changed {
		if was, ok := b.filed[e]; ok {
			delete(b.filed, e)
			b.rebuild(was, slices.DeleteFunc(b.solids[was], func(other ecs.Entity) bool { return other == e }))
		}
		if ecs.StoreOf[Solid](w).Has(e) && !ecs.StoreOf[Door](w).Has(e) {
			at := tileOf(w, e)
			b.filed[e] = at
			b.rebuild(at, append(b.solids[at], e))
		}
	}
	b.changed = nil
}

// rebuild takes the solids that are now on a tile.
func (b *wallBuilder) rebuild(at tile, solids []ecs.Entity) {
	var wall Wall
	for _, e := range solids {
		wall = max(wall, ClearWall)
		if solid := ecs.StoreOf[Solid](b.world).Get(e); solid != nil && !solid.Clear {
			wall = OpaqueWall
		}
	}
	if b.solids[at] = solids; len(solids) == 0 {
		delete(b.solids, at)
	}
	_ = tiles.Of[Structure](b.world).Layer(at.grid, solidsLayer).Set(at.Cell, wall) // it fails only where nobody can be
}
