package tiles_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/internal/tilegame"
)

// A place is the key of the model that layers are tested against: a plain map.
type place struct {
	parent ecs.Entity
	layer  string
	cell   tiles.Cell
}

func tilesIn(w *ecs.World) map[place]tilegame.Tile {
	all := map[place]tilegame.Tile{}
	for layer := range terrainOf(w).Layers() {
		for cell, tile := range layer.All() {
			all[place{layer.Parent(), layer.Name(), cell}] = tile
		}
	}
	return all
}

func TestLayersAreAsAPlainMap(t *testing.T) {
	forSeeds(t, func(t *testing.T, _ uint64, random *rand.Rand) {
		w, model := ecs.NewWorld(), map[place]tilegame.Tile{}
		terrain, names := terrainOf(w), []string{"floor", "walls"}
		parents := []ecs.Entity{{}, spawnGrid(t, w, ecs.Entity{}, ecs.Transform{})}
		span := 2 + random.IntN(24)
		anyCell := func() tiles.Cell { return tiles.Cell{X: random.IntN(span) - span/2, Y: random.IntN(span) - span/2} }
		var walls *tiles.Walls
		for step := range 600 {
			at := place{parents[random.IntN(2)], names[random.IntN(2)], anyCell()}
			layer := terrain.Layer(at.parent, at.layer)
			switch n := random.IntN(100); {
			case n < 45:
				model[at] = tilegame.Tile{Kind: uint8(1 + random.IntN(2)), Variant: uint8(random.IntN(3))}
				require.NoError(t, layer.Set(at.cell, model[at]))
			case n < 85:
				delete(model, at)
				require.NoError(t, layer.Set(at.cell, tilegame.Tile{}))
			case n < 86:
				maps.DeleteFunc(model, func(p place, _ tilegame.Tile) bool { return p.parent == parents[1] })
				w.Delete(parents[1])
				parents[1] = spawnGrid(t, w, ecs.Entity{}, ecs.Transform{})
			case n < 92:
				w.EndTick()
			default:
				lo, hi, want := anyCell(), anyCell(), map[tiles.Cell]tilegame.Tile{}
				for p, tile := range model {
					if p == (place{at.parent, at.layer, p.cell}) && p.cell.X >= lo.X && p.cell.X <= hi.X && p.cell.Y >= lo.Y && p.cell.Y <= hi.Y {
						want[p.cell] = tile
					}
				}
				require.Equal(t, want, maps.Collect(layer.In(lo, hi)))
			}
			if step == 100 {
				walls = terrain.Walls(isWall)
			}
			for _, cell := range []tiles.Cell{at.cell, anyCell()} {
				require.Equal(t, model[place{at.parent, at.layer, cell}], layer.Get(cell))
				want := isWall("", model[place{at.parent, "floor", cell}]) || isWall("", model[place{at.parent, "walls", cell}])
				require.True(t, walls == nil || walls.Has(at.parent, cell) == want)
			}
		}
		require.Equal(t, model, tilesIn(w))

		chunks := map[place]bool{}
		for p := range model {
			chunks[place{p.parent, p.layer, tiles.Cell{X: p.cell.X >> 3, Y: p.cell.Y >> 3}}] = true
		}
		assert.Equal(t, 1+len(chunks), w.Len(), "an empty region has no entity")
	})
}

func TestSetRefusesWhatIsOutOfRange(t *testing.T) {
	w := ecs.NewWorld()
	grid := spawnGrid(t, w, ecs.Entity{}, ecs.Transform{})
	layer := terrainOf(w).Layer(grid, strings.Repeat("n", tiles.MaxLayerName))
	for _, edge := range []tiles.Cell{{X: tiles.MaxCoordinate, Y: -tiles.MaxCoordinate}, {X: -tiles.MaxCoordinate, Y: tiles.MaxCoordinate}} {
		require.NoError(t, layer.Set(edge, wall))
		assert.Equal(t, wall, layer.Get(edge))
	}
	assert.Len(t, maps.Collect(layer.In(tiles.Cell{X: math.MinInt, Y: math.MinInt}, tiles.Cell{X: math.MaxInt, Y: math.MaxInt})), 2)

	require.ErrorIs(t, layer.Set(tiles.Cell{X: tiles.MaxCoordinate + 1}, wall), tiles.ErrInvalid)
	require.ErrorIs(t, layer.Set(tiles.CellAt(vec(0, math.NaN())), wall), tiles.ErrInvalid)
	require.ErrorIs(t, layer.Set(tiles.CellAt(vec(math.Inf(-1), 0)), wall), tiles.ErrInvalid)
	require.ErrorIs(t, terrainOf(w).Layer(grid, layer.Name()+"n").Set(tiles.Cell{}, wall), tiles.ErrInvalid)
	w.Delete(grid)
	require.ErrorIs(t, layer.Set(tiles.Cell{}, wall), ecs.ErrNotAlive)
	assert.Zero(t, w.Len())
}

func TestALoopMayEmptyItsLayer(t *testing.T) {
	w := ecs.NewWorld()
	draw(t, w, ecs.Entity{}, "###########", "# #       #")
	layer, visited := terrainOf(w).Layer(ecs.Entity{}, "walls"), 0
	for cell := range layer.All() {
		require.NoError(t, layer.Set(cell, tilegame.Tile{}))
		visited++
	}
	assert.Equal(t, 14, visited)
	assert.Zero(t, w.Len())
}

func TestAChunkThatContradictsItselfDoesNoHarm(t *testing.T) {
	w := ecs.NewWorld()
	walls, layer := terrainOf(w).Walls(isWall), terrainOf(w).Layer(ecs.Entity{}, "")
	for _, chunk := range []tiles.Chunk[tilegame.Tile]{
		{Filled: 0b111, Tiles: []tilegame.Tile{wall}},
		{Corner: tiles.Cell{X: 8}, Filled: 1, Tiles: []tilegame.Tile{floor, wall, wall}},
		{Corner: tiles.Cell{X: 19}, Filled: 1, Tiles: []tilegame.Tile{wall}},
	} {
		ecs.StoreOf[tilegame.Terrain](w).Set(w.Spawn(), tilegame.Terrain{Chunk: chunk})
	}
	require.NoError(t, layer.Set(tiles.Cell{X: 2}, floor))
	require.NoError(t, layer.Set(tiles.Cell{X: 10}, floor))
	assert.Equal(t, map[tiles.Cell]tilegame.Tile{{}: wall, {X: 2}: floor, {X: 8}: floor, {X: 10}: floor}, maps.Collect(layer.All()))
	assert.False(t, walls.Has(ecs.Entity{}, tiles.Cell{X: 9}))
}

func TestTilesAndBodiesAreSaved(t *testing.T) {
	from, to := newSim(t, 1).Server().World(), newSim(t, 2).Server().World()
	grid := spawnGrid(t, from, ecs.Entity{}, ecs.Transform{})
	draw(t, from, grid, "#          #")
	spawnBody(t, from, grid, vec(5, 0.5), tiles.Collider{Radius: 0.25})
	data, err := save.World(from)
	require.NoError(t, err)

	collision := newCollision(t, to)
	loaded, err := save.Load(to, data, save.Options{Strict: true})
	require.NoError(t, err)
	grid = loaded.Roots[0]
	assert.Equal(t, map[place]tilegame.Tile{{grid, "walls", tiles.Cell{}}: wall, {grid, "walls", tiles.Cell{X: 11}}: wall}, tilesIn(to))
	for body := range ecs.StoreOf[tiles.Collider](to).All() {
		require.Len(t, collision.Move(body, vec(100, 0)), 1)
		assert.InDelta(t, 10.75, posOf(to, body).X, 1e-9)
	}
}

func TestAChunkThatALoadHasCoveredDoesNotComeBack(t *testing.T) {
	w := newSim(t, 1).Server().World()
	draw(t, w, ecs.Entity{}, "#")
	data, err := save.World(w)
	require.NoError(t, err)
	draw(t, w, ecs.Entity{}, "##")
	_, err = save.Load(w, data, save.Options{})
	require.NoError(t, err)
	require.Len(t, tilesIn(w), 1)

	require.NoError(t, terrainOf(w).Layer(ecs.Entity{}, "walls").Set(tiles.Cell{}, tilegame.Tile{}))
	assert.Empty(t, tilesIn(w))
}
