package tiled_test

import (
	"fmt"
	"io/fs"
	"math"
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
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/tiled"
)

const (
	townXML  = "maps/town.tmx"
	townJSON = "maps/town.tmj"
)

func readTown(t testing.TB, name string) *tiled.Map {
	m, err := tiled.ReadMap(os.DirFS("testdata"), name)
	require.NoError(t, err)
	return m
}

func assertNear(t *testing.T, x, y float64, got ecs.Vec2) {
	t.Helper()
	assert.InDelta(t, 0, got.Sub(ecs.Vec2{X: x, Y: y}).Len(), 1e-9, "want %v,%v, got %v", x, y, got)
}

func TestXMLAndJSONAgree(t *testing.T) {
	assert.Equal(t, describe(readTown(t, townXML)), describe(readTown(t, townJSON)))
}

func TestLayers(t *testing.T) {
	m := readTown(t, townXML)
	assert.Equal(t, 6, m.TileCount())
	ground := slices.Collect(m.Layers[0].Tiles())
	assert.Equal(t, "3", ground[1].Properties.Get("height").Value)
	for i := range ground {
		ground[i].Properties = nil
	}
	assert.Equal(t, []tiled.Tile{
		{Cell: tiles.Cell{X: 0, Y: 0}, Layer: "Ground", Tileset: "ground"},
		{Cell: tiles.Cell{X: 1, Y: 0}, Layer: "Ground", Tileset: "ground", ID: 1, Class: "Wall"},
		{Cell: tiles.Cell{X: 0, Y: 1}, Layer: "Ground", Tileset: "ground", ID: 1, Class: "Wall", FlipHorizontal: true, FlipDiagonal: true},
		{Cell: tiles.Cell{X: 1, Y: 1}, Layer: "Ground", Tileset: "ground", FlipVertical: true}, // and the bit for hexagons
		{Cell: tiles.Cell{X: 2, Y: 1}, Layer: "Ground", Tileset: "props"},
	}, ground)

	roof := m.Layers[1]
	assert.Equal(t, []tiled.Tile{{Cell: tiles.Cell{X: 3, Y: -1}, Layer: "House/Roof", Tileset: "ground", ID: 3}}, slices.Collect(roof.Tiles()))
	assert.False(t, roof.Visible)
	assertNear(t, 0, -0.25, roof.Offset)
	require.Len(t, m.Warnings, 1)
	assert.EqualError(t, m.Warnings[0], `maps/town.tmx:15: the layer "House/Roof" is offset by part of a tile, which moves no cell`)
}

func TestObjects(t *testing.T) {
	objects := readTown(t, townXML).Objects
	chest, door, button, patrol, turned, plainChest := objects[0], objects[1], objects[2], objects[3], objects[4], objects[5]

	assertNear(t, 4, 1.5, chest.Pos) // anchored at the middle of its foot, in a layer and a group with offsets
	assert.Equal(t, []string{"chest", "Chest", "House/Inside"}, []string{chest.Name, chest.Class, chest.Layer})
	assert.True(t, chest.Tile.FlipHorizontal)
	assert.Equal(t, "props", plainChest.Tile.Tileset, "a template's gid counts from its own tileset")
	assert.Equal(t, 5, plainChest.Tile.ID)

	assertNear(t, 0.5, 1, door.Pos) // a quarter turn clockwise about its top left corner swings it down and to the left
	assertNear(t, 2, 1, door.Size)
	assert.InDelta(t, math.Pi/2, door.Angle, 1e-12)
	assert.Equal(t, "Café door", door.Name)

	assertNear(t, 0.25, 0.5, button.Pos)
	assert.Equal(t, tiled.Point, button.Shape)
	assert.Equal(t, []ecs.Vec2{{}, {X: 2, Y: -0.5}}, patrol.Points)
	assertNear(t, -0.5, 1.5, turned.Pos) // about its bottom left corner, with the size of its tile
}

func TestAnObjectTakesItsTemplatesSizeUnlessItHasBothSides(t *testing.T) {
	for attributes, want := range map[string]ecs.Vec2{`width="64" height="48"`: {X: 4, Y: 3}, `width="64" height="0"`: {X: 2, Y: 1}, `height="48"`: {X: 2, Y: 1}} {
		m, err := tiled.ReadMap(edited(t, townXML, `name="Café door"`, attributes), townXML)
		require.NoError(t, err)
		assert.Equal(t, want, m.Objects[1].Size, attributes)
	}
}

func TestTextBeforeTheMapIsNamed(t *testing.T) {
	for _, line := range []string{"// the town", "```json"} {
		_, err := tiled.ReadMap(edited(t, townJSON, "{", line+"\n{"), townJSON)
		requireFault(t, err, fmt.Sprintf("which is XML or JSON: it starts with %q", line), nil)
	}
}

func TestTurnedObjectsOnTilesThatAreNotSquare(t *testing.T) {
	m, err := readText(`<map orientation="orthogonal" tilewidth="32" tileheight="16"><objectgroup>
		<object x="64" y="0" width="64" height="32" rotation="90"/>
		<object x="32" y="16" rotation="30"><polyline points="0,0 64,0 0,32"/></object></objectgroup></map>`)
	require.NoError(t, err)
	door, path := m.Objects[0], m.Objects[1]
	assertNear(t, 1.5, 2, door.Pos) // it covers the four cells of column 1
	assertNear(t, 4, 1, door.Size)
	assert.InDelta(t, math.Pi/2, door.Angle, 1e-12)
	at := ecs.Transform{Pos: path.Pos, Angle: path.Angle}
	assertNear(t, 1+math.Sqrt(3), 3, at.Apply(path.Points[1]))
	assertNear(t, 0.5, 1+math.Sqrt(3), at.Apply(path.Points[2]))
}

func TestFlipYMirrorsTilesAndObjectsAlike(t *testing.T) {
	m, flipped := readTown(t, townXML), readTown(t, townXML)
	flipped.FlipY()
	for i, layer := range m.Layers {
		mirrored := slices.Collect(flipped.Layers[i].Tiles())
		for j, tile := range slices.Collect(layer.Tiles()) {
			at := tile.Cell.Centre().Add(layer.Offset)
			assertNear(t, at.X, -at.Y, mirrored[j].Cell.Centre().Add(flipped.Layers[i].Offset))
		}
	}
	for i, o := range m.Objects {
		f := flipped.Objects[i]
		corner := ecs.Transform{Pos: o.Pos, Angle: o.Angle}.Apply(ecs.Vec2{X: 1, Y: 2})
		assertNear(t, corner.X, -corner.Y, ecs.Transform{Pos: f.Pos, Angle: f.Angle}.Apply(ecs.Vec2{X: 1, Y: -2}))
	}
	assertNear(t, 2, 0.5, flipped.Objects[3].Points[1])
}

func TestOddButValidMaps(t *testing.T) {
	layer := `<layer name="%s" width="1" height="1"><data><tile gid="7"/></data></layer>`
	m, err := readText(xmlMap("", fmt.Sprintf(layer+layer+layer, "A", "A#2", "A")+
		`<imagelayer/><objectgroup><object x="1"/><object id="4"><text>hi</text></object><object width="8" height="16"><ellipse/></object></objectgroup>`))
	require.NoError(t, err)
	assert.Equal(t, "A#3", m.Layers[2].Name)
	assert.Len(t, m.Warnings, 1)
	assert.Equal(t, []prototype.UID{5, 4, 6}, []prototype.UID{m.Objects[0].ID, m.Objects[1].ID, m.Objects[2].ID})
	assert.Equal(t, "hi", m.Objects[1].Text)
	assertNear(t, 0.5, 1, m.Objects[2].Pos)

	m, err = readText(xmlMap(`infinite="1"`, `<layer width="30" height="20"><data encoding="csv"/></layer>`))
	require.NoError(t, err)
	assert.Zero(t, m.TileCount())

	m, err = tiled.ReadMap(edited(t, townXML, "1,2,0,", "1,2,8,"), townXML)
	require.NoError(t, err)
	require.ErrorContains(t, m.Warnings[0], `tile 3 is past the end of the tileset "props"`)

	m, err = tiled.ReadMap(edited(t, townJSON, "[1, 2, 0,", "[1.0, 2.0, 0.0,"), townJSON)
	require.NoError(t, err)
	assert.Equal(t, describe(readTown(t, townJSON)), describe(m))

	files := edited(t, townXML, "../tilesets/ground.tsx", "..\\tilesets\\pre\u0301.tsx")
	files["tilesets/pre\u0301.tsx"] = files["tilesets/ground.tsx"]
	_, err = tiled.ReadMap(files, "./"+townXML)
	require.NoError(t, err)
}

func TestReadMapRefuses(t *testing.T) {
	for _, c := range []struct {
		file, old, text, message string
		kind                     error
	}{
		{townXML, "orthogonal", "isometric", `town.tmx:2: unsupported orientation "isometric"`, tiled.ErrOrientation},
		{townXML, ` tilewidth="16"`, "", "tilewidth is missing", nil},
		{townXML, `x="1600"`, `x="1,600"`, `town.tmx:48: x: expected a number`, nil},
		{townXML, `x="1600"`, `x="NaN"`, `x: expected a number`, nil},
		{townXML, `x="1600"`, `x="1" x="2"`, "duplicate x", prototype.ErrDuplicate},
		{townXML, `offsetx="32"`, `offsetx="1e300"`, "further than", prototype.ErrLimit},
		{townXML, `name="Ground"`, `name="Ground" x="4e9"`, "further than", prototype.ErrLimit},
		{townXML, "1,2,0,", "1,2,", "town.tmx:9: can't read 6 tiles: the data holds only 5", nil},
		{townXML, "1,2,0,", "1,2,0,0,", "more tiles than that", nil},
		{townXML, "1,2,0,", "1,-2,0,", `tile 2 is "-2"`, nil},
		{townXML, `"base64"`, `"base64" compression="lzma"`, `compression "lzma"`, prototype.ErrUnknown},
		{townXML, `"csv"`, `"hex"`, `encoding "hex"`, prototype.ErrUnknown},
		{townXML, `"Ground" width="3" height="2"`, `"Ground" width="2000000000" height="2000000000"`, "cells", prototype.ErrLimit},
		{townXML, `"Ground"`, `"` + strings.Repeat("g", 129) + `"`, "longer than 128", prototype.ErrLimit},
		{townXML, `firstgid="1"`, `firstgid="2"`, "no tileset holds it", prototype.ErrUnknown},
		{townXML, `firstgid="5"`, `firstgid="1"`, "firstgid 1", prototype.ErrDuplicate},
		{townXML, `<object id="5"`, `<object id="4"`, "first on line 48", prototype.ErrDuplicate},
		{townXML, `name="music"`, `name="tint"`, `property "tint"`, prototype.ErrDuplicate},
		{townXML, "ground.tsx", "lost.tsx", `town.tmx:6: can't read the tileset "../tilesets/lost.tsx"`, fs.ErrNotExist},
		{townXML, "../tilesets/ground.tsx", "../../ground.tsx", "leads out of the file system", fs.ErrInvalid},
		{townXML, "../tilesets/ground.tsx", "/tilesets/ground.tsx", "the path is absolute", fs.ErrInvalid},
		{townXML, "../tilesets/ground.tsx", `C:\ground.tsx`, "the path is absolute", fs.ErrInvalid},
		{townXML, "../tilesets/ground.tsx", "town.tmx", `expected a tileset of Tiled, found "map"`, nil},
		{townXML, "</map>", "", "invalid XML: unexpected EOF", nil},
		{townXML, "</map>", "</map><map/>", "expected one element", nil},
		{townXML, "</map>", strings.Repeat("<group>", 300), "nest more than", prototype.ErrLimit},
		{townXML, "<map ", `<!DOCTYPE map [<!ENTITY a "aaaa">]><map class="&a;" `, "invalid XML", nil},
		{townJSON, `"x": 1600`, `"x": [1600]`, "town.tmj:27: x: expected a single value", nil},
		{townJSON, `"x": 1600,`, `"x": 1600`, "town.tmj:27: invalid JSON", nil},
		{townJSON, "\n}", "\n}}", "more after the closing brace", nil},
		{townJSON, "\n}", "", "invalid JSON: unexpected", nil},
		{townJSON, `"width": 3, "height": 2, "data"`, `"width": 3, "height": 2, "tiles"`, "has no data", nil},
		{townJSON, `[{"name": "Health.max", "type": "int", "value": 1000}]`, `{"music": "a"}`, "before Tiled 1.2", prototype.ErrVersion},
		{townJSON, `"infinite": false`, `"a": ` + strings.Repeat("[", 300), "nest more than", prototype.ErrLimit},
		{"tilesets/props.tsj", `"bottom"`, `"under"`, `tilesets/props.tsj:1: unknown objectalignment "under"`, prototype.ErrUnknown},
		{"templates/chest.tx", `<object `, `<object template="chest.tx" `, "chest.tx:4: a template cannot have a template", nil},
	} {
		name := townXML
		if c.file == townJSON {
			name = townJSON
		}
		_, err := tiled.ReadMap(edited(t, c.file, c.old, c.text), name)
		requireFault(t, err, c.message, c.kind)
	}
	_, err := readText("meta:\n  format: 6\n")
	requireFault(t, err, "kit/robust", prototype.ErrRobust)
	_, err = readText(`{"jsonVersion": "1.5.3", "levels": []}`)
	requireFault(t, err, "LDtk", prototype.ErrLDtk)
}

func TestATemplateCountsForEachOfItsObjects(t *testing.T) {
	var properties strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&properties, `<property name="p%d"/>`, i)
	}
	_, err := tiled.ReadMap(fstest.MapFS{
		"t": {Data: []byte("<template><object><properties>" + properties.String() + "</properties></object></template>")},
		"m": {Data: []byte(xmlMap("", "<objectgroup>"+strings.Repeat(`<object template="t"/>`, 3000)+"</objectgroup>"))},
	}, "m")
	requireFault(t, err, "values", prototype.ErrLimit)
}

func TestTheEditorsExamples(t *testing.T) {
	dir := os.Getenv("TICKWIRE_TESTDATA")
	if dir == "" {
		t.Skip("TICKWIRE_TESTDATA does not name the folder that holds Tiled's example maps")
	}
	files := os.DirFS(filepath.Join(dir, "tiled"))
	for name, want := range map[string][5]int{ // width, height, layers, tiles, objects
		"desert.tmx":                     {40, 40, 1, 1600, 0},
		"orthogonal-outside.tmx":         {45, 31, 2, 1585, 29},
		"rpg/island.tmx":                 {58, 47, 3, 2876, 3},
		"sewers.tmx":                     {50, 50, 2, 2530, 0},
		"sticker-knight/map/sandbox.tmx": {79, 45, 0, 0, 114},
	} {
		m, err := tiled.ReadMap(files, name)
		require.NoError(t, err)
		assert.Empty(t, m.Warnings, name)
		w := newWorld()
		spawned, err := tiled.SpawnWithTiles(w, m, makeUp, tiles.Of[Terrain](w), toTile)
		require.NoError(t, err)
		assert.Equal(t, want, [5]int{m.Width, m.Height, len(m.Layers), countTiles(tiles.Of[Terrain](w)), len(spawned.Entities)}, name)
		assert.Equal(t, want[3], m.TileCount(), name)
	}
	for name, orientation := range map[string]string{"isometric_grass_and_water.tmx": `"isometric"`, "hexagonal-mini.tmx": `"hexagonal"`} {
		_, err := tiled.ReadMap(files, name)
		requireFault(t, err, orientation, tiled.ErrOrientation)
	}
}

// FuzzReadMap changes the map and one of the files that it names.
func FuzzReadMap(f *testing.F) {
	files := samples(f)
	f.Add(files[townXML].Data, files["templates/chest.tx"].Data)
	f.Add(files[townJSON].Data, files["templates/door.tj"].Data)
	for _, e := range encodings {
		f.Add([]byte(e.xml([]testChunk{{x: -2, width: 2, gids: []uint32{1, 0, 2, 3}}}, true)), []byte{})
	}
	f.Fuzz(func(t *testing.T, text, template []byte) {
		files[townXML].Data, files["templates/chest.tx"].Data = text, template
		m, err := tiled.ReadMap(files, townXML)
		if err != nil {
			require.ErrorAs(t, err, new(*prototype.Error))
			return
		}
		w := newWorld()
		if _, err := tiled.SpawnWithTiles(w, m, makeUp, tiles.Of[Terrain](w), toTile); err != nil {
			require.Zero(t, w.Len())
			return
		}
		require.Equal(t, m.TileCount(), countTiles(tiles.Of[Terrain](w)))
	})
}
