package socket_test

import (
	"fmt"
	"log"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan/socket"
)

func ExampleNetwork() {
	var network socket.Network
	a, _ := network.Listen(netip.MustParseAddrPort("192.0.2.1:1000"))
	b, _ := network.Listen(netip.MustParseAddrPort("192.0.2.2:2000"))
	now := time.Unix(0, 0)
	if err := a.Send(now, []socket.Packet{{Addr: b.LocalAddr(), Data: []byte("hello")}}); err != nil {
		log.Fatal(err)
	}
	packets, _, _ := b.Receive(now)
	fmt.Printf("%s from %s\n", packets[0].Data, packets[0].Addr)
	// Output: hello from 192.0.2.1:1000
}

// plainConn hides *net.UDPConn's own methods from Wrap.
type plainConn struct{ net.PacketConn }

func collect(t *testing.T, sock socket.Socket, count int) (texts []string, from netip.AddrPort) {
	for range 2000 {
		packets, _, err := sock.Receive(time.Now())
		require.NoError(t, err)
		for _, packet := range packets {
			texts, from = append(texts, string(packet.Data)), packet.Addr
		}
		if len(texts) >= count {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return texts, from
}

func exercise(t *testing.T, server, client socket.Socket) {
	var packets []socket.Packet
	var want []string
	for size := range 100 { // several batches, from an empty datagram up
		data := make([]byte, size)
		packets, want = append(packets, socket.Packet{Addr: server.LocalAddr(), Data: data}), append(want, string(data))
	}
	require.NoError(t, client.Send(time.Now(), packets))
	got, from := collect(t, server, len(want))
	require.Equal(t, want, got)
	require.Equal(t, client.LocalAddr(), from)

	require.NoError(t, server.Send(time.Now(), []socket.Packet{{Addr: from, Data: []byte("back")}}))
	got, from = collect(t, client, 1)
	require.Equal(t, []string{"back"}, got)
	require.Equal(t, server.LocalAddr(), from)

	for _, sock := range []socket.Socket{server, client} {
		require.NoError(t, sock.Close())
		require.NoError(t, sock.Close())
		_, _, err := sock.Receive(time.Now())
		require.ErrorIs(t, err, net.ErrClosed)
		require.ErrorIs(t, sock.Send(time.Now(), packets), net.ErrClosed)
	}
}

func udpPair(t *testing.T, address string) (server, client socket.Socket) {
	server, err := socket.Listen(address)
	require.NoError(t, err)
	client, err = socket.Open(server.LocalAddr())
	require.NoError(t, err)
	return server, client
}

func TestUDP(t *testing.T) {
	server, client := udpPair(t, "127.0.0.1:0")
	_, err := socket.Listen(server.LocalAddr().String())
	require.ErrorContains(t, err, server.LocalAddr().String())
	exercise(t, server, client)
}

func TestUDPOverIPv6(t *testing.T) {
	probe, err := net.ListenPacket("udp6", "[::1]:0")
	if err != nil {
		_, err := socket.Listen("[::1]:0")
		require.Error(t, err, "a machine without IPv6 must say so")
		return
	}
	require.NoError(t, probe.Close())
	server, client := udpPair(t, "[::1]:0")
	exercise(t, server, client)
}

func TestOneBadPacketDoesNotStopTheRest(t *testing.T) {
	server, client := udpPair(t, "127.0.0.1:0")
	to := server.LocalAddr()
	require.Error(t, client.Send(time.Now(), []socket.Packet{
		{Addr: to, Data: []byte("a")}, {Addr: to, Data: make([]byte, 70_000)},
		{Addr: to, Data: make([]byte, 5000)}, {Addr: to, Data: []byte("b")},
	}))
	got, _ := collect(t, server, 2)
	require.Equal(t, []string{"a", "b"}, got)
	require.NoError(t, server.Close())
	require.NoError(t, client.Close())
}

func TestWrap(t *testing.T) {
	a, err := net.ListenPacket("udp4", "127.0.0.1:0")
	require.NoError(t, err)
	b, err := net.ListenPacket("udp4", "127.0.0.1:0")
	require.NoError(t, err)
	exercise(t, socket.Wrap(a), socket.Wrap(plainConn{b}))
}

func TestNetwork(t *testing.T) {
	var network socket.Network
	server, err := network.Listen(netip.AddrPort{})
	require.NoError(t, err)
	client, err := network.Listen(netip.AddrPort{})
	require.NoError(t, err)
	_, err = network.Listen(server.LocalAddr())
	require.ErrorIs(t, err, socket.ErrAddrInUse)
	exercise(t, server, client)
	_, err = network.Listen(server.LocalAddr())
	require.NoError(t, err)
}

func TestResolve(t *testing.T) {
	for address, want := range map[string]string{
		"192.0.2.1": "192.0.2.1:27015", "192.0.2.1:5": "192.0.2.1:5", ":5": "127.0.0.1:5", "[::]:5": "127.0.0.1:5",
		"::1": "[::1]:27015", "[::1]": "[::1]:27015", "[::ffff:192.0.2.1]:5": "192.0.2.1:5", "localhost:5": "127.0.0.1:5",
	} {
		got, err := socket.Resolve(t.Context(), address)
		require.NoError(t, err)
		require.Equal(t, want, got.String())
	}
	for _, address := range []string{"192.0.2.1:0", "192.0.2.1:65536", "192.0.2.1:x"} {
		_, err := socket.Resolve(t.Context(), address)
		require.ErrorContains(t, err, "port")
	}
}
