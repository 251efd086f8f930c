package predict

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/receiver"
)

// A layer keeps the trails of one component type on a client.
type layer struct {
	blender
	source
	world    *ecs.World
	receiver *receiver.Receiver
	time     *timeline

	trails map[ecs.Entity]*trail
	// moving has the interpolated trails that are not known to be at rest, and held those that wait to be resumed.
	moving, held []*trail
	// removals are in order of time. A trail outlives its component for a while, for the sake of those whose parent it was.
	removals []removal

	// Scratch space.
	changed, reparented []ecs.Entity
	value, scratch      []float64
	spare               series[float64]
}

// A source is where a layer finds its component.
type source struct {
	id ecs.ComponentID
	// read copies an entity's numbers to dst. It reports false if the entity lacks the component.
	read func(dst []float64, e ecs.Entity) bool
	// appendChanged appends the entities whose component has changed since the last call in this tick.
	appendChanged func(dst []ecs.Entity) []ecs.Entity
}

type removal struct {
	trail *trail
	at    float64
}

const (
	// maxUnbrokenGap is the most ticks between two states that count as one
	// motion. When a client's rate is used up, a moving entity misses a tick now and then.
	maxUnbrokenGap = 2
	// maxRepair is the most seconds that the server is taken to need to make up for a lost packet.
	maxRepair = 1.0
	// keepRemoved is the seconds for which a trail outlives its component.
	keepRemoved = 1.0
)

// A sampler adds l.value to an entity's trail.
type sampler func(l *layer, t *trail)

// sampleAll gives some entities' values to a sampler. Those with a new parent come last, and parents
// before their children, so that the frames that each needs are up to date and form no cycle.
func (l *layer) sampleAll(entities []ecs.Entity, sample sampler) {
	l.reparented = l.reparented[:0]
	for _, e := range entities {
		if t := l.trails[e]; t != nil && t.parent != l.parentOf(e) {
			l.reparented = append(l.reparented, e)
		} else {
			l.sampleOne(e, t, sample)
		}
	}
	slices.SortStableFunc(l.reparented, func(a, b ecs.Entity) int { return depthOf(l.world, a) - depthOf(l.world, b) })
	for _, e := range l.reparented {
		l.sampleOne(e, l.trails[e], sample)
	}
}

// sampleOne starts a trail, if t is nil or of a component that has been gone for a time, or else adds to it.
func (l *layer) sampleOne(e ecs.Entity, t *trail, sample sampler) {
	has := l.read(l.value, e)
	if !has {
		return
	}
	if t != nil && (!t.removed || t.removedAt == l.time.now) {
		t.removed = false // a rollback may take a component away and put it back
		sample(l, t)
		return
	}
	t = &trail{entity: e, parent: l.parentOf(e), hold: hold{shown: l.newValue(), speed: l.newValue()}}
	t.restart(0, l.value)
	sample(l, t)
	t.restart(t.lastTick(), l.value)
	t.snap()
	l.trails[e] = t
}

// onPacket samples what a packet has changed.
func (l *layer) onPacket() {
	l.changed = l.appendChanged(l.changed[:0])
	l.sampleWritten(l.changed, (*layer).addState)
}

// sampleWritten is sampleAll for those entities of which the world shows the server's state. It overwrites the list.
func (l *layer) sampleWritten(entities []ecs.Entity, sample sampler) {
	l.sampleAll(slices.DeleteFunc(entities, func(e ecs.Entity) bool {
		version, _ := l.receiver.WrittenVersion(e)
		return version == 0
	}), sample)
}

// addState adds a state from the server.
func (l *layer) addState(t *trail) {
	if t.predicted {
		return
	}
	version, skipped := l.receiver.WrittenVersion(t.entity)
	last, horizon := t.lastTick(), l.time.horizon()
	version = max(version, last)
	l.holdTrail(t, l.ticksPast(last))
	// After a loss, a state may be the repair of a change that was made some ticks ago. It is then eased in, and not played in one tick.
	mayRepair := l.time.lastLoss > last && float64(version)-float64(l.time.lastLoss) < maxRepair*l.time.rate
	rested := skipped <= last && version-last > maxUnbrokenGap
	if rested {
		t.restUntil(min(l.time.complete, version-1), horizon)
	}
	reparented := t.parent != l.parentOf(t.entity)
	l.reframe(t)
	if rested && mayRepair && (t.unsure || reparented) && !l.jumps(t.last(), l.value, 1) {
		l.shift(&t.series, l.value)
	}
	t.put(version, l.value, horizon)
	l.setMoving(t)
}

// ticksPast returns how far interpolated time is past a sample, up to the length of a repair.
func (l *layer) ticksPast(tick ecs.Tick) float64 {
	return min(max(l.time.tickAt(l.time.now, false)-float64(tick), 0), maxRepair*l.time.rate)
}

func (l *layer) setMoving(t *trail) {
	t.unsure = false
	if !t.moving {
		t.moving, l.moving = true, append(l.moving, t)
	}
}

// limitExtrapolation decides, after some packets, how far each moving trail may be carried on. Most is the usual limit, in ticks.
func (l *layer) limitExtrapolation(most float64) {
	l.moving = slices.DeleteFunc(l.moving, func(t *trail) bool {
		if t.removed || t.predicted {
			t.moving = false
			return true
		}
		last, beyond := t.lastTick(), 0.0
		_, skipped := l.receiver.WrittenVersion(t.entity)
		rests := skipped <= last && l.time.complete > last
		seemsToRest := skipped <= last && l.time.newest > last && l.time.seemsComplete()
		if !rests && !seemsToRest {
			beyond = most + min(float64(max(skipped, last)-last), most)
		}
		if beyond != t.beyond {
			l.holdTrail(t, l.ticksPast(last))
		}
		t.beyond, t.moving, t.unsure = beyond, !rests, rests && l.time.lastLoss > last
		return rests
	})
}

// addStep adds the state that a step has predicted.
func (l *layer) addStep(t *trail) {
	head, horizon := l.time.head, l.time.horizon()
	l.holdTrail(t, l.time.lead())
	if t.lastTick() >= head {
		t.restart(head-1, t.last())
	}
	t.restUntil(head-1, horizon)
	t.predicted, t.beyond = true, 1
	l.reframe(t)
	if l.jumps(t.last(), l.value, 1) {
		t.restart(head, l.value)
		t.snap()
		return
	}
	t.put(head, l.value, horizon)
}

// addCorrection replaces the last step's state with that of a replay.
func (l *layer) addCorrection(t *trail) {
	l.holdTrail(t, l.time.lead())
	l.reframe(t)
	if t.predicted {
		l.shift(&t.series, l.value)
	}
	t.predicted, t.beyond = true, 1
	t.put(l.time.head, l.value, l.time.horizon())
}

// renumber makes a predicted trail end on the last step, after the client's clock has jumped.
func (l *layer) renumber(t *trail) {
	if t.predicted {
		l.holdTrail(t, l.time.lead())
		t.restart(l.time.head, t.last())
	}
}

// onRelease samples the entities that have stopped being predicted.
func (l *layer) onRelease(entities []ecs.Entity) {
	l.changed = append(l.changed[:0], entities...)
	l.sampleWritten(l.changed, (*layer).addRelease)
}

// addRelease takes a trail back to interpolated time, with the server's newest state.
func (l *layer) addRelease(t *trail) {
	version, _ := l.receiver.WrittenVersion(t.entity)
	l.holdTrail(t, l.time.lead())
	l.reframe(t)
	// One that was moving keeps the way that led to that state. One that had stopped does not come that way again.
	if slices.Max(t.hold.speed) > 0 && t.ticks[0] <= version {
		l.valueAt(l.scratch, &t.series, float64(version), 0)
		t.put(version, l.scratch, l.time.horizon())
		l.shift(&t.series, l.value)
	} else {
		t.restart(version, l.value)
	}
	t.predicted = false
	l.setMoving(t)
}

// snapInterpolated gives up the holds in interpolated time, which has jumped.
func (l *layer) snapInterpolated() {
	for _, t := range l.held {
		if !t.predicted {
			t.snap()
		}
	}
}

// resumeAll ends every hold. Predicted time has meanwhile jumped by some ticks.
func (l *layer) resumeAll(jumped float64) {
	for _, t := range l.held {
		if t.hold.active {
			t.hold.ticks += jumped
			l.resume(t)
		}
	}
	clear(l.held)
	l.held = l.held[:0]
}

func (l *layer) onRemoving(e ecs.Entity, id ecs.ComponentID) {
	if id != l.id {
		return
	}
	if t := l.trails[e]; t != nil {
		t.removed, t.removedAt = true, l.time.now
		l.removals = append(l.removals, removal{t, t.removedAt})
	}
}

// forgetRemoved drops the trails whose components have been gone for long enough.
func (l *layer) forgetRemoved() {
	for len(l.removals) > 0 && l.removals[0].at < l.time.now-keepRemoved {
		if r := l.removals[0]; r.trail.removed && r.trail.removedAt == r.at && l.trails[r.trail.entity] == r.trail {
			delete(l.trails, r.trail.entity)
		}
		l.removals[0], l.removals = removal{}, l.removals[1:]
	}
}

// drawable returns an entity's trail, or nil if the world's own value is the one to draw.
func (l *layer) drawable(e ecs.Entity) *trail {
	if t := l.trails[e]; t != nil && !t.removed {
		return t
	}
	return nil
}
