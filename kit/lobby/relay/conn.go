package relay

import (
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	// Past hastyRetries failed reads in a row, each waits for retryPause, so that a broken socket does not take a whole core.
	hastyRetries = 1024
	retryPause   = time.Millisecond
	// logInterval spaces the reports of failed reads, which a stranger can cause.
	logInterval = time.Minute
)

// sockets opens the relay's sockets, and reports their failures.
type sockets struct {
	network string
	bound   net.IP // nil for every interface
	zone    string
	log     *slog.Logger
	reports rate.Sometimes
	// wrap lets a test put faults between the relay and each socket.
	wrap func(net.PacketConn) net.PacketConn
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
	conn, err := socket.ReplyFromDestination(udp, senders)
	if err != nil {
		return nil, errors.Join(err, udp.Close())
	}
	return &steadyConn{PacketConn: s.wrap(conn), owner: s}, nil
}

// steadyConn is a socket whose reads fail only once it is closed. pion/turn ends the server, or an
// allocation, at the first error, and on Windows any datagram that is longer than its buffer is one.
type steadyConn struct {
	net.PacketConn
	owner *sockets
}

func (c *steadyConn) port() uint16 { return addrPortOf(c.LocalAddr()).Port() }

func (c *steadyConn) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for failures := 0; ; failures++ {
		n, from, err := c.PacketConn.ReadFrom(buffer)
		if err == nil || errors.Is(err, net.ErrClosed) {
			return n, from, err
		}
		c.owner.reports.Do(func() { c.owner.log.Warn("the relay could not read a datagram, and goes on", "reason", err) })
		if failures >= hastyRetries {
			time.Sleep(retryPause)
		}
	}
}

// addrPortOf returns the zero address for one that is not UDP's.
func addrPortOf(addr net.Addr) netip.AddrPort {
	udp, _ := addr.(*net.UDPAddr)
	return netip.AddrPortFrom(udp.AddrPort().Addr().Unmap(), udp.AddrPort().Port())
}
