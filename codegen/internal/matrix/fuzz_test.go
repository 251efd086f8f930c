package matrix

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/internal/matrix/foreign"
	"github.com/tickwire/tickwire/codegen/wire"
)

// decoder is one generated Read. It returns the Write for the value that it read.
type decoder struct {
	read   func(*wire.Reader) func(*wire.Writer)
	sample func(seed uint64) []byte
}

func (c codec[T, S]) decoders(sample func(seed uint64) *T) []decoder {
	all := make([]decoder, c.fields())
	for i := range all {
		all[i].read = func(r *wire.Reader) func(*wire.Writer) {
			state := new(S)
			c.read(state, r, i)
			return func(w *wire.Writer) { c.write(state, w, i) }
		}
		all[i].sample = func(seed uint64) []byte {
			var state S
			var w wire.Writer
			c.get(sample(seed), &state)
			c.write(&state, &w, i)
			return w.Buf
		}
	}
	return all
}

func seeded[T any](seed uint64) *T { return random[T](newFiller(seed)) }

func readBulk(r *wire.Reader) func(*wire.Writer) {
	bulk := new(Bulk)
	tickwireReadBulk(bulk, r)
	return func(w *wire.Writer) { tickwireWriteBulk(bulk, w) }
}

func allDecoders() []decoder {
	bulk := decoder{readBulk, func(seed uint64) []byte {
		var w wire.Writer
		tickwireWriteBulk(&Bulk{Voids: make([][0]int, 3), Deep: *seeded[[][][][]Item](seed)}, &w)
		return w.Buf
	}}
	return slices.Concat(
		scalars.decoders(seeded), named.decoders(seeded), collections.decoders(seeded), references.decoders(seeded),
		recursive.decoders(seeded), custom.decoders(seeded), options.decoders(seeded), []decoder{bulk},
	)
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// checkDecoder holds a decoder to its promises on any input: no panic, memory in proportion, and
// whatever it accepts has an encoding that is a fixed point.
func checkDecoder(t *testing.T, d decoder, data []byte) error {
	const perByte, overhead = 256, 32 << 10
	var r wire.Reader
	var write func(*wire.Writer)
	r.Reset(data)
	used := allocated(func() { write = d.read(&r) })
	require.LessOrEqual(t, used, uint64(overhead+perByte*len(data)), "input %x", data)
	if r.Err() != nil {
		return r.Err()
	}

	var first, second wire.Writer
	write(&first)
	if errors.Is(first.Err(), foreign.ErrPoison) {
		return nil
	}
	require.NoError(t, first.Err(), "input %x", data)
	r.Reset(first.Buf)
	d.read(&r)(&second)
	require.NoError(t, r.Err(), "input %x", data)
	require.Equal(t, first.Buf, second.Buf, "input %x", data)
	return nil
}

func FuzzDecoders(f *testing.F) {
	decoders := allDecoders()
	for i, d := range decoders {
		f.Add(uint8(i), d.sample(1))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		_ = checkDecoder(t, decoders[int(which)%len(decoders)], data)
	})
}

func TestDecodersSurviveMutatedInput(t *testing.T) {
	huge := [][]byte{{0xdd, 0xff, 0xff, 0xff, 0xff}, {0xdf, 0, 0xff, 0xff, 0xff}, {0xdc, 0xff, 0xff}, {0xc6, 0x7f, 0, 0, 0}}
	accepted, refused := 0, 0
	for seed, d := range allDecoders() {
		f := newFiller(uint64(seed))
		sample := d.sample(uint64(seed))
		for range 25 {
			data := slices.Clone(sample)
			at := f.IntN(len(data))
			if f.IntN(3) == 0 {
				data = slices.Insert(data, at, huge[f.IntN(len(huge))]...)
			} else {
				data[at] = byte(f.Uint32())
			}
			if checkDecoder(t, d, data) == nil {
				accepted++
			} else {
				refused++
			}
		}
	}
	require.Greater(t, accepted, 100)
	require.Greater(t, refused, 100)
}

func TestHeadersCannotBuyMemory(t *testing.T) {
	padding := make([]byte, 60000)
	claimAll := []byte{0xdc, 0xe0, 0x00}
	for name, data := range map[string][]byte{
		"large elements":     slices.Concat([]byte{0x94}, claimAll, padding),
		"large pointees":     slices.Concat([]byte{0x94, 0x90}, claimAll, padding),
		"zero-size elements": {0x94, 0x90, 0x90, 0xdd, 0x7f, 0xff, 0xff, 0xff},
		"nested claims":      slices.Concat([]byte{0x94, 0x90, 0x90, 0x90}, bytes.Repeat(claimAll, 4), padding),
	} {
		var r wire.Reader
		r.Reset(data)
		used := allocated(func() { readBulk(&r) })
		require.ErrorIs(t, r.Err(), wire.ErrTruncated, name)
		// One slice header for each byte is the most that honest input of this type can need.
		require.Less(t, used, uint64(32<<10+25*len(data)), name)
	}
}
