package save_test

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
)

func frozen(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/v1.save")
	require.NoError(t, err)
	return data
}

func TestVersion1(t *testing.T) {
	w := newWorld(t)
	loaded := load(t, w, frozen(t), always(lockerPrototype()))
	require.Empty(t, loaded.Skipped)
	require.Len(t, loaded.Entities, 3)
	space, grid, locker := loaded.Entities[0], loaded.Entities[1], loaded.Entities[2]
	require.True(t, ecs.StoreOf[ecs.Map](w).Has(space))
	require.True(t, ecs.StoreOf[ecs.Grid](w).Has(grid))
	require.Equal(t, space, w.Parent(grid))
	require.Equal(t, grid, w.Parent(locker))
	require.Equal(t, ecs.Transform{Pos: ecs.Vec2{X: 1.5, Y: -2}, Angle: 0.25}, w.WorldTransform(locker))
	require.Equal(t, &Locker{Keeper: grid, Labels: []string{"tools"}, Display: "idle", secret: 7}, ecs.StoreOf[Locker](w).Get(locker))
	require.Equal(t, fullSample(locker), *ecs.StoreOf[Sample](w).Get(locker))
	require.False(t, ecs.StoreOf[Lamp](w).Has(locker))
}

func TestASaveIsPlainMessagePack(t *testing.T) {
	data := saveOf(t, Lamp{Watts: 5})
	require.Equal(t, frame(1, "\x91\x81\xaacomponents\x81\xa1C\x81\xa5Watts\x05"), data)

	var parts []msgpack.RawMessage
	require.NoError(t, msgpack.Unmarshal(data, &parts))
	require.Len(t, parts, 4)

	require.Empty(t, load(t, ecs.NewWorld(), saveWorld(t, ecs.NewWorld()), save.Options{}).Entities)
}

func TestDamageIsDetected(t *testing.T) {
	data, w := frozen(t), newWorld(t)
	damaged := [][]byte{append(slices.Clone(data), '\n')}
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1 << (i % 8)
		damaged = append(damaged, data[:i], flipped)
	}
	for _, bad := range damaged {
		_, err := save.Load(w, bad, save.Options{})
		require.ErrorIs(t, err, save.ErrDamaged)
		_, err = save.Read(bytes.NewReader(bad))
		require.ErrorIs(t, err, save.ErrDamaged)
	}
	require.Zero(t, w.Len())
}

func TestNonsenseUnderAGoodChecksum(t *testing.T) {
	const keeper = "\x91\x81\xaacomponents\x81\xa6Locker\x81\xa6Keeper"
	for name, body := range map[string]string{
		"huge list":         "\xdd\xff\xff\xff\xff",
		"no list":           "\xc0",
		"two values":        "\x90\x90",
		"entity not a map":  "\x91\x01",
		"unknown key":       "\x91\x81\xa1?\x01",
		"own parent":        "\x91\x81\xa6parent\x01",
		"reference to 0":    keeper + "\xd6\x01\x00\x00\x00\x00",
		"reference too far": keeper + "\xd6\x01\xff\xff\xff\xff",
	} {
		_, err := save.Load(newWorld(t), frame(1, body), save.Options{})
		require.ErrorIs(t, err, save.ErrDamaged, name)
	}
}

func TestLaterVersion(t *testing.T) {
	_, err := save.Load(ecs.NewWorld(), frame(2, "\x80"), save.Options{})
	require.ErrorIs(t, err, save.ErrVersion)
}

func TestSkippedNamesAreSafeToPrint(t *testing.T) {
	loaded := load(t, ecs.NewWorld(), frame(1, "\x91\x81\xaacomponents\x81\xa2\x1b\n\x80"), save.Options{})
	require.Equal(t, []save.Skipped{{Path: `\x1b\n`, Count: 1}}, loaded.Skipped)
}

// FuzzLoad frames its input, since hardly any mutation would pass the checksum.
func FuzzLoad(f *testing.F) {
	data := frozen(f)
	f.Add(string(data[len(frame(1, ""))-5 : len(data)-5]))
	p := lockerPrototype()
	f.Fuzz(func(t *testing.T, body string) {
		w := newWorld(t)
		loaded, err := save.Load(w, frame(1, body), always(p))
		require.Len(t, loaded.Entities, w.Len())
		if err != nil {
			return
		}
		// A time can be read in a zone that it cannot be written in.
		if again, err := save.World(w); err == nil {
			require.Len(t, load(t, newWorld(t), again, always(p)).Entities, w.Len())
		}
	})
}
