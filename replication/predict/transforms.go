package predict

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/transform"
)

// This file sets up an interpolator's layer of transforms, and moves it from the plane into space.

// followTransforms adds the first layer.
func (ip *Interpolator) followTransforms() {
	stores := transform.StoresOf(ip.world)
	l := ip.addLayer(flatBlender(ip.cfg.Teleport), sourceOf(stores.Flat, func(dst []float64, t *ecs.Transform) { flat(*t).putNumbers(dst) }))
	ip.flat = newTrailTree[flat](l)
	l.tree = ip.flat
	if stores.Spatial.Len() > 0 {
		ip.enterSpace()
	}
	l.sampleWritten(append(entitiesOf(stores.Flat), entitiesOf(stores.Spatial)...), (*layer).addState)

	flatID, spatialID := stores.Flat.ID(), stores.Spatial.ID()
	ip.world.Observe(ecs.Hooks{
		Added: func(e ecs.Entity, id ecs.ComponentID) {
			if id == spatialID && ip.spatial == nil {
				ip.enterSpace()
			}
			if id == flatID || id == spatialID {
				l.onTransformAdded(e)
			}
		},
		Deleting: func(e ecs.Entity) {
			if t := l.trails[e]; t != nil {
				t.wasMap = ecs.StoreOf[ecs.Map](ip.world).Has(e)
			}
		},
	})
}

// onTransformAdded lets a trail go on if its transform comes back at once: as the other kind, or because one
// update has had its entity leave the view and enter again. After any longer, the trail starts afresh.
func (l *layer) onTransformAdded(e ecs.Entity) {
	switch t := l.trails[e]; {
	case t == nil || !t.removed || t.lapsed:
	case t.removedAt != l.time.now || t.removedOn != l.world.Tick():
		t.lapsed = true
	default:
		t.removed = false
	}
}

// enterSpace converts the layer of transforms and all of its trails, which are drawn just as before.
func (ip *Interpolator) enterSpace() {
	l, stores := ip.layers[0], ip.flat.stores
	appendFlat, appendSpatial := l.appendChanged, (&drain[ecs.Transform3]{store: stores.Spatial}).appendChanged
	l.source = source{
		id: stores.Flat.ID(), otherID: stores.Spatial.ID(),
		read: func(dst []float64, e ecs.Entity) bool {
			t, has := spatial{}.of(stores, e)
			t.putNumbers(dst)
			return has
		},
		appendChanged: func(dst []ecs.Entity) []ecs.Entity { return appendSpatial(appendFlat(dst)) },
	}
	l.blender = spatialBlender(l.teleport)
	l.value, l.scratch, l.spare = l.newValue(), l.newValue(), series[float64]{}
	for _, t := range l.trails {
		t.values, t.width = valuesInSpace(t.values), spatialWidth
		t.hold.shown, t.hold.speed, t.offsets = valuesInSpace(t.hold.shown), differencesInSpace(t.hold.speed), differencesInSpace(t.offsets)
	}
	ip.flat, ip.spatial = nil, newTrailTree[spatial](l)
	l.tree = ip.spatial
}

func valuesInSpace(values []float64) []float64 {
	result := make([]float64, len(values)/flatWidth*spatialWidth)
	for i := range len(values) / flatWidth {
		flat{}.withNumbers(values[i*flatWidth:]).inSpace().putNumbers(result[i*spatialWidth:])
	}
	return result
}

// differencesInSpace converts differences, whose angles become turns about Z.
func differencesInSpace(differences []float64) (result []float64) {
	for d := range slices.Chunk(differences, flatWidth) {
		result = append(result, d[0], d[1], 0, 0, 0, d[2], 0)
	}
	return result
}
