package ecs_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

// A matrix is the model of a transform. It shares no arithmetic with the package.
type matrix [4][4]float64

func identity() matrix { return matrix{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}} }

// rodrigues returns the matrix that turns about an axis and then moves.
func rodrigues(axis ecs.Vec3, angle float64, move ecs.Vec3) matrix {
	n := math.Hypot(math.Hypot(axis.X, axis.Y), axis.Z)
	x, y, z, s, c := axis.X/n, axis.Y/n, axis.Z/n, math.Sin(angle), math.Cos(angle)
	return matrix{
		{c + x*x*(1-c), x*y*(1-c) - z*s, x*z*(1-c) + y*s, move.X},
		{y*x*(1-c) + z*s, c + y*y*(1-c), y*z*(1-c) - x*s, move.Y},
		{z*x*(1-c) - y*s, z*y*(1-c) + x*s, c + z*z*(1-c), move.Z},
		{0, 0, 0, 1},
	}
}

func (m matrix) times(n matrix) (product matrix) {
	for i := range 4 {
		for j := range 4 {
			for k := range 4 {
				product[i][j] += m[i][k] * n[k][j]
			}
		}
	}
	return product
}

// requireActsAs checks where a transform takes the origin and the end of each axis, and that Unapply brings them back.
func requireActsAs(t *testing.T, want matrix, got ecs.Transform3, seed uint64) {
	t.Helper()
	for _, p := range []ecs.Vec3{{}, {X: 1}, {Y: 1}, {Z: 1}} {
		row := func(r [4]float64) float64 { return r[0]*p.X + r[1]*p.Y + r[2]*p.Z + r[3] }
		image := ecs.Vec3{X: row(want[0]), Y: row(want[1]), Z: row(want[2])}
		require.Less(t, got.Apply(p).Sub(image).Len(), 1e-9, "Apply of %v, seed %d", p, seed)
		require.Less(t, got.Unapply(image).Sub(p).Len(), 1e-9, "Unapply to %v, seed %d", p, seed)
	}
}

func randomVec3(r *rand.Rand) ecs.Vec3 {
	return ecs.Vec3{X: r.NormFloat64(), Y: r.NormFloat64(), Z: r.NormFloat64()}.Scale(20)
}

// stretched returns the same rotation with another length, and half the time with the other sign.
func stretched(r *rand.Rand, q ecs.Quat) ecs.Quat {
	k := []float64{1, -1, 3, -0.01, 1e200, -1e-200}[r.IntN(6)]
	return ecs.Quat{X: q.X * k, Y: q.Y * k, Z: q.Z * k, W: q.W * k}
}

func randomTransform3(r *rand.Rand) (ecs.Transform3, matrix) {
	axis, angle, pos := randomVec3(r), r.NormFloat64()*4, randomVec3(r)
	if r.IntN(8) == 0 {
		return ecs.Transform3{Pos: pos}, rodrigues(axis, 0, pos)
	}
	return ecs.Transform3{Pos: pos, Rot: stretched(r, ecs.AxisAngle(axis, angle))}, rodrigues(axis, angle, pos)
}

func TestMixedTreesComposeAsMatricesDo(t *testing.T) {
	for seed := range uint64(200) {
		r, w := rand.New(rand.NewPCG(seed, 0)), ecs.NewWorld()
		flat, solid := ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[ecs.Transform3](w)
		entities, models, in3D := []ecs.Entity{{}}, []matrix{identity()}, []bool{false}
		parents := []int{0}
		for range 12 {
			parents = append(parents, r.IntN(len(entities)))
			entities = append(entities, spawnUnder(t, w, entities[parents[len(entities)]]))
		}
		for i := 1; i < len(entities); i++ {
			e, local := entities[i], identity()
			switch r.IntN(4) {
			case 0:
				flat.Remove(e)
			case 1:
				var value ecs.Transform3
				value, local = randomTransform3(r)
				solid.Set(e, value)
			default:
				pos, angle := randomVec3(r), r.NormFloat64()*4
				flat.Set(e, ecs.Transform{Pos: ecs.Vec2{X: pos.X, Y: pos.Y}, Angle: angle})
				local = rodrigues(ecs.Vec3{Z: 1}, angle, ecs.Vec3{X: pos.X, Y: pos.Y})
			}
			want := models[parents[i]].times(local)
			models, in3D = append(models, want), append(in3D, in3D[parents[i]] || solid.Has(e))

			requireActsAs(t, want, w.WorldTransform3(e), seed)
			got := w.WorldTransform(e)
			require.Less(t, got.Pos.Sub(ecs.Vec2{X: want[0][3], Y: want[1][3]}).Len(), 1e-9, "seed %d", seed)
			require.InDelta(t, 0, math.Remainder(got.Angle-math.Atan2(want[1][0], want[0][0]), 2*math.Pi), 1e-9, "seed %d", seed)
		}

		// Later entities go first, so that each is placed below ancestors that are still as they were.
		for i := len(entities) - 1; i > 0; i-- {
			e, before := entities[i], w.WorldTransform3(entities[i])
			placed := w.SetWorldTransform(e, ecs.Transform{Pos: ecs.Vec2{X: 3, Y: 4}, Angle: 1})
			require.Equal(t, !in3D[parents[i]], placed, "seed %d", seed)
			if placed {
				requireActsAs(t, rodrigues(ecs.Vec3{Z: 1}, 1, ecs.Vec3{X: 3, Y: 4}), w.WorldTransform3(e), seed)
			} else {
				require.Equal(t, before, w.WorldTransform3(e), "seed %d", seed)
			}

			target, want := randomTransform3(r)
			require.True(t, w.SetWorldTransform3(e, target))
			requireActsAs(t, want, w.WorldTransform3(e), seed)
			require.False(t, flat.Has(e))
		}
	}
}

func TestSlerpTurnsSteadilyAlongTheShortestArc(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		start, model := randomTransform3(r)
		axis, angle, share := randomVec3(r), (r.Float64()*2-1)*3.14, r.Float64()*2-0.5
		end := stretched(r, start.Rot.Mul(ecs.AxisAngle(axis, angle)))
		require.InDelta(t, math.Abs(angle), start.Rot.AngleTo(end), 1e-9, "seed %d", seed)

		q := start.Rot.Slerp(end, share)
		require.InDelta(t, 1, q.X*q.X+q.Y*q.Y+q.Z*q.Z+q.W*q.W, 1e-12, "seed %d", seed)
		requireActsAs(t, model.times(rodrigues(axis, angle*share, ecs.Vec3{})), ecs.Transform3{Pos: start.Pos, Rot: q}, seed)
	}
}

func TestDegenerateRotations(t *testing.T) {
	none := ecs.Quat{W: 1}
	assert.Equal(t, none, ecs.Quat{}.Unit())
	assert.Equal(t, none, ecs.Quat{}.Inverse())
	assert.Equal(t, none, ecs.Quat{}.Slerp(ecs.Quat{W: -1}, 0.5))
	assert.Equal(t, none, ecs.AxisAngle(ecs.Vec3{}, 1))
	for _, length := range []float64{5e-324, 1e308} {
		assert.Equal(t, ecs.AxisAngle(ecs.Vec3{Y: 1}, 1), ecs.AxisAngle(ecs.Vec3{Y: length}, 1))
	}
	assert.InDelta(t, math.Pi/2, none.AngleTo(none.Slerp(ecs.Quat{X: 1}, 0.5)), 1e-12, "half of a half turn")
	for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
		assert.True(t, math.IsNaN(ecs.Quat{X: bad}.Unit().X))
	}
}

func TestAFlatTreeKeepsItsWholeTurnsBesideEntitiesIn3D(t *testing.T) {
	w := ecs.NewWorld()
	parent := w.Spawn()
	child, sibling := spawnUnder(t, w, parent), spawnUnder(t, w, parent)
	ecs.StoreOf[ecs.Transform3](w).Set(sibling, ecs.Transform3{})
	ecs.StoreOf[ecs.Transform](w).Mut(parent).Angle = 10
	assert.Equal(t, ecs.Transform{Angle: 10}, w.WorldTransform(child))
}

func TestSetParentGivesAndDirtiesTheOthersKindOfTransform(t *testing.T) {
	w := ecs.NewWorld()
	solid := ecs.StoreOf[ecs.Transform3](w)
	above, e, below := w.Spawn(), w.Spawn(), w.Spawn()
	solid.Set(e, ecs.Transform3{Pos: ecs.Vec3{Z: 2}})
	require.NoError(t, w.SetParent(e, above))
	require.NoError(t, w.SetParent(below, e))
	assert.Equal(t, 3, solid.Len())
	assert.Zero(t, ecs.StoreOf[ecs.Transform](w).Len())

	w.EndTick()
	require.NoError(t, w.SetParent(e, ecs.Entity{}))
	assert.Equal(t, []ecs.Entity{e}, entitiesOf(solid.Changed()))
	assert.Equal(t, ecs.Vec3{Z: 2}, w.WorldTransform3(below).Pos)

	w.Delete(e)
	assert.False(t, w.SetWorldTransform3(e, ecs.Transform3{}))
}

func ExampleTransform3() {
	w := ecs.NewWorld()
	transforms := ecs.StoreOf[ecs.Transform3](w)
	ship, turret := w.Spawn(), w.Spawn()
	transforms.Set(ship, ecs.Transform3{Pos: ecs.Vec3{X: 5, Y: 7, Z: 100}})
	transforms.Set(turret, ecs.Transform3{Pos: ecs.Vec3{Y: 2}})
	if err := w.SetParent(turret, ship); err != nil {
		panic(err)
	}

	t := transforms.Mut(ship)
	t.Rot = t.Rot.Mul(ecs.AxisAngle(ecs.Vec3{X: 1}, math.Pi/2)) // roll about the ship's own X axis
	fmt.Printf("%.0f %.0f\n", w.WorldTransform3(turret).Pos, w.WorldTransform(turret).Pos)
	// Output: {5 7 102} {5 7}
}

func ExampleQuat_Slerp() {
	up := ecs.Vec3{Y: 1}
	from, to := ecs.AxisAngle(up, 3), ecs.AxisAngle(up, -3)
	halfWay := from.Slerp(to, 0.5)
	fmt.Printf("%.2f %.2f\n", from.AngleTo(to), halfWay.Rotate(ecs.Vec3{X: 1}).X)
	// Output: 0.28 -1.00
}

func TestAMapTakes2DEntitiesWhicheverKindCameFirst(t *testing.T) {
	w := ecs.NewWorld()
	level, ship, crate := w.Spawn(), w.Spawn(), w.Spawn()
	ecs.StoreOf[ecs.Transform3](w).Set(ship, ecs.Transform3{})
	require.NoError(t, w.SetParent(ship, level))
	require.NoError(t, w.SetParent(crate, level))

	require.True(t, w.SetWorldTransform(crate, ecs.Transform{Pos: ecs.Vec2{X: 3, Y: 4}}))
	require.Equal(t, ecs.Vec3{X: 3, Y: 4}, w.WorldTransform3(crate).Pos)
}

// A client has the server's zero Transform3 with a rotation of length 1, and a shared system must do the same on both.
func TestSetWorldTransformWorksBelowAnyTransform3ThatMovesNothing(t *testing.T) {
	for _, rot := range []ecs.Quat{{}, {W: 1}, {W: -1}} {
		w := ecs.NewWorld()
		level, crate := w.Spawn(), w.Spawn()
		ecs.StoreOf[ecs.Transform3](w).Set(level, ecs.Transform3{Rot: rot})
		require.NoError(t, w.SetParent(crate, level))

		require.True(t, w.SetWorldTransform(crate, ecs.Transform{Pos: ecs.Vec2{X: 3, Y: 4}}), rot)
		require.Equal(t, ecs.Vec3{X: 3, Y: 4}, w.WorldTransform3(crate).Pos)
	}
}
