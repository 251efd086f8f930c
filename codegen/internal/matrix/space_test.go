package matrix

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
)

const quarterDegree = math.Pi / 720

func TestRotationsBlendAlongTheShortestArc(t *testing.T) {
	axis := ecs.Vec3{X: 1, Y: 2, Z: -2}
	turn := func(angle float64) ecs.Quat { return ecs.AxisAngle(axis, angle) }
	from := FlightState{Turret: turn(3), Fins: [2]facing{{W: 1}}}
	to := FlightState{
		Velocity: ecs.Vec3{Z: 8}, Turret: turn(-3), Fins: [2]facing{{W: -1}, facing(turn(2))},
		Dock: ecs.Transform3{Pos: ecs.Vec3{Z: 4}, Rot: turn(2)}, Tint: colour{W: -4},
	}
	var got FlightState
	tickwireLerpFlightField(&got, &from, &to, 0.25)

	assert.Equal(t, ecs.Vec3{Z: 2}, got.Velocity)
	assert.InDelta(t, 0, got.Turret.AngleTo(turn(3+(2*math.Pi-6)/4)), 1e-9)
	assert.Equal(t, facing{W: 1}, got.Fins[0], "one rotation with both signs")
	assert.InDelta(t, 0, ecs.Quat(got.Fins[1]).AngleTo(turn(0.5)), 1e-9)
	assert.Equal(t, ecs.Vec3{Z: 1}, got.Dock.Pos)
	assert.InDelta(t, 0, got.Dock.Rot.AngleTo(turn(0.5)), 1e-9)
	assert.Equal(t, colour{W: -1}, got.Tint)

	tickwireLerpFlightField(&got, &from, &to, 1)
	assert.Equal(t, to, got)
}

// Prediction compares encodings, so one that is decoded must also encode to the same bytes.
func TestRoundedRotationsAreCloseAndStable(t *testing.T) {
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		q := ecs.Quat{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64(), W: random.NormFloat64()}.Unit()
		pose := ecs.Transform3{Pos: ecs.Vec3{X: 1.4, Y: -0.1, Z: 7.8}, Rot: q}
		sent := FlightState{Turret: q, Fins: [2]facing{facing(q)}, Dock: pose, Exact: pose}
		var received FlightState
		for field := range int(FlightTintField) + 1 {
			var w, again wire.Writer
			var r wire.Reader
			tickwireWriteFlightField(&sent, &w, field)
			r.Reset(w.Buf)
			tickwireReadFlightField(&received, &r, field)
			require.NoError(t, r.Err())
			tickwireWriteFlightField(&received, &again, field)
			require.Equal(t, w.Buf, again.Buf, "seed %d", seed)
		}
		require.Equal(t, q, received.Turret, "seed %d", seed)
		require.Equal(t, pose, received.Exact, "seed %d", seed)
		require.Equal(t, ecs.Vec3{X: 1.5, Z: 8}, received.Dock.Pos, "seed %d", seed)
		require.Less(t, received.Dock.Rot.AngleTo(q), quarterDegree, "seed %d", seed)
		require.Less(t, ecs.Quat(received.Fins[0]).AngleTo(q), 2*0.01, "seed %d", seed)
	}
}

func TestMessagesCarryVectorsAndRotations(t *testing.T) {
	var w wire.Writer
	var r wire.Reader
	tickwireWriteBlast(&Blast{At: ecs.Vec3{X: 1, Y: 2, Z: 3.5}, Shards: []ecs.Quat{{X: 0.6, W: -0.8}}}, &w)
	assert.Equal(t, `[[1, 2, 3.5], [[60, 0, 0, -80]]]`, wire.Format(w.Buf))

	w.Reset()
	tickwireWriteFly(&Fly{Thrust: ecs.Vec3{Z: -1}, Look: ecs.Quat{W: 1}}, &w)
	assert.Equal(t, `[[0, 0, -8], [0, 0, 0, 500]]`, wire.Format(w.Buf))

	w.Reset()
	tickwireWriteFire(&Fire{From: ecs.Vec3{Z: 0.7}, Aim: ecs.Quat{Y: 0.6001, W: 0.8}}, &w)
	var fire Fire
	r.Reset(w.Buf)
	tickwireReadFire(&fire, &r)
	require.NoError(t, r.Err())
	assert.Equal(t, Fire{From: ecs.Vec3{Z: 0.75}, Aim: ecs.Quat{Y: 0.6, W: 0.8}}, fire)
}
