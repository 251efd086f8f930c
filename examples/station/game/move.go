package game

import (
	"cmp"
	"math"

	"github.com/tickwire/tickwire/ecs"
)

const (
	// radius is half the side of a player's square. It is a multiple of the 1/64
	// to which positions are sent, so a player against a wall is there exactly on both ends.
	radius = 20.0 / 64
	// maxStep keeps even the fastest player from skipping over a tile.
	maxStep = 0.5
)

// Move walks a player for one tick, sliding along walls and closed doors. Crates and shuttles are left to [Predict].
//
// It reads only what the player's client is sent, and changes only the player's
// transform, so a client that runs it gets the server's result.
func Move(w *ecs.World, e ecs.Entity, in Input) { move(w, e, in, nil) }

// move is [Move] among crates, unless those are nil.
func move(w *ecs.World, e ecs.Entity, in Input, crates *crateIndex) {
	transforms := ecs.StoreOf[ecs.Transform](w)
	player, t := ecs.StoreOf[Player](w).Get(e), transforms.Get(e)
	if player == nil || t == nil || in == (Input{}) {
		return
	}
	f, grid, way := floorOf(w), w.Parent(e), in.direction()
	if crates != nil && aboard(w, e) {
		way = way.Rotate(-transformOf(w, grid).Angle) // the keys keep their directions as the shuttle turns
	}
	pos, step := t.Pos, way.Scale(min(player.Speed/TickRate, maxStep))
	// Each axis goes as far as the walls allow, and then as far as the crates give way.
	advance := func(a axis, from, to float64) float64 {
		if crates != nil && to != from {
			if allowed := crates.push(grid, pos, a, to-from); allowed != to-from {
				return from + allowed
			}
		}
		return to
	}
	pos.X = advance(xAxis, pos.X, slide(pos.X, pos.Y, step.X, func(x, y int32) bool { return f.blocked(tile{grid, x, y}) }))
	pos.Y = advance(yAxis, pos.Y, slide(pos.Y, pos.X, step.Y, func(y, x int32) bool { return f.blocked(tile{grid, x, y}) }))
	*transforms.Mut(e) = ecs.Transform{Pos: pos, Angle: math.Atan2(way.Y, way.X)}
}

// direction has length 1, so that walking diagonally is no faster.
func (in Input) direction() ecs.Vec2 {
	way := ecs.Vec2{X: float64(cmp.Compare(in.X, 0)), Y: float64(cmp.Compare(in.Y, 0))}
	if in.X != 0 && in.Y != 0 {
		return way.Scale(math.Sqrt2 / 2)
	}
	return way
}

// slide moves along one axis, as far as the edge of a blocked tile. Only tiles that
// are being entered count, so a player on whom a door has closed can still walk out.
func slide(along, across, step float64, blocked func(along, across int32) bool) float64 {
	if step == 0 {
		return along
	}
	// Mirrored, a move either way is towards higher numbers.
	sign := math.Copysign(1, step)
	front := sign*along + radius
	edge := math.Ceil(front)
	if front+sign*step <= edge {
		return along + step
	}
	entered := int32(math.Floor(sign * (edge + 0.5)))
	if blocked(entered, int32(math.Floor(across-radius))) || blocked(entered, int32(math.Ceil(across+radius))-1) {
		return sign * (edge - radius)
	}
	return along + step
}
