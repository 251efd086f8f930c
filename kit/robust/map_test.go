package robust_test

import (
	"encoding/base64"
	"errors"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/robust"
	"github.com/tickwire/tickwire/kit/tiles"
)

func readMap(text string) (*robust.Map, error) {
	return robust.ReadMap("m.yml", strings.NewReader(text))
}

func TestSpawnWithTiles(t *testing.T) {
	w := newWorld()
	library, _, err := robust.Load(w, os.DirFS("testdata/Prototypes"))
	require.NoError(t, err)
	m, err := readMap(sample(t, "outpost.yml"))
	require.NoError(t, err)
	assert.Equal(t, 4, m.TileCount())
	assert.Equal(t, []robust.Tile{
		{Cell: tiles.Cell{X: 0, Y: 0}, Name: "FloorSteel", Variant: 2},
		{Cell: tiles.Cell{X: 1, Y: 0}, Name: "Plating", Turns: 1, Mirrored: true},
		{Cell: tiles.Cell{X: -2, Y: -1}, Name: "FloorSteel", Variant: 1},
		{Cell: tiles.Cell{X: -1, Y: -1}, Name: "Plating"},
	}, slices.Collect(m.Layers[0].Tiles()))

	store := tiles.Of[Terrain](w)
	spawned, err := robust.SpawnWithTiles(w, m, library.Lookup, store, toTile)
	require.NoError(t, err)
	root, grid, door, button := spawned.Entities[1], spawned.Entities[2], spawned.Entities[3], spawned.Entities[4]
	assert.Equal(t, []string{"m.yml:41: Broadphase", "m.yml:23: Door.secondsUntilStateChange"}, texts(spawned.Skipped))
	assert.True(t, ecs.StoreOf[ecs.Map](w).Has(root))
	assert.True(t, ecs.StoreOf[ecs.Map](w).Has(spawned.Entities[5]), "an entity in nullspace is a space of its own")
	assert.True(t, ecs.StoreOf[ecs.Grid](w).Has(grid))
	assert.Equal(t, "Café Outpost", ecs.StoreOf[MetaData](w).Get(grid).Name)
	assert.Equal(t, ecs.Transform{Pos: ecs.Vec2{X: 1001.75, Y: -19.5}, Angle: math.Pi / 2}, w.WorldTransform(door))
	assert.InDelta(t, -math.Pi/2, w.WorldTransform(button).Angle, 1e-12)
	assert.Equal(t, 2*time.Minute, ecs.StoreOf[Door](w).Get(door).CloseTime)
	assert.Equal(t, "/Audio/door.ogg", ecs.StoreOf[Door](w).Get(door).Sound.Path)
	assert.Equal(t, []ecs.Entity{door, {}}, ecs.StoreOf[Switch](w).Get(button).Targets)
	assert.False(t, ecs.StoreOf[Tag](w).Has(button))
	assert.Equal(t, map[tiles.Cell]Tile{
		{X: 0, Y: 0}: {"FloorSteel", 2}, {X: 1, Y: 0}: {"Plating", 0}, {X: -2, Y: -1}: {"FloorSteel", 1}, {X: -1, Y: -1}: {"Plating", 0},
	}, maps.Collect(store.Layer(grid, "floor").All()))
}

func TestAMapReplacesAFieldWhole(t *testing.T) {
	w := newWorld()
	library, _, err := robust.Load(w, os.DirFS("testdata/Prototypes"))
	require.NoError(t, err)
	m, err := readMap(strings.Replace(sample(t, "outpost.yml"), "closeTime: 2m", "sound: {collection: Hiss}", 1))
	require.NoError(t, err)
	spawned, err := m.Spawn(w, library.Lookup)
	require.NoError(t, err)
	assert.Equal(t, &Sound{Collection: "Hiss"}, ecs.StoreOf[Door](w).Get(spawned.Entities[3]).Sound)
	assert.Equal(t, "/Audio/door.ogg", provided[Door](t, library, "Airlock").Sound.Path)
}

func TestFormat3(t *testing.T) {
	records := make([]byte, 1024)
	copy(records[17*4:], []byte{1, 1, 9, 3})
	m, err := readMap(`meta: {format: 3, name: Old}
tilemap: {0: Space, 257: Lattice}
entities:
- uid: 0
  components:
  - {chunks: {"1,0": {ind: "1,0", tiles: ` + base64.StdEncoding.EncodeToString(records) + `}}, type: MapGrid}
- uid: 1
  type: Button
  components:
  - {parent: 0, type: Transform}
  - {targets: [0], type: Switch}
`)
	require.NoError(t, err)
	assert.Equal(t, []robust.Tile{{Cell: tiles.Cell{X: 17, Y: 1}, Name: "Lattice", Flags: 9, Variant: 3}}, slices.Collect(m.Layers[0].Tiles()))
	w := newWorld()
	spawned, err := m.Spawn(w, makeUp)
	require.NoError(t, err)
	grid, button := spawned.Entities[robust.ZeroUID], spawned.Entities[1]
	require.True(t, w.Alive(grid))
	assert.Equal(t, "Button", w.PrototypeOf(button).Name())
	assert.Equal(t, grid, w.Parent(button))
	assert.Equal(t, []ecs.Entity{grid}, ecs.StoreOf[Switch](w).Get(button).Targets)
}

// Format 4 groups its entities as later ones do, and has the chunks of format 3. Robust ends a file with three dots.
func TestFormat4(t *testing.T) {
	records := make([]byte, 1024)
	copy(records[255*4:], []byte{12, 0, 0, 2})
	m, err := readMap(`meta: {format: 4, name: Raft, author: Somebody, postmapinit: false}
tilemap: {0: Space, 12: Lattice}
entities:
- proto: ""
  entities:
  - uid: 7
    components:
    - {parent: invalid, type: Transform}
    - chunks:
        -1,-1: {ind: "-1,-1", tiles: ` + base64.StdEncoding.EncodeToString(records) + `}
        0,0: {ind: "0,0", tiles: ` + base64.StdEncoding.EncodeToString(make([]byte, 1024)) + `}
      type: MapGrid

    - chime: !type:Bell {}
      type: Buoy
- proto: Button
  entities:
  - uid: 1
    components:
    - {anchored: True, parent: 7, type: Transform}
...
`)
	require.NoError(t, err)
	assert.Equal(t, []robust.Tile{{Cell: tiles.Cell{X: -1, Y: -1}, Name: "Lattice", Variant: 2}}, slices.Collect(m.Layers[0].Tiles()))
	w := newWorld()
	spawned, err := m.Spawn(w, makeUp)
	require.NoError(t, err)
	assert.Equal(t, spawned.Entities[7], w.Parent(spawned.Entities[1]))
	assert.True(t, ecs.StoreOf[TransformFlags](w).Get(spawned.Entities[1]).Anchored)
}

// Format 7 says in its header when and by what it was saved, and in a save of a running game which entities have started.
func TestFormat7WithAllOfItsKeys(t *testing.T) {
	m, err := readMap(strings.NewReplacer(
		"  category: Map\n", "  category: Save\n  engineVersion: 1.2.3\n  forkId: \"\"\n  forkVersion: \"\"\n  time: 02/03/2026 04:05:06\n  entityCount: 5\n",
		"  - uid: 3\n", "  - uid: 3\n    mapInit: true\n    paused: true\n",
		"    - type: Map\n", "    - type: Map\n      mapPaused: True\n",
	).Replace(sample(t, "outpost.yml")) + "...\n")
	require.NoError(t, err)
	w := newWorld()
	spawned, err := m.Spawn(w, makeUp)
	require.NoError(t, err)
	assert.Len(t, spawned.Entities, 5)
	assert.True(t, ecs.StoreOf[ecs.Map](w).Has(spawned.Entities[1]))
	assert.Contains(t, texts(spawned.Skipped), "m.yml:48: Map.mapPaused")
}

func TestReadMapRefuses(t *testing.T) {
	good := sample(t, "outpost.yml")
	for _, c := range []struct {
		old, text, message string
		kind               error
	}{
		{"format: 7", "format: 8", "m.yml:2: unsupported version 8", prototype.ErrVersion},
		{"format: 7", "format: 2", "formats 3 to 7", prototype.ErrVersion},
		{"version: 7", "version: 8", "of a chunk", prototype.ErrVersion},
		{"version: 7", "version: 6", "the tiles take 28 bytes", nil},
		{"size: 2", "size: 2000000000", "cells", prototype.ErrLimit},
		{"size: 2", "size: 4096", "the tiles take 28 bytes", nil},
		{"size: 2", "size: 0", "1 or more", nil},
		{"ind: 0,0", "ind: 2000000000,0", "further than", prototype.ErrLimit},
		{"ind: 0,0", "ind: -1,-1", "chunk -1,-1", prototype.ErrDuplicate},
		{"tiles: ", "tiles: _", "not base64", nil},
		{"  3: Plating\n", "", "tile 3 at 1,0", prototype.ErrUnknown},
		{"      chunks:", "      tileSize: 2\n      chunks:", "2 units wide", nil},
		{"uid: 4", "uid: 3", "first on line 15", prototype.ErrDuplicate},
		{"parent: 1", "parent: 3", "its own ancestor", prototype.ErrCycle},
		{"parent: 1", "parent: 9", "parent 9", prototype.ErrUnknown},
		{"pos: 1.5,0.5", "pos: 1,5,0,5", "m.yml:19: expected 2 numbers", nil},
		{"pos: 1.5,0.5", "pos: 1e20,0", "further than", prototype.ErrLimit},
		{"missingComponents", "missing", `key "missing"`, prototype.ErrUnknown},
		{"nullspace: [5]", "nullspace: [6]", "no such entity", prototype.ErrUnknown},
		{"maps: [1]\n", "maps:\n" + aliasBomb("  "), "aliases stand for more", prototype.ErrLimit},
		{"grids: [2]", "grids: [{chunks: []}]", "not a list of uids", prototype.ErrVersion},
		{good, "# nothing", "the file is empty", nil},
		{good, good + "---\n" + good, "a second starts here", nil},
		{good, "entities: [{uid: 1}]", "package ecs/prototype", nil},
		{good, sample(t, "Prototypes/doors.yml"), "Load of package kit/robust", prototype.ErrRobust},
		{good, "<?xml version=\"1.0\"?>\n<map width=\"1\" tilewidth=\"8\"/>", "kit/tiles/tiled", prototype.ErrTiled},
	} {
		_, err := readMap(strings.Replace(good, c.old, c.text, 1))
		requireFault(t, err, c.message, c.kind)
	}
}

func TestAFailedSpawnLeavesTheWorldAsItWas(t *testing.T) {
	good, errTile := sample(t, "outpost.yml"), errors.New("no such tile")
	w := newWorld()
	spawn := func(text, layer string, tile func(robust.Tile) (Tile, error)) error {
		m, err := readMap(text)
		require.NoError(t, err)
		m.Layers[0].Name = layer
		_, err = robust.SpawnWithTiles(w, m, makeUp, tiles.Of[Terrain](w), tile)
		assert.Zero(t, w.Len())
		return err
	}
	requireFault(t, spawn(strings.Replace(good, "2m", "soon", 1), "floor", toTile), "m.yml:22: uid 3: Door: CloseTime: expected a time span", nil)
	requireFault(t, spawn(strings.Replace(good, "[3, ", "[33, ", 1), "floor", toTile), "uid 33", prototype.ErrUnknown)
	requireFault(t, spawn(good, "floor", func(robust.Tile) (Tile, error) { return Tile{}, errTile }), `tile "FloorSteel" at 0,0`, errTile)
	requireFault(t, spawn(good, strings.Repeat("x", 200), toTile), "name of a layer", tiles.ErrInvalid)
}

func FuzzReadMap(f *testing.F) {
	f.Add(sample(f, "outpost.yml"))
	f.Add(`{meta: {format: 3}, tilemap: {0: A}, entities: [{uid: 0, type: A, components: [{type: MapGrid, chunks: {a: {ind: 1x1, size: 1, tiles: AAAAAA==}}}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := readMap(text)
		if err != nil {
			require.ErrorAs(t, err, new(*prototype.Error))
			return
		}
		w := newWorld()
		store := tiles.Of[Terrain](w)
		if _, err := robust.SpawnWithTiles(w, m, makeUp, store, toTile); err != nil {
			require.Zero(t, w.Len())
			return
		}
		require.Equal(t, m.TileCount(), countTiles(store))
	})
}

func countTiles(store *tiles.Store[Tile]) (count int) {
	for layer := range store.Layers() {
		for range layer.All() {
			count++
		}
	}
	return count
}
