package prediction

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// An anyTransform is an entity's transform, of whichever kind it has. The zero value is none.
type anyTransform struct {
	shape protocol.Shape
	pos   ecs.Vec3
	// turn is a 3D rotation, or holds a 2D angle in W.
	turn ecs.Quat
}

func fromFlat(t ecs.Transform) anyTransform {
	return anyTransform{protocol.Flat, ecs.Vec3{X: t.Pos.X, Y: t.Pos.Y}, ecs.Quat{W: t.Angle}}
}

func fromSpatial(t ecs.Transform3) anyTransform { return anyTransform{protocol.Spatial, t.Pos, t.Rot} }

func (t *anyTransform) flat() ecs.Transform {
	return ecs.Transform{Pos: ecs.Vec2{X: t.pos.X, Y: t.pos.Y}, Angle: t.turn.W}
}

func (t *anyTransform) spatial() ecs.Transform3 { return ecs.Transform3{Pos: t.pos, Rot: t.turn} }

// same reports whether two transforms are equal, or differ only in how they write one rotation.
func (t *anyTransform) same(o *anyTransform) bool {
	if t.shape != o.shape || t.pos != o.pos {
		return false
	}
	if t.shape != protocol.Spatial {
		return t.turn.W == o.turn.W
	}
	q, r := t.turn.Unit(), o.turn.Unit()
	return q == r || q == negated(r)
}

// angleTo returns the size of the shortest turn to another transform of the same kind.
func (t *anyTransform) angleTo(o *anyTransform) float64 {
	if t.shape == protocol.Spatial {
		return t.turn.AngleTo(o.turn)
	}
	return math.Abs(math.Remainder(t.turn.W-o.turn.W, 2*math.Pi))
}

// transformStores are a world's stores of both kinds of transform.
type transformStores struct {
	flat    *ecs.Store[ecs.Transform]
	spatial *ecs.Store[ecs.Transform3]
}

func transformStoresOf(w *ecs.World) transformStores {
	return transformStores{ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[ecs.Transform3](w)}
}

// holds reports whether a component is one of the two.
func (s transformStores) holds(id ecs.ComponentID) bool {
	return id == s.flat.ID() || id == s.spatial.ID()
}

func (s transformStores) has(e ecs.Entity) bool { return s.flat.Has(e) || s.spatial.Has(e) }

func (s transformStores) read(dst *anyTransform, e ecs.Entity) {
	if t := s.flat.Get(e); t != nil {
		*dst = fromFlat(*t)
	} else if t := s.spatial.Get(e); t != nil {
		*dst = fromSpatial(*t)
	} else {
		*dst = anyTransform{}
	}
}

func (s transformStores) write(e ecs.Entity, t *anyTransform) {
	switch t.shape {
	case protocol.Flat:
		s.flat.Set(e, t.flat())
	case protocol.Spatial:
		s.spatial.Set(e, t.spatial())
	default:
		s.remove(e)
	}
}

func (s transformStores) remove(e ecs.Entity) {
	s.flat.Remove(e)
	s.spatial.Remove(e)
}

// detach makes a live entity a root, and leaves it where it stands, as far as its kind of transform can say that.
func (r *recorder) detach(e ecs.Entity) {
	where := fromFlat(r.world.WorldTransform(e))
	if r.transforms.spatial.Has(e) {
		where = fromSpatial(r.world.WorldTransform3(e))
	}
	_ = r.world.SetParent(e, ecs.Entity{}) // a live entity can always become a root
	r.transforms.write(e, &where)
}
