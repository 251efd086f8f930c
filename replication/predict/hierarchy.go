package predict

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/transform"
)

// This file composes transforms of other times than the world's, and moves a trail from one parent's frame to another's.

// A place is a transform with the frame that it is in.
type place[T geometry[T]] struct {
	transform T
	parent    ecs.Entity
}

// defaultTeleport is in units a tick.
const defaultTeleport = 4

// placeNow returns e's place in the world as it is. It reports false if e is not alive.
func placeNow[T geometry[T]](w *ecs.World, stores transform.Stores, e ecs.Entity) (place[T], bool) {
	p := place[T]{parent: w.Parent(e)}
	p.transform, _ = p.transform.of(stores, e)
	return p, w.Alive(e)
}

// compose is [ecs.World.WorldTransform] over the places of another time, and also returns the root.
// It reports false if one of them is not known, or if their parents form a cycle.
func compose[T geometry[T]](e ecs.Entity, placeOf func(ecs.Entity) (place[T], bool)) (result T, root ecs.Entity, ok bool) {
	for depth := 0; !e.IsZero(); depth++ {
		p, known := placeOf(e)
		if !known || depth > ecs.MaxDepth {
			return result, root, false
		}
		if depth > 0 {
			p.transform = result.outOf(p.transform)
		}
		result, root, e = p.transform, e, p.parent
	}
	return result, root, true
}

func depthOf(w *ecs.World, e ecs.Entity) int {
	depth := 0
	for ; !e.IsZero(); e = w.Parent(e) {
		depth++
	}
	return depth
}

// parentOf returns the frame of an entity's value. Lerp fields have none.
func (l *layer) parentOf(e ecs.Entity) ecs.Entity {
	if l.tree == nil {
		return ecs.Entity{}
	}
	return l.world.Parent(e)
}

// reframe moves a held trail into the frame of its entity's parent, if that has changed.
func (l *layer) reframe(t *trail) {
	if to := l.parentOf(t.entity); to != t.parent {
		l.tree.moveInto(t, to)
	}
}

// matchEaseToAncestors makes a resumed trail's new ease last as long as those of its ancestors, if it mostly makes up for them.
// Otherwise an entity that the corrections leave in its place would be drawn wandering off and back.
func (l *layer) matchEaseToAncestors(t *trail) {
	n := len(t.eases) - 1
	if t.parent.IsZero() || n < 0 || t.eases[n].start != t.hold.at {
		return
	}
	own := t.eases[n]
	end := own.end
	l.tree.eachTrailFrom(t.parent, func(above *trail) {
		if k := len(above.eases) - 1; k >= 0 && above.eases[k].start == own.start {
			end = max(end, above.eases[k].end)
		}
	})
	if end > own.end && 2*l.tree.gapInWorld(t) < l.length(t.offsets[n*t.width:]) {
		t.eases[n].end = end
	}
}

// spaceOf returns a root if it is a map, and otherwise zero.
func (l *layer) spaceOf(root ecs.Entity) ecs.Entity {
	if t := l.trails[root]; ecs.StoreOf[ecs.Map](l.world).Has(root) || t != nil && t.wasMap {
		return root
	}
	return ecs.Entity{}
}

// A tree is a [trailTree] of either geometry.
type tree interface {
	isGuessedFrame(e ecs.Entity, tick ecs.Tick) bool
	gapInWorld(t *trail) float64
	eachTrailFrom(e ecs.Entity, visit func(*trail))
	moveInto(t *trail, parent ecs.Entity)
}

// A trailTree is the layer of the transforms, seen as a hierarchy.
type trailTree[T geometry[T]] struct {
	*layer
	stores   transform.Stores
	identity T
	// local is scratch space for the value of one trail.
	local []float64
}

func newTrailTree[T geometry[T]](l *layer) *trailTree[T] {
	return &trailTree[T]{layer: l, stores: transform.StoresOf(l.world), local: l.newValue()}
}

func (l *trailTree[T]) transformOf(v []float64) T { return l.identity.withNumbers(v) }

// composeTrails returns a world transform and its root, from the value that read puts in l.local for each trail on the way up.
func (l *trailTree[T]) composeTrails(e ecs.Entity, read func(*trail)) (T, ecs.Entity, bool) {
	return compose(e, func(e ecs.Entity) (place[T], bool) {
		if t := l.trails[e]; t != nil && (!t.removed || !l.world.Alive(e)) {
			read(t)
			return place[T]{l.transformOf(l.local), t.parent}, true
		}
		return placeNow[T](l.world, l.stores, e)
	})
}

// eachTrailFrom visits the trails of an entity and of its ancestors.
func (l *trailTree[T]) eachTrailFrom(e ecs.Entity, visit func(*trail)) { l.composeTrails(e, visit) }

// drawnAt returns the world transform at which an entity is drawn, and its root.
func (l *trailTree[T]) drawnAt(e ecs.Entity, now float64) (T, ecs.Entity, bool) {
	return l.composeTrails(e, func(t *trail) { l.draw(l.local, t, now) })
}

// frameAt returns the world transform that an entity had on a tick. A predicted step
// saw the newest state of whatever is interpolated, so for one of those nothing is extrapolated.
func (l *trailTree[T]) frameAt(e ecs.Entity, tick ecs.Tick, forStep bool) T {
	frame, _, _ := l.composeTrails(e, func(t *trail) {
		beyond := t.beyond
		if forStep {
			beyond = 0
		}
		l.valueAt(l.local, &t.series, float64(tick), beyond)
	})
	return frame
}

// isGuessedFrame reports whether the trails may be wrong about an entity's world transform up to a tick. They may if it or an
// ancestor is predicted, since corrections move its past, or may have moved on from a last state that is older than the tick.
func (l *trailTree[T]) isGuessedFrame(e ecs.Entity, tick ecs.Tick) (guessed bool) {
	l.composeTrails(e, func(t *trail) { guessed = guessed || t.predicted || (t.moving || t.unsure) && t.lastTick() < tick })
	return guessed
}

// gapInWorld returns how far a held trail was shown from where it will be once all eases have ended, its parents' too.
func (l *trailTree[T]) gapInWorld(t *trail) float64 {
	frame, _, _ := l.drawnAt(t.parent, t.hold.at)
	settled, _, _ := l.composeTrails(t.entity, func(above *trail) {
		l.valueAt(l.local, &above.series, l.tickOf(above, t.hold.at), above.beyond)
	})
	return l.transformOf(t.hold.shown).outOf(frame).distance(settled)
}

// maxReframed bounds the ticks of a trail that are moved to a new parent's frame.
const maxReframed = 512

// moveInto moves a held trail into the frame of a new parent. The samples keep their places in the
// world, so the change is not seen, and the old parent is not needed again. A change of map is a teleport.
func (l *trailTree[T]) moveInto(t *trail, to ecs.Entity) {
	from, now := t.parent, t.hold.at
	oldFrame, oldRoot, hasOld := l.drawnAt(from, now)
	newFrame, newRoot, hasNew := l.drawnAt(to, now)
	if !hasOld || !hasNew || l.spaceOf(oldRoot) != l.spaceOf(newRoot) {
		t.parent = to
		t.restart(t.lastTick(), l.value)
		t.snap()
		return
	}

	// The frames may move while the entity rests, so every tick gets a sample.
	last := t.lastTick()
	first := ecs.Tick(min(max(math.Floor(l.horizonOf(t)), float64(last)-maxReframed, 0), float64(last)))
	l.spare.dropFrom(0)
	for ago := last - first + 1; ago > 0; ago-- {
		tick := last - (ago - 1)
		l.valueAt(l.scratch, &t.series, float64(tick), 0)
		inWorld := l.transformOf(l.scratch).outOf(l.frameAt(from, tick, t.predicted))
		inWorld.into(l.frameAt(to, tick, t.predicted)).putNumbers(l.scratch)
		l.spare.put(tick, l.scratch, 0)
	}
	t.parent, t.series, l.spare = to, l.spare, t.series

	// The frames may be drawn in other times than the entity. That moves the picture, and is eased however far it is.
	shown := l.transformOf(t.hold.shown).outOf(oldFrame).into(newFrame)
	shown.putNumbers(t.hold.shown)
	l.valueAt(l.scratch, &t.series, l.tickOf(t, now), t.beyond)
	t.hold.reframed, t.hold.drift = true, shown.distance(l.transformOf(l.scratch))
	t.eases, t.offsets = t.eases[:0], t.offsets[:0]
	l.noteSpeed(t)
}
