//go:build linux || darwin

package web

import (
	"net"

	"golang.org/x/sys/unix"
)

// maxUnsent is how much the kernel takes beyond what TCP has sent. What it has taken can no longer be dropped when it grows stale.
const maxUnsent = 4 << 10

func limitUnsent(conn *net.TCPConn) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return
	}
	// Without the option, the size of the send buffer is still a bound.
	_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent) })
}
