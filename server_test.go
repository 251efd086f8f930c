package tickwire_test

import (
	"bytes"
	"context"
	"log/slog"
	"math"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
)

func inProcess(t *testing.T, network *socket.Network, cfg tickwire.ServerConfig) *tickwire.Server {
	t.Helper()
	var err error
	cfg.Socket, err = network.Listen(netip.AddrPort{})
	require.NoError(t, err)
	srv, err := tickwire.NewServer(cfg, testgame.Register)
	require.NoError(t, err)
	return srv
}

func TestRunKeepsTheRateAndMakesUpOnlyAFewTicks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := inProcess(t, new(socket.Network), tickwire.ServerConfig{TickRate: 10})
		ctx, stop := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- srv.Run(ctx) }()
		ticks := func() (n uint64) {
			require.NoError(t, srv.Do(ctx, func() { n = srv.Stats().Ticks }))
			return n
		}

		time.Sleep(10*time.Second - time.Millisecond)
		assert.EqualValues(t, 100, ticks())
		require.NoError(t, srv.Do(ctx, func() { time.Sleep(time.Minute) }))
		time.Sleep(50 * time.Millisecond)
		assert.EqualValues(t, 100+2+5, ticks())

		stop()
		require.NoError(t, <-done)
		assert.ErrorIs(t, srv.Do(t.Context(), func() { t.Error("it ran") }), tickwire.ErrClosed)
	})
}

func TestPanicStopsTheServerUnlessRecovered(t *testing.T) {
	for name, plant := range map[string]func(a arena){
		"gravity": func(a arena) {
			require.NoError(t, a.world.AddSystem(ecs.System{Name: "gravity", Run: func(*ecs.World) { panic("oops") }}))
		},
		"chat": func(a arena) {
			events.Receive(a.srv.Bus(), func(events.SessionID, *testgame.Say) { panic("oops") }, events.Named("chat"))
			require.NoError(t, events.SendToServer(a.Clients()[0].Bus(), testgame.Say{}))
		},
		"OnJoin": func(a arena) {
			a.srv.OnJoin(func(*tickwire.Session) { panic("oops") })
			a.dial(tickwire.ClientConfig{})
		},
	} {
		for _, recovered := range []bool{false, true} {
			var log bytes.Buffer
			a := newArena(t, tickwire.ServerConfig{RecoverPanics: recovered, Logger: slog.New(slog.NewTextHandler(&log, nil))})
			a.enter(tickwire.ClientConfig{})
			plant(a)
			err := a.Run(time.Second)
			if recovered {
				require.NoError(t, err)
				require.NoError(t, a.Converge())
				assert.Contains(t, log.String(), name)
				continue
			}
			var panicked *ecs.PanicError
			require.ErrorAs(t, err, &panicked)
			assert.Contains(t, panicked.Name, name)
		}
	}
}

func TestBadEntityCannotFloodTheLog(t *testing.T) {
	var log bytes.Buffer
	srv := inProcess(t, new(socket.Network), tickwire.ServerConfig{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	e, now := srv.World().Spawn(), time.Unix(100, 0)
	for tick := range 90 {
		ecs.StoreOf[ecs.Transform](srv.World()).Set(e, ecs.Transform{Angle: math.NaN()})
		require.NoError(t, srv.Tick(now.Add(time.Duration(tick)*time.Second/30)))
	}
	assert.Equal(t, 3, strings.Count(log.String(), "entity "+e.String()))
}

func TestBadConfigIsNamed(t *testing.T) {
	for want, cfg := range map[string]tickwire.ServerConfig{
		"TickRate is -1":     {TickRate: -1},
		"ViewRange is NaN":   {ViewRange: math.NaN()},
		"ViewRange3.Z is -1": {ViewRange3: ecs.Vec3{Z: -1}},
	} {
		_, err := tickwire.NewServer(cfg)
		assert.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, netchan.ErrInvalid)
	}
	_, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:99999"})
	assert.ErrorContains(t, err, "99999")
	_, err = tickwire.NewClient(tickwire.ClientConfig{Token: make([]byte, tickwire.MaxToken+1)})
	assert.ErrorContains(t, err, "Token is")
	assert.ErrorIs(t, err, netchan.ErrInvalid)
}

func TestManyClientsOverUDPWithParallelWorkers(t *testing.T) {
	cfg := tickwire.ServerConfig{Addr: "127.0.0.1:0"}
	cfg.Replication.Workers = 3
	srv, err := tickwire.NewServer(cfg, testgame.Register)
	require.NoError(t, err)
	transforms := ecs.StoreOf[ecs.Transform](srv.World())
	srv.OnJoin(func(s *tickwire.Session) {
		e := srv.World().Spawn()
		transforms.Set(e, ecs.Transform{Pos: ecs.Vec2{X: float64(s.ID())}})
		ecs.StoreOf[testgame.Blob](srv.World()).Set(e, testgame.Blob{Data: make([]byte, 30*s.ID())})
		s.Attach(e)
	})
	var clients []*tickwire.Client
	for range 64 {
		c, err := tickwire.NewClient(tickwire.ClientConfig{Addr: srv.Addr().String(), Token: make([]byte, tickwire.MaxToken)}, testgame.Register)
		require.NoError(t, err)
		clients = append(clients, c)
	}
	now := time.Now()
	for tick := range 150 {
		for e := range transforms.All() {
			if tick < 60 {
				transforms.Mut(e).Pos.Y += 0.3
			}
		}
		now = now.Add(time.Second / 30)
		require.NoError(t, srv.Tick(now))
		for _, c := range clients {
			require.NoError(t, c.Tick(now))
		}
		time.Sleep(time.Millisecond) // where a goroutine receives, it needs a turn
	}
	for _, c := range clients {
		require.NotNil(t, srv.Session(c.ID()))
		assert.NoError(t, srv.Session(c.ID()).Compare(c))
	}
	require.NoError(t, srv.Close("done"))
	for _, c := range clients {
		assert.ErrorIs(t, c.Run(t.Context()), netchan.ErrGoodbye)
	}
}

func TestAClientTakesASchemaInPlaceOfRegisterFunctions(t *testing.T) {
	schema, err := replication.NewSchema(testgame.Register)
	require.NoError(t, err)
	var network socket.Network
	srv := inProcess(t, &network, tickwire.ServerConfig{})
	sock, err := network.Listen(netip.AddrPort{})
	require.NoError(t, err)
	cfg := tickwire.ClientConfig{Socket: sock, Addr: srv.Addr().String(), Schema: schema}

	_, err = tickwire.NewClient(cfg, testgame.Register)
	require.ErrorContains(t, err, "both")

	client, err := tickwire.NewClient(cfg)
	require.NoError(t, err)
	for now := range 30 {
		at := time.Unix(0, 0).Add(time.Duration(now) * time.Second / 30)
		require.NoError(t, client.Tick(at))
		require.NoError(t, srv.Tick(at))
	}
	assert.True(t, client.Connected())
}
