package tiles_test

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
)

// A figure is the model's idea of a wall or a body: four corners in the world, grown by a radius. The model
// shares no method with the package: it has no index, no Minkowski sum and no sweep, and only measures between edges.
type figure struct {
	corners [4]ecs.Vec2
	radius  float64
	entity  ecs.Entity
	parent  ecs.Entity
	cell    tiles.Cell
}

func figureOf(frame ecs.Transform, centre ecs.Vec2, shape tiles.Collider) figure {
	f := figure{radius: shape.Radius}
	for i, sign := range []ecs.Vec2{vec(-1, -1), vec(1, -1), vec(1, 1), vec(-1, 1)} {
		f.corners[i] = frame.Apply(centre.Add(vec(sign.X*shape.Size.X/2, sign.Y*shape.Size.Y/2)))
	}
	return f
}

// figuresIn lists every wall and body of a world but one.
func figuresIn(w *ecs.World, except ecs.Entity) (all []figure) {
	for p, tile := range tilesIn(w) {
		if isWall(p.layer, tile) {
			f := figureOf(w.WorldTransform(p.parent), p.cell.Centre(), tiles.Collider{Size: vec(1, 1)})
			f.parent, f.cell = p.parent, p.cell
			all = append(all, f)
		}
	}
	for e, shape := range ecs.StoreOf[tiles.Collider](w).All() {
		if e != except {
			f := figureOf(w.WorldTransform(w.Parent(e)), posOf(w, e), *shape)
			f.entity, f.parent = e, w.Parent(e)
			all = append(all, f)
		}
	}
	return all
}

func (f figure) is(hit tiles.Hit) bool {
	return f.entity == hit.Entity && f.parent == hit.Parent && (!f.entity.IsZero() || f.cell == hit.Cell)
}

// gap returns the distance between two figures, or how far they overlap as a negative number.
func gap(a, b figure) float64 {
	separation := math.Inf(-1)
	for _, f := range []figure{a, b} {
		for i := range 2 {
			if edge := f.corners[i+1].Sub(f.corners[i]); edge.Len() > 0 {
				aLo, aHi := a.along(edge.Scale(1 / edge.Len()))
				bLo, bHi := b.along(edge.Scale(1 / edge.Len()))
				separation = max(separation, aLo-bHi, bLo-aHi)
			}
		}
	}
	if separation > 0 || math.IsInf(separation, -1) {
		separation = min(a.nearestCornerOf(b), b.nearestCornerOf(a))
	}
	return separation - a.radius - b.radius
}

func (f figure) along(axis ecs.Vec2) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for _, c := range f.corners {
		lo, hi = min(lo, c.Dot(axis)), max(hi, c.Dot(axis))
	}
	return lo, hi
}

// nearestCornerOf returns the least distance from another figure's corners to f's edges.
func (f figure) nearestCornerOf(other figure) float64 {
	nearest := math.Inf(1)
	for i, from := range f.corners {
		edge := f.corners[(i+1)%4].Sub(from)
		for _, c := range other.corners {
			var share float64
			if edge.Len() > 0 {
				share = min(max(c.Sub(from).Dot(edge)/edge.Dot(edge), 0), 1)
			}
			away := c.Sub(from).Sub(edge.Scale(share))
			nearest = min(nearest, away.Dot(away))
		}
	}
	return math.Sqrt(nearest)
}

func clearance(f figure, others []figure) float64 {
	least := math.Inf(1)
	for _, other := range others {
		least = min(least, gap(f, other))
	}
	return least
}

// near keeps the figures within a distance of f, so that the model need not measure to all of them at every point of a path.
func near(f figure, others []figure, distance float64) (kept []figure) {
	for _, other := range others {
		if gap(f, other) <= distance {
			kept = append(kept, other)
		}
	}
	return kept
}
