package tiles_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testsize"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/internal/tilegame"
)

var seeds = flag.Uint64("seeds", testsize.Choose[uint64](10, 40), "how many seeds each property test runs")

// forSeeds runs a subtest for each seed, so that a failure names it.
func forSeeds(t *testing.T, test func(t *testing.T, seed uint64, random *rand.Rand)) {
	t.Helper()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			test(t, seed, rand.New(rand.NewPCG(seed, 23)))
		})
	}
}

var (
	wall  = tilegame.Tile{Kind: tilegame.Wall}
	floor = tilegame.Tile{Kind: tilegame.Floor}
)

func terrainOf(w *ecs.World) *tiles.Store[tilegame.Tile] { return tiles.Of[tilegame.Terrain](w) }

func isWall(_ string, tile tilegame.Tile) bool { return tile.Kind == tilegame.Wall }

func newCollision(t testing.TB, w *ecs.World) *tiles.Collision {
	t.Helper()
	collision, err := tiles.NewCollision(terrainOf(w).Walls(isWall), tiles.CollisionConfig{})
	require.NoError(t, err)
	return collision
}

func spawnAt(t testing.TB, w *ecs.World, parent ecs.Entity, at ecs.Transform) ecs.Entity {
	t.Helper()
	e := w.Spawn()
	ecs.StoreOf[ecs.Transform](w).Set(e, at)
	require.NoError(t, w.SetParent(e, parent))
	return e
}

func spawnGrid(t testing.TB, w *ecs.World, parent ecs.Entity, at ecs.Transform) ecs.Entity {
	t.Helper()
	e := spawnAt(t, w, parent, at)
	ecs.StoreOf[ecs.Grid](w).Set(e, ecs.Grid{})
	return e
}

func spawnBody(t testing.TB, w *ecs.World, parent ecs.Entity, pos ecs.Vec2, shape tiles.Collider) ecs.Entity {
	t.Helper()
	e := spawnAt(t, w, parent, ecs.Transform{Pos: pos})
	ecs.StoreOf[tiles.Collider](w).Set(e, shape)
	return e
}

func posOf(w *ecs.World, e ecs.Entity) ecs.Vec2 { return ecs.StoreOf[ecs.Transform](w).Get(e).Pos }

// draw puts a wall on each '#'. The first row is at a Y of zero.
func draw(t testing.TB, w *ecs.World, parent ecs.Entity, rows ...string) {
	t.Helper()
	for y, row := range rows {
		for x, c := range row {
			if c == '#' {
				require.NoError(t, terrainOf(w).Layer(parent, "walls").Set(tiles.Cell{X: x, Y: y}, wall))
			}
		}
	}
}

func vec(x, y float64) ecs.Vec2 { return ecs.Vec2{X: x, Y: y} }
