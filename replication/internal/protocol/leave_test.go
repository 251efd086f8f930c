package protocol_test

import (
	"testing"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestLeave(t *testing.T) {
	for want, leave := range map[string]protocol.Leave{"e5 0201": {Index: 0x0102}, "e6 0700": {Index: 7, Deleted: true}} {
		checkRecord(t, want, leave.Append(nil, stamp), leave, protocol.KindLeave, (*protocol.Reader).Leave)
	}
}
