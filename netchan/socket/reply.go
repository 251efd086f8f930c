package socket

import (
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/pktinfo"
)

// ReplyFromDestination makes a connection that listens on every interface answer each sender from
// the address that it last sent to, as a socket from [Listen] does. It remembers that address for at
// least the given number of the latest senders, and at most twice as many.
//
// Use the result in place of conn, with [Wrap] or on its own. It is conn itself if that is
// bound to one address, and on systems other than Linux.
func ReplyFromDestination(conn *net.UDPConn, senders int) (net.PacketConn, error) {
	if senders <= 0 {
		return nil, fmt.Errorf("reply from the destination: the number of senders is %d, and must be positive", senders)
	}
	sources, err := pktinfo.Enable(conn, senders)
	if err != nil {
		return nil, fmt.Errorf("reply from the destination on %s: %w", conn.LocalAddr(), err)
	}
	if sources == nil {
		return conn, nil
	}
	return &replyingConn{PacketConn: conn, udp: conn, sources: sources}, nil
}

// replyingConn learns where each datagram was sent, and names that address as the source of the replies.
type replyingConn struct {
	net.PacketConn
	udp     *net.UDPConn // the same connection
	sources *pktinfo.Sources

	reading sync.Mutex
	control [pktinfo.ControlSize]byte
}

func (c *replyingConn) ReadFrom(buffer []byte) (int, net.Addr, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	n, controlLen, _, from, err := c.udp.ReadMsgUDPAddrPort(buffer, c.control[:])
	if err != nil {
		return 0, nil, err
	}
	c.sources.Age(time.Now())
	c.sources.Learn(unmap(from), c.control[:controlLen])
	return n, net.UDPAddrFromAddrPort(from), nil
}

func (c *replyingConn) WriteTo(data []byte, addr net.Addr) (int, error) {
	to := addrPortOf(addr)
	if control := c.sources.Control(to); control != nil {
		if n, _, err := c.udp.WriteMsgUDPAddrPort(data, control, to); err == nil {
			return n, nil
		}
		// The machine may have lost that address, so the system gets to choose one.
	}
	return c.udp.WriteTo(data, addr)
}
