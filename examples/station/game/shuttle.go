package game

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// Covers reports whether a point in the shuttle's own frame is on its deck.
func (s *Shuttle) Covers(p ecs.Vec2) bool {
	return math.Abs(p.X) <= s.Length/2 && math.Abs(p.Y) <= s.Width/2
}

// Ground returns the grid that e stands on or, aboard a shuttle, flies over, and e's position there.
func Ground(w *ecs.World, e ecs.Entity) (grid ecs.Entity, pos ecs.Vec2) {
	grid, pos = w.Parent(e), positionOf(w, e)
	if !aboard(w, e) {
		return grid, pos
	}
	return w.Parent(grid), transformOf(w, grid).Apply(pos)
}

func aboard(w *ecs.World, e ecs.Entity) bool { return ecs.StoreOf[Shuttle](w).Has(w.Parent(e)) }

// fly moves each shuttle on round its circle. A client runs it too, and so sees the shuttle at its player's own tick.
func fly(w *ecs.World) {
	shuttles, transforms := ecs.StoreOf[Shuttle](w), ecs.StoreOf[ecs.Transform](w)
	for e, s := range shuttles.All() {
		if s.Halted || s.LapTicks <= 0 {
			continue
		}
		s.Elapsed = (s.Elapsed + 1) % s.LapTicks
		shuttles.Dirty(e)
		bearing := 2 * math.Pi * float64(s.Elapsed) / float64(s.LapTicks)
		transforms.Set(e, ecs.Transform{Pos: s.Centre.Add(ecs.Vec2{X: s.Radius}.Rotate(bearing)), Angle: bearing + math.Pi/2})
	}
}

// boardOrAlight puts a player who is on a deck aboard its shuttle, and one who has walked off it back on the grid.
func boardOrAlight(w *ecs.World, player ecs.Entity) {
	shuttles := ecs.StoreOf[Shuttle](w)
	grid, pos := Ground(w, player)
	if s := shuttles.Get(w.Parent(player)); s != nil {
		switch local := positionOf(w, player); {
		case s.Covers(local):
		case blocked(w, tileAt(grid, pos)): // nobody steps off into a wall
			onDeck := ecs.Vec2{X: min(max(local.X, -s.Length/2), s.Length/2), Y: min(max(local.Y, -s.Width/2), s.Width/2)}
			place(w, player, w.Parent(player), onDeck)
		default:
			place(w, player, grid, pos)
		}
		return
	}
	for e, s := range shuttles.All() {
		if local := transformOf(w, e).Unapply(pos); w.Parent(e) == grid && s.Covers(local) {
			place(w, player, e, local)
			return
		}
	}
}
