package replayfile

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication"
)

func TestTheBacklogIsBounded(t *testing.T) {
	schema, err := replication.NewSchema()
	require.NoError(t, err)
	disk, out := io.Pipe()
	w, err := NewWriter(out, schema)
	require.NoError(t, err)
	w.Start(Header{TickRate: 30})
	_, err = disk.Read(make([]byte, 1)) // the writer is now stuck in the header
	require.NoError(t, err)

	half := Item{Event, 1, make([]byte, maxBacklog/2)}
	w.Add(half)
	require.NoError(t, w.Err())
	w.Add(half)
	require.NoError(t, disk.Close())
	assert.ErrorIs(t, w.Close(t.Context()), ErrBacklog)
}

func TestALongNameIsCutBetweenCharacters(t *testing.T) {
	h := Header{ClientView: true, TickRate: 60, Schema: 7, Started: time.UnixMilli(5).UTC(), Game: strings.Repeat("é", 200), Map: "box"}
	h.Manifest = []byte("{}")
	got, _, err := ReadHeader(bytes.NewReader(h.Encode()))
	require.NoError(t, err)
	h.Version, h.Game = Version, strings.Repeat("é", 127)
	assert.Equal(t, h, got)
}
