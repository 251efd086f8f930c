package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

// takeOff puts a ship at each place, on a link with a round trip of 300 ms.
func takeOff(t *testing.T, loss float64, places ...ecs.Transform3) (*simtest.Sim, []*simtest.Client) {
	sim, err := simtest.New(simtest.Config{Seed: 1, Server: serverConfig()}, Register)
	require.NoError(t, err)
	require.NoError(t, startBattle(sim.Server(), sim.Rand()))
	for _, place := range places {
		c, err := sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 300 * time.Millisecond, Loss: loss}})
		require.NoError(t, err)
		require.NoError(t, addFlight(c.World()))
		require.NoError(t, sim.Await(func() bool { return !c.Entity().IsZero() }))
		require.True(t, sim.Server().World().SetWorldTransform3(c.Session().Entity(), place))
	}
	require.NoError(t, sim.Run(3*time.Second))
	return sim, sim.Clients()
}

func TestALoopingRollIsPredictedWithoutACorrection(t *testing.T) {
	sim, clients := takeOff(t, 2, ecs.Transform3{})
	w, me := clients[0].World(), clients[0].Entity()
	before := predict.StatsOf(w).MispredictedTicks
	require.NoError(t, predict.SetInput(w, Stick{Turn: ecs.Vec3{X: 30, Y: 40}, Thrust: true, Fire: true}))
	require.NoError(t, sim.Step())
	assert.InDelta(t, turnRate, w.WorldTransform3(me).Rot.AngleTo(ecs.Quat{}), 1e-3, "it turns at once, and no faster for a longer input")

	require.NoError(t, sim.Run(10*time.Second))
	assert.Greater(t, w.WorldTransform3(me).Pos.Len(), 10.0)
	assert.Equal(t, before, predict.StatsOf(w).MispredictedTicks)
}

func TestALaserHitsWhereThePilotSawAClimbingShip(t *testing.T) {
	climbing := ecs.Transform3{Pos: ecs.Vec3{X: 20, Z: -25}, Rot: ecs.AxisAngle(ecs.Vec3{Y: -1}, 1.57)}
	sim, clients := takeOff(t, 2, ecs.Transform3{}, climbing)
	hunter, prey := clients[0], clients[1]
	require.NoError(t, predict.SetInput(prey.World(), Stick{Thrust: true}))

	// The hunter holds still, and fires once as the other crosses its sights.
	screen := predict.NewInterpolator(hunter.World(), predict.InterpolatorConfig{})
	target := hunter.Replica().Local(prey.Session().Entity())
	require.NoError(t, sim.Await(func() bool { return screen.Transform3(target, sim.Now()).Pos.Z > -0.5 }))
	server := sim.Server().World()
	require.Greater(t, server.WorldTransform3(prey.Session().Entity()).Pos.Z, shipRadius, "by now it is out of the line of fire")
	require.NoError(t, predict.SetInput(hunter.World(), Stick{Fire: true}))
	require.NoError(t, sim.Step())
	require.NoError(t, predict.SetInput(hunter.World(), Stick{}))
	require.NoError(t, sim.Run(time.Second))
	assert.Equal(t, fullHull-1, ecs.StoreOf[Ship](server).Get(prey.Session().Entity()).Hull)
}

func TestAPilotHuntsDownAShipBehindAndAboveIt(t *testing.T) {
	sim, clients := takeOff(t, 5, ecs.Transform3{}, ecs.Transform3{Pos: ecs.Vec3{X: -20, Y: 5, Z: 25}})
	hunter := clients[0]
	screen := predict.NewInterpolator(hunter.World(), predict.InterpolatorConfig{})
	for range 150 {
		require.NoError(t, predict.SetInput(hunter.World(), chase(hunter.World(), screen, hunter.Entity(), sim.Now())))
		require.NoError(t, sim.Step())
	}
	assert.Positive(t, ecs.StoreOf[Ship](hunter.World()).Get(hunter.Entity()).Kills)
}

func TestBotsFlyOverUDP(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), bots.Config{Bots: 3, Duration: 2 * time.Second}, &out))
	assert.Equal(t, 3, strings.Count(out.String(), "kills"), out.String())
}
