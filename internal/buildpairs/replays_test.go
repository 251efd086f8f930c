package buildpairs

import (
	"bytes"
	"io"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/buildpairs/one"
	"github.com/tickwire/tickwire/internal/buildpairs/two"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/replayfile"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/replay"
)

// withoutZeros returns a replay whose description has no zero values, as the first release wrote it.
func withoutZeros(t *testing.T, file []byte) []byte {
	header, size, err := replayfile.ReadHeader(bytes.NewReader(file))
	require.NoError(t, err)
	types, err := manifest.Parse(header.Manifest)
	require.NoError(t, err)
	require.NotEmpty(t, types.Zeros)
	header.Manifest = types.Hashed().JSON()
	return append(header.Encode(), file[size:]...)
}

func TestAnOldReplayEditsAZeroThatItDoesNotDescribe(t *testing.T) {
	sim := second().serve(t, allowing())
	w, addr := sim.Server().World(), netip.MustParseAddr("10.0.0.1")
	e := w.Spawn()
	ecs.StoreOf[two.Post](w).Set(e, two.Post{})
	ecs.StoreOf[two.Diary](w).Set(e, two.Diary{})
	var file bytes.Buffer
	recording, err := sim.Server().Record(&file)
	require.NoError(t, err)
	require.NoError(t, sim.Run(time.Second))
	ecs.StoreOf[two.Post](w).Mut(e).Relays[31] = addr
	ecs.StoreOf[two.Diary](w).Mut(e).Guests[9].From = addr
	require.NoError(t, sim.Run(time.Second))
	require.NoError(t, recording.Close(t.Context()))

	play := func(register ...func(*replication.Registry)) *replay.Player {
		p, err := replay.Open(bytes.NewReader(withoutZeros(t, file.Bytes())), register...)
		for err == nil {
			err = p.Step()
		}
		require.ErrorIs(t, err, io.EOF)
		return p
	}
	changed := play(one.Register)
	assert.Equal(t, [16]one.Guest{9: {From: addr}}, ecs.StoreOf[one.Diary](changed.World()).Get(changed.Replica().Local(e)).Guests)
	assert.Equal(t, 1, play().World().Len(), "in a build that has lost the components")
}
