package prediction

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/wire"
)

func TestOnlyFloatsThatAreNotFiniteAreZeroed(t *testing.T) {
	const lookalike = "\xca\x7f\x80\x00\x00"
	floats := slices.Repeat([]float64{math.NaN(), 1.5, math.Inf(-1), math.MaxFloat64, math.MaxFloat32}, 4)
	var w wire.Writer
	w.String(lookalike)
	w.Array(len(floats))
	for _, f := range floats {
		w.Float(f)
	}
	require.True(t, zeroNonFinite(w.Buf))
	require.False(t, zeroNonFinite(w.Buf))

	var r wire.Reader
	var text string
	r.Reset(w.Buf)
	wire.ReadString(&r, &text)
	r.Array(len(floats))
	for i := range floats {
		floats[i] = r.Float()
	}
	require.NoError(t, r.Err())
	assert.Equal(t, lookalike, text)
	assert.Equal(t, slices.Repeat([]float64{0, 1.5, 0, math.MaxFloat64, math.MaxFloat32}, 4), floats)
}

func TestAFloatThatOverflowsItsFieldIsRefused(t *testing.T) {
	input := inputType(func(f *float32, w *wire.Writer) { w.Float(float64(*f)) }, func(f *float32, r *wire.Reader) { wire.ReadFloat(r, f) })
	s := Server{Spare: Inputs{input.New()}}
	for sent, want := range map[float64]error{1e30: nil, 1e300: errNotFinite} {
		var w wire.Writer
		w.Float(sent)
		assert.ErrorIs(t, s.checkValues(s.Spare, w.Buf), want)
	}
}
