// Package transform treats an entity's Transform or Transform3 alike, for the client's code that must handle both.
package transform

import "github.com/tickwire/tickwire/ecs"

// Stores are a world's stores of both kinds of transform.
type Stores struct {
	Flat    *ecs.Store[ecs.Transform]
	Spatial *ecs.Store[ecs.Transform3]
}

// StoresOf returns a world's two stores.
func StoresOf(w *ecs.World) Stores {
	return Stores{ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[ecs.Transform3](w)}
}

// Holds reports whether a component is one of the two.
func (s Stores) Holds(id ecs.ComponentID) bool { return id == s.Flat.ID() || id == s.Spatial.ID() }

// Has reports whether an entity has a transform of either kind.
func (s Stores) Has(e ecs.Entity) bool { return s.Flat.Has(e) || s.Spatial.Has(e) }

// Remove takes away an entity's transform, whichever kind it has.
func (s Stores) Remove(e ecs.Entity) {
	s.Flat.Remove(e)
	s.Spatial.Remove(e)
}

// Detach makes a live entity a root, which it can always become. It stays where it stands, as far as its kind of transform can say that.
func Detach(w *ecs.World, e ecs.Entity) {
	stores := StoresOf(w)
	if stores.Spatial.Has(e) {
		where := w.WorldTransform3(e)
		_ = w.SetParent(e, ecs.Entity{})
		stores.Spatial.Set(e, where)
		return
	}
	where := w.WorldTransform(e)
	_ = w.SetParent(e, ecs.Entity{})
	stores.Flat.Set(e, where)
}
