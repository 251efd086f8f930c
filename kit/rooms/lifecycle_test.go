package rooms_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan"
)

func TestAClientThatComesAsItsRoomClosesGetsIn(t *testing.T) {
	// The arrival is tried on each tick around the one on which the room is closed as empty.
	opened := map[int]bool{}
	for delay := range 12 {
		var log []string
		g := newRig(t, rooms.Config{MaxRooms: 1, EmptyTimeout: 8 * interval, Open: openWith(func(room *rooms.Room, _ *tickwire.Server) {
			log = append(log, "open")
			room.OnClose(func(error) { log = append(log, "close") })
		})})
		require.NoError(t, g.join("red").Close())
		g.run(time.Duration(delay) * interval)
		p := g.join("red")
		g.run(time.Second)
		assert.True(t, p.playing())
		assert.Contains(t, []string{"open", "open close open"}, strings.Join(log, " "))
		opened[len(log)] = true
	}
	assert.Len(t, opened, 2, "both sides of the race were tried")
}

func TestTheNextRoomOfANameWaitsForTheLastOnesGoodbye(t *testing.T) {
	var log []string
	g := newRig(t, rooms.Config{MaxRooms: 1, Open: openWith(func(room *rooms.Room, _ *tickwire.Server) {
		log = append(log, "open")
		room.OnClose(func(error) { log = append(log, "close") })
	})})
	slow := g.join("red")
	slow.frozen = true
	g.host.Room("red").Close("the match is over")
	g.join("red")
	assert.Equal(t, []string{"open", "close", "open"}, log)
	slow.frozen = false
	g.run(time.Second)
	require.ErrorIs(t, slow.err, netchan.ErrShutdown)
	require.ErrorContains(t, slow.err, "the match is over")
}

func TestAnOpenThatGoesWrongRefusesOnlyItsOwnClients(t *testing.T) {
	errNoMap := errors.New("no map of that name")
	closed := map[string]error{}
	var g *rig
	g = newRig(t, rooms.Config{Open: func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
		room.OnClose(func(err error) { closed[room.Name()] = err })
		switch room.Name() {
		case "fails":
			return nil, errNoMap
		case "panics":
			panic("a secret")
		case "nothing":
			return nil, nil
		case "elsewhere":
			cfg.Socket = g.listen("192.0.2.2:1")
		}
		return newGame(cfg)
	}})
	good := g.join("good")
	for _, name := range []string{"fails", "panics", "nothing", "elsewhere"} {
		err := g.try(name).err
		require.ErrorIs(t, err, rooms.ErrNoRoom)
		assert.NotContains(t, err.Error(), "secret")
		assert.Equal(t, name == "fails", errors.Is(err, errNoMap))
		require.Error(t, closed[name])
	}
	require.ErrorIs(t, closed["elsewhere"], rooms.ErrInvalid)
	g.listen("192.0.2.2:1") // that server was closed
	assert.True(t, good.playing())
	assert.Equal(t, 1, g.host.Load().Rooms)
	assert.EqualValues(t, 4, g.host.Stats().Failed)
}

func TestAPanicClosesOnlyItsRoom(t *testing.T) {
	var closedWith error
	g := newRig(t, rooms.Config{})
	red, blue := g.join("red"), g.join("blue")
	g.host.Room("red").OnClose(func(err error) { closedWith = err })
	g.host.Room("red").OnClose(func(error) { panic("in a hook too") })
	require.NoError(t, g.host.Room("red").Server().World().AddSystem(ecs.System{Name: "bomb", Run: func(*ecs.World) { panic("boom") }}))
	g.run(time.Second)
	require.ErrorIs(t, red.err, netchan.ErrShutdown)
	var panicked *ecs.PanicError
	require.ErrorAs(t, closedWith, &panicked)
	assert.Equal(t, "boom", panicked.Value)
	assert.True(t, blue.playing())
	g.join("red")
}

func TestAGameClosesOrDrainsItsOwnRoom(t *testing.T) {
	g := newRig(t, rooms.Config{})
	red, blue := g.join("red"), g.join("blue")
	require.NoError(t, g.host.Room("red").Server().World().AddSystem(ecs.System{Name: "end", Run: func(w *ecs.World) {
		assert.NoError(t, tickwire.ServerOf(w).Shutdown("red has won"))
	}}))
	drained := g.host.Room("blue").Server().StartDrain()
	require.ErrorIs(t, g.try("blue").err, netchan.ErrDraining)
	_, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "blue"}, Seats: 1})
	require.ErrorIs(t, err, netchan.ErrDraining)
	g.run(time.Second)
	require.ErrorContains(t, red.err, "red has won")
	assert.Nil(t, g.host.Room("red"))

	require.NoError(t, blue.Close())
	g.run(time.Second)
	<-drained
	assert.Zero(t, g.host.Load().Rooms)
	assert.Zero(t, g.host.Stats().Failed)
}

func TestADrainingHostTakesNobodyAndEndsWithItsLastSession(t *testing.T) {
	g := newRig(t, rooms.Config{})
	_, err := g.host.Create(rooms.Spec{Name: "zone", Keep: true})
	require.NoError(t, err)
	p := g.join("red")
	g.run(12 * time.Second)
	require.NotNil(t, g.host.Room("zone"))
	tokens, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "red"}, Seats: 1, CancelOnDrain: true})
	require.NoError(t, err)

	drained := g.host.StartDrain()
	_, err = g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "new"}, Create: true, Seats: 1})
	require.ErrorIs(t, err, netchan.ErrDraining)
	require.ErrorIs(t, g.try("red?seat="+tokens[0]).err, netchan.ErrDraining)
	require.ErrorIs(t, g.try("new").err, netchan.ErrDraining)
	g.run(time.Second)
	assert.True(t, p.playing())
	assert.True(t, g.host.Room("red").Server().Draining())
	assert.Equal(t, rooms.Load{Rooms: 1, MaxRooms: 1024, Seats: 16, Taken: 1, Draining: true}, g.host.Load())

	over, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, g.host.Drain(over), context.Canceled)
	require.NoError(t, p.Close())
	g.run(time.Second)
	require.NoError(t, g.host.Drain(over))
	<-drained
}

func TestADrainKeepsAReservedSeatUntilItIsClaimedReleasedOrExpired(t *testing.T) {
	bothModes(t, func(t *testing.T, mode func(*tickwire.ClientConfig)) {
		g := newRig(t, rooms.Config{})
		reserve := func(room string, seats int) []string {
			tokens, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: room}, Create: true, Seats: seats})
			require.NoError(t, err)
			return tokens
		}
		red, blue := reserve("red", 2), reserve("blue", 1)
		reserve("green", 1)
		g.host.StartDrain()

		for _, addr := range []string{"red", "red?seat=guess", "red?seat=" + blue[0]} {
			require.ErrorIs(t, g.try(addr, mode).err, netchan.ErrDraining, addr)
		}
		first := g.join("red?seat="+red[0], mode)
		require.ErrorIs(t, g.try("red?seat="+red[0], mode, g.from("192.0.2.7:0")).err, netchan.ErrDraining, "the seat has been used")
		second := g.join("red?seat="+red[1], mode, g.from("192.0.2.8:0"))
		assert.True(t, g.host.Room("red").Server().Draining())
		require.NotNil(t, g.host.Room("blue"))

		g.host.Release("blue", blue...)
		require.NoError(t, first.Close())
		require.NoError(t, second.Close())
		g.run(time.Second)
		assert.Nil(t, g.host.Room("red"))
		assert.Nil(t, g.host.Room("blue"))
		assert.NotNil(t, g.host.Room("green"))
		g.run(15 * time.Second)
		assert.Zero(t, g.host.Load().Rooms)
	})
}

func TestADrainAtEveryStepOfARedirectToAReservedSeatDisconnectsNobody(t *testing.T) {
	for step := range 12 {
		g := newRig(t, rooms.Config{})
		players := []*player{g.join("first"), g.join("first")}
		tokens, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "second", Private: true}, Create: true, Seats: 2})
		require.NoError(t, err)
		for i, p := range players {
			require.NoError(t, g.session("first", p).Redirect(tickwire.JoinAddr("", "second", tokens[i]), netchan.PublicKey{}, nil))
		}
		g.run(time.Duration(step) * interval)
		g.host.StartDrain()
		g.run(2 * time.Second)
		for _, p := range players {
			require.True(t, p.playing(), "step %d: %v", step, p.err)
		}
		assert.Equal(t, rooms.Load{Rooms: 1, MaxRooms: 1024, Seats: 16, Taken: 2, Draining: true}, g.host.Load(), "step %d", step)
	}
}

func TestATravellerWithNoSeatComesBackToADrainingHost(t *testing.T) {
	g := newRig(t, rooms.Config{})
	p := g.join("red")
	g.host.StartDrain()
	trip := tickwire.Trip{Addr: "/blue", Token: []byte("out"), ReturnToken: []byte("back"), Timeout: 20 * time.Second}
	require.NoError(t, g.session("red", p).StartTrip(trip))
	g.run(2 * time.Second)
	require.True(t, p.playing())
	assert.Equal(t, "back", string(g.session("red", p).Token()))
	assert.Nil(t, g.host.Room("blue"))
}

func TestAClientThatQuitsInMidHandshakeDoesNotHoldUpADrain(t *testing.T) {
	bothModes(t, func(t *testing.T, mode func(*tickwire.ClientConfig)) {
		for steps := 1; steps <= 6; steps++ {
			g := newRig(t, rooms.Config{})
			quitter := g.connect("red", mode)
			g.run(time.Duration(steps) * interval)
			require.NoError(t, quitter.Close())
			g.step()
			g.host.StartDrain()
			g.run(4 * time.Second)
			assert.Zero(t, g.host.Load().Rooms, "after %d steps", steps)
		}
	})
}

func TestShutdownDeliversWhatWasSentAndCloseDoesNotWait(t *testing.T) {
	g := newRig(t, rooms.Config{})
	p := g.join("red")
	received := 0
	p.OnRaw(func(e netchan.Event) { received += len(e.Data) })
	require.NoError(t, g.session("red", p).Conn().Send(tickwire.FirstRawOpcode, make([]byte, 60_000)))
	g.host.Shutdown("see you")
	var err error
	for ticks := 0; err == nil && ticks < 300; ticks++ {
		g.now = g.now.Add(interval)
		err = g.host.Tick(g.now)
		g.tickPlayers()
	}
	require.ErrorIs(t, err, tickwire.ErrClosed)
	require.ErrorContains(t, p.err, "see you")
	assert.Equal(t, 60_000, received)

	g = newRig(t, rooms.Config{})
	p = g.join("red")
	srv := g.host.Room("red").Server()
	require.NoError(t, g.host.Close("at once"))
	g.tickPlayers()
	require.ErrorContains(t, p.err, "at once")
	require.ErrorIs(t, srv.Do(t.Context(), func() {}), tickwire.ErrClosed)
	g.listen(hostAddr)
}

func TestRoomsTickAtTheirOwnRates(t *testing.T) {
	g := newRig(t, rooms.Config{Open: func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
		cfg.TickRate = map[string]int{"slow": 10, "odd": 20, "fast": 30}[room.Name()]
		return newGame(cfg)
	}})
	want := map[string]int{"slow": 30, "odd": 60, "fast": 90}
	for name := range want {
		_, err := g.host.Create(rooms.Spec{Name: name})
		require.NoError(t, err)
	}
	g.run(3 * time.Second)
	for name, ticks := range want {
		assert.InDelta(t, ticks, g.info(name).Stats.Ticks, 1, name)
	}
}

func TestWhichRoomsAClientMayMake(t *testing.T) {
	g := newRig(t, rooms.Config{NoClientRooms: true, DefaultRoom: "hall"})
	g.join("")
	assert.Equal(t, 1, g.info("hall").Taken)
	require.ErrorIs(t, g.try("mine").err, rooms.ErrNoRoom)

	g = newRig(t, rooms.Config{})
	require.ErrorContains(t, g.try("").err, "host:port/room")
	require.ErrorIs(t, g.try("gone?seat=old").err, rooms.ErrNoRoom)
	byHand := func(cfg *tickwire.ClientConfig) { cfg.Net.UserInfo = map[string]string{"_room": "a/b c"} }
	require.ErrorIs(t, g.try("", byHand).err, rooms.ErrNoRoom)
	assert.Zero(t, g.host.Stats().Opened)
}

func TestTheLongestRoomAndSeatFitBesideANameAndAPassword(t *testing.T) {
	name, password := strings.Repeat("r", rooms.MaxName), strings.Repeat("p", 32)
	g := newRig(t, rooms.Config{Server: tickwire.ServerConfig{Net: netchan.ServerConfig{Password: password}}})
	tokens, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: name, Private: true}, Create: true, Seats: 1})
	require.NoError(t, err)
	g.join(name+"?seat="+tokens[0], func(cfg *tickwire.ClientConfig) {
		cfg.Net.Name, cfg.Net.Password = strings.Repeat("n", netchan.MaxName), password
		cfg.Net.UserInfo = map[string]string{"_lobby": strings.Repeat("t", 32)}
	})
}

func TestBadArgumentsAreRefused(t *testing.T) {
	open := openWith(nil)
	for _, cfg := range []rooms.Config{
		{}, {Open: open, Seats: -1}, {Open: open, MaxRooms: -1}, {Open: open, EmptyTimeout: -1}, {Open: open, DefaultRoom: "a b"},
	} {
		_, err := rooms.New(cfg)
		require.ErrorIs(t, err, rooms.ErrInvalid)
	}
	g := newRig(t, rooms.Config{})
	red := rooms.Spec{Name: "red"}
	for _, want := range []rooms.Reservation{
		{Seats: 1}, {Room: red, Seats: -1}, {Room: red, Seats: 1, Hold: time.Hour}, {Room: rooms.Spec{Name: "a/b"}, Seats: 1},
		{Room: rooms.Spec{Name: strings.Repeat("a", rooms.MaxName+1)}, Seats: 1}, {Room: rooms.Spec{Name: "red", Seats: -1}, Seats: 1},
		{Room: rooms.Spec{Name: "red", Tags: map[string]string{"map": strings.Repeat("a", 2000)}}, Seats: 1},
	} {
		want.Create = true
		_, err := g.host.Reserve(want)
		require.ErrorIs(t, err, rooms.ErrInvalid)
	}
	assert.Empty(t, g.host.Rooms())
	for _, room := range []string{"a/b", "red?chair=1", "a b", strings.Repeat("a", rooms.MaxName+1), "red?seat=a&b"} {
		_, err := tickwire.NewClient(tickwire.ClientConfig{Addr: "127.0.0.1:1/" + room, Schema: g.schema, Socket: g.listen("127.0.0.1:0")})
		require.ErrorAs(t, err, new(net.InvalidAddrError), room)
	}
}

func TestARoomThatAlwaysFailsIsMadeAgainOnceASecond(t *testing.T) {
	zone, opens := rooms.Spec{Name: "zone", Keep: true}, 0
	g := newRig(t, rooms.Config{Open: func(_ context.Context, room *rooms.Room, _ tickwire.ServerConfig) (*tickwire.Server, error) {
		opens++
		if opens < 100 { // or a host that does not wait would never return from its tick
			room.OnClose(func(error) { _, _ = room.Host().Create(zone) }) // it fails once the host closes
		}
		return nil, errors.New("no such map")
	}})
	_, err := g.host.Create(zone)
	require.NoError(t, err)
	g.run(3500 * time.Millisecond)
	assert.Equal(t, 4, opens)
}
