package pvs_test

import (
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

// The index is made late and is never fed, as on a client, and is asked in mid-tick.
// A third of the worlds stay 2D. The others come to mix both kinds of transform, in chunks of several shapes.
func TestAreaQueriesAgreeWithBruteForce(t *testing.T) {
	for seed := range uint64(42) {
		r, w := rand.New(rand.NewPCG(seed, 0)), ecs.NewWorld()
		point := func() ecs.Vec3 { return vec(r.NormFloat64(), r.NormFloat64(), r.NormFloat64()).Scale(30) }
		otherMap := w.Spawn()
		ecs.StoreOf[ecs.Map](w).Set(otherMap, ecs.Map{})
		var all []ecs.Entity
		for step := range 600 {
			e := w.Spawn()
			if len(all) > 0 && r.IntN(4) > 0 {
				w.Delete(e)
				e = all[r.IntN(len(all))]
			}
			all = append(all, e)
			placeAtRandom(w, r, e, point(), float64(seed%3)*min(float64(step/150), 0.4))
			switch r.IntN(20) {
			case 0:
				ecs.StoreOf[ecs.Grid](w).Set(e, ecs.Grid{})
			case 1:
				_ = w.SetParent(e, otherMap) // it may be dead
			case 2, 3, 4:
				_ = w.SetParent(e, all[r.IntN(len(all))]) // or make a cycle
			case 5:
				w.Delete(e)
			case 6, 7:
				w.EndTick()
			}
			if step == 50 && seed%3 > 0 {
				_, err := pvs.NewIndex(w, pvs.Config{ChunkSize3: chunkSizes[seed%7]})
				require.NoError(t, err)
			}
			if step >= 50 && r.IntN(3) == 0 {
				checkQueries(t, seed, w, []ecs.Entity{{}, otherMap}[r.IntN(2)], point(), r.Float64()*40)
			}
		}
	}
}

// checkQueries compares each kind of query, around one point, with a walk over the whole world.
func checkQueries(t *testing.T, seed uint64, w *ecs.World, space ecs.Entity, centre ecs.Vec3, radius float64) {
	index, corner := pvs.IndexOf(w), vec(radius, radius/2, radius*2)
	flat := func(p ecs.Vec3) ecs.Vec2 { return ecs.Vec2{X: p.X, Y: p.Y} }
	inCircle, inBox := map[ecs.Entity]bool{}, map[ecs.Entity]bool{}
	inSphere, inBox3 := map[ecs.Entity]bool{}, map[ecs.Entity]bool{}
	for e := range w.Entities() {
		root := e
		for !w.Parent(root).IsZero() {
			root = w.Parent(root)
		}
		if !ecs.StoreOf[ecs.Map](w).Has(root) {
			root = none
		}
		if root != space || e == space {
			continue
		}
		p := w.WorldTransform3(e).Pos
		if gotSpace, got, ok := index.Locate3(e); !ok || gotSpace != space || got.Sub(p).Len() > 1e-9 {
			require.Fail(t, "Locate3 is wrong", "seed %d: %v, not %v", seed, got, p)
		}
		d := apart(p, centre, ecs.Vec3{})
		inCircle[e], inBox[e] = flat(d).Len() <= radius, d.X <= corner.X && d.Y <= corner.Y
		inSphere[e], inBox3[e] = d.Len() <= radius, fits(d, corner)
	}
	lo, hi := centre.Sub(corner), centre.Add(corner)
	requireYields(t, seed, inCircle, index.InRadius(space, flat(centre), radius))
	requireYields(t, seed, inBox, index.InBox(space, flat(lo), flat(hi)))
	requireYields(t, seed, inSphere, index.InSphere(space, centre, radius))
	requireYields(t, seed, inBox3, index.InBox3(space, lo, hi))
	for e, p := range index.InBox3(space, lo, hi) {
		require.InDelta(t, 0, p.Sub(w.WorldTransform3(e).Pos).Len(), 1e-9, "seed %d", seed)
	}
}

// requireYields checks that a query yields, once each, just the entities for which want is true.
func requireYields[P ecs.Vec2 | ecs.Vec3](t *testing.T, seed uint64, want map[ecs.Entity]bool, query iter.Seq2[ecs.Entity, P]) {
	t.Helper()
	for e := range query {
		require.True(t, want[e], "seed %d: %v is outside, or came twice", seed, e)
		want[e] = false
	}
	maps.DeleteFunc(want, func(_ ecs.Entity, missed bool) bool { return !missed })
	require.Empty(t, want, "seed %d", seed)
}

func TestQueriesNestAndSurviveChanges(t *testing.T) {
	s := newScene(t, pvs.Config{})
	for i := range 10 {
		s.at(none, float64(i)*1e7, 0)
	}
	visits := 0
	for e, pos := range s.index.InRadius(none, ecs.Vec2{}, math.Inf(1)) {
		visits++
		for neighbour := range s.index.InRadius(none, pos, 1e7) {
			if neighbour != e {
				s.Delete(neighbour)
			}
		}
	}
	assert.Equal(t, 5, visits)
	assert.Empty(t, maps.Collect(s.index.InRadius(none, ecs.Vec2{X: math.NaN()}, 1)))
	assert.Empty(t, maps.Collect(s.index.InRadius(ecs.EntityAt(3, 9), ecs.Vec2{}, 1)))
}

func TestLocateGivesMapAndPosition(t *testing.T) {
	s := newScene(t, pvs.Config{})
	space := s.at(none, 500, 500)
	ecs.StoreOf[ecs.Map](s.World).Set(space, ecs.Map{})
	gotSpace, pos, ok := s.index.Locate(s.at(s.at(space, 1, 2), 10, 20))
	assert.True(t, ok)
	assert.Equal(t, space, gotSpace)
	assert.Equal(t, ecs.Vec2{X: 11, Y: 22}, pos)
	_, _, ok = s.index.Locate(s.Spawn())
	assert.False(t, ok)
}

func TestQueriesAllocateNothing(t *testing.T) {
	s := newScene(t, pvs.Config{})
	s.at(s.at(s.grid(none, 0, 0), 1, 1), 1, 1)
	found := 0
	query := func() {
		found = 0
		for range s.index.InRadius(none, ecs.Vec2{}, 9) {
			found++
		}
		for range s.index.InBox(none, ecs.Vec2{}, ecs.Vec2{X: 9, Y: 9}) {
			found++
		}
		for range s.index.InSphere(none, ecs.Vec3{}, 9) {
			found++
		}
		for range s.index.InBox3(none, ecs.Vec3{}, vec(9, 9, 9)) {
			found++
		}
	}
	assert.Zero(t, testing.AllocsPerRun(10, query))
	assert.Equal(t, 4*3, found)
	s.at3(none, vec(1, 1, 50))
	assert.Zero(t, testing.AllocsPerRun(10, query))
	assert.Equal(t, 4*3+2, found, "only the 2D queries find what is high above")
}
