package pvs

import (
	"maps"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// grants lists the views that have an override on one entity, or access to it. Few entities have any.
type grants struct {
	own    viewSet // have an override on it
	deep   viewSet // have one on it or on an ancestor
	below  viewSet // have one on a descendant
	opened viewSet
}

func (g *grants) overrides(v *View) bool { return g.deep.has(v) || g.below.has(v) }

// An overrideKey names one view's override on one entity.
type overrideKey struct {
	view   *View
	entity ecs.Entity
}

func (ix *Index) grantsOf(i uint32) *grants {
	if n := &ix.nodes[i]; !n.is(granted) {
		ix.setGranted(n, true)
		ix.grants[i] = &grants{}
	}
	return ix.grants[i]
}

// grantsChanged updates entity i's flags after a change to its grants.
func (ix *Index) grantsChanged(i uint32) {
	n, g := &ix.nodes[i], ix.grants[i]
	n.set(global, g.overrides(ix.everyone))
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
		ix.markStale(v, n.entity)
	}
	for _, v := range ix.grants[i].opened {
		delete(v.opened, n.entity)
	}
	delete(ix.grants, i)
}

// overridesAbove returns the views whose overrides a parent passes down. It may be nil.
func (ix *Index) overridesAbove(parent *node) viewSet {
	if parent == nil || !parent.is(granted) {
		return nil
	}
	return ix.grants[parent.entity.Index()].deep
}

// keepsOverrides reports whether n passes down the same overrides as before, and has none below it, whose ancestors might change.
func (ix *Index) keepsOverrides(n, parent *node) bool {
	if !n.is(granted) {
		return len(ix.overridesAbove(parent)) == 0
	}
	g := ix.grants[n.entity.Index()]
	var deep viewSet
	deep.setUnion(g.own, ix.overridesAbove(parent))
	return len(g.below) == 0 && slices.Equal(deep, g.deep)
}

func (ix *Index) inheritOverrides(n, parent *node) {
	inherited := ix.overridesAbove(parent)
	if len(inherited) == 0 && !n.is(granted) {
		return
	}
	g := ix.grantsOf(n.entity.Index())
	g.deep.setUnion(g.own, inherited)
	for _, v := range g.own {
		ix.markStale(v, n.entity)
	}
	ix.notifyOverriders(n.entity.Index())
	ix.grantsChanged(n.entity.Index())
}

// markStale notes that v's override on e has begun or ended, or that e's ancestors may have changed.
func (ix *Index) markStale(v *View, e ecs.Entity) {
	ix.staleOverrides = append(ix.staleOverrides, overrideKey{v, e})
}

// hasOverride reports whether the view has an override on e itself.
func (v *View) hasOverride(e ecs.Entity) bool {
	n := v.index.nodeOf(e)
	return n != nil && n.is(granted) && v.index.grants[e.Index()].own.has(v)
}

// refreshOverriddenAncestors counts each stale override with the ancestors that it has now, in place of those that it had.
func (ix *Index) refreshOverriddenAncestors() {
	for _, stale := range ix.staleOverrides {
		v, e := stale.view, stale.entity
		counted := v.overrides.find(e)
		if counted == nil {
			continue // it has ended, and was listed twice
		}
		lasts := v.hasOverride(e)
		ix.lineage = ix.lineage[:0]
		if lasts {
			ix.lineage = ix.appendAncestors(ix.lineage, e)
		}
		if !slices.Equal(*counted, ix.lineage) {
			v.countBelow(ix.lineage, +1)
			v.countBelow(*counted, -1)
			*counted = append((*counted)[:0], ix.lineage...)
		}
		if !lasts {
			v.overrides.remove(e)
		}
	}
	clear(ix.staleOverrides)
	ix.staleOverrides = ix.staleOverrides[:0]
}

// countBelow adds to the number of the view's overrides that are below each of the ancestors.
func (v *View) countBelow(ancestors []ecs.Entity, change int) {
	for _, e := range ancestors {
		count := v.ancestors.findOrAdd(e)
		*count += change
		switch *count {
		case change:
			v.index.setBelow(e, v, true)
		case 0:
			v.ancestors.remove(e)
			v.index.setBelow(e, v, false)
		}
	}
}

func (ix *Index) setBelow(e ecs.Entity, v *View, on bool) {
	if ix.nodeOf(e) == nil {
		return
	}
	ix.listTouch(e.Index())
	v.addCandidate(e.Index())
	ix.grantsOf(e.Index()).below.set(v, on)
	ix.grantsChanged(e.Index())
}

// Override puts e, its descendants and its ancestors in range of every view. With on false, it removes the override. An
// override lifts no restriction, and ends when e is deleted.
func (ix *Index) Override(e ecs.Entity, on bool) { ix.everyone.Override(e, on) }

// Override is [Index.Override] for this view alone.
func (v *View) Override(e ecs.Entity, on bool) {
	ix := v.index
	if ix.nodeOf(e) == nil || v.closed || v.hasOverride(e) == on {
		return
	}
	ix.grantsOf(e.Index()).own.set(v, on)
	v.overrides.findOrAdd(e)
	ix.markStale(v, e)
	ix.markPending(e)
}

// Open gives the view access to a container or a private entity, or takes it
// away. What is inside must still be in range.
func (v *View) Open(e ecs.Entity, on bool) {
	ix := v.index
	if ix.nodeOf(e) == nil || v.closed || v.opened[e] == on {
		return
	}
	ix.grantsOf(e.Index()).opened.set(v, on)
	if on {
		v.opened[e] = true
	} else {
		delete(v.opened, e)
	}
	ix.markPending(e)
}

// Own makes this view's session the owner of e, in place of any other, or gives up ownership if on is false. The owner
// is sent e's owner-only fields and components. Ownership does not pass to children, but gives access to the containers
// among them.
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
	v.index.reowned = append(v.index.reowned, e)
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
	for _, e := range v.overrides.keys {
		v.Override(e, false)
	}
}
