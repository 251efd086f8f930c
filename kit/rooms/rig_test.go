package rooms_test

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
)

const (
	hostAddr = "192.0.2.1:27015" // on an in-memory network
	interval = time.Second / 30
)

// newGame is a game as it is written for one server.
func newGame(cfg tickwire.ServerConfig) (*tickwire.Server, error) {
	srv, err := tickwire.NewServer(cfg, testwalk.Register)
	if err != nil {
		return nil, err
	}
	srv.OnJoin(func(s *tickwire.Session) { s.Attach(testwalk.SpawnWalker(srv.World())) })
	srv.OnLeave(func(s *tickwire.Session, _ error) { srv.World().Delete(s.Entity()) })
	return srv, testwalk.Setup(srv.World())
}

// openWith returns a Config.Open that makes the game and then calls setup, which may be nil.
func openWith(setup func(*rooms.Room, *tickwire.Server)) func(context.Context, *rooms.Room, tickwire.ServerConfig) (*tickwire.Server, error) {
	return func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
		srv, err := newGame(cfg)
		if err == nil && setup != nil {
			setup(room, srv)
		}
		return srv, err
	}
}

// A rig is a host and its clients on an in-memory network.
type rig struct {
	t       *testing.T
	network socket.Network
	host    *rooms.Host
	schema  *replication.Schema
	random  *rand.ChaCha8
	now     time.Time
	players []*player
	// live is set when the host runs by itself, on the clock of a synctest bubble.
	live bool
}

type player struct {
	*tickwire.Client
	err    error // what its last tick returned
	frozen bool
}

func (p *player) playing() bool { return p.err == nil && p.Connected() && !p.Entity().IsZero() }

func newRig(t *testing.T, cfg rooms.Config) *rig {
	t.Helper()
	g := &rig{t: t, now: time.Unix(1_700_000_000, 0), random: rand.NewChaCha8([32]byte{1})}
	if cfg.Open == nil {
		cfg.Open = openWith(nil)
	}
	cfg.Server.Socket, cfg.Server.Net.Rand = g.listen(hostAddr), rand.NewChaCha8([32]byte{2})
	if cfg.Server.Logger == nil {
		cfg.Server.Logger = slog.New(slog.DiscardHandler)
	}
	var err error
	g.schema, err = replication.NewSchema(testwalk.Register)
	require.NoError(t, err)
	g.host, err = rooms.New(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, g.host.Close("the test is over")) })
	return g
}

func (g *rig) listen(addr string) socket.Socket {
	sock, err := g.network.Listen(netip.MustParseAddrPort(addr))
	require.NoError(g.t, err)
	return sock
}

// connect starts a client of a room, on loopback unless a change gives it a socket.
func (g *rig) connect(room string, changes ...func(*tickwire.ClientConfig)) *player {
	g.t.Helper()
	cfg := tickwire.ClientConfig{Addr: hostAddr + "/" + room, Schema: g.schema}
	cfg.Net.Rand = g.random
	for _, change := range changes {
		change(&cfg)
	}
	if cfg.Socket == nil {
		cfg.OpenSocket = func(netip.AddrPort) (socket.Socket, error) { return g.listen("127.0.0.1:0"), nil }
	}
	client, err := tickwire.NewClient(cfg)
	require.NoError(g.t, err)
	require.NoError(g.t, testwalk.Setup(client.World()))
	g.players = append(g.players, &player{Client: client})
	return g.players[len(g.players)-1]
}

func (g *rig) from(addr string) func(*tickwire.ClientConfig) {
	return func(cfg *tickwire.ClientConfig) { cfg.Socket = g.listen(addr) }
}

func classic(on bool) func(*tickwire.ClientConfig) {
	return func(cfg *tickwire.ClientConfig) { cfg.Net.Classic = on }
}

func (g *rig) step() {
	if g.live {
		time.Sleep(interval)
		g.now = time.Now()
	} else {
		g.now = g.now.Add(interval)
		require.NoError(g.t, g.host.Tick(g.now))
	}
	g.tickPlayers()
}

func (g *rig) tickPlayers() {
	for _, p := range g.players {
		if p.err == nil && !p.frozen {
			p.err = p.Tick(g.now)
		}
	}
}

func (g *rig) run(d time.Duration) {
	for range d / interval {
		g.step()
	}
}

func (g *rig) until(what string, done func() bool) {
	g.t.Helper()
	for range 45 * time.Second / interval {
		if done() {
			return
		}
		g.step()
	}
	require.FailNow(g.t, "timed out", "waiting until %s", what)
}

// try connects, and returns once the client plays or has failed.
func (g *rig) try(room string, changes ...func(*tickwire.ClientConfig)) *player {
	g.t.Helper()
	p := g.connect(room, changes...)
	g.await(p)
	return p
}

func (g *rig) await(p *player) {
	g.t.Helper()
	g.until("the client plays or has failed", func() bool { return p.err != nil || p.playing() })
}

func (g *rig) join(room string, changes ...func(*tickwire.ClientConfig)) *player {
	g.t.Helper()
	p := g.try(room, changes...)
	require.NoError(g.t, p.err)
	return p
}

func (g *rig) info(room string) rooms.Info {
	g.t.Helper()
	require.NotNil(g.t, g.host.Room(room), "room %q", room)
	return g.host.Room(room).Info()
}

func (g *rig) session(room string, p *player) *tickwire.Session {
	g.t.Helper()
	session := g.host.Room(room).Server().Session(p.ID())
	require.NotNil(g.t, session)
	return session
}

func bothModes(t *testing.T, test func(t *testing.T, mode func(*tickwire.ClientConfig))) {
	t.Run("sealed", func(t *testing.T) { test(t, classic(false)) })
	t.Run("classic", func(t *testing.T) { test(t, classic(true)) })
}
