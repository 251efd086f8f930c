package replication_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

// This file has the property tests play in 2D, in 3D, or in both at once.

var worldKind = flag.String("world", "", "2d, 3d or mixed, to play every seed in that kind of world")

// dimensions are the kind of world of one game.
type dimensions struct {
	// spatial is the share of new transforms that are 3D.
	spatial float64
	// mixed is set if entities change their kind. The first 3D one may then come in the middle of the game.
	mixed bool
	// chunk is infinite along an unbounded axis.
	chunk ecs.Vec3
}

var flatWorld = dimensions{chunk: cube(8)}

func cube(side float64) ecs.Vec3 { return ecs.Vec3{X: side, Y: side, Z: side} }

func drawDimensions(t *testing.T, seed uint64, dice *rand.Rand, cfg *pvs.Config) dimensions {
	kinds := []string{"2d", "3d", "mixed"}
	kind := kinds[seed%13%3] // the tests' other choices go by the seed too, and none by 13
	if *worldKind != "" {
		require.True(t, slices.Contains(kinds, *worldKind), "-world is one of %v", kinds)
		kind = *worldKind
	}
	if kind == "2d" {
		return flatWorld
	}
	endless := math.Inf(1)
	d := dimensions{spatial: 1, chunk: pick(dice, []ecs.Vec3{cube(8), cube(8), {X: 8, Y: 16, Z: 4}, {X: 8, Y: 8, Z: endless}, {X: 4, Y: endless, Z: 8}})}
	if kind == "mixed" {
		d.spatial, d.mixed = pick(dice, []float64{0, 0.5, 0.5}), true
	}
	cfg.ChunkSize3 = d.chunk
	return d
}

func (d dimensions) isFlat() bool { return d.spatial == 0 && !d.mixed }

// put gives an entity a transform, of a kind that the world has. A 2D one ignores Z.
func (d dimensions) put(r *rig, e ecs.Entity, at ecs.Vec3, angle float64) {
	if d.spatial > 0 && r.rand.Float64() < d.spatial {
		set(r.world, e, ecs.Transform3{Pos: at, Rot: ecs.AxisAngle(anyAxis(r.rand), angle)})
	} else {
		set(r.world, e, ecs.Transform{Pos: ecs.Vec2{X: at.X, Y: at.Y}, Angle: angle})
	}
}

// anyAxis is often one of the frame's, or a diagonal, where the parts of a quaternion tie.
func anyAxis(dice *rand.Rand) ecs.Vec3 {
	return pick(dice, []ecs.Vec3{{X: 1}, {Z: 1}, cube(1), {X: dice.NormFloat64(), Y: dice.NormFloat64(), Z: dice.NormFloat64()}})
}

// changeKind gives an entity the other kind of transform, at the same X and Y, if the world is a mixed one.
func (d dimensions) changeKind(r *rig, e ecs.Entity) {
	flat, spatial := ecs.StoreOf[ecs.Transform](r.world).Get(e), ecs.StoreOf[ecs.Transform3](r.world).Get(e)
	switch {
	case !d.mixed:
	case flat != nil:
		set(r.world, e, flat.In3D())
	case spatial != nil:
		set(r.world, e, ecs.Transform{Pos: ecs.Vec2{X: spatial.Pos.X, Y: spatial.Pos.Y}})
	}
}

// shift changes each coordinate of an entity's transform, if it has one.
func (r *rig) shift(e ecs.Entity, change func(float64) float64) {
	if t := mut[ecs.Transform](r.world, e); t != nil {
		t.Pos = ecs.Vec2{X: change(t.Pos.X), Y: change(t.Pos.Y)}
	} else if t := mut[ecs.Transform3](r.world, e); t != nil {
		t.Pos = ecs.Vec3{X: change(t.Pos.X), Y: change(t.Pos.Y), Z: change(t.Pos.Z)}
	}
}

// turn gives an entity an angle, if it has a 2D transform. A 3D one gets another rotation, or turns by a part of the angle.
func (r *rig) turn(e ecs.Entity, angle float64) {
	if t := mut[ecs.Transform](r.world, e); t != nil {
		t.Angle = angle
	} else if t := mut[ecs.Transform3](r.world, e); t != nil {
		axis := anyAxis(r.rand)
		t.Rot = pick(r.rand, []ecs.Quat{
			ecs.AxisAngle(axis, angle), ecs.AxisAngle(axis, math.Pi/2), ecs.AxisAngle(axis, 2*math.Pi/3),
			t.Rot.Mul(ecs.AxisAngle(axis, angle/5)), t.Rot.Mul(ecs.AxisAngle(axis, angle/10)), t.Rot.Mul(ecs.AxisAngle(axis, angle/50)),
		})
	}
}
