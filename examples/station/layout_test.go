package main

import (
	"compress/gzip"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
)

func openMap(t *testing.T, file string) *host {
	t.Helper()
	h, err := (&hostFlags{mapFile: file}).open(tickwire.ServerConfig{Addr: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}, 1)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, h.server.Close("")) })
	return h
}

func TestATiledMapHasWallsAndDoors(t *testing.T) {
	t.Parallel()
	const cell = `{"width": 4, "height": 1, "tilewidth": 16, "tileheight": 16, "orientation": "orthogonal",
		"tilesets": [{"firstgid": 1, "name": "deck", "tilecount": 2, "tiles": [{"id": 1, "type": "Wall"}]}],
		"layers": [{"type": "tilelayer", "name": "Ground", "width": 4, "height": 1, "data": [2, 1, 0, 0]},
			{"type": "objectgroup", "name": "Things", "objects": [{"id": 1, "type": "Airlock", "x": 32, "y": 0, "width": 16, "height": 16}]}]}`
	for _, name := range []string{"cell.tmj", "cell.json"} {
		h := openMap(t, writeFile(t, name, cell))
		w, player := h.server.World(), h.station.SpawnPlayer("prisoner")
		assert.Equal(t, 2, game.CountTiles(w))
		for way, want := range map[int8]float64{-1: 1 + 20.0/64, 1: 2 - 20.0/64} {
			for range game.TickRate {
				game.Move(w, player, game.Input{X: way})
			}
			assert.InDelta(t, 0, w.WorldTransform(player).Pos.Sub(ecs.Vec2{X: want, Y: -0.5}).Len(), 1e-9)
		}
	}
}

func TestRobustsBoxLoadsAsItsCSVDoes(t *testing.T) {
	t.Parallel()
	data := os.Getenv("TICKWIRE_TESTDATA")
	if data == "" {
		t.Skip("TICKWIRE_TESTDATA does not name the folder with robust/box.yml.gz")
	}
	packed, err := os.Open(filepath.Join(data, "robust", "box.yml.gz"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, packed.Close()) }()
	unpacked, err := gzip.NewReader(packed)
	require.NoError(t, err)
	text, err := io.ReadAll(unpacked)
	require.NoError(t, err)

	box, csv := openMap(t, writeFile(t, "box.yml", string(text))), openMap(t, filepath.Join(data, "ss14-box.csv"))
	w, want := box.server.World(), csv.server.World()
	assert.Len(t, box.layout.positions, 27713)
	assert.Equal(t, 17080, game.CountTiles(w))
	assert.InDelta(t, csv.layout.centroid()[0], box.layout.centroid()[0], 0.001)
	assert.Equal(t, ecs.StoreOf[game.Structure](want).Len(), ecs.StoreOf[game.Structure](w).Len())
	assert.Zero(t, ecs.StoreOf[game.Shuttle](w).Len())
}
