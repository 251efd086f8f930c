package protocol_test

import (
	"testing"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestPatch(t *testing.T) {
	for want, patch := range map[string]protocol.Patch{
		"e0 0201 02 06c3 05":                      {Index: 0x0102, Age: 5, Entries: fromHex("06c3")},
		"e3 0700 8001 03 0100 00 c801":            {Index: 7, Age: 200, Pose: protocol.Pose{X: 64, Y: -2, Turn: 1}, HasPose: true, Private: true, Entries: []byte{}},
		"f3 01 0700 02 04 05 78563412 02 06c3 05": {Index: 7, Age: 5, Pose: pose3, HasPose: true, Spatial: true, Entries: fromHex("06c3")},
		"f3 02 0700 02 04 05 00 01": {
			Index: 7, Age: 1, Pose: protocol.Pose{X: 1, Y: 2, Z: -3}, HasPose: true, Spatial: true, KeepsRotation: true, Private: true, Entries: []byte{},
		},
	} {
		checkRecord(t, want, patch.Append(nil, stamp), patch, protocol.KindPatch, (*protocol.Reader).Patch)
	}
}
