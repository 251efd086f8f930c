package pvs

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// A sight is the chunks of one frame that a viewer covers. It covers the frame's own entity too.
type sight struct {
	frame  *frame
	chunks rect
	centre cell
}

// A span is some of the buckets of one strip, a bit for each.
type span struct {
	strip stripID
	mask  uint16
}

const usualSpans = 24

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
	pos         ecs.Vec2
	reach       float64
	gridChanges uint64
}

// standsStill notes a viewer's standpoint, and reports whether that is the same as before. Among
// a few grids it reports false, since the sights are then worked out as soon as they are compared.
func (w *viewer) standsStill(space *frame, home interest.Bucket, p ecs.Vec2) bool {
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

	if fresh || rights != v.rights || !slices.Equal(v.within, scratch.within) {
		v.rights, v.within = rights, append(v.within[:0], scratch.within...)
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
		if !interest.ValidPosition(p) {
			// The position is unusable, so the viewer keeps those of its old sights that are still in its space.
			for _, old := range w.sights {
				if old.frame == space || old.frame.space == space {
					sights = append(sights, old)
				}
			}
		} else {
			sights = append(sights, ix.sightOf(w, space, p))
			// On a turned grid the square is up to √2 times as wide, and its corners √2 times as far again.
			corner := ecs.Vec2{X: 1, Y: 1}.Scale(2*w.reach + 3*ix.cfg.Hysteresis)
			scratch.grids = space.grids.near(scratch.grids, p.Sub(corner), p.Add(corner))
			for _, grid := range scratch.grids {
				if s := ix.sightOf(w, grid, grid.pose.Unapply(p)); !s.chunks.empty() {
					sights = append(sights, s)
				}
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
		sights = append(sights, sight{space, noRect, cell{}})
	}
	own := sight{home, rect{n.cell, n.cell}, n.cell}
	if n.is(isFrame) {
		own.chunks = noRect
	}
	for _, s := range sights {
		if s.frame == home && (n.is(isFrame) || s.chunks.has(n.cell)) {
			return sights
		}
	}
	return append(sights, own)
}

// positionIn returns where e is in a frame that holds it.
func (ix *Index) positionIn(f *frame, e ecs.Entity) ecs.Vec2 {
	if e == f.entity {
		return ecs.Vec2{}
	}
	var p ecs.Vec2
	if t := ix.flat(e); t != nil {
		p = t.Pos
	}
	for e = ix.world.Parent(e); e != f.entity && !e.IsZero(); e = ix.world.Parent(e) {
		if t := ix.flat(e); t != nil {
			p = t.Apply(p)
		}
	}
	return p
}

// sightOf returns what a viewer at p covers of a frame. It takes the chunks within one margin of the viewer's square, since an
// entity in range may be filed that far outside it, and keeps those that it had
// until they are two margins away.
func (ix *Index) sightOf(w *viewer, f *frame, p ecs.Vec2) sight {
	half, margin := w.reach, ix.cfg.Hysteresis
	if f.space != nil {
		half *= f.stretch
	}
	chunks := ix.square(p, half+margin)
	if old := w.sightOn(f); old != nil && chunks != old.chunks {
		chunks = chunks.hull(old.chunks.intersect(ix.square(p, half+2*margin)))
	}
	if f.space != nil {
		chunks = chunks.intersect(f.bounds)
	}
	return sight{f, chunks, ix.cellAt(p)}
}

// chunksNear returns the chunks of a sight's frame in which an entity may be filed, if it is within a distance of the viewer.
func (ix *Index) chunksNear(viewer ecs.Entity, s sight, distance float64) rect {
	p := ix.positionIn(cmp.Or(s.frame.space, s.frame), viewer)
	if s.frame.space != nil {
		p, distance = s.frame.pose.Unapply(p), distance*s.frame.stretch
	}
	return rect{s.centre, s.centre}.hull(ix.square(p, distance+ix.cfg.Hysteresis))
}

// cover turns the sights into buckets.
func (v *View) cover() {
	ix, win := v.index, v.window
	v.needsCover = false
	spans := append(ix.spans[:0], span{stripOf(interest.Everywhere), 1})
	for _, w := range v.viewers {
		for _, s := range w.sights {
			spans = ix.appendSpans(spans, s)
		}
	}
	spans = merged(spans)
	for _, s := range spans {
		ix.strips[s.strip].refs++
	}
	for _, s := range v.spans {
		ix.release(s.strip)
	}
	win.Runs = win.Runs[:0]
	if !v.rights.none {
		win.Runs = appendRuns(win.Runs, spans, nil)
		win.Gained = appendRuns(win.Gained, spans, v.spans)
		win.Lost = appendRuns(win.Lost, v.spans, spans)
	}
	v.spans, ix.spans = append(v.spans[:0], spans...), spans
}

func (ix *Index) appendSpans(spans []span, s sight) []span {
	if s.frame != ix.space {
		spans = append(spans, span{s.frame.self, 1})
	}
	for y := s.chunks.min.y; y <= s.chunks.max.y; y++ {
		for x := s.chunks.min.x; x <= s.chunks.max.x; {
			last := min(x|(interest.StripLen-1), s.chunks.max.x)
			mask := (1<<(last-x+1) - 1) << (x & (interest.StripLen - 1))
			spans = append(spans, span{ix.stripAt(s.frame, stripKey(cell{x, y})), uint16(mask)})
			x = last + 1
		}
	}
	return spans
}

// merged sorts spans, and joins those of one strip.
func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.strip, b.strip) })
	out := spans[:1]
	for _, s := range spans[1:] {
		if last := &out[len(out)-1]; last.strip == s.strip {
			last.mask |= s.mask
		} else {
			out = append(out, s)
		}
	}
	return out
}

func maskOf(spans []span, id stripID) uint16 {
	lo, hi := 0, len(spans)
	for lo < hi {
		if mid := (lo + hi) / 2; spans[mid].strip < id {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	if lo < len(spans) && spans[lo].strip == id {
		return spans[lo].mask
	}
	return 0
}

func (v *View) covers(b interest.Bucket) bool { return interest.Covers(v.window.Runs, b) }

// appendRuns appends the buckets that are in spans but not in except.
func appendRuns(runs []interest.Run, spans, except []span) []interest.Run {
	for _, s := range spans {
		for mask := s.mask &^ maskOf(except, s.strip); mask != 0; {
			first := bits.TrailingZeros16(mask)
			end := first + bits.TrailingZeros16(^(mask >> first))
			runs = append(runs, interest.Run{First: s.strip.first() + interest.Bucket(first), End: s.strip.first() + interest.Bucket(end)})
			mask &^= 1<<end - 1
		}
	}
	return runs
}
