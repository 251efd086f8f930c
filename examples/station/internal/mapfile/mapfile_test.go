package mapfile_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/host"
	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
)

func openMap(t *testing.T, file string) *host.Host {
	t.Helper()
	return stationtest.Open(t, stationtest.HostConfig(file))
}

func TestATiledMapHasWallsAndDoors(t *testing.T) {
	t.Parallel()
	const cell = `{"width": 4, "height": 1, "tilewidth": 16, "tileheight": 16, "orientation": "orthogonal",
		"tilesets": [{"firstgid": 1, "name": "deck", "tilecount": 2, "tiles": [{"id": 1, "type": "Wall"}]}],
		"layers": [{"type": "tilelayer", "name": "Ground", "width": 4, "height": 1, "data": [2, 1, 0, 0]},
			{"type": "objectgroup", "name": "Things", "objects": [{"id": 1, "type": "Airlock", "x": 32, "y": 0, "width": 16, "height": 16}]}]}`
	for _, name := range []string{"cell.tmj", "cell.json"} {
		h := openMap(t, stationtest.WriteFile(t, name, cell))
		w, player := h.Server.World(), h.Station.SpawnPlayer("prisoner")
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
	packed, err := os.Open(stationtest.DataFile(t, "robust/box.yml.gz"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, packed.Close()) }()
	unpacked, err := gzip.NewReader(packed)
	require.NoError(t, err)
	text, err := io.ReadAll(unpacked)
	require.NoError(t, err)

	box, csv := openMap(t, stationtest.WriteFile(t, "box.yml", string(text))), openMap(t, stationtest.DataFile(t, "ss14-box.csv"))
	w, want := box.Server.World(), csv.Server.World()
	assert.Len(t, box.Map.Positions, 27713)
	assert.Equal(t, 17080, game.CountTiles(w))
	assert.InDelta(t, csv.Map.Centroid()[0], box.Map.Centroid()[0], 0.001)
	assert.Equal(t, ecs.StoreOf[game.Structure](want).Len(), ecs.StoreOf[game.Structure](w).Len())
	assert.Zero(t, ecs.StoreOf[game.Shuttle](w).Len())
}

func TestErrorsAboutATiledMapGiveWholePaths(t *testing.T) {
	t.Parallel()
	const start = `{"width": 1, "height": 1, "tilewidth": 16, "tileheight": 16, "orientation": "orthogonal", `
	dir := t.TempDir()
	path := func(name string) string { return filepath.Join(dir, name) }
	for name, text := range map[string]string{
		"broken.tmj":         "{",
		"broken.tsj":         "{",
		"lost-tileset.tmj":   start + `"layers": [], "tilesets": [{"firstgid": 1, "source": "lost.tsj"}]}`,
		"broken-tileset.tmj": start + `"layers": [], "tilesets": [{"firstgid": 1, "source": "broken.tsj"}]}`,
		"bad-field.tmj": start + `"layers": [{"type": "objectgroup", "name": "Things", "objects": [{"id": 1, "type": "Airlock",
			"properties": [{"name": "Door.Open", "type": "string", "value": "ajar"}]}]}]}`,
		"warning.tmj": start + `"layers": [{"type": "hologram", "name": "Sky"}]}`,
	} {
		require.NoError(t, os.WriteFile(path(name), []byte(text), 0o600))
	}

	for file, want := range map[string][]string{
		"lost.tmj":           {"can't read the map: open " + path("lost.tmj")},
		"broken.tmj":         {"can't read the map: " + path("broken.tmj")},
		"lost-tileset.tmj":   {"can't read the map: " + path("lost-tileset.tmj"), "open " + path("lost.tsj")},
		"broken-tileset.tmj": {"can't read the map: " + path("broken.tsj")},
		"bad-field.tmj":      {"can't load the map: " + path("bad-field.tmj")},
	} {
		_, err := host.Open(stationtest.HostConfig(path(file)))
		for _, text := range want {
			assert.ErrorContains(t, err, text)
		}
	}
	warnings := openMap(t, path("warning.tmj")).Map.Warnings
	require.NotEmpty(t, warnings)
	assert.Equal(t, path("warning.tmj"), warnings[0].File)
}
