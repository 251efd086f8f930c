package simtest_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
)

var errNoMap = errors.New("there is no such map")

// openRoom makes a room with one body, whose health is the length of the room's name.
func openRoom(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
	switch room.Name() {
	case "broken":
		return nil, errNoMap
	case "fast":
		cfg.TickRate = 60
	}
	srv, err := tickwire.NewServer(cfg, testgame.Register)
	if err == nil {
		ecs.StoreOf[testgame.Body](srv.World()).Set(srv.World().Spawn(), testgame.Body{Health: len(room.Name())})
	}
	return srv, err
}

func newHost(t *testing.T, seed uint64, cfg tickwire.ServerConfig) (*simtest.Sim, *simtest.Host) {
	t.Helper()
	sim, err := simtest.New(simtest.Config{Seed: seed}, testgame.Register)
	require.NoError(t, err)
	cfg.Logger = slog.New(slog.DiscardHandler)
	host, err := sim.AddHost(rooms.Config{Server: cfg, Open: openRoom, DefaultRoom: "hall"})
	require.NoError(t, err)
	return sim, host
}

func joinRoom(t *testing.T, host *simtest.Host, addr string) *simtest.Client {
	t.Helper()
	c, err := host.Join(tickwire.ClientConfig{Addr: addr, Link: awful})
	require.NoError(t, err)
	return c
}

func TestClientsMoveAmongRoomsHostsAndServers(t *testing.T) {
	outcome := func(seed uint64) netchan.Stats {
		sim, host := newHost(t, seed, tickwire.ServerConfig{})
		other, err := sim.AddHost(rooms.Config{Open: openRoom})
		require.NoError(t, err)
		mover, stayer := joinRoom(t, host, ""), joinRoom(t, host, "/red")
		require.NoError(t, sim.Converge())
		require.Equal(t, "hall", mover.Room().Name())
		assert.Nil(t, mover.Server())

		move := func(addr string) {
			from := mover.Session()
			require.NoError(t, from.Redirect(addr, netchan.PublicKey{}, nil))
			require.NoError(t, sim.Await(func() bool { return mover.Session() != nil && mover.Session() != from }))
			require.NoError(t, sim.Converge())
		}
		move("/red")
		assert.Same(t, stayer.Room(), mover.Room())
		move(other.Addr().String() + "/red")
		assert.Same(t, other.Room("red"), mover.Room())
		move(sim.Server().Addr().String())
		assert.Nil(t, mover.Room())
		assert.Same(t, sim.Servers()[0], mover.Server())
		return mover.Transport().Stats()
	}
	first := outcome(1)
	assert.Equal(t, first, outcome(1))
	assert.NotEqual(t, first, outcome(2))
}

func TestASessionLeftBehindInAnotherRoomIsNotTheClients(t *testing.T) {
	sim, host := newHost(t, 1, tickwire.ServerConfig{})
	c := joinRoom(t, host, "/red")
	require.NoError(t, sim.Converge())
	c.Block(simtest.ToServer) // the goodbye is lost
	require.NoError(t, c.Connect(tickwire.Destination{Addr: host.Addr().String() + "/blue"}))
	require.NoError(t, sim.Run(2*time.Second))
	c.Block(0)
	require.NoError(t, sim.Converge())
	require.Equal(t, 1, host.Room("red").Info().Taken)
	assert.Equal(t, "blue", c.Room().Name())
}

func TestEachRoomAndItsClientsTickAtTheRoomsRate(t *testing.T) {
	sim, host := newHost(t, 1, tickwire.ServerConfig{TickRate: 20})
	clients := map[int]*simtest.Client{20: joinRoom(t, host, "/slow"), 60: joinRoom(t, host, "/fast")}
	require.NoError(t, sim.Converge())
	for rate, c := range clients {
		room := c.Room().Server().World()
		roomStart, clientStart := room.Tick(), c.World().Tick()
		require.NoError(t, sim.Run(5*time.Second))
		assert.InDelta(t, 5*rate, int(room.Tick()-roomStart), 3)
		assert.InDelta(t, 5*rate, int(c.World().Tick()-clientStart), 3)
	}
}

func TestAMistakeInARoomFailsTheStep(t *testing.T) {
	sim, host := newHost(t, 7, tickwire.ServerConfig{})
	c := joinRoom(t, host, "/red")
	require.NoError(t, sim.Converge())
	world := c.Room().Server().World()
	for _, body := range ecs.StoreOf[testgame.Body](world).All() {
		body.Health++ // without Dirty, for the audit to find
	}
	err := sim.Step()
	require.Error(t, err)
	assert.Regexp(t, `^simtest: seed 7, tick \d+: host1/red: .*Body.Health: changed without Dirty`, err.Error())

	sim, host = newHost(t, 7, tickwire.ServerConfig{})
	room, err := host.Create(rooms.Spec{Name: "red"})
	require.NoError(t, err)
	require.NoError(t, sim.Step())
	require.NoError(t, room.Server().World().AddSystem(ecs.System{Name: "bomb", Run: func(*ecs.World) { panic("boom") }}))
	require.ErrorAs(t, sim.Step(), new(*ecs.PanicError))

	joinRoom(t, host, "/broken")
	require.ErrorIs(t, sim.Run(time.Minute), errNoMap)
}

func TestOnErrorTakesTheFailuresOfRooms(t *testing.T) {
	var reported error
	sim, host := newHost(t, 1, tickwire.ServerConfig{OnError: func(err error) { reported = err }})
	c := joinRoom(t, host, "/broken")
	require.NoError(t, sim.Await(func() bool { return c.Err() != nil }))
	require.ErrorIs(t, c.Err(), rooms.ErrNoRoom)
	require.ErrorIs(t, reported, errNoMap)
}

func TestAHostFreezesRestartsAndCloses(t *testing.T) {
	sim, host := newHost(t, 1, tickwire.ServerConfig{})
	c := joinRoom(t, host, "/red")
	require.NoError(t, sim.Converge())
	ticks := host.Stats().Ticks
	host.Freeze(2 * time.Second)
	require.NoError(t, sim.Run(time.Second))
	assert.Equal(t, ticks, host.Stats().Ticks)

	require.NoError(t, host.Restart())
	assert.Nil(t, c.Room())
	require.NoError(t, sim.Await(func() bool { return c.Err() != nil }))
	require.ErrorIs(t, c.Err(), netchan.ErrTimeout)
	require.NoError(t, c.Reconnect())
	require.NoError(t, sim.Converge())

	require.NoError(t, sim.Server().Close("unused"))
	require.NoError(t, sim.Step())
	host.Shutdown("the end")
	require.ErrorIs(t, sim.Run(time.Minute), tickwire.ErrClosed)
}

func TestAHostRefusesBadSettings(t *testing.T) {
	sim, host := newHost(t, 1, tickwire.ServerConfig{})
	_, err := sim.AddHost(rooms.Config{})
	require.ErrorIs(t, err, rooms.ErrInvalid)
	_, err = host.Join(tickwire.ClientConfig{Addr: "castle"})
	require.ErrorContains(t, err, `such as "/castle"`)
}
