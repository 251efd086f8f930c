package protocol_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

var moveTarget = protocol.Pose{X: 0x1234, Y: -2, Turn: 0xABCD}

func exactly(age ecs.Tick) protocol.MoveAges { return protocol.MoveAges{Least: age, Most: age} }

func TestMove(t *testing.T) {
	for want, move := range map[string]protocol.Move{
		"a4 0201 34 fe":         {Index: 0x0102, Age: 3, X: 0x34, Y: 0xFE, Modulus: 256},
		"bf 0201 34 fe cdab":    {Index: 0x0102, Age: 16, X: 0x34, Y: 0xFE, Modulus: 256, Turn: 0xABCD, HasTurn: true},
		"ea 0201 34 fe 11":      {Index: 0x0102, Age: 17, X: 0x34, Y: 0xFE, Modulus: 256},
		"eb 0201 34 fe cdab 7f": {Index: 0x0102, Age: protocol.MaxMoveAge, X: 0x34, Y: 0xFE, Modulus: 256, Turn: 0xABCD, HasTurn: true},
		"e4 a0 0700 34 fe":      {Index: 7, Age: 1, X: 0x34, Y: 0xFE, Modulus: 256, Private: true},
		"e4 a1 0700 34 fe cdab": {Index: 7, Age: 1, X: 0x34, Y: 0xFE, Modulus: 256, Turn: 0xABCD, HasTurn: true, Private: true},
	} {
		packed, ok := stamp.PackMove(move.Index, exactly(move.Age), moveTarget, move.HasTurn)
		assert.True(t, ok)
		checkRecord(t, want, packed.Append(nil, move.Private), move, protocol.KindMove, (*protocol.Reader).Move)
	}
}

func TestShortMove(t *testing.T) {
	for want, move := range map[string]protocol.Move{
		"1f 0201 b4":    {Index: 0x0102, Age: 12, X: 0x34, Y: 0x3E, Modulus: 64},
		"e4 6f 0700 b4": {Index: 7, Age: 80, X: 0x34, Y: 0x3E, Modulus: 64, Private: true},
	} {
		packed, ok := stamp.PackShortMove(move.Index, exactly(move.Age), moveTarget)
		assert.True(t, ok)
		checkRecord(t, want, packed.Append(nil, move.Private), move, protocol.KindMove, (*protocol.Reader).Move)
	}
}

func TestSteadyMove(t *testing.T) {
	move := protocol.Move{Index: 0x0102, Age: protocol.SteadyAge, X: 40, Y: 108, Modulus: 110}
	checkRecord(t, "9e 0201 90", stamp.PackSteadyMove(move.Index, moveTarget).Append(nil, false), move, protocol.KindMove, (*protocol.Reader).Move)
}

func TestMoveOfVersion1(t *testing.T) {
	for data, want := range map[string]protocol.Move{
		"04 0201 34 fe":      {Index: 0x0102, Age: 3, X: 0x34, Y: 0xFE, Modulus: 256},
		"bf 0201 34 fe cdab": {Index: 0x0102, Age: 96, X: 0x34, Y: 0xFE, Modulus: 256, Turn: 0xABCD, HasTurn: true},
		"e4 00 0700 34 fe":   {Index: 7, Age: 1, X: 0x34, Y: 0xFE, Modulus: 256, Private: true},
	} {
		var got protocol.Move
		r := protocol.NewReader(fromHex(data), protocol.Stamp{Tick: 1000, Width: 2, Version1: true})
		assert.NoError(t, r.Move(&got))
		assert.Equal(t, want, got)
		assert.False(t, r.More())
	}
}

func TestAMoveNamesOneOfItsAges(t *testing.T) {
	shortAges := []ecs.Tick{8, 12, 17, 24, 34, 50, 80}
	for most := range ecs.Tick(protocol.MaxMoveAge + 1) {
		for least := ecs.Tick(1); least <= protocol.MaxMoveAge+1; least++ {
			ages := protocol.MoveAges{Least: least, Most: most}
			within := func(age ecs.Tick) bool { return least <= age && age <= most }
			short, hasShort := stamp.PackShortMove(1, ages, moveTarget)
			long, hasLong := stamp.PackMove(1, ages, moveTarget, false)
			require.Equal(t, slices.ContainsFunc(shortAges, within), hasShort, "%+v", ages)
			require.Equal(t, least <= most, hasLong, "%+v", ages)
			for packed, ok := range map[protocol.PackedMove]bool{short: hasShort, long: hasLong} {
				var move protocol.Move
				r := protocol.NewReader(packed.Append(nil, false), stamp)
				require.True(t, !ok || r.Move(&move) == nil && within(move.Age), "%+v gives %d", ages, move.Age)
			}
		}
	}
}

func TestTheLongestMoveIsRefused(t *testing.T) {
	_, ok := protocol.Stamp{Tick: 99, Width: 3}.PackMove(1, exactly(50), moveTarget, true)
	assert.False(t, ok)
}

func TestPrivateMoveHoldsOnlyAMove(t *testing.T) {
	r := protocol.NewReader(fromHex("e4 c0 0700 34 fe"), stamp)
	assert.ErrorIs(t, r.Move(new(protocol.Move)), protocol.ErrMalformed)
}

func TestMoveReachesEveryPoseWithinItsSteps(t *testing.T) {
	for width := 1; width <= protocol.MaxIndexWidth; width++ {
		at, index := protocol.Stamp{Tick: 9, Width: width}, uint32(1)<<(8*width)-2
		from := protocol.Pose{X: -300, Y: 1 << 40, Turn: 7}
		check := func(packed protocol.PackedMove, to protocol.Pose) {
			r := protocol.NewReader(packed.Append(nil, false), at)
			var move protocol.Move
			assert.NoError(t, r.Move(&move))
			assert.Equal(t, index, move.Index)
			assert.Equal(t, to, move.Apply(from))
		}
		for steps := int64(-protocol.MaxMoveSteps); steps <= protocol.MaxMoveSteps; steps++ {
			to := protocol.Pose{X: from.X + steps, Y: from.Y - steps, Turn: from.Turn}
			if max(steps, -steps) <= protocol.MaxShortSteps {
				short, _ := at.PackShortMove(index, exactly(8), to)
				check(short, to)
			}
			if max(steps, -steps) <= protocol.MaxSteadySteps {
				check(at.PackSteadyMove(index, to), to)
			}
			to.Turn += uint32(steps & 1)
			long, _ := at.PackMove(index, exactly(1), to, to.Turn != from.Turn)
			check(long, to)
		}
	}
}
