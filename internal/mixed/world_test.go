package mixed

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
)

// A world is that of a server, a client or a replay, with its stores.
type world struct {
	w     *ecs.World
	build build

	tags        *ecs.Store[Tag]
	notes       *ecs.Store[Note]
	doors       *ecs.Store[Door]
	motions     *ecs.Store[Motion]
	purses      *ecs.Store[Purse]
	pages       *ecs.Store[Pages]
	chunks      *ecs.Store[Terrain]
	colliders   *ecs.Store[tiles.Collider]
	transforms  *ecs.Store[ecs.Transform]
	transforms3 *ecs.Store[ecs.Transform3]
	wear        wearStores
	terrain     *tiles.Store[Tile]
}

func newWorld(w *ecs.World, b build) world {
	return world{
		w: w, build: b, wear: b.storesOf(w), terrain: tiles.Of[Terrain](w),
		tags: ecs.StoreOf[Tag](w), notes: ecs.StoreOf[Note](w), doors: ecs.StoreOf[Door](w), motions: ecs.StoreOf[Motion](w),
		purses: ecs.StoreOf[Purse](w), pages: ecs.StoreOf[Pages](w), chunks: ecs.StoreOf[Terrain](w), colliders: ecs.StoreOf[tiles.Collider](w),
		transforms: ecs.StoreOf[ecs.Transform](w), transforms3: ecs.StoreOf[ecs.Transform3](w),
	}
}

// valueOf returns a copy of an entity's component, or zero if it has none.
func valueOf[T any](store *ecs.Store[T], e ecs.Entity) (value T) {
	if found := store.Get(e); found != nil {
		value = *found
	}
	return value
}

func (w *world) kindOf(e ecs.Entity) Kind { return valueOf(w.tags, e).Kind }

// find returns the entities whose tags pass a test.
func (w *world) find(test func(*Tag) bool) (found []ecs.Entity) {
	for e, tag := range w.tags.All() {
		if test(tag) {
			found = append(found, e)
		}
	}
	return found
}

func (w *world) all(kinds ...Kind) []ecs.Entity {
	return w.find(func(tag *Tag) bool { return slices.Contains(kinds, tag.Kind) })
}

func (w *world) is3D(e ecs.Entity) bool { return w.transforms3.Has(e) }

// placeOf returns an entity's transform in its parent, of whichever kind.
func (w *world) placeOf(e ecs.Entity) ecs.Transform3 {
	if at := w.transforms3.Get(e); at != nil {
		return *at
	}
	return valueOf(w.transforms, e).In3D()
}

// place makes an entity a child of another, with the same kind of transform as that has.
func (w *world) place(e, parent ecs.Entity, pos ecs.Vec3) error {
	if w.is3D(parent) {
		w.transforms3.Set(e, ecs.Transform3{Pos: pos})
	} else {
		w.transforms.Set(e, ecs.Transform{Pos: flat(pos)})
	}
	return w.w.SetParent(e, parent)
}

func flat(v ecs.Vec3) ecs.Vec2 { return ecs.Vec2{X: v.X, Y: v.Y} }

func isSolid(string, Tile) bool         { return true }
func isOpaque(_ string, tile Tile) bool { return tile == Rock }
