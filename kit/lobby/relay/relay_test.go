package relay

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/pion/stun/v4"
	"github.com/pion/turn/v5"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

const patience, poll = 20 * time.Second, 2 * time.Millisecond

func start(t *testing.T, cfg Config) *Server {
	cfg.Addr = cmp.Or(cfg.Addr, "127.0.0.1:0")
	server, err := NewServer(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return server
}

func listen(t *testing.T) socket.Socket { return listenAt(t, "127.0.0.1:0") }

func listenAt(t *testing.T, address string) socket.Socket {
	sock, err := socket.Listen(address)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sock.Close()) })
	return sock
}

type user struct {
	*nat.Allocation
	sock socket.Socket
}

// receive returns the payloads that have come through the relay.
func (u user) receive() (payloads []string) {
	packets, _, _ := u.sock.Receive(time.Now())
	for _, packet := range packets {
		if inner, ok := u.Handle(time.Now(), packet); ok {
			payloads = append(payloads, string(inner.Data))
		}
	}
	u.Tick(time.Now())
	return payloads
}

func allocateWith(t *testing.T, credentials nat.Credentials) user {
	sock := listen(t)
	u := user{nat.NewAllocation(sock, credentials, sock.LocalAddr().Addr()), sock}
	require.Eventually(t, func() bool {
		u.receive()
		return u.Addr().IsValid() || u.Err() != nil
	}, patience, poll)
	return u
}

func allocate(t *testing.T, server *Server, name string) user {
	return allocateWith(t, nat.NewCredentials(server.Addr(), server.Secret(), name, time.Now().Add(time.Minute)))
}

func send(t *testing.T, out nat.Sender, to netip.AddrPort, payload string) {
	require.NoError(t, out.Send(time.Now(), []socket.Packet{{Addr: to, Data: []byte(payload)}}))
}

func TestRelaysOnlyToThoseWhoCalledFirst(t *testing.T) {
	u := allocate(t, start(t, Config{AllowPrivate: true}), "a")
	require.NoError(t, u.Err())
	caller, bystander := listen(t), listen(t)
	send(t, caller, u.Addr(), "knock")
	require.Eventually(t, func() bool { return slices.Contains(u.receive(), "knock") }, patience, poll)

	// The relay takes these in order, so by the second the first has had its chance.
	send(t, u, bystander.LocalAddr(), "unasked")
	send(t, u, caller.LocalAddr(), "answer")
	require.Eventually(t, func() bool {
		packets, _, _ := caller.Receive(time.Now())
		return len(packets) == 1 && string(packets[0].Data) == "answer" && packets[0].Addr == u.Addr()
	}, patience, poll)
	packets, _, err := bystander.Receive(time.Now())
	require.NoError(t, err)
	require.Empty(t, packets)
}

func TestPrivateAddressesAreRefusedByDefault(t *testing.T) {
	server := start(t, Config{})
	err := allocate(t, server, "a").Err()
	require.ErrorIs(t, err, nat.ErrRelayRefused)
	require.ErrorContains(t, err, "403")

	for _, ip := range []string{
		"10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "0.1.2.3", "224.0.0.1",
		"255.255.255.255", "::1", "::", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::",
	} {
		require.False(t, server.permits(nil, net.ParseIP(ip)), ip)
	}
	for _, ip := range []string{"198.51.100.1", "2001:db8::1"} {
		require.True(t, server.permits(nil, net.ParseIP(ip)), ip)
	}
}

func TestCredentials(t *testing.T) {
	server := start(t, Config{AllowPrivate: true})
	expired := nat.NewCredentials(server.Addr(), server.Secret(), "a", time.Now().Add(-time.Minute))
	wrong := nat.NewCredentials(server.Addr(), "guess", "a", time.Now().Add(time.Minute))
	for _, credentials := range []nat.Credentials{expired, wrong, {Server: server.Addr(), Username: "a"}} {
		require.ErrorContains(t, allocateWith(t, credentials).Err(), "401")
	}
	_, key, ok := server.authenticate(&turn.RequestAttributes{Username: expired.Username, Method: stun.MethodRefresh})
	require.True(t, ok, "a game outlasts its credentials")
	require.Equal(t, turn.GenerateAuthKey(expired.Username, realm, expired.Password), key)

	username, password, err := turn.GenerateLongTermTURNRESTCredentials(server.Secret(), "a", time.Minute)
	require.NoError(t, err)
	require.NoError(t, allocateWith(t, nat.Credentials{Server: server.Addr(), Username: username, Password: password}).Err())
}

func TestQuotas(t *testing.T) {
	server := start(t, Config{AllowPrivate: true, MaxAllocations: 2, MaxPerUser: 1})
	first := allocate(t, server, "a")
	require.NoError(t, first.Err())
	require.ErrorContains(t, allocate(t, server, "a").Err(), "486")
	require.NoError(t, allocate(t, server, "b").Err())
	require.ErrorContains(t, allocate(t, server, "c").Err(), "486")
	first.Release(time.Now())
	require.Eventually(t, func() bool { return server.Allocations() == 1 }, patience, poll)
	require.NoError(t, allocate(t, server, "a").Err())
}

func TestBandwidthQuota(t *testing.T) {
	u := allocate(t, start(t, Config{AllowPrivate: true, Bandwidth: 1}), "a")
	caller, large := listen(t), string(make([]byte, 1000))
	for range 10 {
		send(t, caller, u.Addr(), large)
	}
	send(t, caller, u.Addr(), "end")
	var got []string
	require.Eventually(t, func() bool {
		got = append(got, u.receive()...)
		return slices.Contains(got, "end")
	}, patience, poll)
	require.Equal(t, []string{large, large, "end"}, got)
}

func TestPortRange(t *testing.T) {
	probe := listen(t)
	port := probe.LocalAddr().Port()
	server := start(t, Config{AllowPrivate: true, MinPort: port, MaxPort: port})
	require.ErrorContains(t, allocate(t, server, "a").Err(), "508")
	require.NoError(t, probe.Close())
	require.Equal(t, port, allocate(t, server, "a").Addr().Port())

	for _, cfg := range []Config{{MinPort: 2, MaxPort: 1}, {MaxPort: 1}, {Bandwidth: -1}, {Addr: "127.0.0.1"}} {
		_, err := NewServer(cfg)
		require.ErrorIs(t, err, ErrInvalid)
	}
}

// deaf hears nothing from one address.
type deaf struct {
	socket.Socket
	to netip.AddrPort
}

func (d deaf) Receive(now time.Time) ([]socket.Packet, bool, error) {
	packets, more, err := d.Socket.Receive(now)
	return slices.DeleteFunc(packets, func(p socket.Packet) bool { return p.Addr == d.to }), more, err
}

func TestJoinFallsBackOnTheRelay(t *testing.T) {
	t.Parallel()
	joinThroughRelay(t, "127.0.0.1:0")
}

func TestJoinFallsBackOnTheRelayOverIPv6(t *testing.T) {
	t.Parallel()
	const loopback = "[::1]:0"
	probe, err := net.ListenPacket("udp6", loopback)
	if err != nil {
		_, err := NewServer(Config{Addr: loopback})
		require.Error(t, err, "a machine without IPv6 is told so")
		return
	}
	require.NoError(t, probe.Close())
	joinThroughRelay(t, loopback)
}

func joinThroughRelay(t *testing.T, loopback string) {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithTimeout(t.Context(), patience)
	defer stop()
	server := start(t, Config{Addr: loopback, AllowPrivate: true})
	node, err := lobby.NewServer(lobby.ServerConfig{Addr: loopback, Relay: server.Addr(), RelaySecret: server.Secret()})
	require.NoError(t, err)
	running.Go(func() { _ = node.Run(ctx) })
	lobbies := []string{node.Addr().String()}

	serverConfig := tickwire.ServerConfig{Addr: loopback, Logger: slog.New(slog.DiscardHandler)}
	host, err := lobby.NewHost(ctx, &serverConfig, lobby.HostConfig{Lobbies: lobbies})
	require.NoError(t, err)
	game, err := tickwire.NewServer(serverConfig)
	require.NoError(t, err)
	host.Announce(game)
	joined := make(chan netip.AddrPort, 1)
	game.OnJoin(func(s *tickwire.Session) { joined <- s.Addr() })
	running.Go(func() { _ = game.Run(ctx) })
	require.Eventually(t, func() bool { _, err := host.Listed(); return err == nil }, patience, poll)

	route, err := lobby.Join(ctx, lobby.Config{Lobbies: lobbies, Socket: deaf{listenAt(t, loopback), game.Addr()}}, lobby.Filter{})
	require.NoError(t, err)
	require.Equal(t, lobby.PathRelay, route.Path)
	require.ErrorIs(t, route.Missed.Direct, lobby.ErrNoAnswer)
	require.Equal(t, 1, server.Allocations())

	var clientConfig tickwire.ClientConfig
	route.Apply(&clientConfig)
	client, err := tickwire.NewClient(clientConfig)
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		return client.Tick(time.Now()) == nil && client.Transport().Stats().PacketsReceived > 3
	}, patience, poll)
	require.NotEqual(t, route.Socket.LocalAddr(), <-joined)
	require.NoError(t, client.Close())
	require.Eventually(t, func() bool { return server.Allocations() == 0 }, patience, poll)
}
