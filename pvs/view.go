package pvs

import (
	"fmt"
	"iter"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// A View is what one session may see. Changes to its viewers, layers,
// [View.SeeAll] and [View.Suspend] take effect at the end of the tick. Any entity that it names may be deleted.
type View struct {
	index      *Index
	window     *interest.Window
	slot       uint16
	closed     bool
	needsCover bool       // its buckets must be worked out again
	judgeAll   bool       // any entity may have entered or left it, as after a change of rights
	asked      viewRights // what the game has set
	rights     viewRights // what is in force, with the viewers' own layers
	viewers    []viewer
	within     []ecs.Entity // the guarded places that a viewer is in
	spans      []span       // the buckets covered, in order
	watch      *watch       // nil until the view leaves out some strips of a sight
	// Room for the usual one viewer, on one grid.
	firstViewer [1]viewer
	firstSights [2]sight

	serial    uint64                  // in the order of opening; unlike a slot, it is never used again
	overrides entityMap[[]ecs.Entity] // each with its ancestors, as they were last counted
	ancestors entityMap[int]          // of the overrides, each with how many it has below it
	opened    map[ecs.Entity]bool
	owned     map[ecs.Entity]bool
}

type viewRights struct {
	layers Layers
	all    bool
	none   bool
}

type viewer struct {
	entity ecs.Entity
	reach  ecs.Vec3
	// sights has the space's first, then those of grids, oldest first, and last perhaps one for the viewer's own chunk.
	sights []sight
	// from is what the sights were worked out from, in a space that has more than a few grids.
	from *standpoint
}

// AddViewer makes e a viewer: the view sees at least the square or cube that extends reach units from e in each
// direction. If e is already a viewer, its range changes. The view also gains e's layers, and access to any container
// that e is in, so that it sees e itself. It fails with [ErrInvalid] or [ecs.ErrNotAlive].
func (v *View) AddViewer(e ecs.Entity, reach float64) error {
	return v.AddViewer3(e, cube(reach))
}

// AddViewer3 is [View.AddViewer] with a reach for each axis of e's space. The box does not turn with e.
// On an unbounded axis the reach makes no difference, and has no limit.
func (v *View) AddViewer3(e ecs.Entity, reach ecs.Vec3) error {
	limit := v.index.cfg.ChunkSize3.Scale(MaxRangeChunks)
	for axis, r := range [...]struct{ asked, limit float64 }{{reach.X, limit.X}, {reach.Y, limit.Y}, {reach.Z, limit.Z}} {
		if !(r.asked >= 0 && r.asked <= r.limit) {
			return fmt.Errorf("%w range %v along %c for viewer %v; want 0 to %v", ErrInvalid, r.asked, "XYZ"[axis], e, r.limit)
		}
	}
	if v.index.nodeOf(e) == nil {
		return fmt.Errorf("%w: viewer %v", ecs.ErrNotAlive, e)
	}
	if reach.X != reach.Y {
		v.index.enter3D()
	}
	for i := range v.viewers {
		if v.viewers[i].entity == e {
			v.viewers[i].reach = reach
			return nil
		}
	}
	added := viewer{entity: e, reach: reach}
	if len(v.viewers) == 0 && !v.closed {
		v.viewers, added.sights = v.firstViewer[:0], v.firstSights[:0]
	}
	v.viewers = append(v.viewers, added)
	return nil
}

// RemoveViewer undoes [View.AddViewer].
func (v *View) RemoveViewer(e ecs.Entity) {
	v.viewers = slices.DeleteFunc(v.viewers, func(w viewer) bool { return w.entity == e })
	v.needsCover = true
}

// Viewers yields each viewer with its range. If that differs between X and Y, it yields the longer.
func (v *View) Viewers() iter.Seq2[ecs.Entity, float64] {
	return func(yield func(ecs.Entity, float64) bool) {
		for e, reach := range v.Viewers3() {
			if !yield(e, max(reach.X, reach.Y)) {
				return
			}
		}
	}
}

// Viewers3 yields each viewer with its range on each axis.
func (v *View) Viewers3() iter.Seq2[ecs.Entity, ecs.Vec3] {
	return func(yield func(ecs.Entity, ecs.Vec3) bool) {
		for _, w := range v.viewers {
			if v.index.nodeOf(w.entity) != nil && !yield(w.entity, w.reach) {
				return
			}
		}
	}
}

// SetLayers sets the layers that the view may see. It starts with none.
func (v *View) SetLayers(l Layers) { v.asked.layers = l }

// SeeAll sets whether every entity, on every map, is in the view's range. Restrictions still apply.
func (v *View) SeeAll(on bool) { v.asked.all = on }

// Suspend sets whether the view is suspended. A suspended view sees nothing, but keeps its settings.
func (v *View) Suspend(on bool) { v.asked.none = on }

// A Reason says why a view sees an entity or does not.
type Reason uint8

// The reasons. [Reason.Visible] reports which of them mean that the view sees the entity.
const (
	NotAlive Reason = iota
	Suspended
	ServerOnly
	WrongLayer
	NoAccess
	OutOfRange
	InRange
	Overridden
	Placeless
	SeesAll
	Hidden
)

// Visible reports whether the reason means that the view sees the entity.
func (r Reason) Visible() bool { return r >= InRange && r <= SeesAll }

func (r Reason) String() string {
	return [...]string{
		NotAlive:   "not alive",
		Suspended:  "the view is suspended or closed",
		ServerOnly: "server-only",
		WrongLayer: "on a layer that the view lacks",
		NoAccess:   "private, or in a container that the view has no access to",
		OutOfRange: "out of range",
		InRange:    "in range",
		Overridden: "overridden",
		Placeless:  "has no place, so is in range of all",
		SeesAll:    "the view has no range limit",
		Hidden:     "hidden from this view",
	}[r]
}

// Why says whether the view sees e, and why. It judges e as it is now, from
// where the view was at the end of the last tick.
func (v *View) Why(e ecs.Entity) Reason {
	for _, hook := range v.index.beforeSees {
		hook(v, e)
	}
	v.index.sync()
	if v.index.nodeOf(e) == nil {
		return NotAlive
	}
	return v.judgeNow(e.Index())
}

// Sees is short for Why(e).Visible().
func (v *View) Sees(e ecs.Entity) bool { return v.Why(e).Visible() }

// Entities yields what the view sees, by the rules of [View.Why], in order of index. Its cost depends on the number of
// entities in range, not on the size of the world.
func (v *View) Entities() iter.Seq[ecs.Entity] {
	return func(yield func(ecs.Entity) bool) {
		v.index.sync()
		near := interestIndex{v.index}.AppendInRange(nil, v)
		if v.index.is3D {
			near = v.appendInSight(near)
		}
		slices.Sort(near)
		for _, i := range slices.Compact(near) {
			if v.judgeNow(i).Visible() && !yield(v.index.nodes[i].entity) {
				return
			}
		}
	}
}

// judgeNow is judge in mid-tick, when an entity may have come into a strip that the view had left out.
func (v *View) judgeNow(i uint32) Reason {
	why := v.judge(i)
	if v.index.is3D && (why == OutOfRange || why == Overridden) && v.hasInSight(&v.index.nodes[i]) {
		return v.unlessHidden(&v.index.nodes[i], InRange)
	}
	return why
}

// judge applies the rules of visibility to entity i.
func (v *View) judge(i uint32) Reason {
	n := &v.index.nodes[i]
	switch {
	case n.entity.IsZero():
		return NotAlive
	case v.rights.none || v.closed:
		return Suspended
	case n.is(serverOnly):
		return ServerOnly
	case n.layers&^v.rights.layers != 0:
		return WrongLayer
	case n.is(guarded) && !v.hasAccess(n.entity):
		return NoAccess
	case n.home == interest.Everywhere:
		return v.unlessHidden(n, Placeless)
	case v.rights.all:
		return v.unlessHidden(n, SeesAll)
	case v.covers(n.home):
		return v.unlessHidden(n, InRange)
	case n.is(global) || n.is(granted) && v.index.grants[i].overrides(v):
		return v.unlessHidden(n, Overridden)
	}
	return OutOfRange
}

// unlessHidden returns a reason for seeing an entity, or Hidden. That is asked last, since it is the dearest to find out.
func (v *View) unlessHidden(n *node, why Reason) Reason {
	if v.window.Hides && v.hides(n.entity) {
		return Hidden
	}
	return why
}

// hasAccess reports whether the view has access to everything that guards e.
func (v *View) hasAccess(e ecs.Entity) bool {
	ix := v.index
	guards := private
	for ; !e.IsZero(); e = ix.world.Parent(e) {
		if ix.nodes[e.Index()].is(guards) && !v.isHolder(e) && !v.opened[e] && !slices.Contains(v.within, e) {
			return false
		}
		guards = private | container
	}
	return true
}

// isHolder reports whether the view owns e, or else e's nearest owned ancestor.
func (v *View) isHolder(e ecs.Entity) bool {
	for ; !e.IsZero(); e = v.index.world.Parent(e) {
		if owner := v.index.nodes[e.Index()].owner; owner != 0 {
			return owner == v.slot
		}
	}
	return false
}

// addCandidate has replication judge entity i again for this view.
func (v *View) addCandidate(i uint32) {
	if v.slot != 0 && !v.closed {
		v.window.Candidates = append(v.window.Candidates, i)
	}
}
