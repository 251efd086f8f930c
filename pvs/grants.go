package pvs

import (
	"maps"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// grants lists the views that have an override on one entity, or access to it. Few entities have any.
type grants struct {
	own    []*View // have an override on it
	deep   []*View // have one on it or on an ancestor
	below  []*View // have one on a descendant
	opened []*View
}

func (g *grants) overrides(v *View) bool {
	return slices.Contains(g.deep, v) || slices.Contains(g.below, v)
}

func (ix *Index) grantsOf(i uint32) *grants {
	if n := &ix.nodes[i]; !n.is(granted) {
		ix.setGranted(n, true)
		ix.grants[i] = &grants{}
	}
	return ix.grants[i]
}

// grantsChanged updates entity i's flags after a change to its grants, and tells the views that override it.
func (ix *Index) grantsChanged(i uint32) {
	n, g := &ix.nodes[i], ix.grants[i]
	n.set(global, g.overrides(ix.everyone))
	ix.notifyOverriders(i)
	if len(g.own)+len(g.deep)+len(g.below)+len(g.opened) == 0 {
		ix.setGranted(n, false)
		delete(ix.grants, i)
	}
}

// setGranted sets that flag. What a carrier holds is judged with it only while it has no grants, so on a change all of that is touched.
func (ix *Index) setGranted(n *node, on bool) {
	if n.is(anchor) {
		ix.touchDescendants(n.entity)
	}
	n.set(granted, on)
}

// notifyOverriders tells the views that may see entity i without covering its bucket.
func (ix *Index) notifyOverriders(i uint32) {
	if !ix.nodes[i].is(granted) {
		return
	}
	g := ix.grants[i]
	for _, v := range g.deep {
		v.addCandidate(i)
	}
	for _, v := range g.below {
		v.addCandidate(i)
	}
}

func (ix *Index) dropGrants(i uint32) {
	n := &ix.nodes[i]
	if !n.is(granted) {
		return
	}
	for _, v := range ix.grants[i].own {
		v.overrides = without(v.overrides, n.entity)
		ix.markStale(v)
	}
	for _, v := range ix.grants[i].opened {
		delete(v.opened, n.entity)
	}
	delete(ix.grants, i)
}

func (ix *Index) inheritOverrides(n, parent *node) {
	inherits := parent != nil && parent.is(granted) && len(ix.grants[parent.entity.Index()].deep) > 0
	if !inherits && !n.is(granted) {
		return
	}
	g := ix.grantsOf(n.entity.Index())
	g.deep = append(g.deep[:0], g.own...)
	if inherits {
		g.deep = append(g.deep, ix.grants[parent.entity.Index()].deep...)
	}
	for _, v := range g.own {
		ix.markStale(v)
	}
	ix.grantsChanged(n.entity.Index())
}

// markStale notes that the ancestors of v's overrides may have changed.
func (ix *Index) markStale(v *View) {
	if !v.stale {
		v.stale = true
		ix.staleViews = append(ix.staleViews, v)
	}
}

func (ix *Index) refreshOverriddenAncestors() {
	for _, v := range ix.staleViews {
		v.stale = false
		var now []ecs.Entity
		seen := map[ecs.Entity]bool{}
		for _, e := range v.overrides {
			for e = ix.world.Parent(e); !e.IsZero() && !seen[e]; e = ix.world.Parent(e) {
				seen[e] = true
				now = append(now, e)
			}
		}
		for _, e := range v.ancestors {
			if seen[e] {
				delete(seen, e)
			} else {
				ix.setBelow(e, v, false)
			}
		}
		for _, e := range now {
			if seen[e] {
				ix.setBelow(e, v, true)
			}
		}
		v.ancestors = now
	}
	clear(ix.staleViews)
	ix.staleViews = ix.staleViews[:0]
}

func (ix *Index) setBelow(e ecs.Entity, v *View, on bool) {
	if ix.nodeOf(e) == nil {
		return
	}
	ix.touch(e.Index())
	g := ix.grantsOf(e.Index())
	g.below = toggled(g.below, v, on)
	ix.grantsChanged(e.Index())
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(x T) bool { return x == item })
}

func toggled[T comparable](list []T, item T, on bool) []T {
	list = without(list, item)
	if on {
		return append(list, item)
	}
	return list
}

// Override puts e, its descendants and its ancestors in range of every view, or
// ends that. It lifts no restriction, and it ends by itself when e is deleted.
func (ix *Index) Override(e ecs.Entity, on bool) { ix.everyone.Override(e, on) }

// Override is [Index.Override] for this view alone.
func (v *View) Override(e ecs.Entity, on bool) {
	ix := v.index
	n := ix.nodeOf(e)
	if n == nil || v.closed {
		return
	}
	if has := n.is(granted) && slices.Contains(ix.grants[e.Index()].own, v); has == on {
		return
	}
	g := ix.grantsOf(e.Index())
	g.own = toggled(g.own, v, on)
	if on {
		v.overrides = append(v.overrides, e)
	} else {
		v.overrides = without(v.overrides, e)
	}
	ix.markStale(v)
	ix.markPending(e)
}

// Open gives the view access to a container or a private entity, or takes it
// away. What is inside must still be in range.
func (v *View) Open(e ecs.Entity, on bool) {
	ix := v.index
	if ix.nodeOf(e) == nil || v.closed || v.opened[e] == on {
		return
	}
	g := ix.grantsOf(e.Index())
	g.opened = toggled(g.opened, v, on)
	if on {
		v.opened[e] = true
	} else {
		delete(v.opened, e)
	}
	ix.markPending(e)
}

// Own makes this view's session the owner of e, in place of any other, or gives
// e up. The owner is sent e's owner-only fields and components. Ownership does
// not pass to children, but gives access to the containers among them.
func (v *View) Own(e ecs.Entity, on bool) {
	n := v.index.nodeOf(e)
	if n == nil || v.closed || (n.owner == v.slot) == on {
		return
	}
	if n.owner != 0 {
		delete(v.index.views[n.owner].owned, e)
	}
	n.owner = 0
	if on {
		n.owner = v.slot
		v.owned[e] = true
	}
	v.index.markPending(e)
}

// Owner returns the view that owns e, or nil.
func (ix *Index) Owner(e ecs.Entity) *View {
	if n := ix.nodeOf(e); n != nil && n.owner != 0 {
		return ix.views[n.owner]
	}
	return nil
}

// revokeAll ends all of a view's ownership, access and overrides. It works in the order of indices, so that a run replays from its seed.
func (v *View) revokeAll() {
	byIndex := func(a, b ecs.Entity) int { return int(a.Index()) - int(b.Index()) }
	for _, e := range slices.SortedFunc(maps.Keys(v.owned), byIndex) {
		v.Own(e, false)
	}
	for _, e := range slices.SortedFunc(maps.Keys(v.opened), byIndex) {
		v.Open(e, false)
	}
	for _, e := range slices.Clone(v.overrides) {
		v.Override(e, false)
	}
}
