package predict

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// This file composes transforms of other times than the world's, and moves a trail from one parent's frame to another's.

// A place is a transform with the frame that it is in.
type place struct {
	ecs.Transform
	parent ecs.Entity
}

// defaultTeleport is in units a tick.
const defaultTeleport = 4

// newTransformBlender returns the blender of the numbers that numbersOf gives.
func newTransformBlender(teleport float64) blender {
	return blender{angles: []bool{false, false, true}, teleport: teleport}
}

func numbersOf(t ecs.Transform) [3]float64 { return [3]float64{t.Pos.X, t.Pos.Y, t.Angle} }

func transformOf(v []float64) ecs.Transform {
	return ecs.Transform{Pos: ecs.Vec2{X: v[0], Y: v[1]}, Angle: v[2]}
}

// outOf takes a transform out of a frame, and into takes it into one.
func outOf(frame, t ecs.Transform) ecs.Transform {
	return ecs.Transform{Pos: frame.Apply(t.Pos), Angle: t.Angle + frame.Angle}
}

func into(frame, t ecs.Transform) ecs.Transform {
	return ecs.Transform{Pos: frame.Unapply(t.Pos), Angle: t.Angle - frame.Angle}
}

// placeNow returns e's place in the world as it is. It reports false if e is not alive.
func placeNow(w *ecs.World, e ecs.Entity) (place, bool) {
	p := place{parent: w.Parent(e)}
	if t := ecs.StoreOf[ecs.Transform](w).Get(e); t != nil {
		p.Transform = *t
	}
	return p, w.Alive(e)
}

// compose is [ecs.World.WorldTransform] over the places of another time, and also returns the root.
// It reports false if one of them is not known, or if their parents form a cycle.
func compose(e ecs.Entity, placeOf func(ecs.Entity) (place, bool)) (result ecs.Transform, root ecs.Entity, ok bool) {
	for depth := 0; !e.IsZero(); depth++ {
		p, known := placeOf(e)
		if !known || depth > ecs.MaxDepth {
			return result, root, false
		}
		result, root, e = outOf(p.Transform, result), e, p.parent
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
	if l.teleport == 0 {
		return ecs.Entity{}
	}
	return l.world.Parent(e)
}

// composeTrails returns a world transform and its root, from the value that valueOf takes from each trail on the way up.
func (l *layer) composeTrails(e ecs.Entity, valueOf func(*trail) ecs.Transform) (ecs.Transform, ecs.Entity, bool) {
	return compose(e, func(e ecs.Entity) (place, bool) {
		if t := l.trails[e]; t != nil && (!t.removed || !l.world.Alive(e)) {
			return place{valueOf(t), t.parent}, true
		}
		return placeNow(l.world, e)
	})
}

// drawnAt returns the world transform at which an entity is drawn, and its root.
func (l *layer) drawnAt(e ecs.Entity, now float64) (ecs.Transform, ecs.Entity, bool) {
	return l.composeTrails(e, func(t *trail) ecs.Transform {
		var v [3]float64
		l.draw(v[:], t, now)
		return transformOf(v[:])
	})
}

// frameAt returns the world transform that an entity had on a tick. A predicted step
// saw the newest state of whatever is interpolated, so for one of those nothing is extrapolated.
func (l *layer) frameAt(e ecs.Entity, tick ecs.Tick, forStep bool) ecs.Transform {
	frame, _, _ := l.composeTrails(e, func(t *trail) ecs.Transform {
		var v [3]float64
		beyond := t.beyond
		if forStep {
			beyond = 0
		}
		l.valueAt(v[:], &t.series, float64(tick), beyond)
		return transformOf(v[:])
	})
	return frame
}

// isPredictedFrame reports whether an entity, or one of its ancestors, is drawn in predicted time.
func (l *layer) isPredictedFrame(e ecs.Entity) (predicted bool) {
	l.composeTrails(e, func(t *trail) ecs.Transform {
		predicted = predicted || t.predicted
		return ecs.Transform{}
	})
	return predicted
}

// gapInWorld returns how far a held trail was shown from where it will be once all eases have ended, its parents' too.
func (l *layer) gapInWorld(t *trail) float64 {
	if l.teleport == 0 {
		return 0
	}
	frame, _, _ := l.drawnAt(t.parent, t.hold.at)
	settled, _, _ := l.composeTrails(t.entity, func(above *trail) ecs.Transform {
		var v [3]float64
		l.valueAt(v[:], &above.series, l.tickOf(above, t.hold.at), above.beyond)
		return transformOf(v[:])
	})
	return outOf(frame, transformOf(t.hold.shown)).Pos.Sub(settled.Pos).Len()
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
	l.composeTrails(t.parent, func(above *trail) ecs.Transform {
		if k := len(above.eases) - 1; k >= 0 && above.eases[k].start == own.start {
			end = max(end, above.eases[k].end)
		}
		return ecs.Transform{}
	})
	if end > own.end && 2*l.gapInWorld(t) < l.length(t.offsets[n*t.width:]) {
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

// maxReframed bounds the ticks of a trail that are moved to a new parent's frame.
const maxReframed = 512

// reframe moves a held trail into the frame of its entity's parent, if that has changed. The samples keep their
// places in the world, so the change is not seen, and the old parent is not needed again. A change of map is a teleport.
func (l *layer) reframe(t *trail) {
	from, to, now := t.parent, l.parentOf(t.entity), t.hold.at
	if from == to {
		return
	}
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
		inWorld := outOf(l.frameAt(from, tick, t.predicted), transformOf(l.scratch))
		v := numbersOf(into(l.frameAt(to, tick, t.predicted), inWorld))
		l.spare.put(tick, v[:], 0)
	}
	t.parent, t.series, l.spare = to, l.spare, t.series

	// The frames may be drawn in other times than the entity. That moves the picture, and is eased however far it is.
	shown := into(newFrame, outOf(oldFrame, transformOf(t.hold.shown)))
	v := numbersOf(shown)
	copy(t.hold.shown, v[:])
	l.valueAt(l.scratch, &t.series, l.tickOf(t, now), t.beyond)
	t.hold.reframed, t.hold.drift = true, shown.Pos.Sub(transformOf(l.scratch).Pos).Len()
	t.eases, t.offsets = t.eases[:0], t.offsets[:0]
	l.noteSpeed(t)
}
