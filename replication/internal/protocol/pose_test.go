package protocol_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestRoundAgreesWithTheStandardLibrary(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 0))
	for range 100_000 {
		v := math.Ldexp(dice.Float64()*2-1, dice.IntN(52))
		for _, v := range []float64{v, math.Trunc(v/2) + 0.5} {
			if got, want := protocol.Round(v), int64(math.RoundToEven(v)); got != want {
				require.Equal(t, want, got, "%v", v)
			}
		}
	}
}

func TestQuantise(t *testing.T) {
	pose, ok := protocol.Quantise(&ecs.Transform{Pos: ecs.Vec2{X: 1.51, Y: -2}, Angle: 1.5 * math.Pi}, 64)
	require.True(t, ok)
	assert.Equal(t, protocol.Pose{X: 97, Y: -128, Turn: 0xC000}, pose)
	assert.Equal(t, ecs.Transform{Pos: ecs.Vec2{X: 97.0 / 64, Y: -2}, Angle: -math.Pi / 2}, pose.Transform(1.0/64))

	for _, bad := range []ecs.Transform{{Angle: math.NaN()}, {Angle: 1e300}, {Pos: ecs.Vec2{X: math.Inf(1)}}, {Pos: ecs.Vec2{Y: 2e9}}} {
		_, ok := protocol.Quantise(&bad, 64)
		assert.False(t, ok, "%v", bad)
	}
}
