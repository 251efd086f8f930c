package pvs

import (
	"iter"
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// DefaultSpace stands in for a map where there is none: it is the space of the roots
// that are not maps. It is the zero entity.
func DefaultSpace() ecs.Entity { return ecs.Entity{} }

// InBox yields the entities whose positions lie within a box, borders included,
// with those positions. The box is in the coordinates of a map, or of the
// [DefaultSpace]. Entities on that space's grids are included,
// and the grids themselves.
//
// The answer is as of the start of the loop, which may change the world freely;
// an entity that it deletes is not yielded later.
func (ix *Index) InBox(space ecs.Entity, lo, hi ecs.Vec2) iter.Seq2[ecs.Entity, ecs.Vec2] {
	return ix.query(space, area{lo: lo, hi: hi, radius: math.Inf(1)})
}

// InRadius is [Index.InBox] for a circle.
func (ix *Index) InRadius(space ecs.Entity, centre ecs.Vec2, radius float64) iter.Seq2[ecs.Entity, ecs.Vec2] {
	corner := ecs.Vec2{X: radius, Y: radius}
	return ix.query(space, area{lo: centre.Sub(corner), hi: centre.Add(corner), centre: centre, radius: radius})
}

// Locate returns the map that e is on (or the [DefaultSpace]) and its
// position there. It reports false if e is not alive or has no place.
func (ix *Index) Locate(e ecs.Entity) (space ecs.Entity, pos ecs.Vec2, ok bool) {
	ix.sync()
	n := ix.nodeOf(e)
	if n == nil || n.home == interest.Everywhere {
		return space, pos, false
	}
	f := ix.frameOf(n)
	if f.space != nil {
		f = f.space
	}
	return f.entity, ix.positionIn(f, e), true
}

// area is the part of a box that is within a circle.
type area struct {
	lo, hi, centre ecs.Vec2
	radius         float64
}

func (a *area) has(p ecs.Vec2) bool {
	d := p.Sub(a.centre)
	return p.X >= a.lo.X && p.X <= a.hi.X && p.Y >= a.lo.Y && p.Y <= a.hi.Y && d.X*d.X+d.Y*d.Y <= a.radius*a.radius
}

type hit struct {
	entity ecs.Entity
	pos    ecs.Vec2
}

func (ix *Index) query(space ecs.Entity, a area) iter.Seq2[ecs.Entity, ecs.Vec2] {
	return func(yield func(ecs.Entity, ecs.Vec2) bool) {
		// Queries nest, so each keeps its hits on top of those of the loops around it.
		base := len(ix.hits)
		defer func() { ix.hits = ix.hits[:base] }()
		ix.search(space, &a)
		for i, end := base, len(ix.hits); i < end; i++ {
			if h := ix.hits[i]; ix.world.Alive(h.entity) && !yield(h.entity, h.pos) {
				return
			}
		}
	}
}

func (ix *Index) search(space ecs.Entity, a *area) {
	ix.sync()
	f := ix.space
	if !space.IsZero() {
		f = ix.frames[space.Index()]
		if f == nil || f.entity != space || f.space != nil {
			return
		}
	}
	if !(a.lo.X <= a.hi.X && a.lo.Y <= a.hi.Y) {
		return
	}
	// Finite corners survive the turn into a grid's frame.
	const far = 1e3 * MaxCoordinate
	lo := ecs.Vec2{X: max(a.lo.X, -far), Y: max(a.lo.Y, -far)}
	hi := ecs.Vec2{X: min(a.hi.X, far), Y: min(a.hi.Y, far)}
	ix.searchFrame(f, ecs.Transform{}, lo, hi, a)

	middle, half := lo.Add(hi).Scale(0.5), max(hi.X-lo.X, hi.Y-lo.Y)/2
	ix.foundGrids = f.grids.near(ix.foundGrids, lo, hi)
	for _, grid := range ix.foundGrids {
		if a.has(grid.pose.Pos) {
			ix.hits = append(ix.hits, hit{grid.entity, grid.pose.Pos})
		}
		local, corner := grid.pose.Unapply(middle), ecs.Vec2{X: half, Y: half}.Scale(grid.stretch)
		ix.searchFrame(grid, grid.pose, local.Sub(corner), local.Add(corner), a)
	}
}

// searchFrame tests what may lie between lo and hi, which are in f's coordinates.
func (ix *Index) searchFrame(f *frame, pose ecs.Transform, lo, hi ecs.Vec2, a *area) {
	ix.shrinkReach(f)
	margin := ecs.Vec2{X: 1, Y: 1}.Scale(f.reach + ix.cfg.Hysteresis)
	chunks := rect{ix.cellAt(lo.Sub(margin)), ix.cellAt(hi.Add(margin))}.intersect(f.bounds)
	if chunks.empty() {
		return
	}
	for _, id := range ix.stripsIn(f, rect{stripKey(chunks.min), stripKey(chunks.max)}) {
		s := ix.strips[id]
		for k := range int32(interest.StripLen) {
			if chunks.has(cell{s.key.x<<interest.StripShift + k, s.key.y}) {
				for i := range ix.members(id.first() + interest.Bucket(k)) {
					ix.searchSubtree(ix.nodes[i].entity, pose, a)
				}
			}
		}
	}
}

// remeasureTicks spaces out the walks over a whole frame.
const remeasureTicks = 256

// shrinkReach keeps a child that was once far from its root from slowing queries for ever.
func (ix *Index) shrinkReach(f *frame) {
	if f.reach <= ix.cfg.ChunkSize || ix.world.Tick()-f.measured < remeasureTicks {
		return
	}
	f.reach, f.measured = 0, ix.world.Tick()
	for _, id := range f.strips {
		for k := range interest.Bucket(interest.StripLen) {
			for i := range ix.members(id.first() + k) {
				for child := range ix.world.Children(ix.nodes[i].entity) {
					ix.extendReach(f, child, 0)
				}
			}
		}
	}
	ix.refileGrid(f)
}

// stripsIn returns the frame's strips within a block of keys. It costs the lesser of the area asked for and the strips that exist.
func (ix *Index) stripsIn(f *frame, keys rect) []stripID {
	ids := ix.foundStrips[:0]
	width, height := int64(keys.max.x)-int64(keys.min.x)+1, int64(keys.max.y)-int64(keys.min.y)+1
	if width*height > int64(len(f.strips)) {
		for key, id := range f.strips {
			if keys.has(key) {
				ids = append(ids, id)
			}
		}
		slices.Sort(ids)
	} else {
		for y := keys.min.y; y <= keys.max.y; y++ {
			for x := keys.min.x; x <= keys.max.x; x++ {
				if id, ok := f.strips[cell{x, y}]; ok {
					ids = append(ids, id)
				}
			}
		}
	}
	ix.foundStrips = ids
	return ids
}

func (ix *Index) searchSubtree(e ecs.Entity, parent ecs.Transform, a *area) {
	pose := parent
	if t := ix.transforms.Get(e); t != nil {
		pose = ecs.Transform{Pos: parent.Apply(t.Pos), Angle: parent.Angle + t.Angle}
	}
	if a.has(pose.Pos) {
		ix.hits = append(ix.hits, hit{e, pose.Pos})
	}
	for child := range ix.world.Children(e) {
		ix.searchSubtree(child, pose, a)
	}
}
