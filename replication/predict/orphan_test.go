package predict_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

func TestAChildComesBackWithItsParentFromARefusedDeletion(t *testing.T) {
	type sprite struct{}
	r := newRig(t, 1, link.Conditions{Lag: lag})
	remote, bag := r.prop(ecs.Entity{})
	remotePouch, pouch := r.prop(remote)
	_, coin := r.prop(remotePouch)
	family, burnAt := []ecs.Entity{bag, pouch, coin}, r.server.Tick()+10
	for _, e := range family {
		ecs.StoreOf[sprite](r.world).Set(e, sprite{})
	}
	r.system(r.world, ecs.Shared, "burn", func() {
		if predict.Tick(r.world) == burnAt {
			r.world.Delete(bag)
		}
	})
	r.steps(9)
	require.False(t, r.world.Alive(bag))
	// The bag grows so large that the server's word on it comes long after that on what it holds.
	ecs.StoreOf[duel.Gauge](r.server).Set(remote, r.noise())
	for range 150 {
		r.steps(1)
		for _, e := range family {
			require.Equal(t, r.world.Alive(bag), r.world.Alive(e))
		}
	}
	require.NoError(t, r.Compare())
	require.Equal(t, len(family), ecs.StoreOf[sprite](r.world).Len())
	require.Less(t, r.stats().MispredictedTicks, uint64(3))
}
