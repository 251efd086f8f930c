package pvs

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// sync brings the index up to date in mid-tick, at the cost of what changed since the last time.
func (ix *Index) sync() {
	for e := range ix.rules.Drain(&ix.rulesCursor) {
		ix.ruleDirtied(e)
	}
	ix.refreshPending()
	for e, t := range ix.transforms.Drain(&ix.movedCursor) {
		ix.moved(e, in3D(t.Pos))
	}
	if ix.is3D {
		for e, t := range ix.transforms3.Drain(&ix.moved3Cursor) {
			ix.moved(e, t.Pos)
		}
	}
}

// syncTick is sync for the end of a tick. It reads every change of the tick
// again, since a pointer from Mut may have been written after a sync.
func (ix *Index) syncTick() {
	for e := range ix.rules.Changed() {
		ix.ruleDirtied(e)
	}
	ix.refreshPending()
	ix.takeMoves()
	ix.takeMoves3()
}

// takeMoves lists the Transforms that changed in this tick, and refiles their entities.
func (ix *Index) takeMoves() {
	moves := ix.moves[:0]
	for e, t := range ix.transforms.Changed() {
		moves = append(moves, interest.Move{Transform: *t, Index: e.Index()})
	}
	nodes := ix.nodes
	for k := range moves {
		if ahead := k + prefetch.Distance; ahead < len(moves) {
			prefetch.Hint(&nodes[moves[ahead].Index])
		}
		m := &moves[k]
		n := &nodes[m.Index]
		if !n.is(anchor) || !ix.surelyStays(&n.cell, m.Pos) {
			ix.moved(n.entity, in3D(m.Pos))
		}
		m.Bucket = n.moveBucket()
	}
	ix.moves = moves
}

// takeMoves3 is takeMoves for Transform3.
func (ix *Index) takeMoves3() {
	moves := ix.moves3[:0]
	for e, t := range ix.transforms3.Changed() {
		moves = append(moves, interest.Move3{Transform3: *t, Index: e.Index()})
	}
	nodes := ix.nodes
	for k := range moves {
		if ahead := k + prefetch.Distance; ahead < len(moves) {
			prefetch.Hint(&nodes[moves[ahead].Index])
		}
		m := &moves[k]
		n := &nodes[m.Index]
		if !n.is(anchor) || !ix.mayStay(n.cell, m.Pos) {
			ix.moved(n.entity, m.Pos)
		}
		m.Bucket = n.moveBucket()
	}
	ix.moves3 = moves
}

// moveBucket returns the Bucket of an [interest.Move] of n.
func (n *node) moveBucket() interest.Bucket {
	if n.flags&(anchor|granted|serverOnly|guarded) == anchor && n.layers == 0 && n.owner == 0 {
		return n.home
	}
	return interest.Nowhere
}

// ruleDirtied has e's subtree refreshed, unless its rules come to the same as before.
func (ix *Index) ruleDirtied(e ecs.Entity) {
	if n := ix.nodeOf(e); n != nil && !n.is(pending) && ix.rulesDiffer(n) {
		ix.markPending(e)
	}
}

// rulesDiffer reports whether n's rules are other than those that it has in force.
func (ix *Index) rulesDiffer(n *node) bool {
	fresh := *n
	ix.inheritRules(&fresh, ix.nodeOf(ix.world.Parent(n.entity)))
	return fresh != *n
}

// moved refiles an entity whose transform has changed, if it has left its chunk.
func (ix *Index) moved(e ecs.Entity, p ecs.Vec3) {
	n := ix.nodeOf(e)
	switch {
	case n == nil || n.home == interest.Everywhere:
	case n.is(anchor):
		if !ix.mayStay(n.cell, p) && interest.ValidPosition3(p) {
			ix.touch(e.Index())
			ix.fileAt(e.Index(), ix.frameOf(n), p)
			if n.is(granted) {
				ix.refileChildren(e, ix.touch) // an override may keep it in a view that its children leave
			} else {
				ix.refileChildren(e, ix.touchCarried)
			}
		}
	case n.is(isFrame):
		ix.takePose(ix.frameOf(n))
		ix.refileGrid(ix.frameOf(n))
	default:
		ix.extendReach(ix.frameOf(n), e, ix.offsetOf(ix.world.Parent(e)))
	}
}

func (ix *Index) fileAt(i uint32, f *frame, p ecs.Vec3) {
	c := ix.cellAt(f, p)
	ix.file(i, ix.stripAt(f, stripKey(c)).first()+interest.Bucket(c.x&(interest.StripLen-1)))
	ix.nodes[i].cell = c
	if !f.bounds.has(c) {
		f.bounds = f.bounds.hull(block{c, c})
		ix.refileGrid(f)
	}
}

// refileChildren touches all that e carries, and puts it in e's bucket.
func (ix *Index) refileChildren(e ecs.Entity, touch func(i uint32)) {
	parent := &ix.nodes[e.Index()]
	if !parent.is(hasHadChild) {
		return
	}
	for child := range ix.world.Children(e) {
		touch(child.Index())
		n := &ix.nodes[child.Index()]
		n.home, n.cell = parent.home, parent.cell
		ix.refileChildren(child, touch)
	}
}

// position returns e's position in its parent, whichever kind of transform it has. It reports false if it has none.
func (ix *Index) position(e ecs.Entity) (ecs.Vec3, bool) {
	if t := ix.transforms.Get(e); t != nil {
		return in3D(t.Pos), true
	}
	if t := ix.transforms3.Get(e); t != nil {
		return t.Pos, true
	}
	return ecs.Vec3{}, false
}

// localPos returns e's position in its parent, or the origin if it has no usable one.
func (ix *Index) localPos(e ecs.Entity) ecs.Vec3 {
	if p, _ := ix.position(e); interest.ValidPosition3(p) {
		return p
	}
	return ecs.Vec3{}
}

// offsetOf bounds e's distance from the ancestor that it is filed under, however they turn.
func (ix *Index) offsetOf(e ecs.Entity) float64 {
	offset := 0.0
	for ; !e.IsZero() && !ix.nodes[e.Index()].is(filed); e = ix.world.Parent(e) {
		offset += ix.localPos(e).Len()
	}
	return offset
}

func (ix *Index) extendReach(f *frame, e ecs.Entity, parentOffset float64) {
	offset := parentOffset + ix.localPos(e).Len()
	ix.reachTo(f, offset)
	for child := range ix.world.Children(e) {
		ix.extendReach(f, child, offset)
	}
}

func (ix *Index) refreshPending() {
	ix.noticeTransform3()
	ix.takeNewOwners()
	for _, i := range ix.pending {
		if n := &ix.nodes[i]; n.is(isFrame) && n.is(pending) {
			ix.refreshFrameAlone(n)
		}
	}
	for _, i := range ix.pending {
		if n := &ix.nodes[i]; n.is(pending) && !ix.hasPendingAncestor(n.entity) {
			ix.refresh(n.entity, ix.nodeOf(ix.world.Parent(n.entity)))
		}
	}
	ix.pending = ix.pending[:0]
	ix.refreshOverriddenAncestors()
}

func (ix *Index) hasPendingAncestor(e ecs.Entity) bool {
	for e = ix.world.Parent(e); !e.IsZero(); e = ix.world.Parent(e) {
		if ix.nodes[e.Index()].is(pending) {
			return true
		}
	}
	return false
}

// refreshFrameAlone refreshes a map or a grid without what is on it, if that would inherit all the same as before.
// So a ship can change its map, or its weight, at the cost of one entity and its outermost guards.
func (ix *Index) refreshFrameAlone(n *node) {
	e := n.entity
	parent := ix.nodeOf(ix.world.Parent(e))
	if ix.hasPendingAncestor(e) || !ix.staysFrame(n, parent) || !ix.keepsOverrides(n, parent) {
		return
	}
	if space := ix.frameOf(n).space; space != nil && ix.isHidden(space.entity) || parent != nil && ix.isHidden(parent.entity) {
		return
	}
	fresh := *n
	ix.inheritRules(&fresh, parent)
	if n.is(guarded|container) || fresh.layers != n.layers || (fresh.flags^n.flags)&^weighted != 0 {
		return
	}
	ix.refreshOne(n, parent)
	ix.markGuardsPending(e)
}

// staysFrame reports whether a map is still a map, or a grid still a grid.
func (ix *Index) staysFrame(n, parent *node) bool {
	wasMap, isMap := ix.frameOf(n).space == nil, parent == nil && ix.maps.Has(n.entity)
	if wasMap || isMap {
		return wasMap == isMap
	}
	return ix.grids.Has(n.entity) && (parent == nil || parent.is(isFrame) && ix.frameOf(parent).space == nil)
}

// refresh works out afresh all that a subtree inherits. The parent is nil for a root.
func (ix *Index) refresh(e ecs.Entity, parent *node) {
	n := ix.nodeOf(e)
	if n == nil {
		return // another hook has queried the index before the index's own hook has seen this entity
	}
	ix.refreshOne(n, parent)
	for child := range ix.world.Children(e) {
		ix.refresh(child, n)
	}
}

// refreshOne is refresh without the descendants.
func (ix *Index) refreshOne(n, parent *node) {
	ix.touch(n.entity.Index())
	n.flags &^= pending
	if parent != nil {
		parent.flags |= hasHadChild
	}
	ix.place(n, parent)
	ix.inheritRules(n, parent)
	ix.listGuard(n, parent)
	ix.inheritOverrides(n, parent)
}

// place works out which bucket an entity belongs in, and files it there.
func (ix *Index) place(n, parent *node) {
	e, i := n.entity, n.entity.Index()
	var in *frame // the frame that e is directly in, if any
	switch {
	case parent == nil:
		in = ix.space
	case parent.is(isFrame):
		in = ix.frameOf(parent)
	}

	wasAnchor := n.is(anchor)
	n.flags &^= anchor
	switch {
	case parent == nil && ix.maps.Has(e):
		ix.makeFrame(n, nil)
	case in != nil && in.space == nil && ix.grids.Has(e):
		ix.makeFrame(n, in)
	case parent == nil && !ix.transforms.Has(e) && !ix.transforms3.Has(e):
		ix.dropFrame(i)
		ix.file(i, interest.Everywhere)
	case in != nil:
		ix.dropFrame(i)
		n.flags |= anchor
		p, placed := ix.position(e)
		stays := wasAnchor && ix.frameOf(n) == in && placed && (ix.mayStay(n.cell, p) || !interest.ValidPosition3(p))
		if !stays {
			ix.fileAt(i, in, ix.localPos(e))
		}
	default:
		ix.dropFrame(i)
		ix.unfile(i)
		n.home, n.cell = parent.home, parent.cell
		if f := ix.frameOf(n); f != nil {
			ix.reachTo(f, ix.offsetOf(e))
		}
	}
}

// makeFrame makes n a grid in space, or a map if space is nil.
func (ix *Index) makeFrame(n *node, space *frame) {
	i := n.entity.Index()
	if ix.hasUnbounded && n.is(isFrame) && (ix.frames[i].space == nil) != (space == nil) {
		ix.dropFrame(i) // a map's chunks are then not the same as a grid's
	}
	if !n.is(isFrame) {
		ix.frames[i] = ix.newFrame(n.entity)
		n.flags |= isFrame
	}
	f := ix.frames[i]
	f.moveTo(space)
	f.setPose(ecs.Transform{})
	ix.takePose(f)
	ix.refileGrid(f)
	ix.file(i, f.self.first())
}

func (ix *Index) dropFrame(i uint32) {
	if n := &ix.nodes[i]; n.is(isFrame) {
		n.flags &^= isFrame
		ix.frames[i].moveTo(nil)
		ix.release(ix.frames[i].self)
		delete(ix.frames, i)
	}
}

func (ix *Index) inheritRules(n, parent *node) {
	n.flags &^= serverOnly | guarded | container | private | weighted
	n.layers = 0
	if parent != nil {
		n.layers = parent.layers
		n.flags |= parent.flags & (serverOnly | guarded)
		n.set(guarded, parent.is(guarded|container))
	}
	if rule := ix.rules.Get(n.entity); rule != nil {
		n.layers |= rule.Layers
		n.set(serverOnly, rule.ServerOnly || n.is(serverOnly))
		n.set(guarded, rule.Private || n.is(guarded))
		n.set(container, rule.Container)
		n.set(private, rule.Private)
		n.set(weighted, rule.Weight != 0)
	}
}

func (n *node) set(f nodeFlags, on bool) {
	n.flags &^= f
	if on {
		n.flags |= f
	}
}
