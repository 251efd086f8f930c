package transcode_test

import (
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/transcode"
)

type sample struct {
	from, to, data, want string
	fits                 bool
}

func samples() []sample {
	return []sample{
		{"int8", "uint64", "7f", "7f", true},
		{"int8", "uint64", "ff", "00", false},
		{"uint64", "int64", "cfffffffffffffffff", "cf7fffffffffffffff", false},
		{"int32", "int8", "d1fe00", "d080", false},
		{"float64(quant=0.25)", "float64(quant=0.5)", "06", "03", true},
		{"float64(quant=0.25)", "float64", "06", "ca3fc00000", true},
		{"float64", "float32", "cb7fe0000000000000", "ca7f7fffff", false},
		{"string", "string(max=2)", "a361c3a9", "a161", false},
		{"string", "string(max=2)", "a3808080", "a28080", false},
		{"*bytes", "*bytes(max=1)", "c4020102", "c40101", false},
		{"[]bool", "[]bool(max=1)", "92c3c2", "91c3", false},
		{"**int16", "**int8", "91c0", "91c0", true},
		{"map[int16]bool", "map[int8]bool", "8201c3cd0100c2", "8101c3", false},
		{"map[{A bool; B bool}]bool", "map[{B bool; A bool}]bool", "8292c2c3c392c3c2c2", "8292c2c3c292c3c2c3", true},
		{"map[{A bool; B bool}]int8", "map[{A bool}]int8", "8392c2c20992c2c30192c3c205", "8291c20991c305", false},
		{"map[{A bool; B bool}]{}", "map[{A bool}]{}(max=2)", "8392c2c29092c2c39092c3c290", "8291c29091c390", true},
		{"map[float64]bool", "map[float32]bool", "8201c3cb3ff0000000000001c2", "8101c3", false},
		{"bytes", "[]uint16", "c40201ff", "9201ccff", true},
		{"bytes", "[]int8(max=1)", "c402ff01", "917f", false},
		{"bytes[2]", "[2]int32", "c4020102", "920102", true},
		{"[]uint16", "bytes", "9201ccff", "c40201ff", true},
		{"[]uint16", "bytes(max=1)", "920102", "c40101", false},
		{"[2]int16", "bytes[2]", "92ffcd0100", "c40200ff", false},
		{"{A int8; B string; C bool}", "{C bool; D [2]entity; A int8; E text(a.B)}", "9301a161c3", "94c392c0c001c0", true},
		{"#0={N int8; Next *#0}", "#0={Next *#0; T bytes[1]}", "92019202c0", "9292c0c40100c40100", true},
	}
}

func parse(t testing.TB, text string) *manifest.Shape {
	s, err := manifest.ParseShape(text)
	require.NoError(t, err)
	return s
}

func bytesOf(t testing.TB, text string) []byte {
	data, err := hex.DecodeString(text)
	require.NoError(t, err)
	return data
}

func TestExactBytes(t *testing.T) {
	var transcoder transcode.Transcoder
	for _, s := range samples() {
		plan, data := transcode.NewPlan(parse(t, s.from), parse(t, s.to)), bytesOf(t, s.data)
		got, fits, err := transcoder.Rounded(plan, data)
		require.NoError(t, err, "%+v", s)
		assert.Equal(t, s.want, hex.EncodeToString(got), "%+v", s)
		assert.Equal(t, s.fits, fits, "%+v", s)
		for n := range data {
			_, err := transcoder.Exact(plan, data[:n])
			assert.Error(t, err, "%d bytes of %+v", n, s)
		}
		_, err = transcoder.Exact(plan, append(data, 0))
		assert.ErrorIs(t, err, wire.ErrMalformed)
	}
}

func TestResidualsFollowTheirFloats(t *testing.T) {
	from := parse(t, "{Gone [2]float64(quant=1); A float64(quant=1); B float64(quant=2)}")
	plan := transcode.NewPlan(from, parse(t, "{B float64(quant=8); A float64}"))
	transcoder := transcode.Transcoder{Residuals: []int16{1, 2, 1 << 14, -1 << 14}}
	got, err := transcoder.Exact(plan, bytesOf(t, "939200000303"))
	require.NoError(t, err)
	assert.Equal(t, "[5.5, 3.25]", wire.Format(got))
}

func TestAResultIsBounded(t *testing.T) {
	var transcoder transcode.Transcoder
	var w wire.Writer
	w.Array(100)
	for range 100 {
		w.Array(0)
	}
	const huge = "{Pad bytes[1000000]}"
	got, fits, err := transcoder.Rounded(transcode.NewPlan(parse(t, "[]{}"), parse(t, "[]"+huge)), w.Buf)
	require.NoError(t, err)
	assert.False(t, fits)
	assert.NoError(t, wire.Check(got))
	assert.InDelta(t, transcode.MaxBytes, len(got), 1e6)

	nested := bytesOf(t, strings.Repeat("91", 100)+"c0")
	_, err = transcoder.Exact(transcode.NewPlan(parse(t, "#0={Next *#0}"), parse(t, "#0={Pad bytes[1000000]; Next *#0}")), nested)
	assert.ErrorIs(t, err, wire.ErrTooLong)

	deep := parse(t, "#0=[]#0")
	_, err = transcoder.Exact(transcode.NewPlan(deep, deep), bytesOf(t, strings.Repeat("91", 5000)+"90"))
	assert.ErrorIs(t, err, wire.ErrTooDeep)
}

func withShape(shape string) manifest.Manifest {
	return manifest.Manifest{Commands: []manifest.Input{{Shape: shape}}}
}

// Whatever comes out is one value, and is of its new shape: it passes through that unchanged.
func FuzzTranscode(f *testing.F) {
	for _, s := range samples() {
		f.Add(s.from, s.to, bytesOf(f, s.data))
	}
	f.Fuzz(func(t *testing.T, fromText, toText string, data []byte) {
		from, fromErr := manifest.ParseShape(fromText)
		to, toErr := manifest.ParseShape(toText)
		if fromErr != nil || toErr != nil || manifest.Refusals(manifest.Compare(withShape(fromText), withShape(toText))) != "" {
			return
		}
		var first, second transcode.Transcoder
		first.Residuals = []int16{1, 2}
		_, _ = first.Exact(transcode.NewPlan(from, transcode.SharedWith(to, from)), data)
		_, _ = first.Exact(transcode.NewPlan(to, transcode.WithStepsOf(to, from)), data)
		got, err := first.Exact(transcode.NewPlan(from, to), data)
		if err != nil || len(got) >= transcode.MaxBytes {
			return
		}
		size, err := wire.Size(got)
		if errors.Is(err, wire.ErrTooDeep) {
			return
		}
		require.Equal(t, len(got), size)
		again, err := second.Exact(transcode.NewPlan(to, to), got)
		if !errors.Is(err, wire.ErrTooDeep) {
			require.NoError(t, err)
			require.Equal(t, got, again)
		}
	})
}
