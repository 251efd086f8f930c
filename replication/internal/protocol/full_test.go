package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestFull(t *testing.T) {
	for want, full := range map[string]protocol.Full{
		"c0 0700 01 00 00": {Index: 7, Generation: 1, Placement: protocol.RootPlacement(protocol.Unplaced)},
		"c8 0700 01 00 01 02 04": {
			Index: 7, Generation: 1, Placement: protocol.RootPlacement(protocol.Flat), Pose: protocol.Pose{X: 1, Y: 2}, Spawned: true,
		},
		"d6 0201 8001 09 0b 01 00 0080 02 06c3": {
			Index: 0x0102, Generation: 128, Prototype: 9, Placement: protocol.ChildPlacement(protocol.Flat, 4),
			Pose: protocol.Pose{X: -1, Turn: 0x8000}, Private: true, Entries: fromHex("06c3"),
		},
		"c0 0700 01 00 0301 02 04 05":          {Index: 7, Generation: 1, Placement: protocol.RootPlacement(protocol.Spatial), Pose: protocol.Pose{X: 1, Y: 2, Z: -3}},
		"c2 0700 01 00 030b 02 04 05 78563412": {Index: 7, Generation: 1, Placement: protocol.ChildPlacement(protocol.Spatial, 4), Pose: pose3},
	} {
		checkRecord(t, want, full.Append(nil, stamp, protocol.NoPlacement), full, protocol.KindFull, (*protocol.Reader).Full)
	}
}

func TestFullLeavesOutThePlacementOfTheLast(t *testing.T) {
	full := protocol.Full{Index: 7, Generation: 1, Placement: protocol.ChildPlacement(protocol.Unplaced, 4)}
	data := full.Append(full.Append(nil, stamp, protocol.NoPlacement), stamp, full.Placement)
	assert.Equal(t, fromHex("c0 0700 01 00 0a  c1 0700 01 00"), data)

	r := protocol.NewReader(data, stamp)
	for range 2 {
		var got protocol.Full
		require.NoError(t, r.Full(&got))
		assert.Equal(t, full, got)
	}
	parent, ok := full.Placement.Parent()
	assert.True(t, ok)
	assert.EqualValues(t, 4, parent)
}

func TestPlacementThatNoServerWritesIsRefused(t *testing.T) {
	for why, placement := range map[string]string{"3D with no transform": "0302", "3D twice": "0303", "too large": "8180808008", "3D and too large": "038180808008"} {
		r := protocol.NewReader(fromHex("c0 0700 01 00"+placement+"00 00 00"), stamp)
		assert.ErrorIs(t, r.Full(new(protocol.Full)), protocol.ErrMalformed, why)
	}
}
