package prediction

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/transform"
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

func (t *anyTransform) read(s transform.Stores, e ecs.Entity) {
	if flat := s.Flat.Get(e); flat != nil {
		*t = fromFlat(*flat)
	} else if spatial := s.Spatial.Get(e); spatial != nil {
		*t = fromSpatial(*spatial)
	} else {
		*t = anyTransform{}
	}
}

func (t *anyTransform) write(s transform.Stores, e ecs.Entity) {
	switch t.shape {
	case protocol.Flat:
		s.Flat.Set(e, t.flat())
	case protocol.Spatial:
		s.Spatial.Set(e, t.spatial())
	default:
		s.Remove(e)
	}
}
