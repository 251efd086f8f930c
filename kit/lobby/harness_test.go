package lobby

import (
	"context"
	"log/slog"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

const lobbyAddr = "198.51.100.10:27010"

func addr(text string) netip.AddrPort { return netip.MustParseAddrPort(text) }

// internet is a network in memory, on a clock that skips every wait.
type internet struct {
	t       *testing.T
	network socket.Network
}

func simulate(t *testing.T, run func(t *testing.T, net *internet)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { run(t, &internet{t: t}) })
}

func (n *internet) listen(address string) socket.Socket {
	sock, err := n.network.Listen(addr(address))
	require.NoError(n.t, err)
	return sock
}

// background runs f until stop is called, or the test ends.
func background(t *testing.T, f func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = f(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// startLobby returns a function that ends the lobby without a word to its clients.
func (n *internet) startLobby(address string, cfg ServerConfig) (kill func()) {
	cfg.Socket = n.listen(address)
	server, err := NewServer(cfg)
	require.NoError(n.t, err)
	stop := background(n.t, server.Run)
	return func() {
		require.NoError(n.t, cfg.Socket.Close())
		stop()
	}
}

type hosted struct {
	*Host
	server *tickwire.Server
	stop   func()
}

func (n *internet) startHost(sock socket.Socket, cfg tickwire.ServerConfig, host HostConfig) hosted {
	cfg.Socket, cfg.Logger = sock, slog.New(slog.DiscardHandler)
	h, err := NewHost(n.t.Context(), &cfg, host)
	require.NoError(n.t, err)
	server, err := tickwire.NewServer(cfg)
	require.NoError(n.t, err)
	h.Announce(server)
	stop := background(n.t, server.Run)
	time.Sleep(time.Second)
	return hosted{h, server, stop}
}

func (n *internet) host(sock socket.Socket, name string) hosted {
	return n.startHost(sock, tickwire.ServerConfig{Name: name}, HostConfig{Lobbies: []string{lobbyAddr}, User: "ana"})
}

func (n *internet) config(sock socket.Socket, lan ...netip.AddrPort) Config {
	return Config{Lobbies: []string{lobbyAddr}, Socket: sock, LAN: lan}
}

func (n *internet) list(filter Filter, lobbies ...string) []Game {
	cfg := n.config(n.listen("203.0.113.1:0"))
	if len(lobbies) > 0 {
		cfg.Lobbies = lobbies
	}
	var games []Game
	for game, err := range List(n.t.Context(), cfg, filter) {
		require.NoError(n.t, err)
		games = append(games, game)
	}
	return games
}

type player struct {
	*Route
	client *tickwire.Client
	id     events.SessionID // zero if the host refused it
	mail   chan string      // connectionless packets, as "address text"
	stop   func()
}

func (n *internet) play(cfg Config, filter Filter, password string) *player {
	route, err := Join(n.t.Context(), cfg, filter)
	require.NoError(n.t, err)
	var clientConfig tickwire.ClientConfig
	clientConfig.Net.Password = password
	route.Apply(&clientConfig)
	client, err := tickwire.NewClient(clientConfig)
	require.NoError(n.t, err)
	p := &player{Route: route, client: client, mail: make(chan string, 100)}
	client.OnRaw(func(event netchan.Event) {
		if event.Kind == netchan.EventConnectionless {
			p.mail <- event.Addr.String() + " " + string(event.Data)
		}
	})
	p.stop = background(n.t, client.Run)
	time.Sleep(2 * time.Second)
	require.NoError(n.t, client.Do(n.t.Context(), func() { p.id = client.ID() }))
	require.NotZero(n.t, p.id)
	return p
}

func (p *player) send(t *testing.T, to netip.AddrPort, text string) {
	var err error
	require.NoError(t, p.client.Do(t.Context(), func() { err = p.client.Transport().SendConnectionless(to, []byte(text)) }))
	require.NoError(t, err)
}

func (p *player) expect(t *testing.T, want string) {
	select {
	case got := <-p.mail:
		require.Equal(t, want, got)
	case <-time.After(time.Second):
		require.Fail(t, "nothing came", "wanted %q", want)
	}
}

// mappingLife is how long a natted socket's router remembers a destination.
const mappingLife = 20 * time.Second

// natted is a socket behind a router that admits only replies, and drops what is sent to its own address.
type natted struct {
	socket.Socket // on the LAN
	net           *internet
	public        netip.Addr
	symmetric     bool

	mu      sync.Mutex
	outside map[netip.AddrPort]socket.Socket // by destination, or for a cone, one under the zero address
	sent    map[netip.AddrPort]time.Time
}

func (n *internet) behind(public, private string) *natted {
	return &natted{
		Socket: n.listen(private), net: n, public: netip.MustParseAddr(public),
		outside: map[netip.AddrPort]socket.Socket{}, sent: map[netip.AddrPort]time.Time{},
	}
}

func (n *internet) behindSymmetric(public, private string) *natted {
	s := n.behind(public, private)
	s.symmetric = true
	return s
}

func (s *natted) Send(now time.Time, packets []socket.Packet) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	lan := netip.PrefixFrom(s.LocalAddr().Addr(), 24)
	for i, packet := range packets {
		out := s.Socket
		if ip := packet.Addr.Addr(); !lan.Contains(ip) {
			if ip.IsPrivate() || ip == s.public {
				continue
			}
			out, s.sent[packet.Addr] = s.mapping(packet.Addr), now
		}
		if err := out.Send(now, packets[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

func (s *natted) mapping(to netip.AddrPort) socket.Socket {
	if !s.symmetric {
		to = netip.AddrPort{}
	}
	if s.outside[to] == nil {
		s.outside[to] = s.net.listen(netip.AddrPortFrom(s.public, 0).String())
	}
	return s.outside[to]
}

func (s *natted) Receive(now time.Time) ([]socket.Packet, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	packets, _, err := s.Socket.Receive(now)
	for to, outside := range s.outside {
		arrived, _, _ := outside.Receive(now)
		for _, packet := range arrived {
			if now.Sub(s.sent[packet.Addr]) < mappingLife && allows(to, packet.Addr) {
				packets = append(packets, packet)
			}
		}
	}
	return packets, false, err
}

// caller speaks the protocol by hand, to a lobby that it ticks itself.
type caller struct {
	t      testing.TB
	server *Server
	visit  *visit
	now    time.Time
	got    []message
}

func newLobby(t testing.TB, network *socket.Network, cfg ServerConfig) *Server {
	var err error
	cfg.Socket, err = network.Listen(addr(lobbyAddr))
	require.NoError(t, err)
	server, err := NewServer(cfg)
	require.NoError(t, err)
	return server
}

func newCaller(t testing.TB, network *socket.Network, server *Server, address string) *caller {
	sock, err := network.Listen(addr(address))
	require.NoError(t, err)
	v, err := newVisit(t.Context(), Config{Lobbies: []string{lobbyAddr}, Socket: sock}, Filter{})
	require.NoError(t, err)
	c := &caller{t: t, server: server, visit: v, now: time.Unix(1_800_000_000, 0)}
	for range 3 {
		c.tick()
	}
	require.True(t, v.link.connected)
	return c
}

func (c *caller) fromLobby(_ time.Time, m message) { c.got = append(c.got, m) }
func (*caller) fromOther(time.Time, socket.Packet) {}
func (*caller) advance(time.Time) (bool, error)    { return false, nil }

// tick returns what the lobby has sent.
func (c *caller) tick() []message {
	c.got = nil
	require.NoError(c.t, c.server.Tick(c.now))
	_, _, err := c.visit.step(c.now, c)
	require.NoError(c.t, err)
	return c.got
}

func (c *caller) call(m message) []message {
	c.visit.link.send(c.now, m)
	return c.tick()
}

// announce claims a game, and proves it with key for a purpose.
func (c *caller) announce(game Game, key netchan.Key, purpose string) []message {
	request := &announce{listing: listing{Game: game}}
	answers := c.call(request)
	require.Len(c.t, answers, 1)
	answer, err := key.Prove(nil, answers[0].(*challenge).message[:], purpose)
	if err != nil {
		answer = answers[0].(*challenge).message[:]
	}
	request.proof = [proofSize]byte(answer)
	return c.call(request)
}

func newKey(t testing.TB) netchan.Key {
	key, err := netchan.NewKey(nil)
	require.NoError(t, err)
	return key
}
