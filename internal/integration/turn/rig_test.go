// Package turn_test plays games through real TURN servers, the built-in one and coturn, on loopback.
package turn_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/netip"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/pion/stun/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/lobby/relay"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	patience, poll = 25 * time.Second, 5 * time.Millisecond
	secret         = "for the tests"
	opEcho         = netchan.Opcode(200)
)

// TestMain runs all the tests at once, however few cores there are, since they mostly wait.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "16"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func listen(t *testing.T, ip string) socket.Socket {
	sock, err := socket.Listen(net.JoinHostPort(ip, "0"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sock.Close()) })
	return sock
}

// startBuiltIn starts the built-in relay, which the test may close early.
func startBuiltIn(t *testing.T, addr string) *relay.Server {
	server, err := relay.NewServer(relay.Config{Addr: addr, Secret: secret, AllowPrivate: true})
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func startCoturn(t *testing.T) netip.AddrPort {
	if _, err := exec.LookPath("turnserver"); err != nil {
		t.Skip("needs turnserver, from Debian's coturn")
	}
	free, probe, dir := listen(t, "127.0.0.1"), listen(t, "127.0.0.1"), t.TempDir()
	addr := free.LocalAddr()
	require.NoError(t, free.Close())
	coturn := exec.CommandContext(t.Context(), "turnserver", "-n", "--listening-ip=127.0.0.1", "--relay-ip=127.0.0.1",
		fmt.Sprint("--listening-port=", addr.Port()), "--allow-loopback-peers", "--realm=test", "--use-auth-secret",
		"--static-auth-secret="+secret, "--no-tcp", "--no-tls", "--no-dtls", "--no-cli", "--log-file=stdout",
		"--pidfile="+filepath.Join(dir, "pid"), "--userdb="+filepath.Join(dir, "db"))
	require.NoError(t, coturn.Start())
	t.Cleanup(func() { _ = coturn.Wait() }) // it has been killed
	require.Eventually(t, func() bool {
		_ = probe.Send(time.Now(), []socket.Packet{{Addr: addr, Data: stun.MustBuild(stun.TransactionID, stun.BindingRequest).Raw}})
		answers, _, _ := probe.Receive(time.Now())
		return len(answers) > 0
	}, patience, 10*poll)
	return addr
}

// A router is a socket behind a symmetric NAT: each destination sees a port of its own, which admits only its replies.
// Two of them defeat punching.
type router struct {
	socket.Socket // only its address is used
	t             *testing.T

	mu       sync.Mutex
	mappings map[netip.AddrPort]socket.Socket
	stale    map[netip.AddrPort]socket.Socket // mappings that only receive
	drop     func(socket.Packet) bool         // of what is sent
	longest  int                              // of the datagrams in either direction
}

func newRouter(t *testing.T, ip string) *router {
	return &router{Socket: listen(t, ip), t: t, mappings: map[netip.AddrPort]socket.Socket{}}
}

// reboot forgets every mapping. The ports stay taken, so that new mappings get others.
func (r *router) reboot() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.mappings)
}

// rebind sends from new ports, but goes on receiving on the old ones too.
func (r *router) rebind() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stale, r.mappings = r.mappings, map[netip.AddrPort]socket.Socket{}
}

func (r *router) setDrop(drop func(socket.Packet) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drop = drop
}

func (r *router) Send(now time.Time, packets []socket.Packet) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, packet := range packets {
		if r.drop != nil && r.drop(packet) {
			continue
		}
		if r.mappings[packet.Addr] == nil {
			r.mappings[packet.Addr] = listen(r.t, r.LocalAddr().Addr().String())
		}
		r.longest = max(r.longest, len(packet.Data))
		_ = r.mappings[packet.Addr].Send(now, packets[i:i+1])
	}
	return nil
}

func (r *router) Receive(now time.Time) ([]socket.Packet, bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append(r.admit(now, r.mappings), r.admit(now, r.stale)...), false, nil
}

func (r *router) admit(now time.Time, mappings map[netip.AddrPort]socket.Socket) (admitted []socket.Packet) {
	for destination, mapping := range mappings {
		packets, _, _ := mapping.Receive(now)
		for _, packet := range packets {
			if packet.Addr == destination {
				admitted, r.longest = append(admitted, packet), max(r.longest, len(packet.Data))
			}
		}
	}
	return admitted
}

// A game is a lobby, a host and one player, who can reach each other only through a relay.
type game struct {
	t            *testing.T
	node         *lobby.Server
	server       *tickwire.Server
	client       *tickwire.Client
	host, player *router
	echoes       int
	moves        int
}

// newGame starts the lobby and the host.
func newGame(t *testing.T, relayAddr netip.AddrPort) *game {
	ip := relayAddr.Addr().String()
	g := &game{t: t, host: newRouter(t, ip), player: newRouter(t, ip)}
	var err error
	g.node, err = lobby.NewServer(lobby.ServerConfig{Socket: listen(t, ip), Relay: relayAddr, RelaySecret: secret})
	require.NoError(t, err)
	cfg := tickwire.ServerConfig{Socket: g.host, Logger: slog.New(slog.DiscardHandler)}
	host, err := lobby.NewHost(t.Context(), &cfg, lobby.HostConfig{Lobbies: []string{g.node.Addr().String()}})
	require.NoError(t, err)
	g.server, err = tickwire.NewServer(cfg)
	require.NoError(t, err)
	host.Announce(g.server)
	g.server.OnRaw(func(event netchan.Event) {
		switch event.Kind {
		case netchan.EventMessage:
			assert.NoError(t, event.Peer.Send(opEcho, event.Data))
			assert.NoError(t, event.Peer.SendUnreliable(opEcho+1, make([]byte, netchan.MaxUnreliable)))
		case netchan.EventMigrated:
			g.moves++
		}
	})
	g.until("the game is listed", func() bool {
		_, err := host.Listed()
		return err == nil
	})
	return g
}

// until ticks the lobby, the host and the player in real time.
func (g *game) until(what string, done func() bool) {
	g.t.Helper()
	for start := time.Now(); !done(); time.Sleep(poll) {
		require.Less(g.t, time.Since(start), patience, "waiting until %s", what)
		require.NoError(g.t, g.node.Tick(time.Now()))
		require.NoError(g.t, g.server.Tick(time.Now()))
		if g.client != nil {
			require.NoError(g.t, g.client.Tick(time.Now()))
		}
	}
}

func (g *game) play(d time.Duration) {
	end := time.Now().Add(d)
	g.until("the time is up", func() bool { return time.Now().After(end) })
}

func (g *game) join(private bool) {
	ctx, cancel := context.WithTimeout(g.t.Context(), patience)
	defer cancel()
	var route *lobby.Route
	joined := make(chan error, 1)
	go func() {
		var err error
		route, err = lobby.Join(ctx, lobby.Config{Lobbies: []string{g.node.Addr().String()}, Socket: g.player, Private: private}, lobby.Filter{})
		joined <- err
	}()
	g.until("there is a route", func() bool { return len(joined) > 0 })
	require.NoError(g.t, <-joined)
	require.Equal(g.t, lobby.PathRelay, route.Path)

	var cfg tickwire.ClientConfig
	route.Apply(&cfg)
	var err error
	g.client, err = tickwire.NewClient(cfg)
	require.NoError(g.t, err)
	g.client.OnRaw(func(event netchan.Event) {
		if event.Kind == netchan.EventMessage && event.Opcode == opEcho {
			g.echoes++
		}
	})
	g.until("the player is connected", g.client.Connected)
	g.echo()
}

// echo sends a reliable message that fills a block, and waits for it to come back on the session that the player began with.
func (g *game) echo() {
	g.t.Helper()
	before := g.echoes
	require.NoError(g.t, g.client.Transport().Send(opEcho, make([]byte, 1197)))
	g.until("the echo is back", func() bool { return g.echoes > before })
	peers := g.server.Transport().Peers()
	require.Len(g.t, peers, 1)
	require.Equal(g.t, 1, peers[0].ID())
}
