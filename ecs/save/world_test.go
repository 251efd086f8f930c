package save_test

import (
	"encoding/binary"
	"hash/crc32"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
)

type Locker struct {
	Locked  bool
	Keeper  ecs.Entity
	Labels  []string
	Display string `save:"-"`
	secret  int
}

type Lamp struct{ Watts int }

// Sprite is registered, but not saved.
type Sprite struct{ Layers []string }

func register[T any](t testing.TB, w *ecs.World, name string) *ecs.Store[T] {
	require.NoError(t, ecs.Register[T](w, name, ecs.TypeOptions{Save: true}))
	return ecs.StoreOf[T](w)
}

func newWorld(t testing.TB) *ecs.World {
	w := ecs.NewWorld()
	register[Locker](t, w, "Locker")
	register[Lamp](t, w, "Lamp")
	register[Sample](t, w, "Sample")
	require.NoError(t, ecs.Register[Sprite](w, "Sprite", ecs.TypeOptions{}))
	return w
}

func lockerPrototype() *ecs.Prototype {
	p := ecs.NewPrototype("Locker")
	ecs.Provide(p, Sprite{Layers: []string{"steel"}})
	ecs.Provide(p, Locker{Locked: true, Labels: []string{"new"}, Display: "idle", secret: 7})
	ecs.Provide(p, Lamp{Watts: 5})
	return p
}

func always(p *ecs.Prototype) save.Options {
	return save.Options{Prototypes: func(string) (*ecs.Prototype, error) { return p, nil }}
}

func saveWorld(t testing.TB, w *ecs.World) []byte {
	data, err := save.World(w)
	require.NoError(t, err)
	return data
}

func load(t testing.TB, w *ecs.World, data []byte, o save.Options) save.Loaded {
	loaded, err := save.Load(w, data, o)
	require.NoError(t, err)
	return loaded
}

// saveOf saves one entity that has v as its component "C".
func saveOf[T any](t testing.TB, v T) []byte {
	w := ecs.NewWorld()
	register[T](t, w, "C").Set(w.Spawn(), v)
	return saveWorld(t, w)
}

// loadAs loads what saveOf made, in a build where "C" is a T.
func loadAs[T any](t testing.TB, data []byte, o save.Options) (*T, save.Loaded, error) {
	w := ecs.NewWorld()
	store := register[T](t, w, "C")
	loaded, err := save.Load(w, data, o)
	if err != nil {
		require.Zero(t, w.Len())
		return nil, loaded, err
	}
	return store.Get(loaded.Roots[0]), loaded, nil
}

// frame wraps any bytes as the documented format does, with a correct checksum.
func frame(version byte, body string) []byte {
	data := []byte("\x94\xadtickwire save" + string([]byte{version}) + body)
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return binary.BigEndian.AppendUint32(append(data, 0xce), sum)
}

func TestKeysThatWouldLoadAsOneFailTheSaveAndNotTheLoad(t *testing.T) {
	type cell struct {
		X     int
		Owner *int
		layer int
	}
	type board struct{ Cells map[cell]int }
	w := ecs.NewWorld()
	require.NoError(t, ecs.Register[board](w, "Board", ecs.TypeOptions{Save: true}))
	cells := map[cell]int{{X: 1}: 1, {Owner: new(5)}: 2, {Owner: new(5)}: 3}
	ecs.StoreOf[board](w).Set(w.Spawn(), board{cells})
	loaded, err := save.Load(w, saveWorld(t, w), save.Options{})
	require.NoError(t, err)
	require.Len(t, ecs.StoreOf[board](w).Get(loaded.Roots[0]).Cells, 3)

	cells[cell{X: 1, layer: 2}] = 4
	_, err = save.World(w)
	require.ErrorIs(t, err, save.ErrUnsupported)
	require.ErrorContains(t, err, "Board.Cells")
}
