package tiles_test

import (
	"bytes"
	"maps"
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
	"github.com/tickwire/tickwire/replication/predict"
	"github.com/tickwire/tickwire/replication/replay"
)

func newSim(t testing.TB, seed uint64) *simtest.Sim {
	t.Helper()
	sim, err := simtest.New(simtest.Config{Seed: seed}, tiles.Register, tilegame.Register)
	require.NoError(t, err)
	return sim
}

// A match is the test game on a simulated network: players who walk and build on one grid.
type match struct {
	*testing.T
	sim   *simtest.Sim
	world *ecs.World
	grid  ecs.Entity
}

func newMatch(t *testing.T, seed uint64) *match {
	m := &match{T: t, sim: newSim(t, seed)}
	m.world = m.sim.Server().World()
	m.grid = spawnGrid(t, m.world, ecs.Entity{}, ecs.Transform{})
	m.addSystems(m.world)
	return m
}

func (m *match) addSystems(w *ecs.World) {
	collision := newCollision(m, w)
	require.NoError(m, w.AddSystem(ecs.System{Name: "play", Run: func(w *ecs.World) {
		for player, build := range predict.Commands[tilegame.Build](w) {
			require.NoError(m, terrainOf(w).Layer(w.Parent(player), build.Layer).Set(build.Cell, build.Tile))
		}
		for player, walk := range predict.Inputs[tilegame.Walk](w) {
			collision.Move(player, walk.By)
		}
	}}))
}

// join adds a player, and waits until its client has settled.
func (m *match) join(pos ecs.Vec2, shape tiles.Collider, conditions link.Conditions) *simtest.Client {
	client, err := m.sim.Join(tickwire.ClientConfig{Link: conditions})
	require.NoError(m, err)
	m.addSystems(client.World())
	require.NoError(m, m.sim.Await(func() bool { return client.Session() != nil }))
	client.Session().Attach(spawnBody(m, m.world, m.grid, pos, shape))
	require.NoError(m, m.sim.Converge())
	m.run(2 * time.Second)
	return client
}

func (m *match) run(d time.Duration) { require.NoError(m, m.sim.Run(d)) }

// bareTiles returns a world's tiles without their parent, which has another handle in each world.
func bareTiles(w *ecs.World) map[place]tilegame.Tile {
	bare := map[place]tilegame.Tile{}
	for at, tile := range tilesIn(w) {
		bare[place{layer: at.layer, cell: at.cell}] = tile
	}
	return bare
}

func TestTilesFollowTheView(t *testing.T) {
	m := newMatch(t, 1)
	layer := terrainOf(m.world).Layer(m.grid, "floor")
	for x := range 200 {
		require.NoError(t, layer.Set(tiles.Cell{X: x}, floor))
	}
	client := m.join(vec(0, 0), tiles.Collider{}, link.Conditions{})
	for _, x := range []int{100, 3, 57} {
		ecs.StoreOf[ecs.Transform](m.world).Mut(client.Session().Entity()).Pos.X = float64(x)
		require.NoError(t, m.sim.Converge())
		seen := bareTiles(client.World())
		for other := range 200 {
			_, has := seen[place{layer: "floor", cell: tiles.Cell{X: other}}]
			distance := max(other-x, x-other)
			assert.True(t, has || distance > 16, "the tile at %d is missing from %d", other, x)
			assert.True(t, !has || distance < 26, "the tile at %d is seen from %d", other, x)
		}
	}
}

func TestChangingATileSendsAFewBytes(t *testing.T) {
	m := newMatch(t, 1)
	layer := terrainOf(m.world).Layer(m.grid, "floor")
	for n := range 63 {
		require.NoError(t, layer.Set(tiles.Cell{X: n % 8, Y: n / 8}, tilegame.Tile{Kind: tilegame.Floor, Variant: uint8(n * n % 7)}))
	}
	client := m.join(vec(0, 0), tiles.Collider{}, link.Conditions{})
	cost := func(cell tiles.Cell, tile tilegame.Tile) int {
		sent := func() int {
			before := client.Session().Peer().Stats().Bytes
			m.run(time.Second)
			return int(client.Session().Peer().Stats().Bytes - before)
		}
		idle := sent()
		require.NoError(t, layer.Set(cell, tile))
		defer func() { assert.Equal(t, bareTiles(m.world), bareTiles(client.World())) }()
		return sent() - idle
	}
	replace, add, remove := cost(tiles.Cell{X: 3, Y: 3}, wall), cost(tiles.Cell{X: 7, Y: 7}, floor), cost(tiles.Cell{X: 2, Y: 5}, tilegame.Tile{})
	first := cost(tiles.Cell{X: -1}, floor)
	t.Logf("bytes to replace a tile: %d; add: %d; remove: %d; add the first of a chunk: %d", replace, add, remove, first)
	assert.LessOrEqual(t, replace, 24)
	assert.LessOrEqual(t, max(add, remove), 40)
	assert.LessOrEqual(t, first, 64)
}

func TestBuildingIsPredicted(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64, random *rand.Rand) {
		m := newMatch(t, seed)
		draw(t, m.world, m.grid, "#")
		client := m.join(vec(-3, -3), tiles.Collider{}, link.Conditions{Lag: 150 * time.Millisecond})
		client.FailOnMisprediction(true)
		want := bareTiles(m.world)
		// These cells are few, and in four chunks, so chunks keep coming and going.
		for range 90 {
			if random.IntN(3) == 0 {
				build := tilegame.Build{Layer: "walls", Cell: tiles.Cell{X: 7 + random.IntN(3), Y: 7 + random.IntN(2)}}
				at := place{layer: build.Layer, cell: build.Cell}
				if delete(want, at); random.IntN(2) == 0 {
					build.Tile, want[at] = wall, wall
				}
				require.NoError(t, predict.Issue(client.World(), build))
			}
			require.NoError(t, m.sim.Step())
			require.Equal(t, want, bareTiles(client.World()))
		}
		require.NoError(t, m.sim.Converge())
		m.run(time.Second)
		assert.Equal(t, want, bareTiles(m.world))
		assert.Equal(t, m.world.Len(), client.World().Len())
	})
}

// The first tile of each chunk makes a stand-in, and the packets with some of the server's chunks are lost.
func TestATileOfANewChunkOutlastsALoss(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64, random *rand.Rand) {
		m := newMatch(t, seed)
		draw(t, m.world, m.grid, "#")
		client := m.join(vec(-3, -3), tiles.Collider{}, link.Conditions{Lag: 150 * time.Millisecond, Loss: 15})
		client.FailOnMisprediction(true)
		// The builds go by the tick, since a command could be late.
		start, builds := m.world.Tick()+20, make([]tilegame.Build, 60)
		for i := range builds {
			cell := tiles.Cell{X: 7 + random.IntN(3), Y: 7 + random.IntN(2)}
			builds[i] = tilegame.Build{Layer: []string{"walls", "floor"}[random.IntN(2)], Cell: cell, Tile: tilegame.Tile{Kind: uint8(random.IntN(2))}}
		}
		for w, grid := range map[*ecs.World]ecs.Entity{m.world: m.grid, client.World(): client.Replica().Local(m.grid)} {
			require.NoError(t, w.AddSystem(ecs.System{Name: "build", Run: func(w *ecs.World) {
				if n := int(predict.Tick(w)) - int(start); n >= 0 && n < len(builds) {
					require.NoError(t, terrainOf(w).Layer(grid, builds[n].Layer).Set(builds[n].Cell, builds[n].Tile))
				}
			}}))
		}
		want, built := bareTiles(m.world), 0
		for range 120 {
			require.NoError(t, m.sim.Step())
			for ; built < len(builds) && start+ecs.Tick(built) <= predict.Tick(client.World()); built++ {
				at := place{layer: builds[built].Layer, cell: builds[built].Cell}
				if delete(want, at); builds[built].Tile != (tilegame.Tile{}) {
					want[at] = builds[built].Tile
				}
			}
			require.Equal(t, want, bareTiles(client.World()), "after %d builds", built)
		}
		require.NoError(t, m.sim.Converge())
		assert.Equal(t, m.world.Len(), client.World().Len())
	})
}

func TestRivalBuildersConvergeOnABadNetwork(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64, random *rand.Rand) {
		m := newMatch(t, seed)
		var file bytes.Buffer
		recording, err := m.sim.Server().Record(&file)
		require.NoError(t, err)
		bad := link.Conditions{Lag: 150 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 10}
		clients := []*simtest.Client{m.join(vec(-3, -3), tiles.Collider{}, bad), m.join(vec(-3, 3), tiles.Collider{}, bad)}
		for range 120 {
			build := tilegame.Build{Layer: "walls", Cell: tiles.Cell{X: 6 + random.IntN(4), Y: 7 + random.IntN(2)}, Tile: tilegame.Tile{Kind: uint8(random.IntN(3))}}
			if n := random.IntN(4); n < 2 {
				require.NoError(t, predict.Issue(clients[n].World(), build))
			} else if n == 2 {
				require.NoError(t, terrainOf(m.world).Layer(m.grid, build.Layer).Set(build.Cell, build.Tile))
			}
			require.NoError(t, m.sim.Step())
		}
		m.run(3 * time.Second)
		require.NoError(t, m.sim.Converge())
		for _, client := range clients {
			assert.Equal(t, bareTiles(m.world), bareTiles(client.World()))
			assert.Equal(t, m.world.Len(), client.World().Len())
		}

		require.NoError(t, recording.Close(t.Context()))
		player, err := replay.Open(bytes.NewReader(file.Bytes()), tiles.Register, tilegame.Register)
		require.NoError(t, err)
		terrainOf(player.World())
		for _, tick := range []ecs.Tick{player.Info().Last, player.Info().First, player.Info().Last} {
			require.NoError(t, player.Seek(tick))
		}
		assert.Equal(t, bareTiles(m.world), bareTiles(player.World()))
	})
}

// Three players walk into the walls and each other, in a small room on a grid that flies and turns: one at a time, and then all at once.
func TestWalkingIsPredicted(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64, random *rand.Rand) {
		m := newMatch(t, seed)
		draw(t, m.world, m.grid, "#########", "#       #", "#  #    #", "#  ## # #", "#       #", "#########")
		require.NoError(t, m.world.AddSystem(ecs.System{Name: "fly", Side: ecs.ServerSide, Run: func(w *ecs.World) {
			if at := ecs.StoreOf[ecs.Transform](w).Mut(m.grid); predict.Tick(w) > 300 && predict.Tick(w) < 600 {
				at.Pos, at.Angle = at.Pos.Add(vec(0.3, 0.1)), at.Angle+0.01
			}
		}}))
		shapes := []tiles.Collider{{Radius: 0.3}, {Size: vec(0.7, 0.7)}, {Radius: 0.5}}
		var clients []*simtest.Client
		for i, shape := range shapes {
			clients = append(clients, m.join(vec(1.5+1.5*float64(i), 1.5), shape, link.Conditions{Lag: 150 * time.Millisecond}))
		}
		walk := func(walkers ...*simtest.Client) {
			for range 60 {
				for _, client := range walkers {
					if random.IntN(10) == 0 {
						require.NoError(t, predict.SetInput(client.World(), tilegame.Walk{By: vec(0.2, 0).Rotate(7 * random.Float64())}))
					}
				}
				require.NoError(t, m.sim.Step())
				for _, client := range clients {
					requireOutOfWalls(t, m.world, client.Session().Entity())
					requireOutOfWalls(t, client.World(), client.Entity())
				}
			}
			for _, client := range walkers {
				predict.ClearInputs(client.World())
			}
			m.run(time.Second)
		}
		for _, client := range clients {
			client.FailOnMisprediction(true)
		}
		for _, client := range clients {
			walk(client)
		}
		// Nobody can know where another is about to walk.
		for _, client := range clients {
			client.FailOnMisprediction(false)
		}
		walk(clients...)
		require.NoError(t, m.sim.Converge())
	})
}

func requireOutOfWalls(t *testing.T, w *ecs.World, e ecs.Entity) {
	t.Helper()
	body := figureOf(ecs.Transform{}, posOf(w, e), *ecs.StoreOf[tiles.Collider](w).Get(e))
	at := tiles.CellAt(posOf(w, e))
	for cell := range terrainOf(w).Layer(w.Parent(e), "walls").In(tiles.Cell{X: at.X - 1, Y: at.Y - 1}, tiles.Cell{X: at.X + 1, Y: at.Y + 1}) {
		require.Greater(t, gap(body, figureOf(ecs.Transform{}, cell.Centre(), tiles.Collider{Size: vec(1, 1)})), -1.0/8192)
	}
}

func TestForgettingToRegisterCollidersIsAnError(t *testing.T) {
	sim, err := simtest.New(simtest.Config{}, tilegame.Register)
	require.NoError(t, err)
	_, err = tiles.NewCollision(terrainOf(sim.Server().World()).Walls(isWall), tiles.CollisionConfig{})
	require.ErrorIs(t, err, tiles.ErrInvalid)
	assert.ErrorContains(t, err, "tiles.Register")
}

func TestAClientMaySetTilesOutsideSharedSystems(t *testing.T) {
	m := newMatch(t, 1)
	draw(t, m.world, m.grid, "#")
	client := m.join(vec(-3, -3), tiles.Collider{}, link.Conditions{})
	w := client.World()
	marks, walls := terrainOf(w).Layer(w.Parent(client.Entity()), "marks"), terrainOf(w).Layer(w.Parent(client.Entity()), "walls")
	require.NoError(t, marks.Set(tiles.Cell{}, floor))
	require.NoError(t, w.AddSystem(ecs.System{Name: "mark", Side: ecs.ClientSide, Run: func(*ecs.World) {
		require.NoError(t, marks.Set(tiles.Cell{X: 9}, floor))
	}}))
	require.NoError(t, walls.Set(tiles.Cell{}, tilegame.Tile{}))
	m.run(time.Second)
	assert.Equal(t, map[tiles.Cell]tilegame.Tile{{}: floor, {X: 9}: floor}, maps.Collect(marks.All()))
	assert.Empty(t, maps.Collect(walls.All()))

	draw(t, m.world, m.grid, "##")
	m.run(time.Second)
	assert.Equal(t, map[tiles.Cell]tilegame.Tile{{}: wall, {X: 1}: wall}, maps.Collect(walls.All()), "the server's next change wins")
}
