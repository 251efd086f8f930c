package bots

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPercentilesOfMergedHistogramsAreWithinOnePercent(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var halves [2]histogram
		values := make([]float64, 1+random.IntN(2000))
		for i := range values {
			values[i] = math.Exp(random.Float64()*24 - 4)
			halves[random.IntN(2)].add(values[i])
		}
		halves[0].merge(&halves[1])
		slices.Sort(values)
		for _, p := range []float64{1, 50, 90, 99, 100} {
			exact := values[int(math.Ceil(p/100*float64(len(values))))-1]
			require.InEpsilon(t, exact, halves[0].percentile(p), 0.01, "p%v, seed %d", p, seed)
		}
	}
}

func TestAHistogramTakesZeroAndHugeValues(t *testing.T) {
	var h histogram
	for _, v := range []float64{0, 0, 1e15} {
		h.add(v)
	}
	d := h.distribution()
	assert.Equal(t, []float64{0, 0, 1e15}, []float64{d.Min, d.P50, d.Max})
}

func TestALongTimelineStaysBoundedAndEvenlySpaced(t *testing.T) {
	var line timeline
	for second := range 10 * maxSamples {
		line.keep(Sample{Seconds: float64(second)})
		require.LessOrEqual(t, len(line.samples), maxSamples)
	}
	require.Len(t, line.samples, 10*maxSamples/16)
	for i, s := range line.samples {
		require.Equal(t, float64(16*i), s.Seconds)
	}
}
