package game

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// A tile is a unit square of a grid.
type tile struct {
	grid ecs.Entity
	x, y int32
}

func tileAt(grid ecs.Entity, pos ecs.Vec2) tile {
	return tile{grid, int32(math.Floor(pos.X)), int32(math.Floor(pos.Y))}
}

func tileOf(w *ecs.World, e ecs.Entity) tile { return tileAt(w.Parent(e), positionOf(w, e)) }

func positionOf(w *ecs.World, e ecs.Entity) ecs.Vec2 { return transformOf(w, e).Pos }

func transformOf(w *ecs.World, e ecs.Entity) ecs.Transform {
	if t := ecs.StoreOf[ecs.Transform](w).Get(e); t != nil {
		return *t
	}
	return ecs.Transform{}
}

// place moves e, unless the map has nested its parent as deep as entities can go.
func place(w *ecs.World, e, parent ecs.Entity, pos ecs.Vec2) {
	if w.SetParent(e, parent) == nil {
		ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{Pos: pos})
	}
}

func (t tile) centre() ecs.Vec2 { return ecs.Vec2{X: float64(t.x) + 0.5, Y: float64(t.y) + 0.5} }

// A floor files a world's solids by tile. It follows lifecycle events, so the
// same code serves the server and a client, where walls come and go with the view.
type floor struct {
	world  *ecs.World
	doors  *ecs.Store[Door]
	solids map[tile][]ecs.Entity
	filed  map[ecs.Entity]tile
	// unfiled solids wait for the next question, since a new one may not have its place yet.
	unfiled map[ecs.Entity]struct{}
}

func floorOf(w *ecs.World) *floor {
	f := ecs.Singleton[floor](w)
	if f.world != nil {
		return f
	}
	*f = floor{
		world: w, doors: ecs.StoreOf[Door](w),
		solids: map[tile][]ecs.Entity{}, filed: map[ecs.Entity]tile{}, unfiled: map[ecs.Entity]struct{}{},
	}
	for e := range ecs.StoreOf[Solid](w).All() {
		f.refile(e)
	}
	bus := events.BusOf(w)
	events.SubscribeOn(bus, func(e ecs.Entity, _ *Solid, _ *events.Added) { f.refile(e) })
	events.SubscribeOn(bus, func(e ecs.Entity, _ *Solid, _ *events.Reparented) { f.refile(e) })
	events.SubscribeOn(bus, func(e ecs.Entity, _ *Solid, _ *events.Removing) { f.forget(e) })
	return f
}

func (f *floor) refile(e ecs.Entity) {
	f.forget(e)
	f.unfiled[e] = struct{}{}
}

func (f *floor) forget(e ecs.Entity) {
	delete(f.unfiled, e)
	t, ok := f.filed[e]
	if !ok {
		return
	}
	delete(f.filed, e)
	f.solids[t] = slices.DeleteFunc(f.solids[t], func(other ecs.Entity) bool { return other == e })
	if len(f.solids[t]) == 0 {
		delete(f.solids, t)
	}
}

// on returns the solids on a tile, in no order.
func (f *floor) on(t tile) []ecs.Entity {
	if len(f.unfiled) > 0 {
		for e := range f.unfiled {
			at := tileOf(f.world, e)
			f.solids[at], f.filed[e] = append(f.solids[at], e), at
		}
		clear(f.unfiled)
	}
	return f.solids[t]
}

func (f *floor) blocked(t tile) bool {
	for _, e := range f.on(t) {
		if door := f.doors.Get(e); door == nil || !door.Open {
			return true
		}
	}
	return false
}
