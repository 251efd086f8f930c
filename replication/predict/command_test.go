package predict_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

func addToHealth(w *ecs.World, player ecs.Entity, o *order) {
	ecs.StoreOf[duel.Ship](w).Mut(player).Health += o.number
}

func healthOf(w *ecs.World, e ecs.Entity) int { return ecs.StoreOf[duel.Ship](w).Get(e).Health }

func TestCommandsOfTwoTypesActOnceAndInOrderHoweverLate(t *testing.T) {
	var want, got []string
	bad := link.Conditions{Lag: lag, Loss: 30, Duplicate: 20, Reorder: 20, Jitter: 50 * time.Millisecond}
	r := newOrderRig(t, bad, func(w *ecs.World, _ ecs.Entity, o *order) {
		if tickwire.ServerOf(w) != nil {
			got = append(got, fmt.Sprint(o.number))
		}
	})
	r.system(r.server, ecs.ServerSide, "counterorders", func() {
		for _, c := range predict.Commands[counterorder](r.server) {
			got = append(got, c.text)
		}
	})
	for n := range 300 {
		bad.Partition = n%100 > 88
		require.NoError(t, r.client.Link.Set(bad))
		want = append(want, fmt.Sprint(n))
		if r.Rand().IntN(3) == 0 {
			require.NoError(t, predict.Issue(r.world, counterorder{fmt.Sprint(n)}))
		} else {
			require.NoError(t, predict.Issue(r.world, order{number: n}))
		}
		for tick := predict.Tick(r.world); predict.Tick(r.world) == tick; {
			r.steps(1)
		}
	}
	r.partition(false)
	r.steps(200)
	assert.Equal(t, want, got)
}

func TestALateCommandStaysPredictedUntilItActs(t *testing.T) {
	r := newOrderRig(t, link.Conditions{Lag: lag}, addToHealth)
	r.partition(true)
	r.issue(5, ecs.Entity{})
	r.steps(8)
	r.partition(false)
	for range 60 {
		require.Equal(t, 105, healthOf(r.world, r.ownsShip))
		r.steps(1)
	}
	assert.Equal(t, 105, healthOf(r.server, r.ship))
}

func TestCommandsOfTwoTypesInOneTickCatchUpAfterAnOutage(t *testing.T) {
	r := newOrderRig(t, link.Conditions{Lag: lag}, addToHealth)
	r.system(r.server, ecs.ServerSide, "counterorders", func() {
		for _, c := range predict.Commands[counterorder](r.server) {
			assert.Empty(t, c.text)
		}
	})
	var before uint64
	for tick := range 400 {
		r.partition(tick > 10 && tick < 22)
		if tick == 300 {
			before = r.stats().MispredictedTicks
		}
		if tick%2 == 0 {
			require.NoError(t, predict.Issue(r.world, counterorder{}))
		}
		r.issue(1, ecs.Entity{})
	}
	assert.Equal(t, before, r.stats().MispredictedTicks)
}

func TestACommandMayNameWhatTheLastOneSpawned(t *testing.T) {
	for _, late := range []bool{false, true} {
		r := newOrderRig(t, link.Conditions{Lag: lag}, func(w *ecs.World, player ecs.Entity, o *order) {
			gauges := ecs.StoreOf[duel.Gauge](w)
			if o.number == 0 {
				gauges.Set(predict.Spawn(w, player), duel.Gauge{})
			} else if gauge := gauges.Mut(o.target); gauge != nil {
				gauge.Level = 7
			}
		})
		r.partition(late)
		r.issue(0, ecs.Entity{})
		spawned := all[duel.Gauge](r.world)
		r.issue(1, spawned[0])
		r.steps(8)
		r.partition(false)
		for range 60 {
			r.steps(1)
			require.Equal(t, spawned, all[duel.Gauge](r.world), "late: %t", late)
		}
		assert.Equal(t, 7.0, ecs.StoreOf[duel.Gauge](r.server).Get(r.client.Replica().Remote(spawned[0])).Level)
		assert.True(t, late || r.stats().MispredictedTicks == 0)
		require.NoError(t, r.Compare())
	}
}

func TestACommandPastALimitIsRefusedWhenItIsIssued(t *testing.T) {
	r := newOrderRig(t, link.Conditions{}, addToHealth)
	err := predict.Issue(r.world, counterorder{strings.Repeat("x", 16)})
	assert.ErrorIs(t, err, predict.ErrCommand)
	assert.ErrorIs(t, err, events.ErrTooLarge)

	issued := 0
	for err = nil; err == nil; issued++ {
		err = predict.Issue(r.world, counterorder{})
	}
	assert.ErrorIs(t, err, events.ErrTooFast)
	assert.Equal(t, 2*counterordersPerSecond+1, issued)

	r.partition(true)
	for issued, err = 2*counterordersPerSecond, nil; err == nil; issued++ {
		if issued%8 == 0 {
			r.steps(1)
		}
		err = predict.Issue(r.world, order{number: 1})
	}
	assert.ErrorContains(t, err, "have yet to act")
	r.partition(false)
	require.NoError(t, r.Await(func() bool {
		return healthOf(r.server, r.ship) == 100+predict.MaxPendingCommands-2*counterordersPerSecond
	}))
	assert.PanicsWithValue(t, "predict: duel.Say is not a command: mark it with //tickwire:command, and run go generate",
		func() { _ = predict.Issue(r.world, duel.Say{}) })
}

func TestAGameMayHaveCommandsAndNoInputs(t *testing.T) {
	sim, err := simtest.New(simtest.Config{}, registerOrders)
	require.NoError(t, err)
	r := &rig{Sim: sim, t: t, server: sim.Server().World()}
	sim.Server().OnJoin(func(s *tickwire.Session) { s.Attach(r.place(ecs.Entity{}, at(0, 0))) })
	r.client, err = sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: lag}})
	require.NoError(t, err)
	r.world = r.client.World()
	for _, w := range []*ecs.World{r.server, r.world} {
		r.system(w, ecs.Shared, "hop", func() {
			for player := range predict.Commands[order](w) {
				ecs.StoreOf[ecs.Transform](w).Mut(player).Pos.X++
			}
		})
	}
	r.steps(90)
	r.issue(0, ecs.Entity{})
	assert.Equal(t, 1.0, posOf(r.world, r.client.Entity()).X)
	r.steps(30)
	assert.Zero(t, r.stats().MispredictedTicks)
	require.NoError(t, r.Compare())
}

// FuzzClientMessages sends a server any bytes as commands, as a query, and as an event that waits. It may only end the session.
func FuzzClientMessages(f *testing.F) {
	const firstOpcode = 72
	f.Add(uint8(0), []byte{0, 1, 100, 3, 0x92, 1, 0xc0})
	f.Add(uint8(1), []byte{5, 1, 0xff, 0xff, 0xff, 0xff, 0x0f, 0, 0, 0, 0})
	f.Add(uint8(3), []byte{0xff, 0xff, 0xff, 0xff, 1, 0x91, 0xa0})
	f.Fuzz(func(t *testing.T, which uint8, message []byte) {
		r := newOrderRig(t, link.Conditions{}, addToHealth)
		watcher := r.join(tickwire.ClientConfig{})
		_ = r.client.Transport().SendUnreliable(netchan.Opcode(firstOpcode+which%4), message) // it may be too long
		r.steps(10)
		require.True(t, watcher.Connected())
	})
}

func TestACommandIssuedInAHitchIsNotLate(t *testing.T) {
	r := newOrderRig(t, link.Conditions{Lag: lag}, func(w *ecs.World, player ecs.Entity, _ *order) {
		ecs.StoreOf[duel.Ship](w).Mut(player).Health = int(predict.Tick(w))
	})
	before := r.stats().ReplayedTicks
	r.client.Freeze(6 * interval)
	r.steps(5)
	require.NoError(t, predict.Issue(r.world, order{number: 1}))
	r.steps(60)
	require.NoError(t, r.Compare())
	assert.Equal(t, before, r.stats().ReplayedTicks)
}

func TestLateCommandsOfAlternatingTypesCatchUpInOrder(t *testing.T) {
	var want, got []string
	r := newOrderRig(t, link.Conditions{Lag: lag}, func(w *ecs.World, _ ecs.Entity, o *order) {
		if tickwire.ServerOf(w) != nil {
			got = append(got, fmt.Sprint(o.number))
		}
	})
	r.system(r.server, ecs.ServerSide, "counterorders", func() {
		for _, c := range predict.Commands[counterorder](r.server) {
			got = append(got, c.text)
		}
	})
	for n := range 200 {
		r.partition(n > 10 && n < 20)
		want = append(want, fmt.Sprint(n))
		if n%2 == 0 {
			require.NoError(t, predict.Issue(r.world, counterorder{fmt.Sprint(n)}))
		} else {
			require.NoError(t, predict.Issue(r.world, order{number: n}))
		}
		for tick := predict.Tick(r.world); predict.Tick(r.world) == tick; {
			r.steps(1)
		}
		if n > 50 {
			require.Len(t, got, n+1-int(predict.Tick(r.world)-r.server.Tick()+1), "none is late")
		}
	}
	r.steps(30)
	assert.Equal(t, want, got)
}

func TestLargeCommandsDoNotWaitForTheLastToBeAcknowledged(t *testing.T) {
	for _, loss := range []float64{0, 20} {
		var predicted, acted []ecs.Tick
		r := newOrderRig(t, link.Conditions{Lag: lag, Loss: loss}, addToHealth)
		for w, ticks := range map[*ecs.World]*[]ecs.Tick{r.world: &predicted, r.server: &acted} {
			r.system(w, ecs.Shared, "letters", func() {
				for range predict.Commands[letter](w) {
					if !predict.Replaying(w) {
						*ticks = append(*ticks, predict.Tick(w))
					}
				}
			})
		}
		for range 50 {
			require.NoError(t, predict.Issue(r.world, letter{strings.Repeat("x", 600)}))
			r.steps(2)
		}
		r.steps(90)
		assert.Len(t, acted, 50)
		if loss == 0 {
			assert.Equal(t, predicted, acted)
		}
	}
}

func TestInputsBuildNoQueueAtALowRate(t *testing.T) {
	for _, rate := range []int{1000, 2000} {
		cfg := tickwire.ClientConfig{Link: link.Conditions{Lag: lag}}
		cfg.Net.Rate = rate
		r := newOrderRigFor(t, cfg, addToHealth)
		for n := range 300 {
			r.control(duel.Control{Thrust: ecs.Vec2{X: float64(n / 20 % 2)}})
			r.steps(1)
		}
		assert.Less(t, r.stats().Lead, 15, "at %d bytes a second", rate)
	}
}
