package relay

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/pion/turn/v5"
	"golang.org/x/time/rate"
)

const (
	// portTries bounds the search for a free port in a range.
	portTries = 256
	// maxCallers is how many of the addresses that last sent to an allocation it may send to.
	maxCallers = 16
	// maxDatagram is the least burst, so that a small quota still passes whole packets.
	maxDatagram = 2048
)

// ports opens the socket of each allocation.
type ports struct {
	config  Config
	sockets *sockets
	public  netip.Addr
}

func (*ports) Validate() error { return nil }

func (*ports) AllocateListener(turn.AllocateListenerConfig) (net.Listener, net.Addr, error) {
	return nil, nil, errors.ErrUnsupported
}

func (*ports) AllocateConn(turn.AllocateConnConfig) (net.Conn, error) {
	return nil, errors.ErrUnsupported
}

func (p *ports) AllocatePacketConn(request turn.AllocateListenerConfig) (net.PacketConn, net.Addr, error) {
	if request.Network != p.sockets.network || request.RequestedPort != 0 {
		return nil, nil, errors.ErrUnsupported
	}
	span := int(p.config.MaxPort-p.config.MinPort) + 1
	start := rand.IntN(span)
	var err error
	for i := range min(span, portTries) {
		var conn *steadyConn
		port := int(p.config.MinPort) + (start+i)%span
		conn, err = p.sockets.open(port, maxCallers, 0)
		if err != nil {
			continue
		}
		limit, burst := rate.Limit(p.config.Bandwidth), max(p.config.Bandwidth, maxDatagram)
		metered := &meteredConn{steadyConn: conn, in: rate.NewLimiter(limit, burst), out: rate.NewLimiter(limit, burst)}
		return metered, net.UDPAddrFromAddrPort(netip.AddrPortFrom(p.public, conn.port())), nil
	}
	return nil, nil, fmt.Errorf("no free port: %w", err)
}

// meteredConn loses what is over the quota. It also speaks only when spoken to,
// or anyone who can join a game could aim the relay at any address.
type meteredConn struct {
	*steadyConn
	in, out *rate.Limiter

	mu      sync.Mutex
	callers [maxCallers]netip.AddrPort
	next    int
}

func (c *meteredConn) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		n, addr, err := c.steadyConn.ReadFrom(buffer)
		if err != nil {
			return 0, nil, err
		}
		if !c.in.AllowN(time.Now(), n) {
			continue
		}
		from := addrPortOf(addr)
		c.mu.Lock()
		if !slices.Contains(c.callers[:], from) {
			c.callers[c.next], c.next = from, (c.next+1)%maxCallers
		}
		c.mu.Unlock()
		return n, addr, nil
	}
}

func (c *meteredConn) WriteTo(data []byte, addr net.Addr) (int, error) {
	to := addrPortOf(addr)
	c.mu.Lock()
	called := slices.Contains(c.callers[:], to)
	c.mu.Unlock()
	if !called || !c.out.AllowN(time.Now(), len(data)) {
		return len(data), nil
	}
	return c.steadyConn.WriteTo(data, addr)
}
