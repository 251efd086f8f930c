package game

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

const (
	// pushStep is how far a crate goes on each tick that a player walks into it. A crate is as wide as a player.
	// Both are multiples of the 1/64 to which positions are sent, so every client knows exactly where a crate is.
	pushStep = 4.0 / 64
	// overlap is how far into a crate something may be, and still count as touching it.
	overlap = 1.0 / 64
)

// An axis is one of the two directions along which things move in turn.
type axis bool

const (
	xAxis axis = false
	yAxis axis = true
)

// split returns the parts of v along the axis and across it.
func (a axis) split(v ecs.Vec2) (along, across float64) {
	if a == yAxis {
		return v.Y, v.X
	}
	return v.X, v.Y
}

// join is the inverse of split.
func (a axis) join(along, across float64) ecs.Vec2 {
	if a == yAxis {
		return ecs.Vec2{X: across, Y: along}
	}
	return ecs.Vec2{X: along, Y: across}
}

// A crateIndex finds the crates near a place. It is filled anew on each tick, so a correction can't leave it stale.
type crateIndex struct {
	world *ecs.World
	byX   []indexedCrate
}

type indexedCrate struct {
	entity ecs.Entity
	x      float64 // at the start of the tick
}

func (c *crateIndex) refill() {
	c.byX = c.byX[:0]
	for e := range ecs.StoreOf[Crate](c.world).All() {
		c.byX = append(c.byX, indexedCrate{e, positionOf(c.world, e).X})
	}
	slices.SortFunc(c.byX, func(a, b indexedCrate) int { return cmp.Compare(a.x, b.x) })
}

// ahead yields each crate that a player or a crate would run into on a step from pos, with the gap between the two.
func (c *crateIndex) ahead(grid ecs.Entity, pos ecs.Vec2, a axis, step float64) iter.Seq2[ecs.Entity, float64] {
	const within = 2*radius + 2*maxStep // the second step allows for crates that were pushed earlier in the tick
	return func(yield func(ecs.Entity, float64) bool) {
		first, _ := slices.BinarySearchFunc(c.byX, pos.X-within, func(crate indexedCrate, x float64) int { return cmp.Compare(crate.x, x) })
		for _, crate := range c.byX[first:] {
			if crate.x > pos.X+within {
				return
			}
			along, across := a.split(positionOf(c.world, crate.entity).Sub(pos))
			gap := math.Copysign(1, step)*along - 2*radius
			inTheWay := math.Abs(across) < 2*radius && gap >= -overlap && gap < math.Abs(step)
			if inTheWay && c.world.Parent(crate.entity) == grid && !yield(crate.entity, gap) {
				return
			}
		}
	}
}

// push shoves the crates in the way of a player's step, and returns how much of the step is left to the player.
func (c *crateIndex) push(grid ecs.Entity, pos ecs.Vec2, a axis, step float64) float64 {
	length := math.Abs(step)
	for crate, gap := range c.ahead(grid, pos, a, step) {
		length = min(length, max(gap+c.shove(crate, a, math.Copysign(pushStep, step)), 0))
	}
	return math.Copysign(length, step)
}

// shove moves a crate up to a wall, a door or another crate, and returns how far it went. An open door stops it too.
func (c *crateIndex) shove(crate ecs.Entity, a axis, step float64) float64 {
	f, grid, pos := floorOf(c.world), c.world.Parent(crate), positionOf(c.world, crate)
	along, across := a.split(pos)
	to := slide(along, across, step, func(along, across int32) bool {
		return len(f.on(tileAt(grid, a.join(float64(along), float64(across))))) > 0
	})
	length := math.Abs(to - along)
	for _, gap := range c.ahead(grid, pos, a, step) {
		length = min(length, max(gap, 0))
	}
	if length == 0 {
		return 0
	}
	if t := ecs.StoreOf[ecs.Transform](c.world).Mut(crate); t != nil {
		t.Pos = a.join(along+math.Copysign(length, step), across)
	}
	return length
}
