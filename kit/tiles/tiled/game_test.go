package tiled_test

import (
	"errors"
	"fmt"
	"image/color"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/tiled"
)

type (
	Solid  struct{}
	Health struct{ Max, Current int }
	Chest  struct{ Items map[string]int }
	Button struct{ Target ecs.Entity }
	Door   struct {
		Title  string
		Delay  time.Duration
		Access []string
		Tint   color.NRGBA
		Exit   ecs.Vec2
		Side   Side
		Keys   []ecs.Entity
	}
)

// Side is an enum.
type Side int

func (s *Side) UnmarshalText(text []byte) error {
	if string(text) != "Right" {
		return errors.New("no such side")
	}
	*s = 1
	return nil
}

type Tile struct {
	Picture int
	Wall    bool
}

type Terrain struct{ tiles.Chunk[Tile] }

func toTile(t tiled.Tile) (Tile, error) { return Tile{t.ID + 1, t.Class == "Wall"}, nil }

func newWorld() *ecs.World {
	w := ecs.NewWorld()
	var o ecs.TypeOptions
	err := errors.Join(ecs.Register[Solid](w, "Solid", o), ecs.Register[Health](w, "Health", o),
		ecs.Register[Chest](w, "Chest", o), ecs.Register[Button](w, "Button", o), ecs.Register[Door](w, "Door", o))
	if err != nil {
		panic(err)
	}
	return w
}

// makeUp gives every class a prototype that is solid.
func makeUp(class string) (*ecs.Prototype, error) {
	p := ecs.NewPrototype(class)
	ecs.Provide(p, Solid{})
	return p, nil
}

// samples returns the files under testdata, to be changed.
func samples(t testing.TB) fstest.MapFS {
	files, dir := fstest.MapFS{}, os.DirFS("testdata")
	names, err := fs.Glob(dir, "*/*.t*")
	require.NoError(t, err)
	for _, name := range names {
		data, err := fs.ReadFile(dir, name)
		require.NoError(t, err)
		files[name] = &fstest.MapFile{Data: data}
	}
	return files
}

// edited returns the samples with one change to one of them.
func edited(t testing.TB, name, old, text string) fstest.MapFS {
	files := samples(t)
	require.Contains(t, string(files[name].Data), old)
	files[name].Data = []byte(strings.Replace(string(files[name].Data), old, text, 1))
	return files
}

func readText(text string) (*tiled.Map, error) {
	return tiled.ReadMap(fstest.MapFS{"m": {Data: []byte(text)}}, "m")
}

func xmlMap(attributes, content string) string {
	return `<map orientation="orthogonal" tilewidth="8" tileheight="8" ` + attributes + `><tileset firstgid="1" name="set"/>` + content + `</map>`
}

// describe writes out all that was read from a map, but for the types of a class's members, which JSON lacks.
func describe(m *tiled.Map) string {
	var out strings.Builder
	fmt.Fprintln(&out, m.TileWidth, m.TileHeight, describeProperties(m.Properties))
	for _, l := range m.Layers {
		fmt.Fprintln(&out, l.Name, l.Class, l.Visible, l.Offset, describeProperties(l.Properties))
		for t := range l.Tiles() {
			fmt.Fprintln(&out, describeTile(&t))
		}
	}
	for _, o := range m.Objects {
		fmt.Fprintf(&out, "%d %q %q %q %s %.3f %.4f %.3f %.3f %q %v %s %s\n", o.ID, o.Name, o.Class, o.Layer, o.Shape, o.Pos, o.Angle, o.Size,
			o.Points, o.Text, o.Visible, describeTile(o.Tile), describeProperties(o.Properties))
	}
	return out.String()
}

func describeTile(t *tiled.Tile) string {
	if t == nil {
		return "-"
	}
	return fmt.Sprintln(t.Cell, t.Layer, t.Tileset, t.ID, t.Class, t.FlipHorizontal, t.FlipVertical, t.FlipDiagonal, describeProperties(t.Properties))
}

func describeProperties(list tiled.Properties) (text string) {
	for _, p := range list {
		text += fmt.Sprintf("%q=%q(%s)", p.Name, p.Value, describeProperties(p.Members))
	}
	return text
}

func countTiles(store *tiles.Store[Tile]) (count int) {
	for layer := range store.Layers() {
		for range layer.All() {
			count++
		}
	}
	return count
}

// requireFault checks that an error has a place, a message and, unless kind is nil, a cause.
func requireFault(t *testing.T, err error, message string, kind error) {
	t.Helper()
	require.ErrorContains(t, err, message)
	require.ErrorAs(t, err, new(*prototype.Error))
	if kind != nil {
		require.ErrorIs(t, err, kind)
	}
}
