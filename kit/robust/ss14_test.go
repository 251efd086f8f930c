package robust_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/robust"
	"github.com/tickwire/tickwire/kit/tiles"
)

// outside returns one of Space Station 14's files, unpacked.
func outside(t testing.TB, name string) []byte {
	dir := os.Getenv("TICKWIRE_TESTDATA")
	if dir == "" {
		t.Skip("TICKWIRE_TESTDATA does not name the folder that holds Space Station 14's files")
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	if strings.HasSuffix(name, ".gz") {
		r, err := gzip.NewReader(bytes.NewReader(data))
		require.NoError(t, err)
		data, err = io.ReadAll(r)
		require.NoError(t, err)
	}
	return data
}

func ss14Prototypes(t testing.TB) fstest.MapFS {
	files := fstest.MapFS{}
	archive := tar.NewReader(bytes.NewReader(outside(t, "robust/prototypes.tar.gz")))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		if header.Typeflag == tar.TypeReg {
			data, err := io.ReadAll(archive)
			require.NoError(t, err)
			files[header.Name] = &fstest.MapFile{Data: data}
		}
	}
}

func TestSpaceStation14(t *testing.T) {
	files := ss14Prototypes(t)
	library, skipped, err := robust.Load(newWorld(), files)
	require.NoError(t, err)
	require.Len(t, slices.Collect(library.All()), 7124)
	assert.True(t, slices.ContainsFunc(skipped, func(s prototype.Skipped) bool { return s.Component == "Airlock" && s.Field == "" }))

	bat := provided[MeleeWeapon](t, library, "MobBat").Damage
	assert.Equal(t, map[string]float64{"Piercing": 5}, bat.Types)
	assert.Empty(t, bat.Groups)

	t.Run("every prototype agrees with the model", func(t *testing.T) {
		m := model{}
		for _, file := range files {
			m.read(t, file.Data)
		}
		require.Len(t, m, 7615)
		for p := range library.All() {
			id := p.Name()
			require.Equal(t, m.find(id, "Physics", "type") != nil, ecs.Provided[Physics](p) != nil, id)
			require.Equal(t, winner[string](t, m, id, "Physics", "bodyType"), orZero[Physics](p).BodyType, id)
			require.Equal(t, winner[string](t, m, id, "Sprite", "sprite"), orZero[Sprite](p).Sprite, id)
			require.Equal(t, winner[bool](t, m, id, "Transform", "anchored"), orZero[TransformFlags](p).Anchored, id)
			require.Equal(t, m.tags(t, id), orZero[Tag](p).Tags, id)
			damage := winner[map[string]map[string]float64](t, m, id, "MeleeWeapon", "damage")
			require.Equal(t, damage["types"], orZero[MeleeWeapon](p).Damage.Types, id)
			require.Equal(t, damage["groups"], orZero[MeleeWeapon](p).Damage.Groups, id)
		}
	})

	for name, want := range map[string]struct{ entities, tiles int }{"box.yml.gz": {27713, 17080}, "escape_pod_small.yml": {29, 12}} {
		m, err := robust.ReadMap(name, bytes.NewReader(outside(t, "robust/"+name)))
		require.NoError(t, err)
		assert.Equal(t, want.tiles, m.TileCount())
		for _, lookup := range []func(string) (*ecs.Prototype, error){library.Lookup, makeUp} {
			w := newWorld()
			spawned, err := robust.SpawnWithTiles(w, m, lookup, tiles.Of[Terrain](w), toTile)
			require.NoError(t, err)
			assert.Len(t, spawned.Entities, want.entities)
			assert.Equal(t, want.tiles, countTiles(tiles.Of[Terrain](w)))
		}
	}
}

func orZero[T any](p *ecs.Prototype) (value T) {
	if c := ecs.Provided[T](p); c != nil {
		return *c
	}
	return value
}

// The CSV file was made from the same map by another program. The walls show that tiles and entities agree on where things are.
func TestBoxAgreesWithItsCSV(t *testing.T) {
	m, err := robust.ReadMap("box.yml", bytes.NewReader(outside(t, "robust/box.yml.gz")))
	require.NoError(t, err)
	csv, err := prototype.ReadMap("box.csv", bytes.NewReader(outside(t, "ss14-box.csv")))
	require.NoError(t, err)
	want := map[prototype.UID]prototype.Row{}
	for _, row := range csv.Rows {
		want[row.UID] = row
	}
	type place struct {
		grid prototype.UID
		cell tiles.Cell
	}
	floored := map[place]bool{}
	for _, layer := range m.Layers {
		for tile := range layer.Tiles() {
			floored[place{layer.Parent, tile.Cell}] = true
		}
	}
	turned, walls := 0, 0
	for _, row := range m.Rows {
		other := want[row.UID]
		require.Equal(t, other.Proto, row.Proto)
		require.Equal(t, other.Parent, row.Parent)
		require.InDelta(t, 0, other.Pos.Sub(row.Pos).Len(), 0.01, "uid %d", row.UID)
		if row.Angle != 0 {
			turned++
		}
		if row.Proto == "WallSolid" {
			walls++
			require.True(t, floored[place{row.Parent, tiles.CellAt(row.Pos)}], "the wall %d stands on no tile", row.UID)
		}
	}
	assert.Equal(t, 5494, turned)
	assert.Greater(t, walls, 1000)
}

func BenchmarkLoadSpaceStation14(b *testing.B) {
	dir := b.TempDir()
	require.NoError(b, os.CopyFS(dir, ss14Prototypes(b)))
	w := newWorld()
	for b.Loop() {
		_, _, err := robust.Load(w, os.DirFS(dir))
		require.NoError(b, err)
	}
}

func BenchmarkReadAndSpawnBox(b *testing.B) {
	data := outside(b, "robust/box.yml.gz")
	for b.Loop() {
		m, err := robust.ReadMap("box.yml", bytes.NewReader(data))
		require.NoError(b, err)
		w := newWorld()
		_, err = robust.SpawnWithTiles(w, m, makeUp, tiles.Of[Terrain](w), toTile)
		require.NoError(b, err)
	}
}
