package relay

import (
	"log/slog"
	"net"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// windowsSocket fails a read whose datagram is longer than the buffer, as Windows does.
type windowsSocket struct{ net.PacketConn }

func (s windowsSocket) ReadFrom(data []byte) (int, net.Addr, error) {
	const wsaMessageSize = syscall.Errno(10040)
	whole := make([]byte, 1<<16)
	n, from, err := s.PacketConn.ReadFrom(whole)
	if err != nil {
		return 0, from, err
	}
	if n > len(data) {
		err = &net.OpError{Op: "read", Net: "udp", Err: os.NewSyscallError("wsarecvmsg", wsaMessageSize)}
	}
	return copy(data, whole[:n]), from, err
}

type logLines struct {
	mu    sync.Mutex
	lines []string
}

func (l *logLines) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, string(line))
	return len(line), nil
}

func TestAnOversizedDatagramEndsNeitherTheRelayNorAnAllocation(t *testing.T) {
	var log logLines
	cfg := Config{Addr: "127.0.0.1:0", AllowPrivate: true, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	server, err := newServer(cfg, func(sock net.PacketConn) net.PacketConn { return windowsSocket{sock} })
	require.NoError(t, err)
	u, caller := allocate(t, server, "a"), listen(t)
	for range 3 {
		send(t, caller, server.Addr(), strings.Repeat("x", 2000))
		send(t, caller, u.Addr(), strings.Repeat("x", 2000))
	}

	require.NoError(t, allocate(t, server, "b").Err())
	send(t, caller, u.Addr(), "knock")
	require.Eventually(t, func() bool { return slices.Contains(u.receive(), "knock") }, patience, poll)

	require.NoError(t, server.Close())
	require.Eventually(t, func() bool { return server.Allocations() == 0 }, patience, poll, "closing still ends the loop")
	log.mu.Lock()
	defer log.mu.Unlock()
	require.Len(t, log.lines, 1)
	require.Contains(t, log.lines[0], "could not read a datagram")
}

func TestARelayOnEveryInterfaceAnswersFromItsPublicAddress(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does the relay choose its source address")
	}
	server := start(t, Config{Addr: "0.0.0.0:0", PublicIP: netip.MustParseAddr("127.0.0.2"), AllowPrivate: true})
	u := allocate(t, server, "a")
	require.NoError(t, u.Err())
	caller := listen(t)
	send(t, caller, u.Addr(), "knock")
	require.Eventually(t, func() bool { return slices.Contains(u.receive(), "knock") }, patience, poll)
	send(t, u, caller.LocalAddr(), "answer")
	require.Eventually(t, func() bool {
		packets, _, _ := caller.Receive(time.Now())
		return len(packets) == 1 && packets[0].Addr == u.Addr()
	}, patience, poll)
}
