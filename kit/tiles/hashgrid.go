package tiles

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// finestBucket is the side of the buckets for the smallest things.
const finestBucket = 4.0

// A hashGrid finds the entities near a box. Each is in one bucket, by its centre, at the first level whose buckets are as wide
// as it is. Each level's are four times as wide as the last's, so things of every size cost the same. The zero value is empty.
type hashGrid struct {
	levels []hashLevel
}

type hashLevel struct {
	buckets map[Cell][]ecs.Entity
	// reach is the most that anything at this level has stood out from its centre.
	reach float64
}

// A bucketID is where an entity is in a hashGrid.
type bucketID struct {
	level int
	at    Cell
}

func bucketSide(level int) float64 { return math.Ldexp(finestBucket, 2*level) }

// bucketFor takes the centre of a thing, and how far it stands out from that along an axis, which must be finite.
func bucketFor(centre ecs.Vec2, reach float64) bucketID {
	level, side := 0, finestBucket
	for 2*reach > side {
		level, side = level+1, 4*side
	}
	return bucketID{level, CellAt(centre.Scale(1 / side))}
}

func (g *hashGrid) add(e ecs.Entity, id bucketID) {
	for len(g.levels) <= id.level {
		g.levels = append(g.levels, hashLevel{buckets: map[Cell][]ecs.Entity{}})
	}
	buckets := g.levels[id.level].buckets
	buckets[id.at] = append(buckets[id.at], e)
}

// widen notes how far a thing that has been added stands out.
func (g *hashGrid) widen(id bucketID, reach float64) {
	g.levels[id.level].reach = max(g.levels[id.level].reach, reach)
}

func (g *hashGrid) remove(e ecs.Entity, id bucketID) {
	removeFrom(g.levels[id.level].buckets, id.at, e)
}

// appendNear appends the entities that may touch a box, in no order. It costs the lesser of the box's area and what the grid holds.
func (g *hashGrid) appendNear(found []ecs.Entity, area box) []ecs.Entity {
	for n, level := range g.levels {
		if len(level.buckets) == 0 {
			continue
		}
		wide, scale := area.grown(ecs.Vec2{X: level.reach, Y: level.reach}), 1/bucketSide(n)
		lo, hi := CellAt(wide.lo.Scale(scale)), CellAt(wide.hi.Scale(scale))
		if float64(hi.X-lo.X+1)*float64(hi.Y-lo.Y+1) > float64(max(len(level.buckets), 4)) {
			for at, bucket := range level.buckets {
				if at.within(lo, hi) {
					found = append(found, bucket...)
				}
			}
			continue
		}
		for y := lo.Y; y <= hi.Y; y++ {
			for x := lo.X; x <= hi.X; x++ {
				found = append(found, level.buckets[Cell{x, y}]...)
			}
		}
	}
	return found
}
