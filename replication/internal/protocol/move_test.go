package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestMove(t *testing.T) {
	to := protocol.Pose{X: 0x1234, Y: -2, Angle: 0xABCD}
	for want, move := range map[string]protocol.Move{
		"04 0201 34 fe":         {Index: 0x0102, Age: 3, LowX: 0x34, LowY: 0xFE},
		"bf 0201 34 fe cdab":    {Index: 0x0102, Age: protocol.MaxMoveAge, LowX: 0x34, LowY: 0xFE, Angle: 0xABCD, HasAngle: true},
		"e4 00 0700 34 fe":      {Index: 7, Age: 1, LowX: 0x34, LowY: 0xFE, Private: true},
		"e4 01 0700 34 fe cdab": {Index: 7, Age: 1, LowX: 0x34, LowY: 0xFE, Angle: 0xABCD, HasAngle: true, Private: true},
	} {
		written := stamp.PackMove(move.Index, move.Age, to, move.HasAngle).Append(nil, move.Private)
		checkRecord(t, want, written, move, protocol.KindMove, (*protocol.Reader).Move)
	}
}

func TestPrivateMoveHoldsOnlyAMove(t *testing.T) {
	r := protocol.NewReader(fromHex("e4 c0 0700 34 fe"), stamp)
	assert.ErrorIs(t, r.Move(new(protocol.Move)), protocol.ErrMalformed)
}

func TestMoveReachesEveryPoseWithinItsSteps(t *testing.T) {
	for width := 1; width <= protocol.MaxIndexWidth; width++ {
		at, index := protocol.Stamp{Tick: 9, Width: width}, uint32(1)<<(8*width)-2
		from := protocol.Pose{X: -300, Y: 1 << 40, Angle: 7}
		for steps := int64(-protocol.MaxMoveSteps); steps <= protocol.MaxMoveSteps; steps++ {
			to := protocol.Pose{X: from.X + steps, Y: from.Y - steps, Angle: 7 + uint16(steps&1)}
			r := protocol.NewReader(at.PackMove(index, 1, to, to.Angle != 7).Append(nil, false), at)
			assert.Equal(t, []uint32{index}, r.AppendMoveIndices(nil))
			var move protocol.Move
			assert.NoError(t, r.Move(&move))
			assert.Equal(t, to, move.Apply(from))
		}
	}
}
