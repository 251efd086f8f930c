package prediction

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

func TestAFineRotationIsCloseAndStaysAsItIs(t *testing.T) {
	const seed = 1
	dice := rand.New(rand.NewPCG(seed, 0))
	for n := range 50_000 {
		// Many have components that are about as large, where the wire's code is no fixed point.
		part := func() float64 {
			if n%2 == 0 && dice.IntN(3) > 0 {
				return math.Copysign(1+dice.NormFloat64()*2e-6, dice.NormFloat64())
			}
			return dice.NormFloat64()
		}
		q := ecs.Quat{X: part(), Y: part(), Z: part(), W: part()}
		code := fineRotationOf(q)
		require.Less(t, code.quat().AngleTo(q), 0.0002*math.Pi/180, "seed %d: %v", seed, q)
		require.Equal(t, code, fineRotationOf(code.quat()), "seed %d: %v", seed, q)
		require.Equal(t, code^negativeRotation, fineRotationOf(negated(q)), "seed %d: %v", seed, q)
		require.InDelta(t, 1, fineRotation(dice.Uint64()).quat().Rotate(ecs.Vec3{X: 1}).Len(), 1e-12, "any code is a rotation")
	}
}

func TestFineRotationCodes(t *testing.T) {
	for q, want := range map[ecs.Quat]fineRotation{
		{}:              0,
		{W: -3}:         negativeRotation,
		{Z: 1}:          3,
		{X: 1, W: 1}:    0x7FFFF << 2,
		{Y: -2, Z: 0.5}: negativeRotation | 0xE0000<<42 | 2,
	} {
		assert.Equal(t, want, fineRotationOf(q), "%v", q)
	}
	assert.Equal(t, ecs.Quat{W: 1}, fineRotation(0).quat())
}
