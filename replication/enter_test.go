package replication_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/replication"
)

func TestLossIsRepairedAfterTheChangeSetIsForgotten(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	mover, bystander := r.spawn(1, 1), r.spawn(2, 2)
	r.quiesce()
	before := c.replica.Version(c.replica.Local(bystander))

	c.down.loss = 1
	r.place(mover, 1.5, 1)
	r.step(200)
	c.down.loss = 0
	assert.LessOrEqual(t, r.converge(), 3)
	assert.Equal(t, before, c.replica.Version(c.replica.Local(bystander)), "what didn't change is not sent again")
}

func TestEntityThatIsBornWithoutItsPrototypesComponentEntersSo(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	lamp := ecs.NewPrototype("lamp")
	ecs.Provide(lamp, testgame.Glowing{})
	e := r.world.SpawnFrom(lamp)
	r.place(e, 1, 1)
	ecs.StoreOf[testgame.Glowing](r.world).Remove(e)
	r.step(2)
	require.True(t, c.holds(e))
	assert.Nil(t, seen[testgame.Glowing](c, e))
}

func TestLargeJoinComesNearestFirstAndEndsComplete(t *testing.T) {
	for seed := range uint64(10) {
		r := newRig(t, replication.SourceConfig{})
		r.rand = rand.New(rand.NewPCG(seed, 2))
		distance := map[ecs.Entity]float64{}
		for range 4000 {
			at := ecs.Vec2{X: 160*r.rand.Float64() - 76, Y: 4}
			distance[r.spawn(at.X, at.Y)] = math.Abs(at.X - 4)
		}
		eye := r.spawn(4, 4)
		r.step(1)
		c := r.join()
		require.NoError(t, c.peer.View().AddViewer(eye, 100))
		c.peer.SetRate(2000, 1)
		c.down = pipe{loss: 0.3 * float64(min(seed, 1)), delay: 2}

		r.step(1)
		assert.Less(t, c.peer.Stats().Known, 1000, "the far ones have no account yet")
		assert.Greater(t, len(slices.Collect(c.peer.Owed())), 3500)
		for ticks := 0; !c.replica.Complete(); ticks++ {
			require.Less(t, ticks, 500, "seed %d", seed)
			r.step(1)
		}
		require.NoError(t, r.compare(), "seed %d", seed)
		for n, p := range c.log {
			// There are 50 to a unit, and what is in one chunk comes in any order.
			if seed == 0 {
				require.InDelta(t, float64(n)/50, distance[p.entity], 16)
			}
		}
	}
}
