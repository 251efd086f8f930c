package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestHeader(t *testing.T) {
	header := protocol.Header{Stamp: stamp, Epoch: 9, Streaming: true, Sequence: 0x1234}
	data := fromHex("9d 3412 e8030000")
	assert.Equal(t, data, header.Append(nil))

	got, records, err := protocol.ParsePacket(append(data, 0xAA))
	require.NoError(t, err)
	assert.Equal(t, header, got)
	assert.Equal(t, []byte{0xAA}, records)
	checkTruncations(t, data, func(short []byte) error {
		_, _, err := protocol.ParsePacket(short)
		return err
	})
}

func TestHeaderOfVersion1(t *testing.T) {
	got, _, err := protocol.ParsePacket(fromHex("95 3412 e8030000"))
	require.NoError(t, err)
	assert.Equal(t, protocol.Stamp{Tick: 1000, Width: 2, Version1: true}, got.Stamp)
}

func TestHeaderThatNoServerWritesIsRefused(t *testing.T) {
	for name, data := range map[string]string{"tick 0": "00 0000 00000000", "indices of 4 bytes": "03 0000 01000000"} {
		_, _, err := protocol.ParsePacket(fromHex(data))
		assert.ErrorIs(t, err, protocol.ErrMalformed, name)
	}
}

func TestIndexWidth(t *testing.T) {
	for slots, width := range map[int]int{0: 1, 256: 1, 257: 2, 1 << 16: 2, 1<<16 + 1: 3, 1 << 24: 3} {
		assert.Equal(t, width, protocol.IndexWidth(slots), "%d slots", slots)
	}
}

func TestEpochWraps(t *testing.T) {
	assert.EqualValues(t, 0, protocol.Epoch(15).Next())
}
