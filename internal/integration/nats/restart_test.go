package nats_test

import (
	"crypto/sha256"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/lobby/natscluster"
	"github.com/tickwire/tickwire/netchan"
)

// restart stops a lone server, and starts one with the same port and store that asks for a token, if there is one.
func restart(t *testing.T, old *server.Server, port int, dir, token string) *server.Server {
	if old != nil {
		old.Shutdown()
		old.WaitForShutdown()
	}
	lone, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: port, JetStream: true, StoreDir: dir, Authorization: token, NoLog: true, NoSigs: true,
	})
	require.NoError(t, err)
	lone.Start()
	t.Cleanup(lone.Shutdown)
	require.True(t, lone.ReadyForConnections(patience))
	return lone
}

func portOf(lone *server.Server) int { return lone.Addr().(*net.TCPAddr).Port }

// awaitBucket repeats a record, as a host's heartbeat does, until the node hears it back. It hears its own only from the bucket.
func awaitBucket(t *testing.T, node *natscluster.Cluster, record string) {
	// Each record has a key of its own, or a write that the NATS client repeats late could replace a newer one.
	game := netchan.PublicKey(sha256.Sum256([]byte(record)))
	require.Eventually(t, func() bool {
		node.Put(game, []byte(record))
		return slices.ContainsFunc(node.Receive(), func(data []byte) bool { return string(data) == record })
	}, patience, 10*step)
}

// requireWorking checks that a node stores records for later nodes, and gets their messages.
func requireWorking(t *testing.T, node *natscluster.Cluster, url string, options ...nats.Option) {
	awaitBucket(t, node, "after")
	later := connect(t, url, options...)
	collect(t, later, "after")
	later.Send(node.Node(), []byte("message"))
	collect(t, node, "message")
}

func TestTheBucketIsMadeAgainAfterARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lone := restart(t, nil, server.RANDOM_PORT, dir, "")
	a, b := connect(t, lone.ClientURL()), connect(t, lone.ClientURL())
	for i := range 5 {
		awaitBucket(t, a, fmt.Sprint("before", i))
	}
	lone = restart(t, lone, portOf(lone), dir, "")
	awaitBucket(t, b, "whichever node makes it, both watch it")
	requireWorking(t, a, lone.ClientURL())
}

func TestADeletedBucketIsMadeAgain(t *testing.T) {
	t.Parallel()
	url := startNATS(t)
	node := connect(t, url)
	awaitBucket(t, node, "before")
	operator, err := nats.Connect(url)
	require.NoError(t, err)
	defer operator.Close()
	js, err := jetstream.New(operator)
	require.NoError(t, err)
	require.NoError(t, js.DeleteKeyValue(t.Context(), "tickwire-lobby"))
	requireWorking(t, node, url)
}

func TestANodeOutlastsAuthorizationErrors(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lone := restart(t, nil, server.RANDOM_PORT, dir, "right")
	var tries atomic.Int64
	node := connect(t, lone.ClientURL(), nats.TokenHandler(func() string {
		tries.Add(1)
		return "right"
	}))
	lone = restart(t, lone, portOf(lone), dir, "mistyped")
	require.Eventually(t, func() bool { return tries.Load() > 4 }, patience, step, "the node must keep trying")
	lone = restart(t, lone, portOf(lone), dir, "right")
	requireWorking(t, node, lone.ClientURL(), nats.Token("right"))
}

// objector dials connections on which the server can be made to send an error.
type objector struct{ objecting atomic.Bool }

type objectingConn struct {
	net.Conn
	objector *objector
}

func (o *objector) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return objectingConn{conn, o}, err
}

func (c objectingConn) Read(data []byte) (int, error) {
	if c.objector.objecting.Swap(false) {
		return copy(data, "-ERR 'Something New'\r\n"), nil
	}
	return c.Conn.Read(data)
}

// The NATS client closes its connection for good on any error that it does not know.
func TestANodeOutlastsAnUnknownError(t *testing.T) {
	t.Parallel()
	url := startNATS(t)
	var o objector
	var closed atomic.Bool
	node := connect(t, url, nats.SetCustomDialer(&o), nats.ClosedHandler(func(*nats.Conn) { closed.Store(true) }))
	o.objecting.Store(true)
	require.Eventually(t, closed.Load, patience, step)
	requireWorking(t, node, url)
}
