package wire_test

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
)

func written(write func(*wire.Writer)) []byte {
	var w wire.Writer
	write(&w)
	return w.Buf
}

func reading(data []byte) *wire.Reader {
	var r wire.Reader
	r.Reset(data)
	return &r
}

func unhex(t testing.TB, text string) []byte {
	data, err := hex.DecodeString(text)
	require.NoError(t, err)
	return data
}

func oracle(t *testing.T, v any) []byte {
	var buf bytes.Buffer
	enc := msgpack.NewEncoder(&buf)
	enc.UseCompactInts(true)
	require.NoError(t, enc.Encode(v))
	return buf.Bytes()
}

// agree checks that wire writes the bytes that msgpack does, and reads and measures them.
func agree[T any](t *testing.T, v T, write func(*wire.Writer, T), read func(*wire.Reader) T) {
	t.Helper()
	data := oracle(t, v)
	require.Equal(t, data, written(func(w *wire.Writer) { write(w, v) }))
	r := reading(data)
	require.Equal(t, v, read(r))
	require.NoError(t, r.Err())
	require.Zero(t, r.Len())
	require.NoError(t, wire.Check(data))
	for _, n := range []int{0, 1, 2, len(data) / 2, len(data) - 1} {
		if n < len(data) {
			r.Reset(data[:n])
			read(r)
			require.ErrorIs(t, r.Err(), wire.ErrTruncated)
			require.ErrorIs(t, wire.Check(data[:n]), wire.ErrTruncated)
		}
	}
}

func TestIntegersAtEveryBoundary(t *testing.T) {
	for shift := range 64 {
		for _, v := range []uint64{1<<shift - 1, 1 << shift, 1<<shift + 1} {
			agree(t, v, (*wire.Writer).Uint, (*wire.Reader).Uint)
			agree(t, int64(v), (*wire.Writer).Int, (*wire.Reader).Int)
			agree(t, -int64(v), (*wire.Writer).Int, (*wire.Reader).Int)
		}
	}
}

func TestLengthsAtEveryBoundary(t *testing.T) {
	for _, n := range []int{1, 15, 16, 31, 32, 255, 256, 65535, 65536} {
		agree(t, strings.Repeat("x", n), (*wire.Writer).String, func(r *wire.Reader) (s string) {
			wire.ReadString(r, &s)
			return s
		})
		agree(t, make([]byte, n), (*wire.Writer).Bytes, func(r *wire.Reader) (b []byte) {
			wire.ReadBytes(r, &b)
			return b
		})
		agree(t, make([]bool, n), func(w *wire.Writer, list []bool) {
			w.Array(len(list))
			for _, v := range list {
				w.Bool(v)
			}
		}, func(r *wire.Reader) (list []bool) {
			wire.ReadSlice(r, &list, 1)
			for i := range list {
				wire.ReadBool(r, &list[i])
			}
			return list
		})
	}
}

func TestTimes(t *testing.T) {
	for _, v := range []time.Time{{}, time.Unix(0, 0), time.Unix(1<<32-1, 0), time.Unix(1<<32, 0), time.Unix(5, 1), time.Unix(1<<34, 7), time.Unix(-1, 999999999)} {
		agree(t, v.UTC(), (*wire.Writer).Time, (*wire.Reader).Time)
	}
}

func TestFloatsTakeTheShortestExactForm(t *testing.T) {
	for v, want := range map[float64]string{
		0: "00", -3: "fd", 65535: "cdffff", 65536: "ca47800000", 0.5: "ca3f000000",
		0.1: "cb3fb999999999999a", math.Inf(1): "ca7f800000", 1e300: "cb7e37e43c8800759c",
	} {
		data := written(func(w *wire.Writer) { w.Float(v) })
		assert.Equal(t, want, hex.EncodeToString(data))
		assert.Equal(t, v, reading(data).Float())
		var decoded float64
		require.NoError(t, msgpack.Unmarshal(data, &decoded))
		assert.Equal(t, v, decoded)
	}
}

func TestQuantisationIsStableAndWithinHalfAStep(t *testing.T) {
	for seed := range uint64(20000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		step := []float64{0.01, 0.001, 1.0 / 64, 0.3, 7, 1e-9}[rng.IntN(6)]
		v := math.Ldexp(rng.NormFloat64(), rng.IntN(80)-20)
		quant := func(v float64) []byte { return written(func(w *wire.Writer) { w.Quant(v, step) }) }

		got := reading(quant(v)).Quant(step)
		require.InDelta(t, v, got, step/2+math.Abs(v)*1e-15, "seed %d", seed)
		require.Equal(t, quant(v), quant(got), "seed %d", seed)

		var narrow float32
		data := quant(float64(float32(v)))
		wire.ReadQuant(reading(data), &narrow, step)
		require.Equal(t, data, quant(float64(narrow)), "float32, seed %d", seed)
	}
	assert.Equal(t, 0.07, reading([]byte{7}).Quant(0.01))
	assert.True(t, math.IsNaN(reading(written(func(w *wire.Writer) { w.Quant(math.NaN(), 1) })).Quant(1)))
}

func TestNestedMapsAreSorted(t *testing.T) {
	m := map[string]map[int]bool{"b": {2: true, 1: false, 300: true}, "a": nil, "aa": {0: true}}
	for range 20 {
		data := written(func(w *wire.Writer) {
			w.BeginMap(len(m))
			for key, inner := range m {
				w.Entry()
				w.String(key)
				w.BeginMap(len(inner))
				for key, v := range inner {
					w.Entry()
					w.Int(int64(key))
					w.Bool(v)
				}
				w.EndMap(len(inner))
			}
			w.EndMap(len(m))
		})
		require.Equal(t, `{"a": {}, "b": {1: false, 2: true, 300: true}, "aa": {0: true}}`, wire.Format(data))
	}
}

func TestMatchMapDropsNaNKeys(t *testing.T) {
	dst := map[float64]int{math.NaN(): 1, 2: 2}
	wire.MatchMap(&dst, map[float64]int{math.NaN(): 1})
	assert.Empty(t, dst)
}

func TestAHandleThatCannotExistIsWrittenAsNone(t *testing.T) {
	for _, e := range []ecs.Entity{ecs.EntityAt(5, 0), ecs.EntityAt(ecs.MaxEntities, 1)} {
		assert.Equal(t, "nil", wire.Format(written(func(w *wire.Writer) { w.Entity(e) })))
	}
}

func TestMalformedInput(t *testing.T) {
	for name, c := range map[string]struct {
		data string
		read func(*wire.Reader)
	}{
		"too large for int8":   {"cc80", func(r *wire.Reader) { wire.ReadInt(r, new(int8)) }},
		"too large for uint16": {"ce00010000", func(r *wire.Reader) { wire.ReadUint(r, new(uint16)) }},
		"too large for int64":  {"cf8000000000000000", func(r *wire.Reader) { r.Int() }},
		"negative":             {"ff", func(r *wire.Reader) { r.Uint() }},
		"number for bool":      {"01", func(r *wire.Reader) { r.Bool() }},
		"nil for float":        {"c0", func(r *wire.Reader) { r.Float() }},
		"bytes for string":     {"c400", func(r *wire.Reader) { wire.ReadString(r, new(string)) }},
		"wrong field count":    {"9101", func(r *wire.Reader) { r.Array(2) }},
		"wrong array length":   {"c40101", func(r *wire.Reader) { r.ByteArray(make([]byte, 2)) }},
		"generation zero":      {"920100", func(r *wire.Reader) { r.Entity() }},
		"index out of range":   {"92ce0100000001", func(r *wire.Reader) { r.Entity() }},
		"another extension":    {"d60100000000", func(r *wire.Reader) { r.Time() }},
		"too many nanoseconds": {"d7ffffffffff00000000", func(r *wire.Reader) { r.Time() }},
	} {
		r := reading(append(unhex(t, c.data), 1))
		c.read(r)
		assert.ErrorIs(t, r.Err(), wire.ErrMalformed, name)
		assert.Zero(t, r.Int(), "%s: a read after the error", name)
		assert.ErrorIs(t, r.Err(), wire.ErrMalformed, name)
	}
}

func TestResetClearsTheError(t *testing.T) {
	var w wire.Writer
	w.Limit(3, 2, "Say.Text")
	w.Limit(9, 2, "Say.Other")
	assert.EqualError(t, w.Err(), "Say.Text: longer than its max: length 3, max 2")
	w.Reset()
	assert.NoError(t, w.Err())
}
