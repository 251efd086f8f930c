package simtest_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

// interval is that of the tests' server, which ticks 50 times a second so that times are round.
const interval = 20 * time.Millisecond

// connect returns a sim whose one client has converged.
func connect(t *testing.T, conditions link.Conditions) (*simtest.Sim, *simtest.Server, *simtest.Client) {
	t.Helper()
	sim, err := simtest.New(simtest.Config{Server: tickwire.ServerConfig{TickRate: 50}}, testgame.Register)
	require.NoError(t, err)
	c, err := sim.Join(tickwire.ClientConfig{Link: conditions})
	require.NoError(t, err)
	require.NoError(t, sim.Converge())
	return sim, sim.Servers()[0], c
}

func countTicks(t *testing.T, w *ecs.World) *int {
	t.Helper()
	count := new(int)
	require.NoError(t, w.AddSystem(ecs.System{Name: "count", Run: func(*ecs.World) { *count++ }}))
	return count
}

func spawnBody(w *ecs.World, name string) {
	ecs.StoreOf[testgame.Body](w).Set(w.Spawn(), testgame.Body{Name: name})
}

func bodyNames(w *ecs.World) []string {
	var names []string
	for _, body := range ecs.StoreOf[testgame.Body](w).All() {
		names = append(names, body.Name)
	}
	return names
}

func TestFreezeAndSpeedChangeOnlyOneEnd(t *testing.T) {
	sim, server, c := connect(t, link.Conditions{})
	serverTicks, clientTicks := countTicks(t, server.World()), countTicks(t, c.World())
	ticksInASecond := func() [2]int {
		*serverTicks, *clientTicks = 0, 0
		require.NoError(t, sim.Run(time.Second))
		return [2]int{*serverTicks, *clientTicks}
	}
	server.Freeze(10 * interval)
	assert.Equal(t, [2]int{40, 50}, ticksInASecond())
	c.Freeze(time.Hour)
	assert.Equal(t, [2]int{50, 0}, ticksInASecond())
	c.Freeze(0)
	require.NoError(t, server.SetSpeed(0.8))
	assert.Equal(t, [2]int{40, 50}, ticksInASecond())
	require.NoError(t, server.SetSpeed(1))
	require.NoError(t, c.SetSpeed(2))
	assert.Equal(t, [2]int{50, 100}, ticksInASecond())
	assert.NoError(t, sim.Converge())
}

func TestDatagramsReachAFrozenClientsSocket(t *testing.T) {
	sim, server, c := connect(t, link.Conditions{Lag: 200 * time.Millisecond})
	c.Freeze(time.Second)
	spawnBody(server.World(), "sent during the freeze")
	require.NoError(t, sim.Run(time.Second))
	assert.Empty(t, bodyNames(c.World()))
	require.NoError(t, sim.Step())
	assert.Len(t, bodyNames(c.World()), 1, "the lag passed while the client was frozen")
}

func TestRestartedServerHasForgottenItsClients(t *testing.T) {
	sim, server, old := connect(t, link.Conditions{})
	spawnBody(server.World(), "before")
	server.OnLeave(func(*tickwire.Session, error) { t.Error("a crash runs no leave hook") })
	require.NoError(t, sim.Converge())
	addr := server.Addr()

	require.NoError(t, server.Restart())
	assert.Equal(t, addr, sim.Server().Addr())
	spawnBody(sim.Server().World(), "after")
	fresh, err := sim.Join(tickwire.ClientConfig{})
	require.NoError(t, err)
	require.NoError(t, sim.Await(func() bool { return fresh.Session() != nil }))
	require.Equal(t, old.ID(), fresh.ID())
	assert.Nil(t, old.Session())

	require.NoError(t, sim.Await(func() bool { return old.Err() != nil }))
	require.NoError(t, old.Restart())
	require.NoError(t, sim.Converge())
	assert.Equal(t, []string{"after"}, bodyNames(old.World()))
}

func TestRestartedClientTakesOverItsAddress(t *testing.T) {
	conditions := link.Conditions{Lag: 100 * time.Millisecond, Loss: 5}
	sim, server, c := connect(t, conditions)
	spawnBody(server.World(), "kept")
	before := c.Session()
	require.NoError(t, c.Restart())
	assert.Nil(t, c.Session())
	require.NoError(t, sim.Converge())
	assert.NotSame(t, before, c.Session())
	assert.Equal(t, before.Addr(), c.Session().Addr())
	assert.Equal(t, conditions, c.Link.Conditions())
	assert.Equal(t, []*simtest.Client{c}, sim.Clients())
	assert.Equal(t, []string{"kept"}, bodyNames(c.World()))
}

func TestEachServerHasItsOwnWorldRateAndClients(t *testing.T) {
	sim, first, a := connect(t, link.Conditions{})
	second, err := sim.AddServer(tickwire.ServerConfig{TickRate: 20})
	require.NoError(t, err)
	b, err := second.Join(tickwire.ClientConfig{})
	require.NoError(t, err)
	spawnBody(first.World(), "first")
	spawnBody(second.World(), "second")
	require.NoError(t, sim.Converge())
	assert.Equal(t, []string{"first"}, bodyNames(a.World()))
	assert.Equal(t, []string{"second"}, bodyNames(b.World()))

	serverTicks, clientTicks := countTicks(t, second.World()), countTicks(t, b.World())
	require.NoError(t, sim.Run(time.Second))
	assert.Equal(t, [2]int{20, 20}, [2]int{*serverTicks, *clientTicks})

	for _, body := range ecs.StoreOf[testgame.Body](second.World()).All() {
		body.Health++
	}
	assert.ErrorContains(t, sim.Run(time.Second), ": server2: ")

	require.NoError(t, second.Close("done"))
	require.NoError(t, sim.Run(time.Second))
	assert.ErrorAs(t, b.Err(), new(*netchan.DisconnectError))
	require.NoError(t, first.Close("done"))
	assert.ErrorIs(t, sim.Step(), tickwire.ErrClosed)
}

func TestFramesFallBetweenTicks(t *testing.T) {
	sim, _, c := connect(t, link.Conditions{})
	var sinceTick []time.Duration
	require.NoError(t, c.Draw(200, func(now time.Time) {
		assert.Equal(t, sim.Now(), now)
		sinceTick = append(sinceTick, now.Sub(c.Now())/time.Millisecond)
	}))
	require.NoError(t, sim.Run(2*interval))
	c.Freeze(interval)
	require.NoError(t, sim.Step())
	require.NoError(t, c.Draw(0, nil))
	require.NoError(t, sim.Step())
	assert.Equal(t, slices.Repeat([]time.Duration{5, 10, 15, 0}, 2), sinceTick)
}

func TestARenderLoopTicksOnlyInItsFrames(t *testing.T) {
	sim, _, c := connect(t, link.Conditions{})
	ticks := countTicks(t, c.World())
	var ticksByFrame []int
	require.NoError(t, c.RunFrames(10, func(time.Time) { ticksByFrame = append(ticksByFrame, *ticks) }))
	require.NoError(t, sim.Run(4*interval))
	assert.Zero(t, *ticks)
	require.NoError(t, sim.Run(11*interval))
	assert.Equal(t, []int{5, 10, 15}, ticksByFrame)

	require.NoError(t, c.RunFrames(0, nil))
	require.NoError(t, sim.Step())
	assert.Equal(t, 16, *ticks)

	require.NoError(t, c.RunFrames(60, func(time.Time) {}))
	c.Session().Kick("enough")
	require.NoError(t, sim.Run(time.Second))
	assert.ErrorContains(t, c.Err(), "enough")
}

func TestMisuseIsAnError(t *testing.T) {
	sim, server, c := connect(t, link.Conditions{})
	for _, speed := range []float64{0, -1, 101, math.NaN()} {
		assert.ErrorContains(t, server.SetSpeed(speed), "the speed is")
	}
	assert.ErrorContains(t, c.Draw(1001, func(time.Time) {}), "the frame rate is 1001")
	assert.ErrorContains(t, c.Draw(60, nil), "no function")

	var serverErr, clientErr error
	require.NoError(t, c.Draw(50, func(time.Time) { serverErr, clientErr = server.Restart(), c.Restart() }))
	require.NoError(t, sim.Step())
	assert.ErrorContains(t, serverErr, "inside a step")
	assert.ErrorContains(t, clientErr, "inside a step")
}
