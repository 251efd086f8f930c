package splice_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication/internal/splice"
)

func TestScriptCostFollowsTheEdits(t *testing.T) {
	var differ splice.Differ
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		from := make([]byte, 100+r.IntN(20_000))
		for i := range from {
			from[i] = byte(r.Uint32())
		}
		to, edits := slices.Clone(from), 1+r.IntN(5)
		for range edits {
			at := r.IntN(len(to) - 8)
			to = slices.Replace(to, at, at+r.IntN(8), make([]byte, r.IntN(8))...)
		}
		script, ok := differ.Append(nil, from, to, 8+32*edits)
		require.True(t, ok, "seed %d", seed)
		got, err := splice.Apply(nil, from, script, len(to))
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, to, got, "seed %d", seed)
	}
}

func TestAppendGivesUpAtItsLimit(t *testing.T) {
	_, ok := new(splice.Differ).Append(nil, make([]byte, 100), slices.Repeat([]byte{1}, 100), 50)
	assert.False(t, ok)
}

func FuzzSplice(f *testing.F) {
	f.Add([]byte("the quick brown fox jumps over the lazy dog"), []byte("a quick brown fox leaps over the lazy dog"))
	f.Add([]byte("12345678"), []byte{16, 0, 16, 15, 16, 15})
	f.Fuzz(func(t *testing.T, from, to []byte) {
		script, ok := new(splice.Differ).Append(nil, from, to, 2*len(to)+16)
		require.True(t, ok)
		got, err := splice.Apply(nil, from, script, len(to))
		require.NoError(t, err)
		require.Equal(t, string(to), string(got))

		// As a script, any bytes give an error or a bounded result.
		got, _ = splice.Apply(nil, from, to, 20)
		require.LessOrEqual(t, len(got), 20)
	})
}
