package game

import "github.com/tickwire/tickwire/ecs"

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
