package relay

import (
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"github.com/tickwire/tickwire/internal/pktinfo"
)

const (
	// Past hastyRetries failed reads in a row, each waits for retryPause, so that a broken socket does not take a whole core.
	hastyRetries = 1024
	retryPause   = time.Millisecond
	// logInterval spaces the reports of failed reads, which a stranger can cause.
	logInterval = time.Minute
)

// udpSocket is what the relay uses of a [*net.UDPConn].
type udpSocket interface {
	net.PacketConn
	ReadMsgUDPAddrPort(data, control []byte) (n, controlLen, flags int, from netip.AddrPort, err error)
	WriteMsgUDPAddrPort(data, control []byte, to netip.AddrPort) (n, controlLen int, err error)
}

// sockets opens the relay's sockets, and reports their failures.
type sockets struct {
	network string
	bound   net.IP // nil for every interface
	zone    string
	log     *slog.Logger
	reports rate.Sometimes
	// wrap lets a test put faults between the relay and each socket.
	wrap func(udpSocket) udpSocket
}

// open listens on a port. The socket knows which address to answer from for at least that many senders.
func (s *sockets) open(port, senders, readBuffer int) (*steadyConn, error) {
	udp, err := net.ListenUDP(s.network, &net.UDPAddr{IP: s.bound, Port: port, Zone: s.zone})
	if err != nil {
		return nil, err
	}
	if readBuffer > 0 {
		_ = udp.SetReadBuffer(readBuffer) // the system's own size also works
	}
	sources, err := pktinfo.Enable(udp, senders)
	if err != nil {
		return nil, errors.Join(err, udp.Close())
	}
	return &steadyConn{udpSocket: s.wrap(udp), owner: s, sources: sources}, nil
}

// steadyConn is a socket whose reads fail only once it is closed. pion/turn ends the server, or an
// allocation, at the first error, and on Windows any datagram that is longer than its buffer is one.
// It also answers each sender from the address that it sent to.
type steadyConn struct {
	udpSocket
	owner   *sockets
	sources *pktinfo.Sources
	control [pktinfo.ControlSize]byte
}

func (c *steadyConn) port() uint16 { return c.LocalAddr().(*net.UDPAddr).AddrPort().Port() }

func (c *steadyConn) ReadFrom(buffer []byte) (int, net.Addr, error) {
	n, from, err := c.read(buffer)
	if err != nil {
		return 0, nil, err
	}
	return n, net.UDPAddrFromAddrPort(from), nil
}

func (c *steadyConn) read(buffer []byte) (int, netip.AddrPort, error) {
	for failures := 0; ; failures++ {
		n, controlLen, _, from, err := c.ReadMsgUDPAddrPort(buffer, c.control[:])
		if err == nil {
			c.sources.Age(time.Now())
			c.sources.Learn(from, c.control[:controlLen])
			return n, from, nil
		}
		if errors.Is(err, net.ErrClosed) {
			return 0, netip.AddrPort{}, err
		}
		c.owner.reports.Do(func() { c.owner.log.Warn("the relay could not read a datagram, and goes on", "reason", err) })
		if failures >= hastyRetries {
			time.Sleep(retryPause)
		}
	}
}

func (c *steadyConn) WriteTo(data []byte, addr net.Addr) (int, error) {
	to := addrPortOf(addr)
	control := c.sources.Control(to)
	n, _, err := c.WriteMsgUDPAddrPort(data, control, to)
	if err != nil && control != nil {
		// The machine may have lost that address, so the system gets to choose one.
		n, _, err = c.WriteMsgUDPAddrPort(data, nil, to)
	}
	return n, err
}

// addrPortOf returns the zero address for one that is not UDP's.
func addrPortOf(addr net.Addr) netip.AddrPort {
	udp, _ := addr.(*net.UDPAddr)
	return netip.AddrPortFrom(udp.AddrPort().Addr().Unmap(), udp.AddrPort().Port())
}
