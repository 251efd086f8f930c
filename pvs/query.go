package pvs

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// DefaultSpace stands in for a map where there is none: it is the space of the roots
// that are not maps. It is the zero entity.
func DefaultSpace() ecs.Entity { return ecs.Entity{} }

// InBox yields the entities whose positions lie within a box, borders included, with those positions. The box is in the
// coordinates of a map, or of the [DefaultSpace]. Entities on that space's grids are included, and the grids
// themselves.
//
// The results are collected when the loop starts, so the loop may change the world freely. An entity that it deletes is
// not yielded later.
//
// It ignores Z: a 3D entity counts as projected on to the XY plane.
func (ix *Index) InBox(space ecs.Entity, lo, hi ecs.Vec2) iter.Seq2[ecs.Entity, ecs.Vec2] {
	return func(yield func(ecs.Entity, ecs.Vec2) bool) {
		ix.query(space, &area{box: column(lo, hi), radius: math.Inf(1)}, yield)
	}
}

// InRadius is [Index.InBox] for a circle.
func (ix *Index) InRadius(space ecs.Entity, centre ecs.Vec2, radius float64) iter.Seq2[ecs.Entity, ecs.Vec2] {
	return func(yield func(ecs.Entity, ecs.Vec2) bool) {
		corner := ecs.Vec2{X: radius, Y: radius}
		ix.query(space, &area{box: column(centre.Sub(corner), centre.Add(corner)), centre: in3D(centre), radius: radius}, yield)
	}
}

// InBox3 is [Index.InBox] in three dimensions. A 2D entity lies at a Z of zero in its parent.
func (ix *Index) InBox3(space ecs.Entity, lo, hi ecs.Vec3) iter.Seq2[ecs.Entity, ecs.Vec3] {
	return func(yield func(ecs.Entity, ecs.Vec3) bool) {
		ix.query3(space, &area{box: box{lo, hi}, radius: math.Inf(1)}, yield)
	}
}

// InSphere is [Index.InBox3] for a sphere.
func (ix *Index) InSphere(space ecs.Entity, centre ecs.Vec3, radius float64) iter.Seq2[ecs.Entity, ecs.Vec3] {
	return func(yield func(ecs.Entity, ecs.Vec3) bool) {
		ix.query3(space, &area{box: boxAround(centre, cube(radius)), centre: centre, radius: radius, sphere: true}, yield)
	}
}

// Locate returns the map that e is on (or the [DefaultSpace]) and its position there. It reports false if e is not
// alive or has no position.
func (ix *Index) Locate(e ecs.Entity) (space ecs.Entity, pos ecs.Vec2, ok bool) {
	space, p, ok := ix.Locate3(e)
	return space, in2D(p), ok
}

// Locate3 is [Index.Locate] in three dimensions.
func (ix *Index) Locate3(e ecs.Entity) (space ecs.Entity, pos ecs.Vec3, ok bool) {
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

// area is the part of a box that is within a sphere, or within a cylinder along Z.
type area struct {
	box    box
	centre ecs.Vec3
	radius float64
	sphere bool
}

// column returns the box that stands on a rectangle, and is endless along Z.
func column(lo, hi ecs.Vec2) box {
	return box{ecs.Vec3{X: lo.X, Y: lo.Y, Z: math.Inf(-1)}, ecs.Vec3{X: hi.X, Y: hi.Y, Z: math.Inf(1)}}
}

func (a *area) has(p ecs.Vec3) bool {
	if !a.box.has(p) {
		return false
	}
	d := p.Sub(a.centre)
	if !a.sphere {
		d.Z = 0
	}
	return d.Dot(d) <= a.radius*a.radius
}

type hit struct {
	entity ecs.Entity
	pos    ecs.Vec3
}

func (ix *Index) query(space ecs.Entity, a *area, yield func(ecs.Entity, ecs.Vec2) bool) {
	defer ix.dropHits(len(ix.hits))
	for _, h := range ix.search(space, a) {
		if ix.world.Alive(h.entity) && !yield(h.entity, in2D(h.pos)) {
			return
		}
	}
}

func (ix *Index) query3(space ecs.Entity, a *area, yield func(ecs.Entity, ecs.Vec3) bool) {
	defer ix.dropHits(len(ix.hits))
	for _, h := range ix.search(space, a) {
		if ix.world.Alive(h.entity) && !yield(h.entity, h.pos) {
			return
		}
	}
}

func (ix *Index) dropHits(from int) { ix.hits = ix.hits[:from] }

// search returns what is in an area. Queries nest, so each keeps its hits on top of those of the loops around it.
func (ix *Index) search(space ecs.Entity, a *area) []hit {
	ix.sync()
	f := ix.space
	if !space.IsZero() {
		f = ix.frames[space.Index()]
		if f == nil || f.entity != space || f.space != nil {
			return nil
		}
	}
	if !a.box.has(a.box.lo) {
		return nil // the box is inside out, or not a number
	}
	base := len(ix.hits)
	ix.searchFrame(f, &a.box, a)
	ix.foundGrids = f.grids.near(ix.foundGrids, &a.box)
	for _, grid := range ix.foundGrids {
		if a.has(grid.origin()) {
			ix.hits = append(ix.hits, hit{grid.entity, grid.origin()})
		}
		local := grid.boundOnGrid(&a.box)
		ix.searchFrame(grid, &local, a)
	}
	return ix.hits[base:]
}

// boundOnGrid returns a box in a grid's coordinates that holds all of the grid that is in a box of its space.
func (f *frame) boundOnGrid(b *box) box {
	if f.volume != nil {
		return f.volume.toGrid(b.clip(&f.entry.extent))
	}
	// Finite corners survive the turn into a grid's frame.
	finite := boxAround(ecs.Vec3{}, cube(1e3*MaxCoordinate))
	part := b.clip(&finite)
	half := part.half()
	return boxAround(in3D(f.pose.Unapply(in2D(part.centre()))), cube(max(half.X, half.Y)*f.stretch))
}

// searchFrame tests what may lie in a box, which is in f's coordinates.
func (ix *Index) searchFrame(f *frame, b *box, a *area) {
	ix.shrinkReach(f)
	chunks := ix.chunksIn(f, b.widened(f.reach+ix.cfg.Hysteresis))
	if f.volume != nil {
		var pose ecs.Transform3
		if f.space != nil {
			pose = f.volume.pose
		}
		ix.eachMember(f, chunks, func(i uint32) { ix.searchSubtree3(ix.nodes[i].entity, &pose, a) })
		return
	}
	var pose ecs.Transform
	if f.space != nil {
		pose = f.pose
	}
	ix.eachMember(f, chunks, func(i uint32) { ix.searchSubtree(ix.nodes[i].entity, pose, a) })
}

// eachMember calls visit with each entity that is filed in some chunks of a frame.
func (ix *Index) eachMember(f *frame, chunks block, visit func(i uint32)) {
	chunks = chunks.intersect(f.bounds)
	if chunks.empty() {
		return
	}
	for _, id := range ix.stripsIn(f, chunks.stripKeys()) {
		s := ix.strips[id]
		for mask := chunks.maskIn(s.key); mask != 0; mask &= mask - 1 {
			for i := range ix.memberChains.from(s.members[bits.TrailingZeros16(mask)]) {
				visit(i)
			}
		}
	}
}

// remeasureTicks spaces out the walks over a whole frame.
const remeasureTicks = 256

// shrinkReach keeps a child that was once far from its root from slowing queries for ever.
func (ix *Index) shrinkReach(f *frame) {
	if f.reach <= ix.side.X || ix.world.Tick()-f.measured < remeasureTicks {
		return
	}
	f.reach, f.measured = 0, ix.world.Tick()
	for _, id := range f.strips.all {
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

// stripsIn returns the frame's strips within a block of keys, or at least those that have members.
// In 2D it costs the lesser of the area asked for and the strips that exist. In 3D it costs what is there.
func (ix *Index) stripsIn(f *frame, keys block) []stripID {
	ids := ix.foundStrips[:0]
	switch {
	case f.volume != nil:
		f.volume.occupied.each(keys, func(_ cell, id int32) { ids = append(ids, stripID(id)) })
	case keys.count() > float64(f.strips.len()):
		for key, id := range f.strips.all {
			if keys.has(key) {
				ids = append(ids, id)
			}
		}
		slices.Sort(ids)
	default:
		for key := range keys.cells() {
			if id := f.strips.get(key); id != 0 {
				ids = append(ids, id)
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
	if a.has(in3D(pose.Pos)) {
		ix.hits = append(ix.hits, hit{e, in3D(pose.Pos)})
	}
	if !ix.mayHaveChildren(e) {
		return
	}
	for child := range ix.world.Children(e) {
		ix.searchSubtree(child, pose, a)
	}
}

// mayHaveChildren spares most entities a look at the hierarchy. The index may not have seen one that is just being spawned.
func (ix *Index) mayHaveChildren(e ecs.Entity) bool {
	i := int(e.Index())
	return i >= len(ix.nodes) || ix.nodes[i].is(hasHadChild)
}

func (ix *Index) searchSubtree3(e ecs.Entity, parent *ecs.Transform3, a *area) {
	local, _ := ix.position(e)
	pose := ecs.Transform3{Pos: parent.Apply(local), Rot: parent.Rot}
	if a.has(pose.Pos) {
		ix.hits = append(ix.hits, hit{e, pose.Pos})
	}
	if !ix.mayHaveChildren(e) {
		return
	}
	if t := ix.transforms3.Get(e); t != nil {
		pose.Rot = parent.Rot.Mul(t.Rot)
	} else if t := ix.transforms.Get(e); t != nil {
		pose.Rot = parent.Rot.Mul(t.In3D().Rot)
	}
	for child := range ix.world.Children(e) {
		ix.searchSubtree3(child, &pose, a)
	}
}
