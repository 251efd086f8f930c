package tiles

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// finestBucket is the side of the buckets for the smallest things.
const finestBucket = 4.0

const maxFew = 8

// A hashGrid finds the things near a box. Each is in one bucket, by its centre, at the first level whose buckets are as wide
// as it is. Each level's are four times as wide as the last's, so things of every size cost the same. The zero value is empty.
type hashGrid[T comparable] struct {
	levels []hashLevel[T]
	// few lists all that the grid holds, until it first has more than maxFew. A list of those is faster than a search.
	few    []T
	isMany bool
}

type hashLevel[T comparable] struct {
	buckets map[bucketKey][]T
	// reach is the most that anything at this level has stood out from its centre.
	reach float64
}

// A bucketID is where a thing is in a hashGrid.
type bucketID struct {
	level int
	at    bucketKey
}

// A bucketKey is a bucket's cell in its level, in the 8 bytes that a map hashes fastest.
type bucketKey struct{ x, y int32 }

func keyOf(c Cell) bucketKey { return bucketKey{int32(c.X), int32(c.Y)} }

// bucketFor takes the centre of a thing, and how far it stands out from that along an axis, which must be finite.
func bucketFor(centre ecs.Vec2, reach float64) bucketID {
	level, side := 0, finestBucket
	for 2*reach > side {
		level, side = level+1, 4*side
	}
	return bucketID{level, keyOf(CellAt(centre.Scale(1 / side)))}
}

func (g *hashGrid[T]) add(item T, id bucketID) {
	for len(g.levels) <= id.level {
		g.levels = append(g.levels, hashLevel[T]{buckets: map[bucketKey][]T{}})
	}
	buckets := g.levels[id.level].buckets
	buckets[id.at] = append(buckets[id.at], item)
	if g.isMany || len(g.few) == maxFew {
		g.few, g.isMany = nil, true
	} else {
		g.few = append(g.few, item)
	}
}

// widen notes how far a thing that has been added stands out.
func (g *hashGrid[T]) widen(id bucketID, reach float64) {
	g.levels[id.level].reach = max(g.levels[id.level].reach, reach)
}

func (g *hashGrid[T]) remove(item T, id bucketID) {
	removeFrom(g.levels[id.level].buckets, id.at, item)
	g.few = slices.DeleteFunc(g.few, func(other T) bool { return other == item })
}

// appendNear appends the things that may touch a box, in no order. It costs the lesser of the box's area and what the grid holds.
func (g *hashGrid[T]) appendNear(found []T, area box) []T {
	if !g.isMany {
		return append(found, g.few...)
	}
	for n, level := range g.levels {
		if len(level.buckets) == 0 {
			continue
		}
		wide, scale := area.grown(ecs.Vec2{X: level.reach, Y: level.reach}), 1/(finestBucket*float64(uint64(1)<<(2*n)))
		lo, hi := CellAt(wide.lo.Scale(scale)), CellAt(wide.hi.Scale(scale))
		if float64(hi.X-lo.X+1)*float64(hi.Y-lo.Y+1) > float64(max(len(level.buckets), 4)) {
			for at, bucket := range level.buckets {
				if (Cell{int(at.x), int(at.y)}).within(lo, hi) {
					found = append(found, bucket...)
				}
			}
			continue
		}
		for y := lo.Y; y <= hi.Y; y++ {
			for x := lo.X; x <= hi.X; x++ {
				found = append(found, level.buckets[keyOf(Cell{x, y})]...)
			}
		}
	}
	return found
}
