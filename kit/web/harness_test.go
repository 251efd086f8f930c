//go:build !js

package web_test

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/web"
	"github.com/tickwire/tickwire/replication/predict"
)

// patience only ends a test that has failed.
const patience = time.Minute

// patient never gives up on WebTransport merely because the machine is busy.
var patient = web.Dialer{FallBackAfter: patience}

// A stage ticks servers and clients in real time, on the test's goroutine.
type stage struct {
	t     *testing.T
	ticks []func(time.Time)
}

// until ticks everything until a condition holds.
func (s *stage) until(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		require.True(s.t, time.Now().Before(deadline), "waiting until %s", what)
		for _, tick := range s.ticks {
			tick(time.Now())
		}
	}
}

// A site is a gateway that is mounted in an HTTP server.
type site struct {
	*web.Server
	httpURL, wsURL string
}

func newSite(t testing.TB, cfg web.Config) site {
	gateway, err := web.Listen(cfg)
	require.NoError(t, err)
	server := httptest.NewServer(gateway)
	t.Cleanup(server.Close)
	t.Cleanup(func() { require.NoError(t, gateway.Close()) })
	return site{gateway, server.URL + "/play", "ws" + strings.TrimPrefix(server.URL, "http") + "/play"}
}

var allCarriers = web.Config{UDPAddr: "127.0.0.1:0", WebTransportAddr: "127.0.0.1:0"}

func newWalkServer(cfg tickwire.ServerConfig) (*tickwire.Server, error) {
	cfg.TickRate = 100
	srv, err := tickwire.NewServer(cfg, testwalk.Register)
	if err != nil {
		return nil, err
	}
	srv.OnJoin(func(s *tickwire.Session) { s.Attach(testwalk.SpawnWalker(srv.World())) })
	return srv, testwalk.Setup(srv.World())
}

// serve runs the walking game behind a site.
func (s *stage) serve(at site, cfg tickwire.ServerConfig) *tickwire.Server {
	if cfg.Socket == nil {
		cfg.Socket = at.Server
	}
	srv, err := newWalkServer(cfg)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { require.NoError(s.t, srv.Close("")) })
	s.ticks = append(s.ticks, func(now time.Time) {
		if err := srv.Tick(now); err != nil {
			require.ErrorIs(s.t, err, tickwire.ErrClosed)
		}
	})
	return srv
}

// A player is a client on a stage.
type player struct {
	*tickwire.Client
	web    *web.Client // nil on UDP
	frozen bool
	err    error // of the last tick
}

func (s *stage) add(client *tickwire.Client) *player {
	p := &player{Client: client}
	require.NoError(s.t, testwalk.Setup(client.World()))
	s.t.Cleanup(func() { _ = client.Close() })
	s.ticks = append(s.ticks, func(now time.Time) {
		if !p.frozen {
			p.err = client.Frame(now)
		}
	})
	return p
}

func (s *stage) dial(d web.Dialer, url string, cfg tickwire.ClientConfig) *player {
	client, err := d.NewClient(url, cfg, testwalk.Register)
	require.NoError(s.t, err)
	p := s.add(client.Client)
	p.web = client
	return p
}

// join waits until each player has its entity.
func (s *stage) join(players ...*player) {
	s.t.Helper()
	for _, p := range players {
		s.until("a player has joined", func() bool {
			require.NoError(s.t, p.err)
			return p.Entity() != ecs.Entity{}
		})
	}
}

// end waits for a player's connection to end, and returns why.
func (s *stage) end(p *player) error {
	s.t.Helper()
	s.until("a connection has ended", func() bool { return p.err != nil })
	return p.err
}

func (p *player) order(t *testing.T, n int) {
	require.NoError(t, predict.Issue(p.World(), testwalk.Order{N: n}))
}

// lastOrders returns the last order of each walker in a world.
func lastOrders(w *ecs.World) map[int]bool {
	orders := map[int]bool{}
	for _, walker := range ecs.StoreOf[testwalk.Walker](w).All() {
		orders[walker.LastOrder] = true
	}
	return orders
}

// obey has a player give an order, and waits until the server has it.
func (s *stage) obey(srv *tickwire.Server, p *player, n int) {
	s.t.Helper()
	p.order(s.t, n)
	s.until("the server has an order", func() bool {
		require.NoError(s.t, p.err)
		return lastOrders(srv.World())[n]
	})
}
