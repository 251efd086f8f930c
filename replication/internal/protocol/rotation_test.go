package protocol

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

func TestARotationArrivesWithinItsError(t *testing.T) {
	dice, worst := rand.New(rand.NewPCG(1, 2)), 0.0
	for n := range 300_000 {
		// Every other one is near a point where the components are alike, which is where the error is greatest.
		part := dice.NormFloat64
		if n%2 == 0 {
			part = func() float64 { return float64(1-2*dice.IntN(2)) * (1 + dice.Float64()/50) }
		}
		q := ecs.Quat{X: part(), Y: part(), Z: part(), W: part()}
		code, ok := packRotation(q)
		require.True(t, ok)
		worst = max(worst, q.AngleTo(unpackRotation(code)))
	}
	t.Logf("the worst is %.3f degrees", worst*180/math.Pi)
	assert.Less(t, worst, MaxRotationError)
}

func TestNoRotationIsZero(t *testing.T) {
	for _, q := range []ecs.Quat{{}, {W: 1}, {W: -3}} {
		code, ok := packRotation(q)
		assert.True(t, ok)
		assert.Zero(t, code)
	}
	assert.Equal(t, ecs.Quat{W: 1}, unpackRotation(0))
}

func TestAQuaternionsLengthDoesNotChangeItsCode(t *testing.T) {
	want, _ := packRotation(ecs.Quat{X: 1, Y: -2, W: 3})
	for _, k := range []float64{1e-320, 1e-200, 1e-162, 1e-9, 1e9, 1e200, math.MaxFloat64 / 4} {
		code, ok := packRotation(ecs.Quat{X: k, Y: -2 * k, W: 3 * k})
		assert.True(t, ok, k)
		assert.Equal(t, want, code, k)
	}
}

func TestARotationThatIsNotFiniteHasNoCode(t *testing.T) {
	for _, q := range []ecs.Quat{{X: math.NaN()}, {W: 1, Z: math.Inf(-1)}} {
		_, ok := packRotation(q)
		assert.False(t, ok)
	}
}

func BenchmarkQuantise3(b *testing.B) {
	dice, transforms := rand.New(rand.NewPCG(1, 1)), make([]ecs.Transform3, 1<<15) // too many for their branches to be learnt
	for i := range transforms {
		transforms[i].Rot = ecs.Quat{X: dice.NormFloat64(), Y: dice.NormFloat64(), Z: dice.NormFloat64(), W: dice.NormFloat64()}
	}
	for i := 0; b.Loop(); i++ {
		Quantise3(&transforms[i%len(transforms)], 64)
	}
}
