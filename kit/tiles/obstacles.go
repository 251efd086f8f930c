package tiles

import (
	"math/bits"

	"github.com/tickwire/tickwire/ecs"
)

// An obstacle is a wall or a body that is near a probe, with its outline in the probe's frame.
type obstacle struct {
	outline
	// entity is zero for a wall.
	entity, parent ecs.Entity
	cell           Cell
}

func (o *obstacle) isWall() bool { return o.entity.IsZero() }

// winsTie chooses between two bodies that are hit at once by where they are, since their order differs between a server and a client.
func (o *obstacle) winsTie(other *obstacle) bool {
	a, b := o.centre, other.centre
	return !o.isWall() && !other.isWall() && (a.X < b.X || a.X == b.X && a.Y < b.Y)
}

// A probe is a shape that is moved or placed in a frame, to see what it meets.
type probe struct {
	shape  shape
	parent ecs.Entity
	// origin is where the probe starts. Obstacles are placed relative to it, which keeps the arithmetic exact far from zero.
	origin ecs.Vec2
	// mover is the body that the probe stands for, if any. Neither it nor what it carries is an obstacle.
	mover ecs.Entity
	// blocks, if set, says which other bodies are.
	blocks func(mover, other ecs.Entity) bool
}

// appendObstacles appends what a probe could touch while its centre is within an area, which is relative to its origin.
func (b *broadPhase) appendObstacles(found []obstacle, p *probe, area box) []obstacle {
	const margin = 16 * tolerance
	area = box{area.lo.Add(p.origin), area.hi.Add(p.origin)}.grown(p.shape.reach().Add(ecs.Vec2{X: margin, Y: margin}))
	home := b.frameOf(p.parent)
	found = b.appendInFrame(found, p, home, identity(), area)

	space, fromSpace, inSpace := home, identity(), area
	if home.space != nil {
		space, fromSpace, inSpace = home.space, home.pose.inverse(), home.pose.bound(area)
		found = b.appendInFrame(found, p, space, fromSpace, inSpace)
	}
	b.nearGrids = space.grids.appendNear(b.nearGrids[:0], inSpace)
	for _, grid := range b.nearGrids {
		if grid != home && grid.entity != p.mover && grid.bounds.touches(inSpace) {
			toHome := grid.pose.then(fromSpace)
			found = b.appendInFrame(found, p, grid, toHome, toHome.inverse().bound(area))
		}
	}
	return found
}

// appendInFrame appends the obstacles of one frame. The area is in that frame, and toHome leads from there to the probe's.
func (b *broadPhase) appendInFrame(found []obstacle, p *probe, f *frame, toHome pose, area box) []obstacle {
	if f.isEmpty || !f.extent.touches(area) {
		return found
	}
	place := func(s shape, centre ecs.Vec2) outline {
		return outlineOf(p.shape, s, toHome.apply(centre).Sub(p.origin), toHome.xAxis)
	}

	lo, hi := CellAt(area.lo), CellAt(area.hi)
	for y := lo.corner().Y; y <= hi.Y; y += chunkSide {
		for x := lo.corner().X; x <= hi.X; x += chunkSide {
			corner := Cell{x, y}
			for mask := b.walls.masks[chunkKey{f.entity, corner}] & corner.maskOf(lo, hi); mask != 0; mask &= mask - 1 {
				cell := corner.cellOfBit(bits.TrailingZeros64(mask))
				found = append(found, obstacle{outline: place(tileShape(), cell.Centre()), parent: f.entity, cell: cell})
			}
		}
	}

	b.nearBodies = f.bodies.appendNear(b.nearBodies[:0], area)
	for _, other := range b.nearBodies {
		e := other.entity
		if e == p.mover || e == p.parent || !boxAround(other.centre, other.shape.reach()).touches(area) {
			continue
		}
		// From the very spot of another body every way leads out, though rounding has put that one a little to one side.
		sharesSpot := !p.mover.IsZero() && f.entity == p.parent && other.centre == b.round(p.origin)
		if !sharesSpot && (p.blocks == nil || p.blocks(p.mover, e)) {
			found = append(found, obstacle{place(other.shape, other.centre), e, f.entity, CellAt(other.centre)})
		}
	}
	return found
}
