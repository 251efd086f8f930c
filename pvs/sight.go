package pvs

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// A sight is the chunks of one frame that a viewer covers. It covers the frame's own entity too.
type sight struct {
	frame  *frame
	chunks block
	centre cell
}

// viewScratch is reused by one view after another.
type viewScratch struct {
	sights []sight
	within []ecs.Entity
	grids  []*frame
}

// A standpoint is all that a viewer's sights depend on.
type standpoint struct {
	space       *frame
	home        interest.Bucket
	pos, reach  ecs.Vec3
	gridChanges uint64
}

// standsStill notes a viewer's standpoint, and reports whether that is the same as before. Among
// a few grids it reports false, since the sights are then worked out as soon as they are compared.
func (w *viewer) standsStill(space *frame, home interest.Bucket, p ecs.Vec3) bool {
	if space.grids.count <= fewGrids {
		w.from = nil
		return false
	}
	if w.from == nil {
		w.from = &standpoint{}
	}
	before := *w.from
	*w.from = standpoint{space, home, p, w.reach, space.grids.changes}
	return *w.from == before
}

// sightOn returns the viewer's sight of a frame, or nil.
func (w *viewer) sightOn(f *frame) *sight {
	sights := w.sights
	if f != nil && len(sights) > fewGrids && sights[0].frame != f {
		// The last is left out of the search, since it may be out of order.
		n, _ := slices.BinarySearchFunc(sights[1:len(sights)-1], f.serial, func(s sight, serial uint64) int { return cmp.Compare(s.frame.serial, serial) })
		if sights[1+n].frame == f {
			return &sights[1+n]
		}
		sights = sights[len(sights)-1:]
	}
	for k := range sights {
		if sights[k].frame == f {
			return &sights[k]
		}
	}
	return nil
}

// update moves the view to where its viewers now are, and records what that changed.
func (v *View) update(scratch *viewScratch) {
	ix, win := v.index, v.window
	fresh := len(v.spans) == 0
	win.Gained, win.Lost, win.RightsChanged, win.Jumped = win.Gained[:0], win.Lost[:0], false, fresh
	rights := v.asked
	rights.all = (rights.all || ix.cfg.Disabled) && !rights.none
	if v.rights.none && !rights.none || rights.all && !v.rights.all {
		win.Jumped = true
	}
	scratch.within = scratch.within[:0]

	anyDeleted := false
	for i := len(v.viewers) - 1; i >= 0; i-- {
		w := &v.viewers[i]
		n := ix.nodeOf(w.entity)
		if n == nil {
			anyDeleted = true
			continue
		}
		rights.layers |= n.layers
		if n.is(guarded) {
			scratch.within = ix.appendGuards(scratch.within, w.entity)
		}
		v.updateSights(w, n, scratch)
	}
	if anyDeleted {
		v.viewers = slices.DeleteFunc(v.viewers, func(w viewer) bool { return ix.nodeOf(w.entity) == nil })
		v.needsCover = true
	}
	if v.watch != nil && len(v.watch.sights) > 0 && v.watchIsDue() {
		v.needsCover = true
	}

	if fresh || v.judgeAll || rights != v.rights || !slices.Equal(v.within, scratch.within) {
		v.rights, v.within, v.judgeAll = rights, append(v.within[:0], scratch.within...), false
		win.RightsChanged, win.Everything, v.needsCover = true, rights.all, true
	}
}

func (ix *Index) appendGuards(dst []ecs.Entity, e ecs.Entity) []ecs.Entity {
	for guards := private; !e.IsZero(); guards = private | container {
		if ix.nodes[e.Index()].is(guards) {
			dst = append(dst, e)
		}
		e = ix.world.Parent(e)
	}
	return dst
}

// updateSights works out one viewer's sights. The first is always that of its space.
func (v *View) updateSights(w *viewer, n *node, scratch *viewScratch) {
	ix := v.index
	sights := scratch.sights[:0]
	if home := ix.frameOf(n); home != nil {
		space := cmp.Or(home.space, home)
		p := ix.positionIn(space, w.entity)
		if w.standsStill(space, n.home, p) {
			return
		}
		if !interest.ValidPosition3(p) {
			// The position is unusable, so the viewer keeps those of its old sights that are still in its space.
			for _, old := range w.sights {
				if old.frame == space || old.frame.space == space {
					sights = append(sights, old)
				}
			}
		} else {
			sights = append(sights, ix.sightOf(w, space, p))
			if space.grids.count > 0 {
				sights = ix.appendGridSights(sights, w, space, p, scratch)
			}
		}
		sights = withOwnPlace(sights, n, home, space)
		if len(w.sights) == 0 || w.sights[0].frame != sights[0].frame || !w.sights[0].chunks.has(sights[0].centre) {
			v.window.Jumped = true
		}
	} else {
		w.from = nil
	}
	same := func(a, b sight) bool { return a.frame == b.frame && a.chunks == b.chunks }
	if !slices.EqualFunc(sights, w.sights, same) {
		v.needsCover = true
	}
	w.sights, scratch.sights = append(w.sights[:0], sights...), sights
}

// withOwnPlace makes sure that a viewer sees itself and its ancestors, even if it is far from its root.
func withOwnPlace(sights []sight, n *node, home, space *frame) []sight {
	if !slices.ContainsFunc(sights, func(s sight) bool { return s.frame == space }) {
		sights = append(sights, sight{space, noBlock, cell{}})
	}
	own := sight{home, block{n.cell, n.cell}, n.cell}
	if n.is(isFrame) {
		own.chunks = noBlock
	}
	for _, s := range sights {
		if s.frame == home && (n.is(isFrame) || s.chunks.has(n.cell)) {
			return sights
		}
	}
	return append(sights, own)
}

// positionIn returns where e is in a frame that holds it.
func (ix *Index) positionIn(f *frame, e ecs.Entity) ecs.Vec3 {
	if e == f.entity {
		return ecs.Vec3{}
	}
	p, _ := ix.position(e)
	for e = ix.world.Parent(e); e != f.entity && !e.IsZero(); e = ix.world.Parent(e) {
		if t := ix.transforms.Get(e); t != nil {
			turned := t.Apply(in2D(p))
			p.X, p.Y = turned.X, turned.Y
		} else if t := ix.transforms3.Get(e); t != nil {
			p = t.Apply(p)
		}
	}
	return p
}

// appendGridSights appends what a viewer at p covers of the grids of its space.
func (ix *Index) appendGridSights(sights []sight, w *viewer, space *frame, p ecs.Vec3, scratch *viewScratch) []sight {
	inRange := boxAround(p, w.reach.Add(ix.unbounded))
	around := inRange.widened(ix.cfg.Hysteresis)
	if !ix.is3D {
		// On a turned grid the square is up to √2 times as wide, and its corners √2 times as far again.
		around = boxAround(p, cube(2*w.reach.X+3*ix.cfg.Hysteresis))
	}
	scratch.grids = space.grids.near(scratch.grids, &around)
	for _, grid := range scratch.grids {
		if ix.is3D && !grid.entry.extent.touches(&inRange) && w.sightOn(grid) == nil {
			continue // the margin keeps a grid in sight, but does not bring it in
		}
		if s := ix.sightOf(w, grid, p); !s.chunks.empty() {
			sights = append(sights, s)
		}
	}
	return sights
}

// rangeOn returns, in a frame's coordinates, a point of its space and a box that holds all of the frame that is within reach of that.
func (ix *Index) rangeOn(f *frame, p, reach ecs.Vec3) (ecs.Vec3, box) {
	switch {
	case f.space == nil:
		return p, boxAround(p, reach)
	case f.volume == nil:
		p = in3D(f.pose.Unapply(in2D(p)))
		return p, boxAround(p, reach.Scale(f.stretch))
	}
	// The range is cut down to the grid before it is turned, since it may be endless, or long and thin.
	extent, inRange := &f.entry.extent, boxAround(p, reach.Add(ix.unbounded))
	if ix.hasUnbounded {
		line := boxAround(p, ix.unbounded)
		p = line.nearest(extent.nearest(p)) // distance along an unbounded axis does not count
	}
	return f.volume.pose.Unapply(p), f.volume.toGrid(inRange.clip(extent))
}

// sightOf returns what a viewer covers of a frame, from a point of its space. It takes the chunks within one margin of the viewer's
// box, since an entity in range may be filed that far outside it, and keeps those that it had until they are two margins away.
func (ix *Index) sightOf(w *viewer, f *frame, p ecs.Vec3) sight {
	p, inRange := ix.rangeOn(f, p, w.reach)
	chunks := ix.chunksIn(f, inRange.widened(ix.cfg.Hysteresis))
	if old := w.sightOn(f); old != nil && chunks != old.chunks {
		chunks = chunks.hull(old.chunks.intersect(ix.chunksIn(f, inRange.widened(2*ix.cfg.Hysteresis))))
	}
	if f.space != nil {
		chunks = chunks.intersect(f.bounds)
	}
	return sight{f, chunks, ix.cellAt(f, p)}
}

// chunksNear returns the chunks of a sight's frame in which an entity may be filed, if it is within a distance of the viewer.
func (ix *Index) chunksNear(viewer ecs.Entity, s *sight, distance float64) block {
	f, own := s.frame, block{s.centre, s.centre}
	p := ix.positionIn(cmp.Or(f.space, f), viewer)
	if !interest.ValidPosition3(p) {
		return own
	}
	if ix.is3D && f.space != nil {
		if near := boxAround(p, cube(distance).Add(ix.unbounded)); !f.entry.extent.touches(&near) {
			return noBlock
		}
	}
	_, near := ix.rangeOn(f, p, cube(distance))
	return own.hull(ix.chunksIn(f, near.widened(ix.cfg.Hysteresis)))
}

// hasInSight reports whether n's chunk is in a sight of the view. In mid-tick, the view may not cover it yet if it was empty.
func (v *View) hasInSight(n *node) bool {
	home := v.index.frameOf(n)
	if home == nil || stripOf(n.home) == home.self {
		return false
	}
	for k := range v.viewers {
		if s := v.viewers[k].sightOn(home); s != nil && s.chunks.has(n.cell) {
			return true
		}
	}
	return false
}

// appendInSight appends the entities whose chunks are in the view's sights. It works only in 3D.
func (v *View) appendInSight(dst []uint32) []uint32 {
	ix, first := v.index, len(dst)
	for _, w := range v.viewers {
		for _, s := range w.sights {
			ix.eachMember(s.frame, s.chunks, func(i uint32) { dst = append(dst, i) })
		}
	}
	return ix.appendCarried(dst, first, hasHadChild)
}
