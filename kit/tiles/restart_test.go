package tiles_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/ecs/save"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/internal/tilegame"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

// Each round changes the tiles of four chunks of the default space, and then loads the save of the first round's start.
func TestARestartLeavesOneSetOfTiles(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64, random *rand.Rand) {
		m := newMatch(t, seed)
		m.world.Delete(m.grid)
		m.grid = ecs.Entity{}
		anyBuild := func() tilegame.Build {
			return tilegame.Build{Layer: "walls", Cell: tiles.Cell{X: 7 + random.IntN(2), Y: 7 + random.IntN(2)}, Tile: tilegame.Tile{Kind: uint8(random.IntN(3))}}
		}
		for _, cell := range []tiles.Cell{{X: 7, Y: 7}, {X: 8, Y: 7}, {X: 7, Y: 8}, {X: 8, Y: 8}} {
			require.NoError(t, terrainOf(m.world).Layer(m.grid, "walls").Set(cell, wall))
		}
		want := tilesIn(m.world)
		start, err := save.World(m.world)
		require.NoError(t, err)
		load := func() {
			_, err := save.Load(m.world, start, save.Options{})
			require.NoError(t, err)
		}
		restarts := false
		require.NoError(t, m.world.AddSystem(ecs.System{Name: "restart", Side: ecs.ServerSide, Run: func(*ecs.World) {
			if restarts {
				load()
			}
			restarts = false
		}}))

		bad := link.Conditions{Lag: 150 * time.Millisecond, Loss: 10}
		builder := m.join(vec(-3, -3), tiles.Collider{}, bad)
		for range 3 {
			for range 8 {
				require.NoError(t, predict.Issue(builder.World(), anyBuild()))
				m.run(100 * time.Millisecond)
			}
			m.run(time.Second)
			for range random.IntN(3) {
				load()
			}
			restarts = true
			m.run(100 * time.Millisecond)
			require.Equal(t, want, tilesIn(m.world))
			require.Equal(t, len(want), ecs.StoreOf[tilegame.Terrain](m.world).Len())
		}
		m.join(vec(-3, 3), tiles.Collider{}, bad)
		for _, client := range m.sim.Clients() {
			assert.Equal(t, want, tilesIn(client.World()))
			assert.Equal(t, len(want), ecs.StoreOf[tilegame.Terrain](client.World()).Len())
		}
	})
}

func TestSpawningAMapAgainLeavesOneSetOfTiles(t *testing.T) {
	file, err := prototype.ReadMap("room.yml", strings.NewReader(`entities:
  - {uid: 1, pos: [4, 4], components: {Terrain: {layer: walls, filled: 1, tiles: [{kind: `+fmt.Sprint(wall.Kind)+`}]}}}
`))
	require.NoError(t, err)
	m := newMatch(t, 1)
	client := m.join(vec(-3, -3), tiles.Collider{}, link.Conditions{Lag: 150 * time.Millisecond})
	for range 3 {
		draw(t, m.world, ecs.Entity{}, " #")
		m.run(time.Second)
		_, err = file.Spawn(m.world, nil)
		require.NoError(t, err)
		m.run(time.Second)
		for _, w := range []*ecs.World{m.world, client.World()} {
			assert.Equal(t, map[place]tilegame.Tile{{layer: "walls"}: wall}, tilesIn(w))
			assert.Equal(t, 1, ecs.StoreOf[tilegame.Terrain](w).Len())
		}
	}
}
