package pvs

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// A Feed is the index as package replication reads it: by entity index and by
// bucket, so that the cost of a tick follows what changed. Games don't need it.
//
// Each tick calls Update, then Announce for each entity whose state changed, then
// the methods that take a view, and Done just before the tick ends. Those that take a view only
// read, and may run on many goroutines. Slices are valid until Done.
//
// Whether a view sees an entity can have changed only if the entity is touched
// and the view covers, or has just lost, its old or its new bucket; or the
// entity is among the view's Pokes; or the view's [ViewChange] takes it in.
type Feed struct{ ix *Index }

// Feed returns the index's feed.
func (ix *Index) Feed() Feed { return Feed{ix} }

// A Bucket is a set of entities that are in range of the same views, overrides
// for single views aside: a chunk, a map's or a grid's own entity, or Everywhere.
type Bucket int32

const (
	// Nowhere is the bucket of an entity that is not alive.
	Nowhere Bucket = -1
	// Everywhere is the bucket that every view covers.
	Everywhere Bucket = 0
	// StripLen is how many buckets are numbered together. No [Run] crosses a multiple of it.
	StripLen = 1 << stripShift

	stripShift = 4
)

// A Run is the buckets from First up to, but not including, End.
type Run struct{ First, End Bucket }

// A Touch names an entity that was spawned, deleted, refiled or reparented, or whose rules changed.
type Touch struct {
	Index uint32
	From  Bucket // where it was when the tick began
}

// A Move is a transform that was dirtied in this tick.
type Move struct {
	ecs.Transform
	Index uint32
	// Bucket spares most movers a call of Announce: unless it is Nowhere, the
	// entity is public in this bucket, and there is nobody to poke.
	Bucket Bucket
}

// A ViewChange is what one Update did to a view.
type ViewChange struct {
	Gained, Lost []Run
	// All is set when the view's rights changed, so that any entity may be affected.
	All bool
	// Jumped is set when the view is new, or a viewer has been added or has teleported.
	Jumped bool
}

// Update brings the index and every view up to date, and returns the tick's touches.
func (f Feed) Update() []Touch {
	f.ix.fedAt = f.ix.world.Tick()
	f.ix.catchUp()
	views := f.ix.views[1:]
	for i, v := range views {
		f.ix.expectViews(views[i+1:])
		if v != nil {
			v.update()
		}
	}
	return f.ix.touches
}

// Audit returns the entities whose [Visibility] was changed without Dirty, and
// takes those changes in. Call it before Update.
func (f Feed) Audit() (forgotten []ecs.Entity) {
	ix := f.ix
	ix.catchUp()
	for e := range ix.rules.All() {
		n := *ix.nodeOf(e)
		if ix.inheritRules(&n, ix.nodeOf(ix.world.Parent(e))); n != *ix.nodeOf(e) {
			forgotten = append(forgotten, e)
			ix.markPending(e)
		}
	}
	return forgotten
}

// Moves returns the moves as of the last Update.
func (f Feed) Moves() []Move { return f.ix.moves }

// Done forgets the touches and pokes.
func (f Feed) Done() {
	f.ix.forgetTouches()
	for _, v := range f.ix.views[1:] {
		if v != nil {
			v.pokes = v.pokes[:0]
		}
	}
}

// Entity returns the entity with index i, or the zero entity.
func (f Feed) Entity(i uint32) ecs.Entity { return f.ix.nodes[i].entity }

// Announce returns entity i's bucket, and whether every view that covers the
// bucket sees the entity. It pokes the entity's owner and those who override it.
func (f Feed) Announce(i uint32) (b Bucket, public bool) {
	n := &f.ix.nodes[i]
	if n.owner != 0 {
		f.ix.views[n.owner].poke(i)
	}
	if n.is(granted) {
		f.ix.pokeOverriders(i)
	}
	return n.bucket(), n.layers == 0 && !n.is(serverOnly|guarded)
}

// Change returns what the last Update did to v.
func (Feed) Change(v *View) *ViewChange { return &v.change }

// Runs returns the buckets that v covers, or all if that is every bucket.
func (Feed) Runs(v *View) (runs []Run, all bool) {
	if v.rights.none {
		return nil, false
	}
	return v.runs, v.rights.all
}

// Pokes returns the entities that v was told of by name in this tick. They may repeat.
func (Feed) Pokes(v *View) []uint32 { return v.pokes }

// Sees reports whether v sees entity i.
func (Feed) Sees(v *View, i uint32) bool { return v.judge(i).Visible() }

// Covers reports whether v covers the bucket of entity i.
func (f Feed) Covers(v *View, i uint32) bool { return v.rights.all || v.covers(f.ix.nodes[i].bucket()) }

// Owns reports whether v owns entity i.
func (f Feed) Owns(v *View, i uint32) bool { return f.ix.nodes[i].owner == v.slot }

// AppendMembers appends the entities that are filed in the runs, parents first.
func (f Feed) AppendMembers(dst []uint32, runs []Run) []uint32 {
	ix, first := f.ix, len(dst)
	follow := func(link uint32) {
		if link != 0 {
			prefetch.Hint(&ix.nodes[link-1])
			dst = append(dst, link-1)
		}
	}
	// The chains are walked side by side, so that their cache misses overlap.
	for _, r := range runs {
		for b := r.First; b < r.End; b++ {
			follow(*ix.head(b))
		}
	}
	for k := first; k < len(dst); k++ {
		follow(ix.nodes[dst[k]].next)
	}
	for _, i := range dst[first:] {
		if n := &ix.nodes[i]; n.flags&(parental|isFrame) == parental {
			for child := range ix.world.Children(n.entity) {
				dst = ix.appendSubtree(dst, child)
			}
		}
	}
	return dst
}

// AppendInRange appends every entity in v's range, some perhaps twice.
func (f Feed) AppendInRange(dst []uint32, v *View) []uint32 {
	if v.rights.all {
		for e := range f.ix.world.Entities() {
			dst = append(dst, e.Index())
		}
		return dst
	}
	for _, granter := range [...]*View{f.ix.everyone, v} {
		for _, e := range granter.ancestors {
			dst = append(dst, e.Index())
		}
		for _, e := range granter.overrides {
			dst = f.ix.appendSubtree(dst, e)
		}
	}
	return f.AppendMembers(dst, v.runs)
}

func (ix *Index) appendSubtree(dst []uint32, e ecs.Entity) []uint32 {
	dst = append(dst, e.Index())
	for child := range ix.world.Children(e) {
		dst = ix.appendSubtree(dst, child)
	}
	return dst
}

// ViewerPriority is the [Feed.Priority] of a view's own viewers, and is above any other.
const ViewerPriority = 1e4

// Priorities are rates: what waits gains its priority on every tick, so the
// lowest is served in the end.
const (
	ownedBoost = 4
	minWeight  = 0.01
	maxWeight  = 100
	farChunks  = 16 // anything further counts as this far
)

// Priority says how much v wants entity i: a viewer most, then near before far.
func (f Feed) Priority(v *View, i uint32) float32 {
	n := &f.ix.nodes[i]
	home := f.ix.frameOf(n)
	distance := int64(farChunks)
	if home == nil || n.is(isFrame) {
		distance = 0
	}
	for _, w := range v.viewers {
		if w.entity == n.entity {
			return ViewerPriority
		}
		for _, s := range w.sights {
			if s.frame == home {
				dx, dy := int64(n.cell.x)-int64(s.centre.x), int64(n.cell.y)-int64(s.centre.y)
				distance = min(distance, max(dx, -dx, dy, -dy))
			}
		}
	}
	priority := 1 / float32(1+distance)
	if n.owner == v.slot {
		priority *= ownedBoost
	}
	if n.is(weighted) {
		if weight := f.ix.rules.Get(n.entity).Weight; weight > minWeight {
			priority *= float32(min(weight, maxWeight))
		} else {
			priority *= minWeight
		}
	}
	return priority
}
