package loadtest

import (
	"math"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

func TestARecordingReplaysToTheServersFinalState(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		cfg := stationtest.HostConfig("")
		cfg.RecordFile = filepath.Join(t.TempDir(), "station.replay")
		h, join := openInMemory(t, cfg)
		// The players stay when their bots leave, so the world ends as its last tick left it.
		h.Server.OnJoin(func(s *tickwire.Session) { s.Attach(h.Station.SpawnPlayer(s.Name())) })
		witness, err := h.Server.Source().Join(replication.PeerConfig{Lossless: true, Send: func(int, [][]byte) {}})
		require.NoError(t, err)
		witness.View().SeeAll(true)
		witness.View().SetLayers(math.MaxUint32)

		finish, err := h.Record()
		require.NoError(t, err)
		_, err = play(t.Context(), h, bots.Config{
			Client: tickwire.ClientConfig{Addr: h.Server.Addr().String()}, Join: join,
			Bots: 5, Duration: 2 * time.Second, Play: game.Wander, Verify: compareWith(h),
		})
		require.NoError(t, err)
		require.NoError(t, finish())

		// The recording has the insides of pockets too, and the witness needs a tick to see them.
		w := h.Server.World()
		for e := range ecs.StoreOf[pvs.Visibility](w).All() {
			witness.View().Open(e, true)
		}
		require.NoError(t, h.Server.Source().EndTick())
		p := stationtest.PlayToTheEnd(t, cfg.RecordFile)
		require.NoError(t, witness.Compare(p.Replica()))
		assert.Equal(t, 5, ecs.StoreOf[game.Player](p.World()).Len())
		assert.Greater(t, p.World().Len(), 27_000)
	})
}
