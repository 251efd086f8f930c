package pvs

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// interestIndex is what an [Index] offers replication through its seam. [interest.Index] describes the methods.
type interestIndex struct{ ix *Index }

func (f interestIndex) Open(w *interest.Window) (*View, error) {
	ix := f.ix
	slot := ix.firstFreeSlot
	for slot < len(ix.views) && ix.views[slot] != nil {
		slot++
	}
	if slot == len(ix.views) {
		if slot > MaxViews {
			return nil, fmt.Errorf("pvs: more than %d views", MaxViews)
		}
		ix.views, ix.ownerCandidates = append(ix.views, nil), append(ix.ownerCandidates, 0)
	}
	ix.firstFreeSlot = slot + 1
	ix.made++
	v := &View{
		serial:     ix.made,
		index:      ix,
		window:     w,
		slot:       uint16(slot),
		needsCover: true,
		opened:     map[ecs.Entity]bool{},
		owned:      map[ecs.Entity]bool{},
	}
	// Room for a usual view, so that none of these grows in the middle of play.
	v.spans, w.Gained, w.Lost = make([]span, 0, usualSpans), make([]interest.Run, 0, usualSpans), make([]interest.Run, 0, usualSpans)
	ix.views[slot] = v
	return v, nil
}

func (f interestIndex) Close(v *View) {
	if v.closed {
		return
	}
	v.revokeAll()
	if v.window.Hides {
		f.ix.hiders.removeSlot(v.slot)
	}
	for _, s := range v.spans {
		f.ix.release(s.strip)
	}
	f.ix.views[v.slot], f.ix.firstFreeSlot = nil, min(f.ix.firstFreeSlot, int(v.slot))
	v.closed, v.rights, v.window = true, viewRights{none: true}, &interest.Window{}
	v.viewers, v.spans, v.watch = nil, nil, nil
}

func (f interestIndex) Update() ([]interest.Touch, []interest.Move, []interest.Move3) {
	for _, hook := range f.ix.beforeSend {
		hook()
	}
	f.ix.updatedAt = f.ix.world.Tick()
	f.ix.syncTick()
	for k := range f.ix.touches {
		t := &f.ix.touches[k]
		t.Carried = f.ix.nodes[t.Index].is(carried)
	}
	return f.ix.touches, f.ix.moves, f.ix.moves3
}

func (f interestIndex) NewViewUpdater() func(*View) bool {
	var scratch viewScratch
	return func(v *View) bool {
		if link := f.ix.ownerCandidates[v.slot]; link != 0 {
			v.addCandidate(link - 1)
		}
		v.update(&scratch)
		return !v.needsCover
	}
}

func (interestIndex) Cover(v *View) { v.cover() }

func (f interestIndex) Audit() (undirtied []ecs.Entity) {
	ix := f.ix
	ix.syncTick()
	for e := range ix.rules.All() {
		if ix.rulesDiffer(ix.nodeOf(e)) {
			undirtied = append(undirtied, e)
			ix.markPending(e)
		}
	}
	return undirtied
}

func (f interestIndex) EndTick() {
	f.ix.forgetTouches()
	clear(f.ix.ownerCandidates)
}

func (f interestIndex) Entity(i uint32) ecs.Entity {
	if uint64(i) >= uint64(len(f.ix.nodes)) {
		return ecs.Entity{}
	}
	return f.ix.nodes[i].entity
}

func (f interestIndex) Announce(i uint32) (b interest.Bucket, public bool) {
	n := &f.ix.nodes[i]
	switch {
	case n.owner == 0:
	case f.ix.ownerCandidates[n.owner] == 0:
		f.ix.ownerCandidates[n.owner] = i + 1
	default:
		f.ix.views[n.owner].addCandidate(i)
	}
	if n.is(granted) {
		f.ix.notifyOverriders(i)
	}
	return f.Locate(i)
}

func (f interestIndex) Locate(i uint32) (b interest.Bucket, public bool) {
	n := &f.ix.nodes[i]
	return n.bucket(), n.layers == 0 && !n.is(serverOnly|guarded)
}

func (f interestIndex) AppendNear(dst []interest.Run, v *View, distance float64) []interest.Run {
	if v.rights.none {
		return dst
	}
	first := len(dst)
	dst = appendRunsOf(dst, stripOf(interest.Everywhere), 1)
	for _, w := range v.viewers {
		// A viewer is filed with its root, which may be some way off.
		if n := f.ix.nodeOf(w.entity); n != nil && v.covers(n.bucket()) {
			dst = append(dst, interest.Run{First: n.bucket(), End: n.bucket() + 1})
		}
		for k := range w.sights {
			s := &w.sights[k]
			if s.frame != f.ix.space {
				dst = appendRunsOf(dst, s.frame.self, 1)
			}
			dst = v.appendCovered(dst, s.frame, s.chunks.intersect(f.ix.chunksNear(w.entity, s, distance)))
		}
	}
	return dst[:first+len(mergedRuns(dst[first:]))]
}

func (f interestIndex) AppendVerdicts(dst []interest.Verdict, v *View, entities []uint32) []interest.Verdict {
	nodes := f.ix.nodes
	for k, i := range entities {
		if ahead := k + prefetch.Distance; ahead < len(entities) {
			prefetch.Hint(&nodes[entities[ahead]])
		}
		var verdict interest.Verdict
		if n, why := &nodes[i], v.judge(i); why.Visible() {
			verdict = interest.Seen
			if why != Overridden || n.is(global) {
				verdict |= interest.GetsShared
			}
			if n.owner == v.slot {
				verdict |= interest.Owned
			}
			if n.is(weighted) {
				verdict |= interest.Weighted
			}
		}
		dst = append(dst, verdict)
	}
	return dst
}

func (f interestIndex) IsSimple(i uint32) bool {
	n := &f.ix.nodes[i]
	return n.layers == 0 && n.owner == 0 && !n.is(serverOnly|guarded|granted|weighted|isFrame) && f.ix.hiders.of(i) == nil
}

func (f interestIndex) SetFollower(i uint32, follows bool) {
	switch n := &f.ix.nodes[i]; {
	case !n.is(filed):
	case follows:
		f.ix.leaderChains.remove(f.ix.firstLeader(n.home), i)
	default:
		f.ix.leaderChains.push(f.ix.firstLeader(n.home), i)
	}
}

func (f interestIndex) AppendFiled(dst []uint32, b interest.Bucket) []uint32 {
	return slices.AppendSeq(dst, f.ix.leaderChains.from(*f.ix.firstLeader(b)))
}

func (f interestIndex) AppendCarried(dst []uint32, i uint32) []uint32 {
	if n := &f.ix.nodes[i]; n.flags&(hasHadChild|isFrame) == hasHadChild {
		for child := range f.ix.world.Children(n.entity) {
			dst = append(dst, child.Index())
		}
	}
	return dst
}

func (f interestIndex) AppendMembers(dst []uint32, runs []interest.Run) []uint32 {
	ix, first := f.ix, len(dst)
	for _, r := range runs {
		for b := r.First; b < r.End; b++ {
			if link := *ix.firstLeader(b); link != 0 {
				dst = append(dst, link-1)
			}
		}
	}
	// The chains are walked side by side, so that their cache misses overlap.
	for k := first; k < len(dst); k++ {
		if link := ix.leaderChains[dst[k]].next; link != 0 {
			dst = append(dst, link-1)
		}
	}
	return ix.appendCarried(dst, first, hasHadChild|granted)
}

// appendCarried appends all that is carried by those of the entities, from a place in dst on, that have some flags.
func (ix *Index) appendCarried(dst []uint32, first int, carrier nodeFlags) []uint32 {
	for _, i := range dst[first:] {
		if n := &ix.nodes[i]; n.flags&(carrier|isFrame) == carrier {
			for child := range ix.world.Children(n.entity) {
				dst = ix.appendSubtree(dst, child)
			}
		}
	}
	return dst
}

func (f interestIndex) AppendInRange(dst []uint32, v *View) []uint32 {
	if v.rights.all {
		for e := range f.ix.world.Entities() {
			dst = append(dst, e.Index())
		}
		return dst
	}
	for _, granter := range [...]*View{f.ix.everyone, v} {
		for _, e := range granter.ancestors.keys {
			dst = append(dst, e.Index())
		}
		for _, e := range granter.overrides.keys {
			dst = f.ix.appendSubtree(dst, e)
		}
	}
	first := len(dst)
	for _, r := range v.window.Runs {
		for b := r.First; b < r.End; b++ {
			dst = slices.AppendSeq(dst, f.ix.members(b))
		}
	}
	return f.ix.appendCarried(dst, first, hasHadChild)
}

func (ix *Index) appendSubtree(dst []uint32, e ecs.Entity) []uint32 {
	dst = append(dst, e.Index())
	for child := range ix.world.Children(e) {
		dst = ix.appendSubtree(dst, child)
	}
	return dst
}

// Priorities are rates: what waits gains its priority on every tick, so the
// lowest is served in the end.
const (
	ownedBoost = 4
	minWeight  = 0.01
	maxWeight  = 100
	farChunks  = 16 // anything further counts as this far
)

func (f interestIndex) Priority(v *View, i uint32) float32 {
	n := &f.ix.nodes[i]
	if n.entity.IsZero() {
		return 1
	}
	home := f.ix.frameOf(n)
	distance := int64(farChunks)
	if home == nil || n.is(isFrame) {
		distance = 0
	}
	for k := range v.viewers {
		w := &v.viewers[k]
		if w.entity == n.entity {
			return interest.ViewerPriority
		}
		if s := w.sightOn(home); s != nil {
			dx, dy, dz := int64(n.cell.x)-int64(s.centre.x), int64(n.cell.y)-int64(s.centre.y), int64(n.cell.z)-int64(s.centre.z)
			distance = min(distance, max(dx, -dx, dy, -dy, dz, -dz))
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
