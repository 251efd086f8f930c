package replication_test

import (
	"fmt"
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

// TestBusyBorders is the property test for what TestGuarantees' small worlds seldom
// have: rows of chunks that outgrow a packet or a budget, and come and go within a round trip.
func TestBusyBorders(t *testing.T) {
	for seed := range *seeds / 5 {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			playBorders(t, uint64(seed))
		})
	}
}

func playBorders(t *testing.T, seed uint64) {
	const side = 48
	r := newRig(t, replication.SourceConfig{Workers: 1})
	dice := rand.New(rand.NewPCG(seed, 1))
	r.rand = dice
	crate := ecs.NewPrototype("crate")
	ecs.Provide(crate, testgame.Body{Name: "crate"})
	spawn := func() ecs.Entity {
		e := r.world.SpawnFrom(crate)
		r.place(e, dice.Float64()*side, dice.Float64()*side)
		return e
	}
	things := make([]ecs.Entity, pick(dice, []int{60, 400, 4000}))
	for i := range things {
		things[i] = spawn()
	}
	r.step(1)
	var players []ecs.Entity
	for range 3 {
		c, e := r.player(side/2, side/2)
		c.down = pipe{loss: pick(dice, []float64{0, 0.1, 0.4}), delay: dice.IntN(4), jitter: dice.IntN(2)}
		c.up = c.down
		c.peer.SetRate(pick(dice, []float64{0, 3000, 900, 300}), pick(dice, []float64{1, 1, 1, 2}))
		players = append(players, e)
	}
	stray := func(e ecs.Entity, stride float64) {
		nudge := func(v float64) float64 { return min(max(v+(2*dice.Float64()-1)*stride, 0), side) }
		if at := mut[ecs.Transform](r.world, e); at != nil {
			at.Pos = ecs.Vec2{X: nudge(at.Pos.X), Y: nudge(at.Pos.Y)}
		}
	}

	strides := append(slices.Repeat([]float64{3}, 39), side) // the last is a teleport
	for range 80 {
		for _, e := range players {
			stray(e, pick(dice, strides))
		}
		for range 20 {
			switch i, roll := dice.IntN(len(things)), dice.IntN(100); {
			case !r.world.Alive(things[i]) || roll < 3:
				r.world.Delete(things[i])
				things[i] = spawn()
			case roll < 6:
				_ = r.world.SetParent(things[i], pick(dice, things)) // cycles and the dead are refused
			case roll < 8:
				require.NoError(t, r.world.SetParent(things[i], ecs.Entity{}))
			case roll < 20:
				mut[testgame.Body](r.world, things[i]).Health++
			default:
				stray(things[i], 6)
			}
		}
		r.step(1)
	}
	r.converge()
	// A repair that is still on its way must not undo it.
	r.step(30)
	r.converge()
}

func TestLossIsRepairedAfterTheBulletinIsForgotten(t *testing.T) {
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
