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
			bag, pouch := predict.Spawn(r.world, r.ownsShip), predict.Spawn(r.world, r.ownsShip)
			require.NoError(t, r.world.SetParent(pouch, bag))
			require.NoError(t, r.world.SetParent(local, pouch))
		}
	})
	r.steps(19)
	// The crate grows so large that the server's word on it comes long after that on the bag.
	ecs.StoreOf[duel.Gauge](r.server).Set(crate, r.noise())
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

func TestAStateThatTheClientHasYetToReachIsComparedAgain(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	crate := r.place(predict.Spawn(r.server, r.ship), at(0, 0))
	r.steps(10)
	// Only the client pushes it, on ticks that it makes up after a hitch. By then it has the server's state of a later tick.
	local, start := r.local(crate), r.server.Tick()
	r.system(r.world, ecs.Shared, "push", func() {
		if predict.Tick(r.world) == start+14 {
			ecs.StoreOf[ecs.Transform](r.world).Mut(local).Pos.X++
		}
	})
	r.client.Freeze(700 * time.Millisecond)
	r.steps(18)
	r.place(crate, at(0, 1))
	r.steps(90)
	require.NoError(t, r.Compare())
}

func TestAParentThatWasPredictedToBeGoneGetsItsNewChild(t *testing.T) {
	for delay := range ecs.Tick(8) {
		r := newRig(t, 1, link.Conditions{Lag: lag})
		bag := r.place(ecs.Entity{}, at(1, 0))
		r.steps(10)
		local, start := r.local(bag), r.server.Tick()+10
		r.system(r.world, ecs.Shared, "burn", func() {
			if predict.Tick(r.world) == start {
				r.world.Delete(local)
			}
		})
		// The bag grows so large that the server's word on it comes long after that on the ship.
		r.system(r.server, ecs.ServerSide, "pack", func() {
			if r.server.Tick() == start+delay {
				require.NoError(t, r.server.SetParent(r.ship, bag))
			}
			if r.server.Tick() == start {
				ecs.StoreOf[duel.Gauge](r.server).Set(bag, r.noise())
			}
		})
		r.steps(150)
		require.NoError(t, r.Compare(), "the server packs %d ticks later", delay)
	}
}

// noise returns a gauge that takes a second to send.
func (r *rig) noise() duel.Gauge {
	noise := make([]byte, 100_000)
	for i := range noise {
		noise[i] = byte(r.Rand().Uint32())
	}
	return duel.Gauge{Log: []string{string(noise)}}
}
