package predict_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

func TestARefusedSpawnDoesNotTakeWhatWasPutInIt(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	crate := r.place(ecs.Entity{}, at(1, 0))
	r.steps(10)
	local, packAt := r.local(crate), r.server.Tick()+20
	r.system(r.world, ecs.Shared, "pack", func() {
		if predict.Tick(r.world) == packAt {
			require.NoError(t, r.world.SetParent(local, predict.Spawn(r.world, r.ownsShip)))
		}
	})
	r.steps(19)
	// The crate grows so large that the server's word on it comes long after that on the bag.
	noise := make([]byte, 100_000)
	for i := range noise {
		noise[i] = byte(r.Rand().Uint32())
	}
	ecs.StoreOf[duel.Gauge](r.server).Set(crate, duel.Gauge{Log: []string{string(noise)}})
	for range 30 {
		r.steps(1)
		require.True(t, r.world.Alive(local))
	}
	require.NoError(t, r.Converge())
}

func TestAnOwnedSpawnArrivesWhileTheClientIsBehind(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	r.client.Freeze(700 * time.Millisecond) // more than one tick can make up, and too little for the clock to jump
	r.steps(15)
	r.place(predict.Spawn(r.server, r.ship), at(1, 0))
	r.steps(60)
	require.NoError(t, r.Compare())
}
