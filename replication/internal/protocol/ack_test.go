package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestAck(t *testing.T) {
	ack := protocol.Ack{Epoch: 3, Resync: true, Sequence: 0x0102, Earlier: 1<<63 | 5}
	data := fromHex("31 0201 0500000000000080")
	assert.Equal(t, data, ack.Append(nil))

	got, err := protocol.ParseAck(data)
	require.NoError(t, err)
	assert.Equal(t, ack, got)
	checkTruncations(t, data, func(short []byte) error {
		_, err := protocol.ParseAck(short)
		return err
	})
	_, err = protocol.ParseAck(append(data, 0))
	assert.ErrorIs(t, err, protocol.ErrMalformed)
}
