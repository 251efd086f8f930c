package main

import (
	"context"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// start puts a player at each place, on a link with a round trip of 300 ms.
func start(t *testing.T, places ...ecs.Vec2) (*simtest.Sim, []*simtest.Client) {
	sim, err := simtest.New(simtest.Config{Seed: 1}, Register)
	require.NoError(t, err)
	require.NoError(t, host(sim.Server(), sim.Rand()))
	for _, pos := range places {
		c, err := sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 300 * time.Millisecond, Loss: 2}})
		require.NoError(t, err)
		require.NoError(t, addShared(c.World()))
		require.NoError(t, sim.Await(func() bool { return !c.Entity().IsZero() }))
		sim.Server().World().SetWorldTransform(c.Session().Entity(), ecs.Transform{Pos: pos})
	}
	require.NoError(t, sim.Run(3*time.Second))
	return sim, sim.Clients()
}

func TestMovesAndShotsShowAtOnceAndNeedNoCorrection(t *testing.T) {
	sim, clients := start(t, ecs.Vec2{})
	w := clients[0].World()
	before := predict.StatsOf(w).MispredictedTicks
	require.NoError(t, predict.SetInput(w, Controls{Move: ecs.Vec2{X: 30, Y: 40}, Aim: 1, Fire: true}))
	require.NoError(t, sim.Step())
	assert.InDelta(t, runSpeed, w.WorldTransform(clients[0].Entity()).Pos.Len(), 0.02, "one step, however hard it is pushed")
	assert.Equal(t, 1, ecs.StoreOf[Bullet](w).Len())
	assert.Zero(t, ecs.StoreOf[Bullet](sim.Server().World()).Len())

	require.NoError(t, sim.Run(10*time.Second))
	assert.Equal(t, before, predict.StatsOf(w).MispredictedTicks)
	require.NoError(t, predict.SetInput(w, Controls{Move: ecs.Vec2{X: math.NaN()}, Aim: math.Inf(1)}))
	require.NoError(t, sim.Run(3*time.Second))
	require.NoError(t, sim.Converge())
}

func TestShotsHitWhatTheShooterSawAndEveryoneLearnsTheScore(t *testing.T) {
	sim, clients := start(t, ecs.Vec2{X: -22}, ecs.Vec2{X: -22, Y: 2}, ecs.Vec2{X: wall, Y: -wall})
	shooter, runner, far := clients[0], clients[1], clients[2]
	assert.Equal(t, 2, ecs.StoreOf[Fighter](shooter.World()).Len())
	assert.Equal(t, 1, ecs.StoreOf[Gun](shooter.World()).Len(), "only its own ammunition")

	// They run side by side, so the runner is always well past where the shooter draws it.
	east := ecs.Vec2{X: 1}
	require.NoError(t, predict.SetInput(runner.World(), Controls{Move: east}))
	screen := predict.NewInterpolator(shooter.World(), predict.InterpolatorConfig{})
	target := shooter.Replica().Local(runner.Session().Entity())
	for tick := range 90 {
		way := screen.Transform(target, sim.Now()).Pos.Sub(shooter.World().WorldTransform(shooter.Entity()).Pos)
		way.X += runSpeed * (way.Len()/bulletSpeed - 2) // lead it by the bullet's flight
		fire := tick >= 60 && tick < 60+fullHealth*shotTime
		require.NoError(t, predict.SetInput(shooter.World(), Controls{Move: east, Aim: math.Atan2(way.Y, way.X), Fire: fire}))
		require.NoError(t, sim.Step())
	}
	assert.Equal(t, 1, ecs.StoreOf[Fighter](far.World()).Len(), "the fight is out of its sight")
	require.NoError(t, sim.Run(2*time.Second))

	score := func(c *simtest.Client) *Score {
		row := ecs.StoreOf[Fighter](sim.Server().World()).Get(c.Session().Entity()).Score
		return ecs.StoreOf[Score](far.World()).Get(far.Replica().Local(row))
	}
	assert.Equal(t, 1, score(shooter).Kills)
	assert.Equal(t, 1, score(runner).Deaths)
	assert.Equal(t, magazine-fullHealth, ecs.StoreOf[Gun](shooter.World()).Get(shooter.Entity()).Ammo)
}

func TestAnInterruptedMatchFails(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	var out strings.Builder
	require.ErrorContains(t, match(ctx, bots.Config{Bots: 2, Duration: time.Minute}, &out), "interrupted")
	assert.Regexp(t, "^Failed\n", out.String())
}

func TestBotsPlayAMatchOverUDP(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	require.NoError(t, match(t.Context(), bots.Config{Bots: 4, Duration: 3 * time.Second}, &out))
	assert.Equal(t, 4, strings.Count(out.String(), "kills"), out.String())
}

func TestBotsFindMatchesThroughTheLobby(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	require.NoError(t, matches(t.Context(), bots.Config{Bots: 2 * matchSize, Duration: 3 * time.Second}, &out))
	assert.Equal(t, 2*matchSize, strings.Count(out.String(), "kills"), out.String())
	boards := strings.Split(out.String(), "/match-")[1:]
	require.GreaterOrEqual(t, len(boards), 2, out.String())
	for _, board := range boards {
		assert.LessOrEqual(t, strings.Count(board, "kills"), matchSize, out.String())
	}
}
