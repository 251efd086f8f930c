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
	// tree is nil for lerp fields.
	tree tree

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
	// id is the component's, and so is otherID, unless the layer has both kinds of transform.
	id, otherID ecs.ComponentID
	// read copies an entity's numbers to dst. It reports false if the entity lacks the component.
	read func(dst []float64, e ecs.Entity) bool
	// appendChanged appends the entities whose component has changed since the last call in this tick.
	appendChanged func(dst []ecs.Entity) []ecs.Entity
}

// sourceOf returns the source of a component. Numbers copies the part of one that is drawn.
func sourceOf[T any](store *ecs.Store[T], numbers func(dst []float64, component *T)) source {
	return source{
		id: store.ID(), otherID: store.ID(), appendChanged: (&drain[T]{store: store}).appendChanged,
		read: func(dst []float64, e ecs.Entity) bool {
			component := store.Get(e)
			if component != nil {
				numbers(dst, component)
			}
			return component != nil
		},
	}
}

// A drain reads what has changed in a store.
type drain[T any] struct {
	store  *ecs.Store[T]
	cursor ecs.Cursor
}

func (d *drain[T]) appendChanged(dst []ecs.Entity) []ecs.Entity {
	for e := range d.store.Drain(&d.cursor) {
		dst = append(dst, e)
	}
	return dst
}

func entitiesOf[T any](store *ecs.Store[T]) (all []ecs.Entity) {
	for e := range store.All() {
		all = append(all, e)
	}
	return all
}

type removal struct {
	trail *trail
	at    float64
}

// keepRemoved is the seconds for which a trail outlives its component.
const keepRemoved = 1.0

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
	if t != nil && (!t.removed || t.removedAt == l.time.now && !t.lapsed) {
		t.removed = false // a rollback may take a component away and put it back
		sample(l, t)
		t.remade = false
		return
	}
	t = &trail{entity: e, parent: l.parentOf(e), hold: hold{shown: l.newValue(), speed: l.newValue()}}
	t.restart(0, l.value)
	sample(l, t)
	t.restart(t.lastTick(), l.value)
	t.snap()
	l.trails[e] = t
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
	for _, t := range l.held {
		l.matchEaseToAncestors(t)
	}
	clear(l.held)
	l.held = l.held[:0]
}

func (l *layer) onRemoving(e ecs.Entity, id ecs.ComponentID) {
	if id != l.id && id != l.otherID {
		return
	}
	if t := l.trails[e]; t != nil {
		t.removed, t.removedAt, t.removedOn = true, l.time.now, l.world.Tick()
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
