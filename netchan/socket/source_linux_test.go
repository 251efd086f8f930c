package socket_test

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/tickwire/tickwire/netchan/socket"
)

// enterNamespace moves the test's goroutine, its sockets and its commands into a new network namespace with loopback alone.
func enterNamespace(t *testing.T) {
	if _, err := exec.LookPath("ip"); err != nil {
		t.Skip("needs ip, from Debian's iproute2")
	}
	runtime.LockOSThread() // never unlocked, so that the thread ends with the test
	err := unix.Unshare(unix.CLONE_NEWNET)
	if errors.Is(err, unix.EPERM) {
		t.Skip("needs the right to make network namespaces")
	}
	require.NoError(t, err)
	ip(t, "link set lo up")
	probe, err := net.ListenPacket("udp6", "[::1]:0")
	if err != nil {
		t.Skip("needs a kernel with IPv6")
	}
	require.NoError(t, probe.Close())
}

func ip(t *testing.T, args string) {
	out, err := exec.CommandContext(t.Context(), "ip", strings.Fields(args)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func listen(t *testing.T, address string) socket.Socket {
	sock, err := socket.Listen(address)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sock.Close()) })
	return sock
}

// call sends a datagram to one of the server's addresses, and waits until the server has it.
func call(t *testing.T, client, server socket.Socket, ip string) netip.AddrPort {
	to := netip.AddrPortFrom(netip.MustParseAddr(ip), server.LocalAddr().Port())
	require.NoError(t, client.Send(time.Now(), []socket.Packet{{Addr: to, Data: []byte("call")}}))
	got, _ := collect(t, server, 1)
	require.Len(t, got, 1)
	return to
}

// answerSource returns the address from which the server's next datagram reaches the client.
func answerSource(t *testing.T, client, server socket.Socket) string {
	require.NoError(t, server.Send(time.Now(), []socket.Packet{{Addr: client.LocalAddr(), Data: []byte("answer")}}))
	_, from := collect(t, client, 1)
	return from.Addr().String()
}

func TestEachClientIsAnsweredFromTheAddressThatItCalled(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0"} {
		t.Run(address, func(t *testing.T) {
			enterNamespace(t)
			clientIP := map[string]string{"127.0.0.1": "127.0.0.1", "127.0.0.2": "127.0.0.1", "127.0.0.3": "127.0.0.1"}
			if address == ":0" {
				for _, own := range []string{"2001:db8::1", "2001:db8::2", "2001:db8::3"} {
					ip(t, "address add "+own+"/128 dev lo nodad")
					clientIP[own] = "2001:db8::1"
				}
			}
			server := listen(t, address)

			// There are enough clients for several batches each way.
			called := map[socket.Socket]netip.AddrPort{}
			var answers []socket.Packet
			for range 50 {
				for own, from := range clientIP {
					client := listen(t, net.JoinHostPort(from, "0"))
					called[client] = netip.AddrPortFrom(netip.MustParseAddr(own), server.LocalAddr().Port())
					require.NoError(t, client.Send(time.Now(), []socket.Packet{{Addr: called[client]}}))
					answers = append(answers, socket.Packet{Addr: client.LocalAddr(), Data: []byte(own)})
				}
			}
			got, _ := collect(t, server, len(called))
			require.Len(t, got, len(called))
			require.NoError(t, server.Send(time.Now(), answers))
			for client, want := range called {
				got, from := collect(t, client, 1)
				require.Equal(t, []string{want.Addr().String()}, got)
				require.Equal(t, want, from)
			}
		})
	}
}

// listenWrapped is like listen, through a connection of the caller's own.
func listenWrapped(t *testing.T, address string) socket.Socket {
	udp, err := net.ListenPacket("udp", address)
	require.NoError(t, err)
	_, err = socket.ReplyFromDestination(udp.(*net.UDPConn), 0)
	require.ErrorContains(t, err, "must be positive")
	conn, err := socket.ReplyFromDestination(udp.(*net.UDPConn), 16)
	require.NoError(t, err)
	sock := socket.Wrap(conn)
	t.Cleanup(func() { require.NoError(t, sock.Close()) })
	return sock
}

func TestTheSourceFollowsTheClientAndTheMachine(t *testing.T) {
	t.Run("Listen", func(t *testing.T) { testTheSourceFollows(t, listen) })
	t.Run("Wrap", func(t *testing.T) { testTheSourceFollows(t, listenWrapped) })
}

func testTheSourceFollows(t *testing.T, open func(*testing.T, string) socket.Socket) {
	for _, network := range []string{"192.0.2.", "2001:db8::"} {
		t.Run(network, func(t *testing.T) {
			enterNamespace(t)
			first, second, third := network+"1", network+"2", network+"3"
			for _, own := range []string{first, second, third} {
				ip(t, fmt.Sprintf("address add %s/%d dev lo", own, netip.MustParseAddr(own).BitLen()))
			}
			server, client := open(t, ":0"), listen(t, net.JoinHostPort(first, "0"))
			require.Equal(t, first, answerSource(t, client, server), "the system chooses for a stranger")
			for _, own := range []string{second, third} {
				call(t, client, server, own)
				require.Equal(t, own, answerSource(t, client, server))
			}
			ip(t, fmt.Sprintf("address delete %s/%d dev lo", third, netip.MustParseAddr(third).BitLen()))
			require.Equal(t, first, answerSource(t, client, server), "and for an address that has gone")
		})
	}
}

func TestABroadcastDoesNotChangeTheSource(t *testing.T) {
	enterNamespace(t)
	for _, address := range []string{":0", "0.0.0.0:0"} {
		server, client := listen(t, address), listen(t, "127.0.0.1:0")
		call(t, client, server, "127.255.255.255")
		require.Equal(t, "127.0.0.1", answerSource(t, client, server))
		call(t, client, server, "127.0.0.2")
		call(t, client, server, "127.255.255.255")
		require.Equal(t, "127.0.0.2", answerSource(t, client, server))
	}
}

func TestChoosingTheSourceAllocatesNothing(t *testing.T) {
	enterNamespace(t)
	server, client := listen(t, ":0"), listen(t, "127.0.0.1:0")
	calls := []socket.Packet{{Addr: call(t, client, server, "127.0.0.2")}}
	now, answered := time.Now(), 0
	require.Zero(t, testing.AllocsPerRun(100, func() {
		_ = client.Send(now, calls)
		packets, _, _ := server.Receive(now)
		_ = server.Send(now, packets)
		packets, _, _ = client.Receive(now)
		answered += len(packets)
	}))
	require.Positive(t, answered)
}
