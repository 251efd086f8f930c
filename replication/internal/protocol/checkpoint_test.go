package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestCheckpoint(t *testing.T) {
	checkpoint := protocol.Checkpoint{Epoch: 2, Tick: 1000, Complete: true}
	prototype := protocol.Prototype{ID: 1, Name: []byte("a"), Entries: []byte{}}
	full := protocol.Full{Index: 7, Generation: 1, Prototype: 1, Placement: protocol.RootPlacement(protocol.Flat), Entries: []byte{}}
	start := checkpoint.Append(nil)
	data := checkpoint.AppendEntity(checkpoint.AppendPrototype(start, &prototype), &full, 990)
	assert.Equal(t, fromHex("02 e8030000 01  00 e7 01 0161 00  0a c6 070000 01 01 01 0000 0000 00"), data)

	got, r, err := protocol.ParseCheckpoint(data)
	require.NoError(t, err)
	assert.Equal(t, checkpoint, got)
	var gotPrototype protocol.Prototype
	got.Next(&r)
	require.NoError(t, r.Prototype(&gotPrototype))
	assert.Equal(t, prototype, gotPrototype)
	var gotFull protocol.Full
	got.Next(&r)
	require.NoError(t, r.Full(&gotFull))
	assert.Equal(t, full, gotFull)
	assert.EqualValues(t, 990, r.Stamp.Tick)
	assert.False(t, r.More())

	checkTruncations(t, start, func(short []byte) error {
		_, _, err := protocol.ParseCheckpoint(short)
		return err
	})
}
