package wire_test

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/codegen/wire"
)

// marshaled gives a value the methods MarshalMsgpack and UnmarshalMsgpack.
type marshaled[T any] struct{ v T }

func (m *marshaled[T]) MarshalMsgpack() ([]byte, error) { return msgpack.Marshal(&m.v) }
func (m *marshaled[T]) UnmarshalMsgpack(b []byte) error { return msgpack.Unmarshal(b, &m.v) }

// coded gives a value the methods EncodeMsgpack and DecodeMsgpack.
type coded[T any] struct{ v T }

func (c *coded[T]) EncodeMsgpack(e *msgpack.Encoder) error { return e.Encode(&c.v) }
func (c *coded[T]) DecodeMsgpack(d *msgpack.Decoder) error { return d.Decode(&c.v) }

func writeCustom[T any](t *testing.T, v T) []byte {
	t.Helper()
	var w wire.Writer
	wire.WriteCustom(&w, &v, "Field")
	require.NoError(t, w.Err())
	return w.Buf
}

func readCustom[T any](data []byte) (v T, err error) {
	r := reading(data)
	wire.ReadCustom(r, &v, "Field")
	return v, r.Err()
}

func sent[T any](t *testing.T, v T) T {
	t.Helper()
	got, err := readCustom[T](writeCustom(t, v))
	require.NoError(t, err)
	return got
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// hugeList is {"a": [...]}, where the list declares 2^24 elements and has none.
const hugeList = "81a161dd01000000"

// hidingPlaces are values that are well-formed if extensions are taken as opaque.
func hidingPlaces() map[string]string {
	return map[string]string{
		"a timestamp":          "d7ff" + hugeList,
		"another type":         "d705" + hugeList,
		"a string index":       "d780" + hugeList,
		"16 bytes":             "d805" + hugeList + "0000000000000000",
		"a length of 8 bits":   "c70805" + hugeList,
		"a length of 16 bits":  "c8000805" + hugeList,
		"a length of 32 bits":  "c90000000805" + hugeList,
		"a huge map":           "c70505df00100000",
		"a nested extension":   "c70d0581a161d705" + hugeList,
		"a list for its type":  "c70505dd01000000",
		"bytes for its type":   "c70505c601000000",
		"running past the end": "92d50581a2c407" + "dd010000000000",
		"stopping short":       "92c70905" + "80" + hugeList + "00",
		"a nil stopping short": "92c70905" + "c0" + hugeList + "00",
		"after an empty body":  "92c70005" + "81a161d705" + hugeList,
	}
}

func TestExtensionsHideNoLengths(t *testing.T) {
	type slots = map[string][]int64
	for name, text := range hidingPlaces() {
		data := unhex(t, text)
		size, err := wire.Size(data)
		require.NoError(t, err, name)
		require.Len(t, data, size, name)
		assert.ErrorIs(t, wire.Check(data), wire.ErrMalformed, name)

		wrapped := written(func(w *wire.Writer) { w.Bytes(data) })
		var errs [4]error
		cost := allocatedBy(func() {
			_, errs[0] = readCustom[marshaled[slots]](data)
			_, errs[1] = readCustom[marshaled[[]slots]](data)
			_, errs[2] = readCustom[coded[slots]](wrapped)
			_, errs[3] = readCustom[coded[[]slots]](wrapped)
		})
		assert.Less(t, cost, uint64(1<<20), name)
		for _, err := range errs {
			assert.ErrorIs(t, err, wire.ErrMalformed, name)
		}
	}
}

func TestExtensionsCountAsNesting(t *testing.T) {
	body := append(append([]byte{0x81, 0}, bytes.Repeat([]byte{0x91}, wire.MaxNesting-2)...), 0)
	data := append([]byte{0xc8, byte(len(body) >> 8), byte(len(body)), 5}, body...)
	require.NoError(t, wire.Check(data))
	require.Error(t, wire.Check(append([]byte{0x91}, data...)))
}

func TestEveryTimestampArrives(t *testing.T) {
	times := []time.Time{time.Unix(0x1_ffff_ffff, 0x81a161dd>>2)} // its bytes declare a list of 2^32 - 1
	for first := range int64(256) {
		times = append(times, time.Unix(first<<24, 0), time.Unix(1_800_000_000, first<<22%1e9))
	}
	for _, at := range times {
		require.True(t, at.Equal(sent(t, marshaled[time.Time]{at}).v), at)
		require.True(t, at.Equal(sent(t, coded[map[int]time.Time]{map[int]time.Time{1: at}}).v[1]), at)
		require.NoError(t, wire.Check(writeCustom(t, marshaled[time.Time]{at})), at)
		field := written(func(w *wire.Writer) { w.Time(at) })
		require.NoError(t, wire.Check(field), at)
		require.True(t, at.Equal(reading(field).Time()), at)

		// Replays hold the short forms.
		require.True(t, at.Equal(reading(oracle(t, at)).Time()), at)
		stored, err := readCustom[marshaled[time.Time]](oracle(t, at))
		require.NoError(t, err)
		require.True(t, at.Equal(stored.v), at)
	}
}

// boxed is an extension whose body is the MessagePack of a value.
type boxed[T any] struct{ v T }

func (b *boxed[T]) EncodeMsgpack(e *msgpack.Encoder) error {
	body, err := msgpack.Marshal(&b.v)
	if err != nil {
		return err
	}
	if err := e.EncodeExtHeader(5, len(body)); err != nil {
		return err
	}
	return e.Encode(msgpack.RawMessage(body))
}

func (b *boxed[T]) DecodeMsgpack(d *msgpack.Decoder) error {
	if _, _, err := d.DecodeExtHeader(); err != nil {
		return err
	}
	return d.Decode(&b.v)
}

func TestHonestExtensionsArrive(t *testing.T) {
	at := time.Unix(1_800_000_000, 0x81<<22)
	require.True(t, at.Equal(sent(t, boxed[map[string]time.Time]{map[string]time.Time{"at": at}}).v["at"]))

	opaque := msgpack.RawMessage(unhex(t, "d60501ddffff"))
	require.Equal(t, opaque, sent(t, opaque))

	type word struct {
		Text string `msgpack:",intern"`
	}
	words := make([]word, 600)
	for i := range words {
		words[i].Text = fmt.Sprint("word", i%300)
	}
	require.Equal(t, words, sent(t, marshaled[[]word]{words}).v)
}

func TestTheWriterRefusesWhatTheReaderWould(t *testing.T) {
	var w wire.Writer
	wire.WriteCustom(&w, new(msgpack.RawMessage(unhex(t, "d60585dcffff"))), "Item.ID")
	require.ErrorIs(t, w.Err(), wire.ErrMalformed)
	require.ErrorContains(t, w.Err(), "Item.ID")
	require.ErrorContains(t, w.Err(), "byte string")
}

func alwaysTheSameBytes[T any](t *testing.T, v T) {
	t.Helper()
	first := writeCustom(t, v)
	for range 50 {
		require.Equal(t, first, writeCustom(t, v), "%T", v)
	}
}

func mapsAreSorted[T any](t *testing.T, v T) {
	t.Helper()
	alwaysTheSameBytes(t, marshaled[T]{v})
	alwaysTheSameBytes(t, coded[T]{v})
	alwaysTheSameBytes(t, boxed[T]{v})
	require.Equal(t, v, sent(t, marshaled[T]{v}).v)
}

func TestMapsOfEveryKindGiveEqualBytes(t *testing.T) {
	type cell struct{ Y, X int }
	type bag struct {
		Weight int
		Counts map[string]int
	}
	counts := map[string]int{"b": 1, "a": 2, "aa": 3, "": 4}
	mapsAreSorted(t, counts)
	mapsAreSorted(t, map[int]bool{-1: true, 0: false, 300: true})
	mapsAreSorted(t, map[cell][]bag{{1, 2}: {{1, counts}}, {2, 1}: {{2, counts}}, {}: nil})
	mapsAreSorted(t, map[float64]map[string]map[string]int{0.5: {"x": counts, "y": counts}, 2: nil})
	alwaysTheSameBytes(t, marshaled[map[float64]float64]{map[float64]float64{math.NaN(): 1, 1: math.NaN(), 2: 2}})
	alwaysTheSameBytes(t, marshaled[map[*int]int]{map[*int]int{new(1): 1, new(2): 2, new(3): 3}})
}

// tagged is a union whose decoder must meet the kind before the data.
type tagged struct {
	kind string
	data map[string]int
}

func (u *tagged) EncodeMsgpack(e *msgpack.Encoder) error {
	if err := e.EncodeMapLen(2); err != nil {
		return err
	}
	return e.EncodeMulti("kind", u.kind, "data", u.data)
}

func (u *tagged) DecodeMsgpack(d *msgpack.Decoder) error {
	if _, err := d.DecodeMapLen(); err != nil {
		return err
	}
	var key string
	return d.DecodeMulti(&key, &u.kind, &key, &u.data)
}

func TestAnOrderThatMattersIsKept(t *testing.T) {
	union := tagged{"loot", map[string]int{"c": 1, "b": 2, "a": 3}}
	require.Equal(t, union, sent(t, union))
	alwaysTheSameBytes(t, union)
	mapsAreSorted(t, map[int]*tagged{1: &union, 2: &union, 3: &union})

	ordered := msgpack.RawMessage(unhex(t, "82a16201a16102"))
	require.Equal(t, ordered, sent(t, ordered))
}

// FuzzCheckedBytesAllocateInProportion gives msgpack whatever passes Check, and whatever
// ReadCustom lets through, as the kinds of type that read bytes in different ways.
func FuzzCheckedBytesAllocateInProportion(f *testing.F) {
	for _, text := range hidingPlaces() {
		f.Add(unhex(f, text))
	}
	for _, text := range []string{"82a14d81a1619101a154d6ff00000001", "92c7040581a16190d405c0", "82a14ea3616263a14ed48000", "81a141c70cff000000000000000000000001"} {
		f.Add(unhex(f, text))
	}
	f.Add(unhex(f, "82a24944d809"+hugeList+"0000000000000000"+"a14d81a1619101"))
	type tree map[string]tree
	type record struct {
		M map[string][]int64
		S []map[string]string
		T time.Time
		A any
		B []byte
		N string `msgpack:",intern"`
		R *record
	}
	decoders := map[string]func([]byte){
		"map":            decodeAs[map[string][]int64],
		"untyped map":    decodeAs[map[any]any],
		"recursive map":  decodeAs[tree],
		"slice":          decodeAs[[][]int64],
		"slice of maps":  decodeAs[[]map[string]any],
		"struct":         decodeAs[record],
		"slice of those": decodeAs[[]record],
		"any":            decodeAs[any],
		"with an id":     decodeAs[identified],
		"list with ids":  decodeAs[[]identified],
		"lenient":        func(data []byte) { _, _ = readCustom[lenient](data) },
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for name, decode := range decoders {
			// The constant covers msgpack's caches and the fuzzer's own goroutines.
			limit := uint64(128<<10 + 2048*len(data))
			if cost := allocatedBy(func() { decode(data) }); cost > limit {
				require.LessOrEqual(t, allocatedBy(func() { decode(data) }), limit, name)
			}
		}
	})
}

// decodeAs decodes data both ways. Only the cost matters, so errors and panics are ignored.
func decodeAs[T any](data []byte) {
	_, _ = readCustom[marshaled[T]](data)
	if wire.Check(data) == nil {
		defer func() { _ = recover() }()
		_ = msgpack.Unmarshal(data, new(T))
	}
}
