package socket_test

import (
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan/socket"
)

// failingConn fails a number of reads before it lets one through.
type failingConn struct {
	net.PacketConn
	err  error
	left int
}

func (c *failingConn) ReadFrom(buffer []byte) (int, net.Addr, error) {
	if c.left == 0 {
		return c.PacketConn.ReadFrom(buffer)
	}
	c.left--
	return 0, nil, c.err
}

func wrapFailing(t *testing.T, cause error) socket.Socket {
	conn, err := net.ListenPacket("udp4", "127.0.0.1:0")
	require.NoError(t, err)
	failure := &net.OpError{Op: "read", Net: "udp", Err: os.NewSyscallError("recvfrom", cause)}
	sock := socket.Wrap(&failingConn{conn, failure, 70_000})
	t.Cleanup(func() { require.NoError(t, sock.Close()) })
	return sock
}

func TestNoRunOfBadDatagramsEndsAWrappedSocket(t *testing.T) {
	const windowsTooLong, windowsPortUnreachable, windowsTimeExceeded = syscall.Errno(10040), syscall.Errno(10054), syscall.Errno(10052)
	for _, cause := range []error{windowsTooLong, windowsPortUnreachable, windowsTimeExceeded, syscall.ECONNREFUSED} {
		sock := wrapFailing(t, cause)
		require.NoError(t, sock.Send(time.Now(), []socket.Packet{{Addr: sock.LocalAddr(), Data: []byte("still here")}}))
		got, _ := collect(t, sock, 1)
		require.Equal(t, []string{"still here"}, got)
	}
}

func TestABrokenConnEndsAWrappedSocket(t *testing.T) {
	sock := wrapFailing(t, io.EOF)
	var err error
	require.Eventually(t, func() bool {
		_, _, err = sock.Receive(time.Now())
		return err != nil
	}, time.Minute, time.Millisecond)
	require.ErrorIs(t, err, io.EOF)
}
