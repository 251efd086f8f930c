package game

import (
	"cmp"
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
)

const (
	// radius is half the side of a player's square, as the prototype has it.
	radius = 20.0 / 64
	// pushStep is how far a crate goes on each tick that a player walks into it.
	// It is a multiple of the 1/64 to which positions are sent, so every client knows exactly where a crate is.
	pushStep = 4.0 / 64
)

// physics is a world's collision, by the station's rules.
type physics struct {
	*tiles.Collision
	walls *tiles.Walls
}

func physicsOf(w *ecs.World) *physics {
	p := ecs.Singleton[physics](w)
	if p.Collision != nil {
		return p
	}
	doors, crates := ecs.StoreOf[Door](w), ecs.StoreOf[Crate](w)
	// Players pass through each other, and a crate doesn't fit through a doorway. A player stops a crate, or else two
	// who push it from opposite sides would each move it on every tick, and be corrected for as long as they keep on.
	blocks := func(mover, other ecs.Entity) bool {
		if door := doors.Get(other); door != nil {
			return !door.Open || crates.Has(mover)
		}
		return crates.Has(other) || crates.Has(mover)
	}
	p.walls = tiles.Of[Structure](w).Walls(func(string, Wall) bool { return true })
	var err error
	if p.Collision, err = tiles.NewCollision(p.walls, tiles.CollisionConfig{Blocks: blocks}); err != nil {
		panic(err) // the world was not given this package's Register
	}
	return p
}

// shutDoorOn returns a door that is shut on a tile, or zero.
func shutDoorOn(w *ecs.World, t tile) ecs.Entity {
	for _, hit := range physicsOf(w).Overlaps(t.grid, t.Centre(), tiles.Collider{}) {
		if door := ecs.StoreOf[Door](w).Get(hit.Entity); door != nil && !door.Open {
			return hit.Entity
		}
	}
	return ecs.Entity{}
}

// IsWall reports whether a position on a grid is in a wall. A door is none.
func IsWall(w *ecs.World, grid ecs.Entity, pos ecs.Vec2) bool {
	return physicsOf(w).walls.Has(grid, tiles.CellAt(pos))
}

func blocked(w *ecs.World, t tile) bool {
	return IsWall(w, t.grid, t.Centre()) || !shutDoorOn(w, t).IsZero()
}

// Move walks a player for one tick, sliding along walls and closed doors, and pushing the crates in the way.
// It reads only what the player's client is sent, so a client that runs it gets the server's result.
func Move(w *ecs.World, e ecs.Entity, in Input) {
	transforms, player := ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[Player](w).Get(e)
	if player == nil || !transforms.Has(e) || in == (Input{}) {
		return
	}
	way := in.direction()
	if aboard(w, e) {
		way = way.Rotate(-transformOf(w, w.Parent(e)).Angle) // the keys keep their directions as the shuttle turns
	}
	p, from, step := physicsOf(w), positionOf(w, e), way.Scale(player.Speed/TickRate)
	for _, hit := range p.Move(e, step) {
		if ecs.StoreOf[Crate](w).Has(hit.Entity) {
			// The player follows it, by as much as the crate held them back.
			ahead := hit.Normal.Scale(-1)
			p.Move(hit.Entity, ahead.Scale(pushStep))
			p.Move(e, ahead.Scale(max(from.Add(step).Sub(positionOf(w, e)).Dot(ahead), 0)))
		}
	}
	transforms.Mut(e).Angle = math.Atan2(way.Y, way.X)
}

// direction has length 1, so that walking diagonally is no faster.
func (in Input) direction() ecs.Vec2 {
	way := ecs.Vec2{X: float64(cmp.Compare(in.X, 0)), Y: float64(cmp.Compare(in.Y, 0))}
	if in.X != 0 && in.Y != 0 {
		return way.Scale(math.Sqrt2 / 2)
	}
	return way
}
