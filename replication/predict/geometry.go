package predict

import (
	"cmp"
	"math"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// An interpolator and a history work in the plane, which is cheaper, until their world has its first Transform3.
// From then on they work in space, where a Transform is what its In3D method gives, so the two kinds need no further care.

// A geometry is the type of transform that they work with: flat or spatial. Its zero value is the identity.
type geometry[T any] interface {
	comparable
	// of returns an entity's own transform, and withNumbers the one that a trail's value stands for. Both ignore their receiver.
	of(stores transformStores, e ecs.Entity) (t T, has bool)
	withNumbers(v []float64) T
	// putNumbers is the reverse of withNumbers.
	putNumbers(dst []float64)

	// outOf takes the transform out of a frame, and into takes it into one.
	outOf(frame T) T
	into(frame T) T
	// blend returns the transform that is a share of the way to another, turning the short way.
	blend(to T, share float64) T
	distance(to T) float64
	position() ecs.Vec3
	// isValid reports whether the transform is finite, and within the bounds of the world.
	isValid() bool
}

type transformStores struct {
	flat    *ecs.Store[ecs.Transform]
	spatial *ecs.Store[ecs.Transform3]
}

func transformStoresOf(w *ecs.World) transformStores {
	return transformStores{ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[ecs.Transform3](w)}
}

// flat is the geometry of the plane. Its numbers are X, Y and the angle.
type flat ecs.Transform

const flatWidth = 3

func flatBlender(teleport float64) blender {
	return newBlender([]bool{false, false, true}, nil, teleport)
}

func (flat) of(stores transformStores, e ecs.Entity) (flat, bool) {
	if t := stores.flat.Get(e); t != nil {
		return flat(*t), true
	}
	return flat{}, false
}

func (flat) withNumbers(v []float64) flat { return flat{Pos: ecs.Vec2{X: v[0], Y: v[1]}, Angle: v[2]} }

func (t flat) putNumbers(dst []float64) { dst[0], dst[1], dst[2] = t.Pos.X, t.Pos.Y, t.Angle }

func (t flat) outOf(frame flat) flat {
	return flat{Pos: ecs.Transform(frame).Apply(t.Pos), Angle: t.Angle + frame.Angle}
}

func (t flat) into(frame flat) flat {
	return flat{Pos: ecs.Transform(frame).Unapply(t.Pos), Angle: t.Angle - frame.Angle}
}

func (t flat) blend(to flat, share float64) flat {
	wire.Lerp(&t.Pos.X, t.Pos.X, to.Pos.X, share)
	wire.Lerp(&t.Pos.Y, t.Pos.Y, to.Pos.Y, share)
	wire.LerpAngle(&t.Angle, t.Angle, to.Angle, share)
	return t
}

func (t flat) distance(to flat) float64 { return to.Pos.Sub(t.Pos).Len() }

func (t flat) position() ecs.Vec3 { return ecs.Vec3{X: t.Pos.X, Y: t.Pos.Y} }

func (t flat) isValid() bool { return interest.ValidPosition(t.Pos) && isFinite(t.Angle) }

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func (t flat) inSpace() spatial { return spatialOf(ecs.Transform(t).In3D()) }

// spatial is the geometry of space. Its numbers are X, Y, Z and the four of the rotation.
type spatial ecs.Transform3

const spatialWidth = 7

func spatialBlender(teleport float64) blender {
	return newBlender(make([]bool, spatialWidth), []int{3}, teleport)
}

// spatialOf writes a rotation in one way, so that q, -q and a zero Quat do not look like changes.
func spatialOf(t ecs.Transform3) spatial {
	q := t.Rot.Unit()
	if cmp.Or(q.W, q.X, q.Y, q.Z) < 0 {
		q = ecs.Quat{X: -q.X, Y: -q.Y, Z: -q.Z, W: -q.W}
	}
	return spatial{t.Pos, q}
}

func (spatial) of(stores transformStores, e ecs.Entity) (spatial, bool) {
	if t := stores.spatial.Get(e); t != nil {
		return spatialOf(*t), true
	}
	t, has := flat{}.of(stores, e)
	return t.inSpace(), has
}

func (spatial) withNumbers(v []float64) spatial {
	return spatial{ecs.Vec3{X: v[0], Y: v[1], Z: v[2]}, quatAt(v, 3)}
}

func (t spatial) putNumbers(dst []float64) {
	dst[0], dst[1], dst[2] = t.Pos.X, t.Pos.Y, t.Pos.Z
	putQuat(dst, 3, t.Rot.Unit())
}

func (t spatial) outOf(frame spatial) spatial {
	return spatial{ecs.Transform3(frame).Apply(t.Pos), frame.Rot.Mul(t.Rot)}
}

func (t spatial) into(frame spatial) spatial {
	return spatial{ecs.Transform3(frame).Unapply(t.Pos), frame.Rot.Inverse().Mul(t.Rot)}
}

func (t spatial) blend(to spatial, share float64) spatial {
	wire.Lerp(&t.Pos.X, t.Pos.X, to.Pos.X, share)
	wire.Lerp(&t.Pos.Y, t.Pos.Y, to.Pos.Y, share)
	wire.Lerp(&t.Pos.Z, t.Pos.Z, to.Pos.Z, share)
	wire.LerpQuat(&t.Rot, t.Rot, to.Rot, share)
	return t
}

func (t spatial) distance(to spatial) float64 { return to.Pos.Sub(t.Pos).Len() }

func (t spatial) position() ecs.Vec3 { return t.Pos }

func (t spatial) isValid() bool {
	return interest.ValidPosition3(t.Pos) && isFinite(t.Rot.X+t.Rot.Y+t.Rot.Z+t.Rot.W)
}
