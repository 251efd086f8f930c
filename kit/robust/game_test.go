package robust_test

import (
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/robust"
	"github.com/tickwire/tickwire/kit/tiles"
)

// These components have the names of Space Station 14's, and some of their fields.
type (
	MetaData       struct{ Name, Desc string }
	TransformFlags struct{ Anchored, NoRot bool }
	Switch         struct{ Targets []ecs.Entity }
	Tag            struct {
		Tags []string `robust:"merge"`
	}
	Sound struct {
		Class            string `robust:"type"`
		Path, Collection string
	}
	Door struct {
		CloseTime time.Duration
		Swing     float64 `robust:"angle"`
		Sound     *Sound
	}
	MeleeWeapon struct {
		Damage struct{ Types, Groups map[string]float64 }
		Angle  float64 `robust:"angle"`
	}
	Sprite struct {
		Sprite, State, DrawDepth string
		Scale, Offset            ecs.Vec2
		Layers                   []struct {
			Sprite, State string
			Map           []string
			Visible       bool
		}
	}
	PointLight struct {
		Color          color.NRGBA
		Radius, Energy float32
		Enabled        bool
	}
	Physics  struct{ BodyType string }
	Fixtures struct {
		Fixtures map[string]struct {
			Shape struct {
				Class  string `robust:"type"`
				Bounds [4]float64
				Radius float64
			}
			Density     float64
			Mask, Layer []string
		}
	}
	DeviceList struct{ Devices []ecs.Entity }
	UseDelay   struct{ Delay time.Duration }
)

// Sample has a field for each way to write a value.
type Sample struct {
	Vec    ecs.Vec2
	Cell   tiles.Cell
	Box    [4]float32
	Arcs   []float64 `robust:"angle"`
	Number float64
	Span   time.Duration
	Colour color.NRGBA
	Tint   color.RGBA
	Slots  Slot
	ByKey  map[Slot]int
	ByCell map[tiles.Cell]int
	Sound  Sound
	Who    ecs.Entity
	Gains  map[string]int `robust:"merge"`
	Wrong  int            `robust:"merge"`
}

// Slot is a set of flags.
type Slot uint8

func (s *Slot) UnmarshalText(text []byte) error {
	at := slices.Index([]string{"head", "back", "belt"}, strings.ToLower(string(text)))
	if at < 0 {
		return fmt.Errorf("no slot is called %q", text)
	}
	*s = 1 << at
	return nil
}

type Tile struct {
	Name    string
	Variant uint8
}

type Terrain struct{ tiles.Chunk[Tile] }

func toTile(t robust.Tile) (Tile, error) { return Tile{t.Name, t.Variant}, nil }

func register[T any](w *ecs.World, name string) {
	if err := ecs.Register[T](w, name, ecs.TypeOptions{}); err != nil {
		panic(err)
	}
}

func newWorld() *ecs.World {
	w := ecs.NewWorld()
	register[MetaData](w, "MetaData")
	register[TransformFlags](w, "TransformFlags")
	register[Switch](w, "Switch")
	register[Tag](w, "Tag")
	register[Door](w, "Door")
	register[MeleeWeapon](w, "MeleeWeapon")
	register[Sprite](w, "Sprite")
	register[PointLight](w, "PointLight")
	register[Physics](w, "Physics")
	register[Fixtures](w, "Fixtures")
	register[DeviceList](w, "DeviceList")
	register[UseDelay](w, "UseDelay")
	register[Sample](w, "Sample")
	return w
}

func load(w *ecs.World, text string) (*prototype.Library, []prototype.Skipped, error) {
	return robust.Load(w, fstest.MapFS{"p.yml": {Data: []byte(text)}})
}

func provided[T any](t testing.TB, library *prototype.Library, name string) T {
	p, err := library.Lookup(name)
	require.NoError(t, err)
	c := ecs.Provided[T](p)
	require.NotNil(t, c)
	return *c
}

func makeUp(name string) (*ecs.Prototype, error) { return ecs.NewPrototype(name), nil }

func texts(skipped []prototype.Skipped) (list []string) {
	for _, s := range skipped {
		list = append(list, s.String())
	}
	return list
}

func sample(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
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

// aliasBomb returns the lines of a mapping whose last value stands for a billion.
func aliasBomb(indent string) string {
	text := indent + "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 9; i++ {
		text += fmt.Sprintf("%sa%d: &a%[2]d [%s]\n", indent, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	return text
}
