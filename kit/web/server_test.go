//go:build !js

package web_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"net"
	"net/http"
	"net/netip"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/web"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// These tests use a gateway as a bare socket, and play its clients by hand.

func dialRaw(t testing.TB, at site, header http.Header, protocols ...string) (*websocket.Conn, int) {
	conn, response, err := websocket.Dial(t.Context(), at.wsURL, &websocket.DialOptions{HTTPHeader: header, Subprotocols: protocols}) //nolint:bodyclose // the library closes it
	require.NotNil(t, response, "%v", err)
	if err == nil {
		t.Cleanup(func() { _ = conn.CloseNow() })
	}
	return conn, response.StatusCode
}

// openRaw returns a WebSocket, and the address that the gateway has given it.
func openRaw(t testing.TB, at site) (*websocket.Conn, netip.AddrPort) {
	conn, status := dialRaw(t, at, nil, "tickwire.1")
	require.Equal(t, http.StatusSwitchingProtocols, status)
	require.NoError(t, conn.Write(t.Context(), websocket.MessageBinary, []byte("hello")))
	return conn, awaitDatagram(t, at, []byte("hello"), func() {})
}

// awaitDatagram returns who sent a datagram. It calls again every so often while it waits.
func awaitDatagram(t testing.TB, sock socket.Socket, want []byte, again func()) netip.AddrPort {
	t.Helper()
	for i, deadline := 0, time.Now().Add(patience); time.Now().Before(deadline); i++ {
		if i%200 == 0 {
			again()
		}
		packets, _, err := sock.Receive(time.Now())
		require.NoError(t, err)
		for _, packet := range packets {
			if bytes.Equal(packet.Data, want) {
				return packet.Addr
			}
		}
		time.Sleep(time.Millisecond)
	}
	require.FailNow(t, "a datagram did not come", "it has %d bytes", len(want))
	return netip.AddrPort{}
}

func send(t *testing.T, sock socket.Socket, to netip.AddrPort, data []byte) {
	require.NoError(t, sock.Send(time.Now(), []socket.Packet{{Addr: to, Data: data}}))
}

func TestLongDatagramsPassFromTheStart(t *testing.T) {
	t.Parallel()
	at := newSite(t, allCarriers)
	server := netip.MustParseAddrPort(tickwire.DefaultAddr) // only a name: the socket leads to its URL
	for url, carrier := range map[string]web.Carrier{at.wsURL: web.WebSocket, at.httpURL: web.WebTransport, newUDPRelay(t, at, 1200).httpURL: web.WebTransport} {
		cfg, err := patient.Configure(url, tickwire.ClientConfig{})
		require.NoError(t, err)
		client, err := cfg.OpenSocket(server)
		require.NoError(t, err)
		sizes := []int{1400, 1252, 1228, 1, 1000, 1001}
		for size := 1140; size <= 1200; size++ { // the narrow path's limit is among these
			sizes = append(sizes, size)
		}
		for _, size := range sizes {
			data := bytes.Repeat([]byte(url), size)[:size]
			up := func() { send(t, client, server, data) }
			from := awaitDatagram(t, at, data, up)
			require.Equal(t, carrier, at.Carrier(from))
			awaitDatagram(t, client, data, func() { up(); send(t, at, from, data) })
		}
		require.NoError(t, client.Close())
		assert.ErrorIs(t, client.Send(time.Now(), nil), net.ErrClosed)
	}
}

func TestUDPCannotPassForAWebClient(t *testing.T) {
	t.Parallel()
	var network socket.Network
	udp, err := network.Listen(netip.AddrPort{})
	require.NoError(t, err)
	at := newSite(t, web.Config{UDP: udp})
	conn, addr := openRaw(t, at)
	twin, err := network.Listen(addr)
	require.NoError(t, err)
	other, err := network.Listen(netip.AddrPort{})
	require.NoError(t, err)

	send(t, twin, udp.LocalAddr(), []byte("from the twin"))
	send(t, other, udp.LocalAddr(), []byte("from another"))
	packets, _, err := at.Receive(time.Now())
	require.NoError(t, err)
	assert.Equal(t, []socket.Packet{{Addr: other.LocalAddr(), Data: []byte("from another")}}, packets)
	assert.EqualValues(t, 1, at.Stats().DroppedIn)

	require.NoError(t, conn.Write(t.Context(), websocket.MessageBinary, []byte("still here")))
	awaitDatagram(t, at, []byte("still here"), func() {})
	require.NoError(t, at.Send(time.Now(), []socket.Packet{{Addr: addr, Data: []byte("web")}, {Addr: other.LocalAddr(), Data: []byte("udp")}}))
	_, message, err := conn.Read(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "web", string(message))
	awaitDatagram(t, other, []byte("udp"), func() {})

	// Nor does what was meant for a web client reach anyone else after it has gone.
	require.NoError(t, conn.CloseNow())
	require.Eventually(t, func() bool { return at.Carrier(addr) == "" }, patience, time.Millisecond)
	_, next := openRaw(t, at)
	assert.NotEqual(t, addr, next)
	send(t, at, addr, []byte("late"))
	packets, _, err = twin.Receive(time.Now())
	require.NoError(t, err)
	assert.Empty(t, packets)
}

// A batchCounter is a socket that measures its batches, and always has one to give.
type batchCounter struct {
	socket.Socket
	batch []socket.Packet
	sent  int // the length of the last batch
}

func (c *batchCounter) Receive(time.Time) ([]socket.Packet, bool, error) { return c.batch, true, nil }

func (c *batchCounter) Send(_ time.Time, packets []socket.Packet) error {
	c.sent = len(packets)
	return nil
}

func (c *batchCounter) Close() error { return nil }

func TestUDPKeepsItsBatches(t *testing.T) {
	far := socket.Packet{Addr: netip.MustParseAddrPort("127.0.0.1:5000"), Data: []byte("udp")}
	udp := &batchCounter{batch: []socket.Packet{far, far, far}}
	at := newSite(t, web.Config{UDP: udp})
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		packets, _, _ := at.Receive(time.Time{})
		_ = at.Send(time.Time{}, packets)
	}))
	_, addr := openRaw(t, at) // it is heard although UDP never runs dry
	near := socket.Packet{Addr: addr, Data: []byte("web")}
	require.NoError(t, at.Send(time.Now(), []socket.Packet{far, near, far, near, far}))
	assert.Equal(t, 3, udp.sent)
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	at := newSite(t, web.Config{
		MaxConnections: 3, MaxPerAddress: 1, Origins: []string{"https://portal.example"},
		ProxyHeader: "X-Real-IP", TrustedProxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
	})
	_, status := dialRaw(t, at, nil, "tickwire.2")
	assert.Equal(t, http.StatusBadRequest, status)
	var last *websocket.Conn
	for _, c := range []struct {
		name, value string
		want        int
	}{
		{"Origin", "https://other.example", http.StatusForbidden},
		{"Origin", "https://portal.example", http.StatusSwitchingProtocols},
		{"X-Real-Ip", "nonsense", http.StatusBadRequest},
		{"X-Real-Ip", "192.0.2.1", http.StatusSwitchingProtocols},
		{"X-Real-Ip", "192.0.2.1", http.StatusTooManyRequests},
		{"X-Real-Ip", "192.0.2.2", http.StatusSwitchingProtocols},
		{"X-Real-Ip", "192.0.2.3", http.StatusServiceUnavailable},
	} {
		conn, status := dialRaw(t, at, http.Header{c.name: {c.value}}, "other", "tickwire.1")
		assert.Equal(t, c.want, status, c.value)
		if conn != nil {
			last = conn
		}
	}
	assert.EqualValues(t, 5, at.Stats().Refused)
	require.NoError(t, last.CloseNow())
	require.Eventually(t, func() bool {
		conn, _ := dialRaw(t, at, nil, "tickwire.1")
		return conn != nil
	}, patience, 10*time.Millisecond, "a closed connection frees its place")

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, at.httpURL, nil)
	require.NoError(t, err)
	request.Header.Set("Origin", "https://portal.example")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, "https://portal.example", response.Header.Get("Access-Control-Allow-Origin"))
}

func TestMessagesThatCloseAWebSocket(t *testing.T) {
	t.Parallel()
	at := newSite(t, web.Config{})
	for _, c := range []struct {
		kind websocket.MessageType
		data string
		want websocket.StatusCode
	}{
		{websocket.MessageText, "hello", 1003},
		{websocket.MessageBinary, strings.Repeat("x", 1401), 1009},
		{websocket.MessageBinary, "\xff\xff\xff\xffgetchallenge steam\n", 1008},
	} {
		conn, _ := openRaw(t, at)
		for _, dropped := range []string{"", "\xff\xff\xff\xffchallenge rcon\n", "\xff\xff\xff\xffTSource Engine Query\x00"} {
			require.NoError(t, conn.Write(t.Context(), websocket.MessageBinary, []byte(dropped)))
		}
		require.NoError(t, conn.Write(t.Context(), c.kind, []byte(c.data)))
		_, _, err := conn.Read(t.Context())
		assert.Equal(t, c.want, websocket.CloseStatus(err), "%v", err)
		packets, _, err := at.Receive(time.Now())
		require.NoError(t, err)
		assert.Empty(t, packets)
	}
	assert.EqualValues(t, 9, at.Stats().DroppedIn)

	conn, _ := openRaw(t, at)
	closed := make(chan error)
	go func() { closed <- at.Close() }()
	_, _, err := conn.Read(t.Context())
	assert.Equal(t, websocket.StatusGoingAway, websocket.CloseStatus(err))
	require.NoError(t, <-closed)
	_, _, err = at.Receive(time.Now())
	assert.ErrorIs(t, err, net.ErrClosed)
}

// unverified is for a test's own server, whose certificate is not what is being tested.
func unverified() *tls.Config {
	return &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h3"}}
}

func dialQUIC(t *testing.T, at site) (*quic.Conn, error) {
	conn, err := quic.DialAddr(t.Context(), strings.Trim(strings.TrimPrefix(describe(t, at).URL, "https:"), "/"), unverified(), nil)
	if err == nil {
		t.Cleanup(func() { _ = conn.CloseWithError(0, "") })
	}
	return conn, err
}

func TestWebTransportChecksTheOrigin(t *testing.T) {
	t.Parallel()
	at := newSite(t, allCarriers)
	for origin, want := range map[string]int{"https://other.example": http.StatusForbidden, "http://localhost:8080": http.StatusOK} {
		transport := webtransport.Transport{TLSClientConfig: unverified()}
		response, session, err := transport.Dial(t.Context(), describe(t, at).URL, http.Header{"Origin": {origin}}) //nolint:bodyclose // the body is the session's stream
		require.NotNil(t, response, "%v", err)
		assert.Equal(t, want, response.StatusCode)
		if session != nil {
			require.NoError(t, session.CloseWithError(0, ""))
		}
	}
}

func TestQUICCountsAgainstTheLimitBeforeItHasASession(t *testing.T) {
	t.Parallel()
	at := newSite(t, web.Config{WebTransportAddr: "127.0.0.1:0", MaxConnections: 1})
	conn, err := dialQUIC(t, at)
	require.NoError(t, err)
	_, err = dialQUIC(t, at)
	require.ErrorContains(t, err, "CONNECTION_REFUSED")
	_, status := dialRaw(t, at, nil, "tickwire.1")
	assert.Equal(t, http.StatusServiceUnavailable, status)

	require.NoError(t, conn.CloseWithError(0, ""))
	require.Eventually(t, func() bool {
		_, err := dialQUIC(t, at)
		return err == nil
	}, patience, 10*time.Millisecond)
}

func TestHandshakesThatNeverFinishAreClosed(t *testing.T) {
	t.Parallel()
	s, at := &stage{t: t}, newSite(t, web.Config{WebTransportAddr: "127.0.0.1:0", IdleTimeout: time.Second})
	s.serve(at, tickwire.ServerConfig{})
	sessionless, err := dialQUIC(t, at)
	require.NoError(t, err)
	chatty, _ := dialRaw(t, at, nil, "tickwire.1")
	s.until("the client that only asks for challenges is closed", func() bool {
		return chatty.Write(t.Context(), websocket.MessageBinary, []byte("\xff\xff\xff\xffgetchallenge sealed2\n")) != nil
	})
	<-sessionless.Context().Done()
	var closed *quic.ApplicationError
	require.ErrorAs(t, context.Cause(sessionless.Context()), &closed)
	assert.True(t, closed.Remote)
}

// flood sends 14 MB of numbered datagrams, more than any kernel's buffers grow to, and returns how many.
func flood(t *testing.T, at site, to netip.AddrPort, each func()) (count uint32) {
	data := make([]byte, 1400)
	for count < 10_000 {
		each()
		for range 100 {
			count++
			binary.BigEndian.PutUint32(data, count)
			send(t, at, to, data)
		}
		time.Sleep(time.Millisecond)
	}
	return count
}

func TestAClientThatStopsReadingGetsLittleThatIsStale(t *testing.T) {
	t.Parallel()
	at := newSite(t, web.Config{IdleTimeout: patience})
	conn, addr := openRaw(t, at)
	keepAlive := func() { require.NoError(t, conn.Write(t.Context(), websocket.MessageBinary, []byte("alive"))) }
	sent := flood(t, at, addr, keepAlive)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			_ = conn.Write(context.Background(), websocket.MessageBinary, []byte("alive"))
			_ = at.Send(time.Now(), []socket.Packet{{Addr: addr, Data: []byte("fresh")}})
		}
	}()
	stale, last := 0, uint32(0)
	for {
		_, data, err := conn.Read(ctx)
		require.NoError(t, err)
		if string(data) == "fresh" {
			break
		}
		require.Greater(t, binary.BigEndian.Uint32(data), last)
		stale, last = stale+1, binary.BigEndian.Uint32(data)
	}
	t.Logf("%d of %d datagrams had waited", stale, sent)
	assert.Less(t, stale, 500, "the queue holds 128, and the kernels at the two ends about as many each")
	assert.GreaterOrEqual(t, at.Stats().DroppedOut, uint64(sent)-uint64(stale))
}

func TestClientsThatStopReadingCostBoundedMemory(t *testing.T) {
	const clients = 10
	at := newSite(t, web.Config{IdleTimeout: patience})
	before := liveHeap()
	for range clients {
		conn, addr := openRaw(t, at)
		flood(t, at, addr, func() { require.NoError(t, conn.Write(t.Context(), websocket.MessageBinary, nil)) })
	}
	each := (liveHeap() - before) / clients
	t.Logf("after 14 MB were sent to each, a connection holds %d bytes at its two ends", each)
	assert.Less(t, each, int64(300<<10))
	assert.Equal(t, clients, at.Stats().WebSocket)
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestNothingIsSentToASilentClient(t *testing.T) {
	t.Parallel()
	at := newSite(t, web.Config{IdleTimeout: patience})
	conn, addr := openRaw(t, at)
	time.Sleep(1100 * time.Millisecond)
	send(t, at, addr, []byte("stale"))
	require.NoError(t, conn.Write(t.Context(), websocket.MessageBinary, []byte("back")))
	awaitDatagram(t, at, []byte("back"), func() {})
	send(t, at, addr, []byte("fresh"))
	_, data, err := conn.Read(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "fresh", string(data))
}

func TestAWriteThatIsStuckIsEnded(t *testing.T) {
	t.Parallel()
	for name, idle := range map[string]time.Duration{"by the timeout": time.Second, "by Close": patience} {
		at := newSite(t, web.Config{IdleTimeout: idle})
		conn, addr := openRaw(t, at)
		keepAlive := func() { _ = conn.Write(t.Context(), websocket.MessageBinary, []byte("alive")) }
		flood(t, at, addr, keepAlive)
		if idle == patience {
			require.NoError(t, at.Close())
			assert.Zero(t, at.Stats().WebSocket, name)
			continue
		}
		require.Eventually(t, func() bool {
			keepAlive()
			_ = at.Send(time.Now(), []socket.Packet{{Addr: addr, Data: make([]byte, 1400)}})
			return at.Stats().WebSocket == 0
		}, patience, 10*time.Millisecond, name)
	}
}

func TestBadConfigurations(t *testing.T) {
	for want, cfg := range map[string]web.Config{
		"negative":         {IdleTimeout: -1},
		"MaxPerAddress":    {MaxPerAddress: 1024},
		"both UDP":         {UDP: &batchCounter{}, UDPAddr: "127.0.0.1:0"},
		"WebTransportAddr": {TLS: &tls.Config{}},
		"not an https URL": {WebTransportAddr: "127.0.0.1:0", WebTransportURL: "example.com:4433"},
		"no path":          {Origins: []string{"https://example.com/"}},
		"no wildcard":      {Origins: []string{"https://*.example.com"}},
		"plain addresses":  {ProxyHeader: "forwarded"},
		"not a range":      {TrustedProxies: []netip.Prefix{{}}},
	} {
		_, err := web.Listen(cfg)
		require.ErrorIs(t, err, netchan.ErrInvalid, want)
		assert.ErrorContains(t, err, want)
	}
	taken := newSite(t, allCarriers).LocalAddr().String()
	_, err := web.Listen(web.Config{UDPAddr: "127.0.0.1:0", WebTransportAddr: taken})
	assert.ErrorContains(t, err, "listen for WebTransport")

	const url = "ws://127.0.0.1:9/"
	for want, cfg := range map[string]tickwire.ClientConfig{"Addr": {Addr: "127.0.0.1:9"}, "classic": {Net: netchan.ClientConfig{Classic: true}}} {
		_, err := web.Dialer{}.NewClient(url, cfg)
		require.ErrorIs(t, err, netchan.ErrInvalid, want)
		assert.ErrorContains(t, err, want)
	}
	_, err = web.Dialer{RootCAs: []byte("nonsense")}.NewClient(url, tickwire.ClientConfig{})
	assert.ErrorContains(t, err, "RootCAs")
	_, err = web.Dialer{}.NewClient(url+"?room=a/b", tickwire.ClientConfig{})
	assert.ErrorContains(t, err, "letters, digits")
}
