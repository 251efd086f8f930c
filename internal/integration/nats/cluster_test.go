// Package nats_test runs package natscluster against real NATS servers.
package nats_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/lobby/natscluster"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	patience  = time.Minute
	heartbeat = time.Second
	step      = 10 * time.Millisecond
)

func connect(t *testing.T, url string, options ...nats.Option) *natscluster.Cluster {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cluster, err := natscluster.Connect(ctx, natscluster.Config{
		URL: url, Options: options, TTL: patience, Logger: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Close()) })
	return cluster
}

// collect receives until a cluster has been handed want.
func collect(t *testing.T, cluster *natscluster.Cluster, want string) (got []string) {
	require.Eventually(t, func() bool {
		for _, data := range cluster.Receive() {
			got = append(got, string(data))
		}
		return slices.Contains(got, want)
	}, patience, step)
	return got
}

func TestNewNodesReadTheBucketAndMessagesGoToOneNode(t *testing.T) {
	url := startNATS(t)
	a := connect(t, url)
	a.Put(netchan.PublicKey{1}, []byte("record"))
	collect(t, a, "record") // a node hears its own only from the bucket
	b, c := connect(t, url), connect(t, url)
	collect(t, b, "record")

	a.Send(b.Node(), []byte("for b"))
	a.Send(c.Node(), []byte("for c"))
	collect(t, b, "for b")
	require.NotContains(t, collect(t, c, "for c"), "for b")
	require.Zero(t, a.Dropped())

	_, err := natscluster.Connect(t.Context(), natscluster.Config{URL: url, Bucket: "no spaces"})
	require.ErrorContains(t, err, `bucket "no spaces"`)
}

// valve dials connections whose writes wait while it is locked, as they do when a server has stopped reading.
type valve struct{ sync.RWMutex }

type valvedConn struct {
	net.Conn
	valve *valve
}

func (v *valve) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return valvedConn{conn, v}, err
}

func (c valvedConn) Write(data []byte) (int, error) {
	c.valve.RLock()
	defer c.valve.RUnlock()
	return c.Conn.Write(data)
}

func TestAStalledNATSServerDoesNotBlockTheLobby(t *testing.T) {
	url := startNATS(t)
	var v valve
	cluster := connect(t, url, nats.SetCustomDialer(&v))
	v.Lock()
	defer v.Unlock()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 100 {
			cluster.Put(netchan.PublicKey{1}, make([]byte, 1000))
			cluster.Send("", make([]byte, 1000))
		}
	}()
	select {
	case <-done:
	case <-time.After(10 * time.Second):
		require.Fail(t, "Put or Send waits for the connection")
	}
}

// startNATS starts a lone server, and returns its URL.
func startNATS(t *testing.T) string {
	return restart(t, nil, server.RANDOM_PORT, t.TempDir(), "").ClientURL()
}

func startNATSCluster(t *testing.T) []*server.Server {
	var ports []int
	var routes []string
	var held []net.Listener
	for range 3 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		held, ports = append(held, listener), append(ports, listener.Addr().(*net.TCPAddr).Port)
		routes = append(routes, "nats://"+listener.Addr().String())
	}
	var servers []*server.Server
	for i, port := range ports {
		nats, err := server.NewServer(&server.Options{
			ServerName: fmt.Sprint("n", i), Host: "127.0.0.1", Port: server.RANDOM_PORT, NoLog: true, NoSigs: true,
			JetStream: true, StoreDir: t.TempDir(),
			Cluster: server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: port},
			Routes:  server.RoutesFromStr(strings.Join(routes, ",")),
		})
		require.NoError(t, err)
		require.NoError(t, held[i].Close())
		nats.Start()
		t.Cleanup(nats.Shutdown)
		servers = append(servers, nats)
	}
	for _, nats := range servers {
		require.True(t, nats.ReadyForConnections(patience))
	}
	return servers
}

// world ticks lobbies and games on a clock of its own, which a busy machine slows down along with NATS.
type world struct {
	t       *testing.T
	network socket.Network
	now     time.Time
	ticks   []func(time.Time) error
}

func (w *world) listen() socket.Socket {
	sock, err := w.network.Listen(netip.AddrPort{})
	require.NoError(w.t, err)
	return sock
}

// until ticks until done, and returns how long that took.
func (w *world) until(done func() bool) time.Duration {
	start := w.now
	for !done() {
		require.Less(w.t, w.now.Sub(start), patience)
		time.Sleep(step)
		w.now = w.now.Add(step)
		for _, tick := range w.ticks {
			_ = tick(w.now) // those that were killed fail
		}
	}
	return w.now.Sub(start)
}

// during ticks while a blocking call runs.
func during[T any](w *world, call func() (T, error)) T {
	var result T
	failure := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		failure <- err
	}()
	w.until(func() bool { return len(failure) > 0 })
	require.NoError(w.t, <-failure)
	return result
}

func (w *world) host(name string, lobbies []string) {
	cfg := tickwire.ServerConfig{Socket: w.listen(), Name: name, Logger: slog.New(slog.DiscardHandler)}
	host, err := lobby.NewHost(w.t.Context(), &cfg, lobby.HostConfig{Lobbies: lobbies})
	require.NoError(w.t, err)
	srv, err := tickwire.NewServer(cfg)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { require.NoError(w.t, srv.Close("")) })
	host.Announce(srv)
	w.ticks = append(w.ticks, srv.Tick)
}

func (w *world) play(name, node string) (*lobby.Route, *tickwire.Client) {
	cfg := lobby.Config{Lobbies: []string{node}, Socket: w.listen()}
	route := during(w, func() (*lobby.Route, error) { return lobby.Join(w.t.Context(), cfg, lobby.Filter{Name: name}) })
	var clientConfig tickwire.ClientConfig
	route.Apply(&clientConfig)
	client, err := tickwire.NewClient(clientConfig)
	require.NoError(w.t, err)
	// Join ran on the real clock, which is ahead.
	ahead := time.Since(w.now)
	w.ticks = append(w.ticks, func(now time.Time) error { return client.Tick(now.Add(ahead)) })
	w.until(client.Connected)
	return route, client
}

func TestKillingALobbyNodeAndANATSServer(t *testing.T) {
	t.Parallel()
	servers := startNATSCluster(t)
	w := &world{t: t, now: time.Now()}
	var (
		nodes    []*lobby.Server
		sockets  []socket.Socket
		clusters []*natscluster.Cluster
		addrs    []string
	)
	for i := range 3 {
		sockets, clusters = append(sockets, w.listen()), append(clusters, connect(t, servers[i].ClientURL()))
		node, err := lobby.NewServer(lobby.ServerConfig{Socket: sockets[i], Cluster: clusters[i], Heartbeat: heartbeat})
		require.NoError(t, err)
		nodes, addrs, w.ticks = append(nodes, node), append(addrs, node.Addr().String()), append(w.ticks, node.Tick)
	}
	for i := range 3 {
		w.host(fmt.Sprint("game", i), slices.Concat(addrs[i:], addrs[:i]))
	}
	w.until(func() bool {
		return !slices.ContainsFunc(nodes, func(node *lobby.Server) bool { return node.Stats().Games < 3 })
	})

	// The worst case: the NATS server leads the bucket, and a lobby node that lives on was using it.
	leader := -1
	w.until(func() bool {
		leader = slices.IndexFunc(servers, func(nats *server.Server) bool {
			return nats.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, "KV_tickwire-lobby")
		})
		return leader >= 0
	})
	dead, heir := (leader+1)%3, (leader+2)%3
	require.NoError(t, sockets[dead].Close())
	require.NoError(t, clusters[dead].Close())
	servers[leader].Shutdown()

	// Go on until every record from before would have expired.
	killed, moved := w.now, time.Duration(0)
	w.until(func() bool {
		require.Equal(t, 3, nodes[leader].Stats().Games)
		require.Equal(t, 3, nodes[heir].Stats().Games)
		if nodes[heir].Stats().Clients < 2 {
			moved = w.now.Sub(killed)
		}
		return w.now.Sub(killed) > 3*heartbeat+heartbeat/2
	})
	t.Logf("the dead node's host moved after %v, with heartbeats of %v", moved, heartbeat)
	require.Less(t, moved, 2*heartbeat)

	// A host answers no probe until the lobby has told it to.
	orphan := fmt.Sprint("game", dead)
	route, _ := w.play(orphan, addrs[leader])
	other, client := w.play(orphan, addrs[heir])
	id := client.ID()
	found := during(w, func() (netip.AddrPort, error) { return route.Reach(t.Context(), id) })
	require.Equal(t, other.Socket.LocalAddr(), found)
}
