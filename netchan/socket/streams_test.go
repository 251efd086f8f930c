package socket_test

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/netchan/socket"
)

// A read is one result of ReadFrom.
type read struct {
	data []byte
	from net.Addr
	err  error
}

// An adapter is a net.PacketConn over streams of messages, as one for WebSockets would be.
type adapter struct {
	net.PacketConn // for the deadlines, which Wrap does not use

	reads   chan read
	write   func(data []byte, to net.Addr) error
	closed  chan struct{}
	closing sync.Once
}

func newAdapter() *adapter {
	return &adapter{reads: make(chan read, 1024), closed: make(chan struct{})}
}

func (a *adapter) ReadFrom(buffer []byte) (int, net.Addr, error) {
	select {
	case r := <-a.reads:
		return copy(buffer, r.data), r.from, r.err
	case <-a.closed:
		return 0, nil, net.ErrClosed
	}
}

func (a *adapter) WriteTo(data []byte, to net.Addr) (int, error) {
	return len(data), a.write(slices.Clone(data), to)
}

func (a *adapter) LocalAddr() net.Addr { return url("here") }

func (a *adapter) Close() error {
	a.closing.Do(func() { close(a.closed) })
	return nil
}

// url is an address that is not an IP address.
type url string

func (url) Network() string  { return "websocket" }
func (u url) String() string { return string(u) }

func tcpPeer(n int) *net.TCPAddr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1 + n%60_000} }

func streamEndings() []error {
	return []error{net.ErrClosed, &net.OpError{Op: "write", Net: "tcp", Err: net.ErrClosed}, io.EOF, io.ErrClosedPipe}
}

func TestOneClosedStreamCostsABatchOnlyItsOwnDatagram(t *testing.T) {
	for _, ending := range streamEndings() {
		conn := newAdapter()
		var written []string
		conn.write = func(data []byte, to net.Addr) error {
			if to.String() == tcpPeer(1).String() {
				return ending
			}
			written = append(written, string(data))
			return nil
		}
		sock := socket.Wrap(conn)
		var batch []socket.Packet
		for n := range 3 {
			batch = append(batch, socket.Packet{Addr: tcpPeer(n).AddrPort(), Data: fmt.Append(nil, n)})
		}
		err := sock.Send(time.Now(), batch)
		require.ErrorContains(t, err, ending.Error())
		require.NotErrorIs(t, err, net.ErrClosed)
		assert.Equal(t, []string{"0", "2"}, written)

		require.NoError(t, sock.Close())
		assert.ErrorIs(t, sock.Send(time.Now(), batch), net.ErrClosed)
	}
}

func TestNoRunOfClosedStreamsEndsAWrappedSocket(t *testing.T) {
	conn := newAdapter()
	sock := socket.Wrap(conn)
	t.Cleanup(func() { require.NoError(t, sock.Close()) })
	for n := range 70_000 {
		conn.reads <- read{from: tcpPeer(n), err: net.ErrClosed}
	}
	conn.reads <- read{data: []byte("still here"), from: tcpPeer(0)}
	got, _ := collect(t, sock, 1)
	require.Equal(t, []string{"still here"}, got)

	require.NoError(t, conn.Close())
	var err error
	require.Eventually(t, func() bool {
		_, _, err = sock.Receive(time.Now())
		return err != nil
	}, time.Minute, time.Millisecond)
	assert.ErrorIs(t, err, net.ErrClosed, "the adapter as a whole was closed")
}

// A streamGame is a server behind an adapter, and clients that each have a stream to it and no address.
type streamGame struct {
	t       *testing.T
	hub     *adapter
	server  *tickwire.Server
	clients []*tickwire.Client
	streams []*adapter
	// ending is the error of the first client's stream, once that has closed.
	ending atomic.Pointer[error]
	now    time.Time
}

func newStreamGame(t *testing.T, serverAddrs ...net.Addr) *streamGame {
	g := &streamGame{t: t, hub: newAdapter(), now: time.Unix(1e9, 0)}
	g.hub.write = func(data []byte, to net.Addr) error {
		n := to.(*net.UDPAddr).Port - 1
		if ending := g.ending.Load(); n == 0 && ending != nil {
			return *ending
		}
		g.streams[n].reads <- read{data: data, from: serverAddrs[n]}
		return nil
	}
	var err error
	g.server, err = tickwire.NewServer(tickwire.ServerConfig{Socket: socket.Wrap(g.hub)}, testshop.Register)
	require.NoError(t, err)
	events.Answer(g.server.Bus(), func(_ events.SessionID, e *testshop.Echo) (testshop.Echo, error) { return *e, nil })
	for n := range serverAddrs {
		stream := newAdapter()
		stream.write = func(data []byte, _ net.Addr) error {
			g.hub.reads <- read{data: data, from: tcpPeer(n)}
			return nil
		}
		c, err := tickwire.NewClient(tickwire.ClientConfig{Socket: socket.Wrap(stream)}, testshop.Register)
		require.NoError(t, err)
		g.clients, g.streams = append(g.clients, c), append(g.streams, stream)
		t.Cleanup(func() { _ = c.Close() })
	}
	t.Cleanup(func() { require.NoError(t, g.server.Close("done")) })
	return g
}

func (g *streamGame) until(done func() bool) {
	g.t.Helper()
	for i := 0; !done(); i++ {
		require.Less(g.t, i, 10_000)
		g.now = g.now.Add(2 * time.Millisecond)
		require.NoError(g.t, g.server.Tick(g.now))
		for _, c := range g.clients {
			require.NoError(g.t, c.Tick(g.now))
		}
		time.Sleep(time.Millisecond) // for the goroutines that receive
	}
}

func (g *streamGame) everyoneGetsAReply() {
	g.t.Helper()
	replies := 0
	for _, c := range g.clients {
		g.until(c.Connected)
		events.Ask(c.Bus(), testshop.Echo{}, func(_ *testshop.Echo, err error) {
			require.NoError(g.t, err)
			replies++
		})
	}
	g.until(func() bool { return replies == len(g.clients) })
}

func TestAGameOverStreamsOutlastsOneOfThem(t *testing.T) {
	for _, ending := range streamEndings() {
		g := newStreamGame(t, url("wss://game.example/play"), nil, tcpPeer(442), &net.UDPAddr{})
		g.everyoneGetsAReply()

		gone := g.clients[0].ID()
		g.clients = g.clients[1:]
		g.ending.Store(&ending)
		g.hub.reads <- read{from: tcpPeer(0), err: ending}
		g.hub.reads <- read{err: ending}
		for range 3 {
			require.NoError(t, events.Send(g.server.Bus(), events.Everyone(), testshop.Chat{}))
			g.everyoneGetsAReply()
		}
		g.server.Session(gone).Kick("its stream has closed")
		g.everyoneGetsAReply()
	}
}

// A dialedAdapter has one stream, and says where that leads.
type dialedAdapter struct {
	*adapter
	remote net.Addr
}

func (d dialedAdapter) RemoteAddr() net.Addr { return d.remote }

func TestADedicatedConnectionIsHandedAnAddressThatItKnows(t *testing.T) {
	for remote, want := range map[net.Addr]string{url("wss://game.example"): "127.0.0.1:27015", tcpPeer(442): "127.0.0.1:443"} {
		conn := dialedAdapter{newAdapter(), remote}
		conn.write = func(data []byte, to net.Addr) error {
			assert.Equal(t, remote.String(), to.String())
			conn.reads <- read{data: data, from: remote}
			return nil
		}
		sock, server := socket.Dedicate(socket.Wrap(conn))
		assert.Equal(t, want, server.String())
		require.NoError(t, sock.Send(time.Now(), []socket.Packet{{Addr: server, Data: []byte("hello")}}))
		_, from := collect(t, sock, 1)
		assert.Equal(t, server, from)
		require.NoError(t, sock.Close())
	}
}

func TestAConnectedSocketOfTheSystemsCanBeDedicated(t *testing.T) {
	addresses := map[string]string{"udp4": "127.0.0.1:0"}
	if runtime.GOOS == "linux" {
		addresses["unixgram"] = filepath.Join(t.TempDir(), "s")
	}
	for network, address := range addresses {
		listener, err := net.ListenPacket(network, address)
		require.NoError(t, err)
		var dialer net.Dialer
		if network == "unixgram" {
			dialer.LocalAddr = &net.UnixAddr{Net: network, Name: address + "c"}
		}
		conn, err := dialer.Dial(network, listener.LocalAddr().String())
		require.NoError(t, err)
		sock, server := socket.Dedicate(socket.Wrap(conn.(net.PacketConn)))
		require.NoError(t, sock.Send(time.Now(), []socket.Packet{{Addr: server, Data: []byte("ping")}}))

		_, client, err := listener.ReadFrom(make([]byte, 16))
		require.NoError(t, err)
		_, err = listener.WriteTo([]byte("pong"), client)
		require.NoError(t, err)
		_, from := collect(t, sock, 1)
		assert.Equal(t, server, from, network)
		require.NoError(t, sock.Close())
		require.NoError(t, listener.Close())
	}
}

func TestASocketWithRealAddressesStillTellsStrangersApart(t *testing.T) {
	var network socket.Network
	listen := func(addr netip.AddrPort) socket.Socket {
		sock, err := network.Listen(addr)
		require.NoError(t, err)
		return sock
	}
	stranger := listen(netip.AddrPort{})
	sourceSeenBy := func(to, from socket.Socket) netip.AddrPort {
		require.NoError(t, from.Send(time.Now(), []socket.Packet{{Addr: to.LocalAddr(), Data: []byte("x")}}))
		_, source := collect(t, to, 1)
		return source
	}
	known, server := socket.Dedicate(listen(netip.AddrPort{}))
	assert.Equal(t, stranger.LocalAddr(), sourceSeenBy(known, stranger))

	// Of a game's own type nothing is known, until it has named the server.
	own, _ := socket.Dedicate(struct{ socket.Socket }{listen(netip.AddrPort{})})
	assert.Equal(t, server, sourceSeenBy(own, stranger))
	assert.Equal(t, server, sourceSeenBy(own, listen(server)))
	assert.Equal(t, stranger.LocalAddr(), sourceSeenBy(own, stranger))
}
