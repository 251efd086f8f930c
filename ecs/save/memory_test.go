package save_test

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
)

// saveOfInstances saves an entity for each name, labelled with a prototype of that name.
func saveOfInstances(t *testing.T, names ...string) []byte {
	w := ecs.NewWorld()
	for _, name := range names {
		w.SpawnFrom(ecs.NewPrototype(name))
	}
	return saveWorld(t, w)
}

func TestLoadsShareTheirEmptyPrototypes(t *testing.T) {
	w := ecs.NewWorld()
	met := map[*ecs.Prototype]bool{} // as a server keeps them
	for round := range 600 {
		for _, e := range load(t, w, saveOfInstances(t, fmt.Sprint("Prize", round%300), "Wall"), save.Options{}).Entities {
			met[w.PrototypeOf(e)] = true
			w.Delete(e)
		}
		if round%100 == 0 {
			runtime.GC()
		}
	}
	require.Len(t, met, 301)
}

func TestAnEmptyPrototypeThatNothingUsesIsFreed(t *testing.T) {
	w := ecs.NewWorld()
	e := load(t, w, saveOfInstances(t, "Wall"), save.Options{}).Roots[0]
	p := weak.Make(w.PrototypeOf(e))
	w.Delete(e)
	w.EndTick()
	runtime.GC()
	require.Nil(t, p.Value())

	e = load(t, w, saveOfInstances(t, "Wall"), save.Options{}).Roots[0]
	require.Equal(t, "Wall", w.PrototypeOf(e).Name())
}

func TestTinyPartsOfASaveCostLittle(t *testing.T) {
	const n, nElements = 1 << 20, "\x00\x10\x00\x00"
	for name, c := range map[string]struct {
		body string
		want error
	}{
		"entities":           {"\xdd\x00\xf0\x00\x00" + strings.Repeat("\x80", 15*n), save.ErrLimit},
		"removed components": {"\x91\x81\xa7without\xdd" + nElements + strings.Repeat("\xa0", n), nil},
		"unknown components": {"\x91\x81\xaacomponents\xdf" + nElements + strings.Repeat("\xa0\x80", n), nil},
	} {
		data := frame(1, c.body)
		var err error
		cost := allocatedBy(func() { _, err = save.Load(ecs.NewWorld(), data, save.Options{}) })
		require.ErrorIs(t, err, c.want, name)
		require.Less(t, cost, uint64(20*len(data)), name)
	}
}

func TestALargeSaveCannotGrowPastTheLimitOnMemory(t *testing.T) {
	// 12 MiB that would load as 3 GiB, which is within 256 times the size.
	const list = "\xdd\x00\xc0\x00\x00"
	_, _, err := loadAs[[]struct{ Data [256]byte }](t, frame(1, oneComponent+list+strings.Repeat("\x80", 12<<20)), save.Options{})
	require.ErrorIs(t, err, save.ErrLimit)

	_, _, err = loadAs[Own[any]](t, frame(1, oneComponent+list+strings.Repeat("\x81\xa0\x00", 12<<20)), save.Options{})
	require.ErrorIs(t, err, save.ErrLimit)

	// msgpack reads the body of this extension as the map.
	body := "\x81\xa0" + list + strings.Repeat("\x81\xa0\x00", 12<<20)
	header := string(binary.BigEndian.AppendUint32([]byte{0xc9}, uint32(len(body)))) + "\x05"
	_, _, err = loadAs[Own[map[string][]map[string]int]](t, frame(1, oneComponent+header+body), save.Options{})
	require.ErrorIs(t, err, save.ErrLimit)
}

func TestSelfMarshalledStructsAreNotChargedAsMaps(t *testing.T) {
	type point struct{ X int32 }
	const list = "\x81\xa4road\xdd\x00\x20\x00\x00"
	got, _, err := loadAs[Own[map[string][]point]](t, frame(1, oneComponent+list+strings.Repeat("\x81\xa1X\x07", 2<<20)), save.Options{})
	require.NoError(t, err)
	require.Len(t, got.v["road"], 2<<20)
}

func TestASaveThatWouldNotFitIsNotWritten(t *testing.T) {
	// The elements share their memory here, but each would load as a value of its own.
	type Page struct {
		Cache [1 << 20]byte `save:"-"`
	}
	type Book struct{ Pages []*Page }
	page, book := &Page{}, Book{make([]*Page, 4096)}
	for i := range book.Pages {
		book.Pages[i] = page
	}
	w := ecs.NewWorld()
	register[Book](t, w, "Book").Set(w.Spawn(), book)
	_, err := save.World(w)
	require.ErrorIs(t, err, save.ErrLimit)
}
