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
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/pvs"
)

func (s scene) grid(parent ecs.Entity, x, y float64) ecs.Entity {
	e := s.at(parent, x, y)
	ecs.StoreOf[ecs.Grid](s.World).Set(e, ecs.Grid{})
	return e
}

func (s scene) setRule(e ecs.Entity, rule pvs.Visibility) {
	ecs.StoreOf[pvs.Visibility](s.World).Set(e, rule)
}

// Grids of many sizes move, turn, grow, come and go, while a viewer stands or walks among them. The later seeds mix 2D and 3D.
func TestManyGridsAgreeWithBruteForce(t *testing.T) {
	for seed := range uint64(16) {
		r, s := rand.New(rand.NewPCG(seed, 0)), newScene(t, pvs.Config{})
		spread := func(size float64) float64 { return (r.Float64() - 0.5) * size }
		eye, reach := s.at(none, 0, 0), 5+r.Float64()*60
		// A box that is turned, bounded and turned back is this many times as wide.
		share3D, widening, margin := 0.0, 2.0, 15.0
		if seed >= 10 {
			share3D, widening, margin = 0.7, 3, 20
		}
		spawnOn := func(parent ecs.Entity, size float64) ecs.Entity {
			e := s.at(parent, spread(size), spread(size))
			if r.Float64() < share3D {
				s.move3(e, randomPoint(r, size))
			}
			return e
		}
		v := s.viewFrom(eye, reach)
		var grids, things []ecs.Entity
		for range 400 {
			if len(grids) < 80 || r.IntN(10) == 0 {
				grids = append(grids, s.grid(none, spread(800), spread(800)))
			}
			switch grid := grids[r.IntN(len(grids))]; {
			case !s.Alive(grid):
			case r.IntN(3) == 0:
				size := math.Pow(2, float64(r.IntN(10)))
				things = append(things, spawnOn(grid, size))
				spawnOn(things[len(things)-1], size)
			case r.IntN(3) == 0:
				placeAtRandom(s.World, r, grid, randomPoint(r, 300), share3D)
			case r.IntN(4) == 0:
				placeAtRandom(s.World, r, eye, randomPoint(r, 300), share3D)
			case r.IntN(8) == 0:
				s.Delete(grid)
			}
			s.tick()

			centre := s.WorldTransform3(eye).Pos
			for _, e := range things {
				switch d := s.WorldTransform3(e).Pos.Sub(centre); {
				case !s.Alive(e):
				case max(math.Abs(d.X), math.Abs(d.Y), math.Abs(d.Z)) < reach:
					require.True(t, v.Sees(e), "seed %d", seed)
				case d.Len() > widening*reach+margin:
					require.False(t, v.Sees(e), "seed %d", seed)
				}
			}
			var within []ecs.Entity
			for e := range s.Entities() {
				if s.WorldTransform3(e).Pos.Sub(centre).Len() <= reach {
					within = append(within, e)
				}
			}
			require.ElementsMatch(t, within, slices.Collect(maps.Keys(maps.Collect(s.index.InSphere(none, centre, reach)))), "seed %d", seed)
			if share3D == 0 {
				inCircle := s.index.InRadius(none, ecs.Vec2{X: centre.X, Y: centre.Y}, reach)
				require.ElementsMatch(t, within, slices.Collect(maps.Keys(maps.Collect(inCircle))), "seed %d", seed)
			}
		}
	}
}

func TestGridsFarAwayAreNotVisited(t *testing.T) {
	s := newScene(t, pvs.Config{})
	for i := range 10_000 {
		s.grid(none, float64(i%100*100), float64(i/100*100))
	}
	s.tick()
	assert.Equal(t, 1, s.index.GridsNear(ecs.Vec2{X: 5000, Y: 5000}, 33))
	assert.Equal(t, 10_000, s.index.GridsNear(ecs.Vec2{}, 1e12))
}

func TestChangeToAShipTouchesOnlyWhatItAffects(t *testing.T) {
	s := newScene(t, pvs.Config{})
	ship, elsewhere := s.grid(none, 0, 0), s.at(none, 0, 0)
	ecs.StoreOf[ecs.Map](s.World).Set(elsewhere, ecs.Map{})
	for range 1000 {
		s.at(ship, 1, 1)
	}
	locker := s.at(s.at(ship, 1, 1), 0, 0)
	s.setRule(locker, pvs.Visibility{Container: true})
	loot, v := s.at(locker, 0, 0), s.viewFrom(s.at(none, 0, 0), 10)
	s.tick()

	const shipLockerAndLoot = 3
	for _, step := range []struct {
		name     string
		change   func()
		touches  int
		seesLoot bool
	}{
		{"own", func() { v.Own(ship, true) }, shipLockerAndLoot, true},
		{"weigh", func() { s.setRule(ship, pvs.Visibility{Weight: 2}) }, shipLockerAndLoot, true},
		{"dirty the same rule", func() { s.setRule(ship, pvs.Visibility{Weight: 2}) }, 0, true},
		{"open", func() { v.Open(ship, true) }, shipLockerAndLoot, true},
		{"jump", func() { require.NoError(t, s.SetParent(ship, elsewhere)) }, shipLockerAndLoot, false},
		{"jump back", func() { require.NoError(t, s.SetParent(ship, none)) }, shipLockerAndLoot, true},
		{"give up", func() { v.Own(ship, false) }, shipLockerAndLoot, false},
		{"unload", func() { require.NoError(t, s.SetParent(locker, none)) }, 2, false},
		{"own it empty", func() { v.Own(ship, true) }, 1, false},
	} {
		step.change()
		assert.Equal(t, step.touches, s.tick(), step.name)
		assert.Equal(t, step.seesLoot, v.Sees(loot), step.name)
	}
}

func TestAnIntervalOnACarrierTouchesNothing(t *testing.T) {
	s := newScene(t, pvs.Config{})
	rules, cart := ecs.StoreOf[pvs.Visibility](s.World), s.at(none, 0, 0)
	load, v := s.at(cart, 0, 0), s.viewFrom(s.at(none, 0, 0), 10)
	s.tick()
	rules.Set(cart, pvs.Visibility{Interval: 4})
	assert.Zero(t, s.tick())
	rules.Remove(cart)
	assert.Zero(t, s.tick())

	rules.Set(cart, pvs.Visibility{Container: true})
	s.tick()
	require.False(t, v.Sees(load))
	rules.Set(cart, pvs.Visibility{Interval: 4})
	rules.Remove(cart)
	s.tick()
	assert.True(t, v.Sees(load), "a rule that was still in force ends too")
}

func TestOverrideCostsTheSameAmongAnyNumberOfOthers(t *testing.T) {
	allocations := func(n int) float64 {
		s := newScene(t, pvs.Config{})
		v, e := s.open(), s.at(none, 0, 0)
		for range n {
			v.Override(s.at(s.at(none, 0, 0), 0, 0), true)
		}
		s.tick()
		on := false
		return testing.AllocsPerRun(10, func() {
			on = !on
			v.Override(e, on)
			require.Equal(t, 1, s.tick())
		})
	}
	assert.LessOrEqual(t, allocations(5000), allocations(5))
}

func TestAncestorIsShownUntilItsLastOverrideEnds(t *testing.T) {
	s := newScene(t, pvs.Config{})
	v, ship, other := s.open(), s.grid(none, 0, 0), s.grid(none, 0, 0)
	crew := []ecs.Entity{s.at(ship, 0, 0), s.at(ship, 0, 0), s.at(ship, 0, 0)}
	for _, e := range crew {
		v.Override(e, true)
	}
	s.tick()
	s.Delete(crew[0])
	v.Override(crew[1], false)
	assert.Equal(t, []bool{true, false}, []bool{v.Sees(ship), v.Sees(other)})
	require.NoError(t, s.SetParent(crew[2], other))
	assert.Equal(t, []bool{false, true}, []bool{v.Sees(ship), v.Sees(other)})
	s.Delete(crew[2])
	assert.Empty(t, slices.Collect(v.Entities()))
}

func TestViewsThatOverrideOnOneShipAreNotToldOfEachOther(t *testing.T) {
	s := newScene(t, pvs.Config{})
	ship, windows := s.grid(none, 0, 0), make([]interest.Window, 100)
	s.tick()
	for i := range windows {
		v, err := s.interest.Open(&windows[i])
		require.NoError(t, err)
		v.Override(s.at(ship, 0, 0), true)
	}
	s.tick()
	for i := range windows {
		assert.Less(t, len(windows[i].Candidates), 5, "view %d", i)
	}
}
