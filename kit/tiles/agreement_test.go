package tiles_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/internal/tilegame"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

// The round numbers that people type often lie halfway between two steps. Both sides must then take the same one.
func TestBothSidesRoundAlikeAtAnyPositionStep(t *testing.T) {
	for _, step := range []float64{1.0 / 64, 0.01, 0.04, 0.1, 0.3} {
		sim, err := simtest.New(simtest.Config{}, tiles.Register, tilegame.Register, replication.PositionStep(step))
		require.NoError(t, err)
		server := sim.Server().World()
		for n := range 100 {
			halfway := math.Round((float64(n)+0.5)*step*1e7) / 1e7
			spawnBody(t, server, ecs.Entity{}, vec(halfway, float64(3*n)), tiles.Collider{Radius: 0.25})
			ship := spawnGrid(t, server, ecs.Entity{}, ecs.Transform{Pos: vec(halfway, float64(-3-3*n)), Angle: (float64(n) + 0.5) * math.Pi / 32768})
			draw(t, server, ship, "#")
		}
		client, err := sim.Join(tickwire.ClientConfig{})
		require.NoError(t, err)
		require.NoError(t, sim.Await(func() bool { return client.Session() != nil }))
		client.Session().View().SeeAll(true)
		require.NoError(t, sim.Converge())

		hitsIn := func(w *ecs.World) (hits []ecs.Vec2) {
			collision, err := tiles.NewCollision(terrainOf(w).Walls(isWall), tiles.CollisionConfig{PositionStep: step})
			require.NoError(t, err)
			for n := range 100 {
				for _, y := range []float64{float64(3 * n), float64(-3*n) - 2.5} {
					for hit := range collision.Ray(ecs.Entity{}, vec(-1, y), vec(40, y)) {
						hits = append(hits, hit.Pos)
					}
				}
			}
			require.Len(t, hits, 200)
			return hits
		}
		onClient := hitsIn(client.World())
		for n, pos := range hitsIn(server) {
			require.Equal(t, pos, onClient[n], "a step of %v", step)
		}
	}
}

// A player walks on and off a ship that lies between two steps of the wire, and is parked or flies.
func TestBoardingIsPredicted(t *testing.T) {
	for _, velocity := range []ecs.Vec2{{}, vec(0.003, 0.001)} {
		t.Run(fmt.Sprint(velocity), func(t *testing.T) {
			m := newMatch(t, 1)
			ship := spawnGrid(t, m.world, ecs.Entity{}, ecs.Transform{Pos: vec(3.3, -2.7), Angle: 0.1})
			for n := range 64 {
				require.NoError(t, terrainOf(m.world).Layer(ship, "deck").Set(tiles.Cell{X: n % 8, Y: n / 8}, floor))
			}
			client := m.join(vec(2, 0), tiles.Collider{Radius: 0.3}, link.Conditions{Lag: 150 * time.Millisecond})
			addBoarding(t, m.world, m.grid, ship, velocity)
			addBoarding(t, client.World(), client.Replica().Local(m.grid), client.Replica().Local(ship), velocity)
			m.run(time.Second)
			client.FailOnMisprediction(true)
			for _, parent := range []ecs.Entity{ship, m.grid, ship, m.grid} {
				way := map[bool]float64{true: 0.13, false: -0.13}[parent == ship]
				require.NoError(t, predict.SetInput(client.World(), tilegame.Walk{By: vec(way, 0)}))
				m.run(time.Second)
				require.Equal(t, parent, m.world.Parent(client.Session().Entity()))
			}
		})
	}
}

func addBoarding(t *testing.T, w *ecs.World, dock, ship ecs.Entity, velocity ecs.Vec2) {
	collision, transforms := newCollision(t, w), ecs.StoreOf[ecs.Transform](w)
	require.NoError(t, w.AddSystem(ecs.System{Name: "board", Run: func(w *ecs.World) {
		if velocity != (ecs.Vec2{}) {
			transforms.Mut(ship).Pos = posOf(w, ship).Add(velocity)
		}
		for player := range predict.Inputs[tilegame.Walk](w) {
			parent := dock
			if at, ok := collision.TransformOn(player, ship); ok && terrainOf(w).Layer(ship, "deck").Get(tiles.CellAt(at.Pos)) == floor {
				parent = ship
			}
			if at, ok := collision.TransformOn(player, parent); ok && parent != w.Parent(player) {
				require.NoError(t, w.SetParent(player, parent))
				transforms.Set(player, at)
			}
		}
	}}))
}

func TestLocateAgreesWithTheWorld(t *testing.T) {
	forSeeds(t, func(t *testing.T, _ uint64, random *rand.Rand) {
		w := ecs.NewWorld()
		collision, space := newCollision(t, w), w.Spawn()
		ecs.StoreOf[ecs.Map](w).Set(space, ecs.Map{})
		anywhere := func() ecs.Transform {
			return ecs.Transform{Pos: vec(20*random.Float64(), 20*random.Float64()), Angle: 20 * random.NormFloat64()}
		}
		parents := []ecs.Entity{space, spawnGrid(t, w, space, anywhere()), spawnGrid(t, w, space, anywhere())}
		for _, from := range parents {
			e := spawnAt(t, w, from, anywhere())
			for _, to := range parents {
				at, ok := collision.TransformOn(e, to)
				require.True(t, ok)
				want, got := w.WorldTransform(e), w.WorldTransform(spawnAt(t, w, to, at))
				assert.InDelta(t, 0, got.Pos.Sub(want.Pos).Len(), 2.0/64)
				assert.InDelta(t, 0, math.Remainder(got.Angle-want.Angle, 2*math.Pi), 1e-4)
			}
			gone := spawnGrid(t, w, space, anywhere())
			w.Delete(gone)
			for _, elsewhere := range []ecs.Entity{{}, spawnAt(t, w, from, anywhere()), gone} {
				_, ok := collision.TransformOn(e, elsewhere)
				assert.False(t, ok)
			}
		}
		_, ok := collision.TransformOn(w.Spawn(), ecs.Entity{})
		assert.False(t, ok, "it has no transform")
	})
}

func TestAMoveThatIsWrittenAfterAQueryIsFollowed(t *testing.T) {
	w, shape := ecs.NewWorld(), tiles.Collider{Radius: 0.25}
	collision, crate, ship := newCollision(t, w), spawnBody(t, w, ecs.Entity{}, vec(0, 0), shape), spawnGrid(t, w, ecs.Entity{}, ecs.Transform{})
	growing := spawnBody(t, w, ecs.Entity{}, vec(5, 7), shape)
	draw(t, w, ship, "#")
	w.EndTick()

	transforms := ecs.StoreOf[ecs.Transform](w)
	crateAt, shipAt, collider := transforms.Mut(crate), transforms.Mut(ship), ecs.StoreOf[tiles.Collider](w).Mut(growing)
	require.Empty(t, collision.Overlaps(ecs.Entity{}, vec(5, 5), shape))
	crateAt.Pos, shipAt.Pos, collider.Radius = vec(5, 5), vec(5, 5), 2
	w.EndTick()
	assert.Len(t, collision.Overlaps(ecs.Entity{}, vec(5, 5), shape), 3)
}

func TestWhatLiesInWhichSpace(t *testing.T) {
	point := tiles.Collider{Radius: 0.1}
	t.Run("a map that is also a grid is a space of its own", func(t *testing.T) {
		w := ecs.NewWorld()
		collision, planet := newCollision(t, w), spawnGrid(t, w, ecs.Entity{}, ecs.Transform{})
		draw(t, w, planet, "#")
		draw(t, w, spawnGrid(t, w, planet, ecs.Transform{Pos: vec(5, 0)}), "#")
		for _, isMap := range []bool{false, true, false} {
			if ecs.StoreOf[ecs.Map](w).Remove(planet); isMap {
				ecs.StoreOf[ecs.Map](w).Set(planet, ecs.Map{})
			}
			assert.Equal(t, isMap, collision.Overlaps(ecs.Entity{}, vec(0.5, 0.5), point) == nil, "its walls")
			assert.Equal(t, isMap, collision.Overlaps(planet, vec(5.5, 0.5), point) != nil, "those of a ship on it")
		}
	})
	t.Run("a grid in three dimensions takes no part", func(t *testing.T) {
		w := ecs.NewWorld()
		collision, ship := newCollision(t, w), spawnGrid(t, w, ecs.Entity{}, ecs.Transform{})
		draw(t, w, ship, "#")
		require.Len(t, collision.Overlaps(ecs.Entity{}, vec(0.5, 0.5), point), 1)
		ecs.StoreOf[ecs.Transform3](w).Set(ship, ecs.Transform3{Pos: ecs.Vec3{X: 1000}})
		assert.Empty(t, collision.Overlaps(ecs.Entity{}, vec(0.5, 0.5), point))
	})
}
