package save_test

import (
	"math"
	"math/big"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
)

type base struct {
	Mass float64
	Text string // hidden by Sample.Text
}

type Span[T any] struct{ Low, High T }

type Chain struct{ Next *Chain }

// Stamped gains time.Time's marshalling, which knows nothing of By.
type Stamped struct {
	time.Time
	By string
}

type Handle ecs.Entity

// Packed keeps its state private, and marshals it itself.
type Packed struct{ parts []int }

func (p Packed) EncodeMsgpack(e *msgpack.Encoder) error  { return e.Encode(p.parts) }
func (p *Packed) DecodeMsgpack(d *msgpack.Decoder) error { return d.Decode(&p.parts) }

type Sample struct {
	base
	Small   int8
	Least   int64
	Most    uint64
	Ratio   float32
	Text    string
	Blob    []byte
	Key     [2]byte
	Empty   []int
	Pair    [2]string
	Tiles   map[ecs.Vec2]*Span[int]
	Tags    map[string]struct{}
	Present *[]int
	Chain   Chain
	Wait    time.Duration
	Stamp   Stamped
	Address netip.Addr
	Wealth  *big.Int
	Packed  Packed
	Owner   ecs.Entity
	Handle  *Handle
	Friends map[ecs.Entity][]ecs.Entity
	Hook    func() `save:"-"`
}

func fullSample(self ecs.Entity) Sample {
	return Sample{
		base:  base{Mass: 0.1, Text: "inner"},
		Small: -128, Least: math.MinInt64, Most: math.MaxUint64, Ratio: 0.1,
		Text: "not UTF-8: \xff", Blob: []byte{0, 255}, Key: [2]byte{1, 2}, Empty: []int{}, Pair: [2]string{"a", "b"},
		Tiles:   map[ecs.Vec2]*Span[int]{{X: 1}: {2, 3}, {Y: 1}: nil},
		Tags:    map[string]struct{}{"a": {}, "b": {}, "c": {}},
		Present: new([]int),
		Chain:   Chain{&Chain{&Chain{}}},
		Wait:    1500 * time.Millisecond,
		Stamp:   Stamped{time.Date(2024, 1, 31, 18, 30, 0, 5, time.UTC), "captain"},
		Address: netip.MustParseAddr("192.0.2.1"),
		Wealth:  new(big.Int).Lsh(big.NewInt(1), 100),
		Packed:  Packed{[]int{1, 2}},
		Owner:   self, Handle: new(Handle(self)),
		Friends: map[ecs.Entity][]ecs.Entity{self: {self, {}}},
	}
}

func TestEveryType(t *testing.T) {
	for _, sample := range []func(ecs.Entity) Sample{fullSample, func(ecs.Entity) Sample { return Sample{} }} {
		w := newWorld(t)
		e := w.Spawn()
		ecs.StoreOf[Sample](w).Set(e, sample(e))
		data := saveWorld(t, w)
		for range 10 {
			require.Equal(t, data, saveWorld(t, w))
		}
		twin := load(t, w, data, save.Options{Strict: true}).Roots[0]
		require.Equal(t, sample(twin), *ecs.StoreOf[Sample](w).Get(twin))
	}
}

func converted[From, To any](t *testing.T, v From) (To, error) {
	got, _, err := loadAs[struct{ V To }](t, saveOf(t, struct{ V From }{v}), save.Options{})
	if err != nil {
		return *new(To), err
	}
	return got.V, nil
}

func loadsAs[From, To any](t *testing.T, v From, want To) {
	t.Helper()
	got, err := converted[From, To](t, v)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func refusedAs[To, From any](t *testing.T, v From) {
	t.Helper()
	_, err := converted[From, To](t, v)
	require.ErrorIs(t, err, save.ErrMismatch)
	require.ErrorContains(t, err, "C.V")
}

func TestChangesOfType(t *testing.T) {
	loadsAs(t, 3, 3.0)
	loadsAs(t, 3.0, uint8(3))
	loadsAs(t, math.Inf(-1), float32(math.Inf(-1)))
	loadsAs(t, [2]int{1, 2}, [3]int{1, 2})
	loadsAs(t, [2]int{1, 2}, []int{1, 2})
	loadsAs(t, []uint8{1, 200}, []uint16{1, 200})
	loadsAs(t, [2]uint8{1, 200}, [3]int{1, 200})
	loadsAs(t, []uint16{1, 200}, []uint8{1, 200})

	refusedAs[[]int8](t, []uint8{200})
	refusedAs[[1]int](t, []uint8{1, 2})
	refusedAs[[]string](t, []uint8{1})
	refusedAs[int8](t, 128)
	refusedAs[uint](t, -1)
	refusedAs[int64](t, uint64(math.MaxUint64))
	refusedAs[int](t, 1.5)
	refusedAs[int](t, math.NaN())
	refusedAs[float32](t, 1e39)
	refusedAs[bool](t, 1)
	refusedAs[string](t, 1)
	refusedAs[int](t, (*int)(nil))
	refusedAs[ecs.Entity](t, 1)
	refusedAs[time.Time](t, "noon")
	refusedAs[[1]int](t, []int{1, 2})
	refusedAs[[1]byte](t, []byte{1, 2})
	refusedAs[Lamp](t, map[int]int{1: 1})
	refusedAs[Packed](t, "text")
	refusedAs[map[struct{ X float64 }]int](t, map[ecs.Vec2]int{{Y: 1}: 1, {Y: 2}: 2})
}

func TestTimeKeepsItsOffset(t *testing.T) {
	got, err := converted[time.Time, time.Time](t, time.Date(2024, 1, 31, 18, 30, 0, 0, time.FixedZone("", 5*3600+1800)))
	require.NoError(t, err)
	require.Equal(t, "2024-01-31T18:30:00+05:30", got.Format(time.RFC3339))
}

func TestWhatCannotBeSaved(t *testing.T) {
	type Wired struct{ Inner struct{ Done chan int } }
	w := ecs.NewWorld()
	register[Wired](t, w, "Wired").Set(w.Spawn(), Wired{})
	_, err := save.World(w)
	require.ErrorIs(t, err, save.ErrUnsupported)
	require.ErrorContains(t, err, "Wired.Inner.Done: unsupported type chan int")

	type Counter struct{ Hits atomic.Int32 }
	w = ecs.NewWorld()
	register[Counter](t, w, "Counter").Set(w.Spawn(), Counter{})
	_, err = save.World(w)
	require.ErrorIs(t, err, save.ErrUnsupported)
	require.ErrorContains(t, err, "Counter.Hits")

	loop := &Chain{}
	loop.Next = loop
	w = ecs.NewWorld()
	register[Chain](t, w, "Chain").Set(w.Spawn(), *loop)
	_, err = save.World(w)
	require.ErrorIs(t, err, save.ErrLimit)
}

func TestLimitsOnLoading(t *testing.T) {
	_, _, err := loadAs[Chain](t, frame(1, oneComponent+strings.Repeat("\x81\xa4Next", 2*save.MaxNesting)+"\xc0"), save.Options{})
	require.ErrorIs(t, err, save.ErrLimit)

	// 4,096 bytes that would load as 4 GiB.
	type Huge struct{ Data [1 << 20]byte }
	_, _, err = loadAs[[]Huge](t, frame(1, oneComponent+"\xdc\x10\x00"+strings.Repeat("\x80", 4096)), save.Options{})
	require.ErrorIs(t, err, save.ErrLimit)

	chain := []map[string]int{{}}
	for i := range ecs.MaxDepth + 1 {
		chain = append(chain, map[string]int{"parent": i + 1})
	}
	body, err := msgpack.Marshal(chain)
	require.NoError(t, err)
	_, err = save.Load(ecs.NewWorld(), frame(1, string(body)), save.Options{})
	require.ErrorIs(t, err, save.ErrLimit)
}
