package main

import (
	"errors"
	"io"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/replay"
)

func playToTheEnd(t *testing.T, path string) *replay.Player {
	file, err := os.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	p, err := replay.Open(file, game.Register)
	require.NoError(t, err)
	for err := p.Step(); !errors.Is(err, io.EOF); err = p.Step() {
		require.NoError(t, err)
	}
	return p
}

func TestBotsPredictAndAreRecorded(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "station.replay")
	got := figures(t, "-map", smallMap(t), "-bots", "5", "-lag", "150ms", "-loss", "5", "-duration", "4s", "-record", path)
	assert.EqualValues(t, 5, got["bots_converged"])
	assert.Greater(t, got["predicted_ticks"], 0.8*got["played_ticks"].(float64))
	assert.Contains(t, got, "mispredicted_pct")
	assert.True(t, playToTheEnd(t, path).Info().Complete)
}

func TestARecordingReplaysToTheServersFinalState(t *testing.T) {
	t.Parallel()
	h, err := (&hostFlags{}).open(tickwire.ServerConfig{Addr: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}, 1)
	require.NoError(t, err)
	// The players stay when their bots leave, so the world ends as its last tick left it.
	h.server.OnJoin(func(s *tickwire.Session) { s.Attach(h.station.SpawnPlayer(s.Name())) })
	witness, err := h.server.Source().Join(replication.PeerConfig{Lossless: true, Send: func(int, [][]byte) {}})
	require.NoError(t, err)
	witness.View().SeeAll(true)
	witness.View().SetLayers(math.MaxUint32)

	path := filepath.Join(t.TempDir(), "station.replay")
	finish, err := h.record(path)
	require.NoError(t, err)
	_, err = h.playWith(t.Context(), bots.Config{
		Client: tickwire.ClientConfig{Addr: h.server.Addr().String()},
		Bots:   5, Duration: 2 * time.Second, Play: game.Wander, Verify: h.compare,
	})
	require.NoError(t, err)
	require.NoError(t, finish())

	// The recording has the insides of pockets too, and the witness needs a tick to see them.
	w := h.server.World()
	for e := range ecs.StoreOf[pvs.Visibility](w).All() {
		witness.View().Open(e, true)
	}
	require.NoError(t, h.server.Source().EndTick())
	p := playToTheEnd(t, path)
	require.NoError(t, witness.Compare(p.Replica()))
	assert.Equal(t, 5, ecs.StoreOf[game.Player](p.World()).Len())
	assert.Greater(t, p.World().Len(), 27_000)
}
