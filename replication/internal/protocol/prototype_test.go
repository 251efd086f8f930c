package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestPrototype(t *testing.T) {
	prototype := protocol.Prototype{ID: 300, Name: []byte("box"), Entries: fromHex("06c3")}
	checkRecord(t, "e7 ac02 03 626f78 02 06c3", prototype.Append(nil), prototype, protocol.KindPrototype, (*protocol.Reader).Prototype)
}

func TestPrototypePastTheLimitsIsRefused(t *testing.T) {
	for _, prototype := range []protocol.Prototype{{ID: protocol.MaxPrototypes + 1}, {ID: 1, Name: make([]byte, protocol.MaxPrototypeName+1)}} {
		r := protocol.NewReader(prototype.Append(nil), stamp)
		assert.ErrorContains(t, r.Prototype(new(protocol.Prototype)), "past the limits")
	}
}
