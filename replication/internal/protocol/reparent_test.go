package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestReparent(t *testing.T) {
	pose := protocol.Pose{X: 64, Y: -2, Turn: 1}
	for want, reparent := range map[string]protocol.Reparent{
		"f0 0201 00 02 06c3 05":                {Index: 0x0102, Age: 5, Placement: protocol.RootPlacement(protocol.Unplaced), Entries: fromHex("06c3")},
		"f1 0700 09 8001 03 0100 00 c801":      {Index: 7, Age: 200, Placement: protocol.ChildPlacement(protocol.Flat, 3), Pose: pose, Private: true, Entries: []byte{}},
		"f0 0700 0309 02 04 05 78563412 00 05": {Index: 7, Age: 5, Placement: protocol.ChildPlacement(protocol.Spatial, 3), Pose: pose3, Entries: []byte{}},
	} {
		checkRecord(t, want, reparent.Append(nil, stamp), reparent, protocol.KindReparent, (*protocol.Reader).Reparent)
	}
}

func TestLargeRecordNamesItsParentsGeneration(t *testing.T) {
	start := protocol.AppendParentGeneration(stamp.StartLargeRecord(), 200)
	assert.Equal(t, fromHex("e8030000 02 e9 c801"), start)
	r, err := protocol.ParseLargeRecord(append(start, fromHex("f0 0201 02 00 05")...))
	require.NoError(t, err)
	assert.EqualValues(t, 200, r.ParentGeneration)
	assert.Equal(t, protocol.KindReparent, r.Peek())

	_, err = protocol.ParseLargeRecord(start[:len(start)-1])
	assert.ErrorIs(t, err, protocol.ErrMalformed)
}
