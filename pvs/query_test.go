package pvs_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

// The index is made late and is never fed, as on a client, and is asked in mid-tick.
func TestAreaQueriesAgreeWithBruteForce(t *testing.T) {
	for seed := range uint64(30) {
		r, w := rand.New(rand.NewPCG(seed, 0)), ecs.NewWorld()
		transforms := ecs.StoreOf[ecs.Transform](w)
		point := func() ecs.Vec2 { return ecs.Vec2{X: r.NormFloat64() * 30, Y: r.NormFloat64() * 30} }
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
			transforms.Set(e, ecs.Transform{Pos: point(), Angle: r.Float64() * 7})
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
			if step < 50 || r.IntN(3) > 0 {
				continue
			}

			space, centre, radius := []ecs.Entity{{}, otherMap}[r.IntN(2)], point(), r.Float64()*40
			var inCircle, inBox []ecs.Entity
			for e := range w.Entities() {
				root := e
				for !w.Parent(root).IsZero() {
					root = w.Parent(root)
				}
				d := w.WorldTransform(e).Pos.Sub(centre)
				if e != otherMap && (root == otherMap) == (space == otherMap) && max(math.Abs(d.X), math.Abs(d.Y)) <= radius {
					inBox = append(inBox, e)
					if d.Len() <= radius {
						inCircle = append(inCircle, e)
					}
				}
			}
			index, corner := pvs.IndexOf(w), ecs.Vec2{X: radius, Y: radius}
			require.ElementsMatch(t, inCircle, slices.Collect(maps.Keys(maps.Collect(index.InRadius(space, centre, radius)))), "seed %d", seed)
			require.ElementsMatch(t, inBox, slices.Collect(maps.Keys(maps.Collect(index.InBox(space, centre.Sub(corner), centre.Add(corner))))), "seed %d", seed)
		}
	}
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
