package protocol_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestMove3(t *testing.T) {
	// The rotation leaves out Y, and has 0x111, 0x222 and 0x333 for the others.
	to := protocol.Pose{X: 0x1234, Y: -2, Z: 5, Turn: 0xCCE22446}
	for want, c := range map[string]struct {
		form protocol.Move3Form
		turn protocol.TurnForm
		move protocol.Move
	}{
		"f4 0201 b45ffc":              {protocol.Creep, protocol.NoTurn, protocol.Move{Age: 64, X: 0x34, Y: 0x3E, Modulus: 64}},
		"e4 f5 0201 347f41":           {protocol.Walk, protocol.NoTurn, protocol.Move{Age: 3, X: 0x34, Y: 0x7E, Modulus: 128, Private: true}},
		"fa 0201 34fc17f8 112233":     {protocol.Run, protocol.SmallTurn, protocol.Move{Age: 32, X: 0x34, Y: 0x1FE, Modulus: 512, Turn: 0x332211, HasTurn: true, SmallTurn: true}},
		"ff 0201 34f27f0100 4624e2cc": {protocol.Flight, protocol.AnyTurn, protocol.Move{Age: 1, X: 0x234, Y: 0x7FE, Modulus: 2048, Turn: to.Turn, HasTurn: true}},
	} {
		move := c.move
		move.Index, move.Z, move.Spatial = 0x0102, 5, true
		checkRecord(t, want, stamp.AppendMove3(nil, move.Index, c.form, c.turn, move.Age, to, move.Private), move, protocol.KindMove, (*protocol.Reader).Move)
	}
}

func applyMove3(t *testing.T, at protocol.Stamp, form protocol.Move3Form, turn protocol.TurnForm, age ecs.Tick, from, to protocol.Pose) {
	t.Helper()
	index := uint32(1)<<(8*at.Width) - 2
	r := protocol.NewReader(at.AppendMove3(nil, index, form, turn, age, to, false), at)
	var move protocol.Move
	require.NoError(t, r.Move(&move))
	require.Equal(t, to, move.Apply(from))
	require.True(t, move.Index == index && move.Age == age && !r.More(), "%+v", move)
}

func TestMove3ReachesEveryPoseWithinItsSteps(t *testing.T) {
	from := protocol.Pose{X: -300, Y: 1 << 40, Z: -1 << 40, Turn: 7}
	for width := 1; width <= protocol.MaxIndexWidth; width++ {
		for form := range protocol.Flight + 1 {
			most := int64(form.MaxSteps())
			for steps := -most; steps <= most; steps++ {
				to := protocol.Pose{X: from.X + steps, Y: from.Y - steps, Z: from.Z + steps, Turn: from.Turn}
				applyMove3(t, protocol.Stamp{Tick: 999, Width: width}, form, protocol.NoTurn, ecs.Tick(steps+most)%form.MaxAge()+1, from, to)
			}
		}
	}
	require.EqualValues(t, protocol.MaxMove3Steps, protocol.Flight.MaxSteps())
}

func TestASmallTurnReachesEveryRotationWithinItsSteps(t *testing.T) {
	dice, furthest := rand.New(rand.NewPCG(1, 1)), uint32(0)
	anyAxis := func() ecs.Vec3 { return ecs.Vec3{X: dice.NormFloat64(), Y: dice.NormFloat64(), Z: dice.NormFloat64()} }
	for range 10_000 {
		rot := ecs.AxisAngle(anyAxis(), 7*dice.Float64())
		from, _ := protocol.Quantise3(&ecs.Transform3{Rot: rot}, 1)
		to, _ := protocol.Quantise3(&ecs.Transform3{Rot: rot.Mul(ecs.AxisAngle(anyAxis(), dice.Float64()/2))}, 1)
		if steps := protocol.StepsBetween(from.Turn, to.Turn); steps <= protocol.MaxSmallTurnSteps {
			applyMove3(t, stamp, protocol.Walk, protocol.SmallTurn, 1, from, to)
			furthest = max(furthest, steps)
		}
	}
	require.EqualValues(t, protocol.MaxSmallTurnSteps, furthest)
}
