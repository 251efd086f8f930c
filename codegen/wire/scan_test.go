package wire_test

import (
	"bytes"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/tickwire/tickwire/codegen/wire"
)

func TestSizeAgreesWithMsgpackOnEveryTag(t *testing.T) {
	for tag := range 256 {
		for _, lengths := range [][]byte{{0, 0, 0, 1}, {0, 2, 1, 1}, {3, 1, 1, 1}} {
			data := append(append([]byte{byte(tag)}, lengths...), make([]byte, 2000)...)
			agreeOnSize(t, data)
		}
	}
}

func agreeOnSize(t *testing.T, data []byte) {
	n, err := wire.Size(data)
	if err != nil {
		return // msgpack is not to be trusted with it
	}
	input := bytes.NewReader(data)
	require.NoError(t, msgpack.NewDecoder(input).Skip())
	require.Equal(t, len(data)-input.Len(), n)
	if err := wire.Check(data[:n]); err != nil {
		require.ErrorIs(t, err, wire.ErrMalformed)
		require.True(t, holdsExtension(t, data[:n]), "only an extension's body can fail Check and pass Size: %v", err)
	}
}

// holdsExtension reports whether well-formed data has an extension at any depth.
func holdsExtension(t *testing.T, data []byte) bool {
	input := bytes.NewReader(data)
	dec := msgpack.NewDecoder(input)
	for input.Len() > 0 {
		var err error
		switch tag := data[len(data)-input.Len()]; {
		case msgpcode.IsExt(tag):
			return true
		case msgpcode.IsFixedArray(tag), tag == msgpcode.Array16, tag == msgpcode.Array32:
			_, err = dec.DecodeArrayLen()
		case msgpcode.IsFixedMap(tag), tag == msgpcode.Map16, tag == msgpcode.Map32:
			_, err = dec.DecodeMapLen()
		default:
			err = dec.Skip()
		}
		require.NoError(t, err)
	}
	return false
}

func TestCheckRefuses(t *testing.T) {
	for data, want := range map[string]error{
		"": wire.ErrTruncated, "ddffffffff": wire.ErrTruncated, "dfffffffff": wire.ErrTruncated,
		"c6ffffffff": wire.ErrTruncated, "c9ffffffff01": wire.ErrTruncated, "8101": wire.ErrTruncated,
		"c1": wire.ErrMalformed, "91c1": wire.ErrMalformed, "0101": wire.ErrMalformed,
		"d630da303030": wire.ErrMalformed, // the extension's four bytes declare a string of 12,336
	} {
		assert.ErrorIs(t, wire.Check(unhex(t, data)), want, data)
	}
	deepest := append(bytes.Repeat([]byte{0x91}, wire.MaxNesting), 0)
	assert.NoError(t, wire.Check(deepest))
	assert.ErrorIs(t, wire.Check(append([]byte{0x91}, deepest...)), wire.ErrTooDeep)
}

func TestSizeDoesNotAllocate(t *testing.T) {
	data := oracle(t, map[string][]float64{"a": {1.5, 2}})
	assert.Zero(t, testing.AllocsPerRun(10, func() { _, _ = wire.Size(data) }))
}

func TestFormat(t *testing.T) {
	value := []any{nil, true, -7, uint64(1 << 63), float32(0.1), "a\x1b\n", []byte{1, 2}, time.Unix(60, 0), map[int]int{1: 2}}
	assert.Equal(t, `[nil, true, -7, 9223372036854775808, 0.1, "a\x1b\n", 0x0102, 1970-01-01T00:01:00Z, {1: 2}]`, wire.Format(oracle(t, value)))
	assert.Equal(t, "ext5:0xaa", wire.Format(unhex(t, "d405aa")))
	assert.Equal(t, "<input ends too early>", wire.Format(unhex(t, "92")))
	for _, long := range []any{strings.Repeat("é", 1000), make([]byte, 1000), make([]int, 1000)} {
		text := wire.Format(oracle(t, long))
		assert.Less(t, len(text), 220)
		assert.Contains(t, text, "…")
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{"93c0a161dc0001cb3fb999999999999a", "82a16101c403010203d6ff00000001", "c70cff000000000000000000000001", "d630da303030", "810191d630da303030"} {
		f.Add(unhex(f, seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		agreeOnSize(t, data)
		text := wire.Format(data)
		require.True(t, utf8.ValidString(text))
		require.Less(t, len(text), 2000)
	})
}
