package socket

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"
)

// ErrAddrInUse means that a [Network] already has a socket at the address.
var ErrAddrInUse = errors.New("address already in use")

// firstFreePort is where a Network starts to look for an unused port.
const firstFreePort = 1024

// Network is a perfect network inside the process: a datagram can be received
// as soon as it is sent. It has no goroutine and no clock, so a program that
// drives it from one goroutine repeats exactly. Wrap its sockets with package
// link for delay and loss.
//
// The zero value is ready, and it is safe for concurrent use.
type Network struct {
	mu       sync.RWMutex
	sockets  map[netip.AddrPort]*memorySocket
	nextPort int
}

// Listen opens a socket at any address. Port 0 picks a free port, and the zero address is a free port on 127.0.0.1. If
// the address is taken, the error matches [ErrAddrInUse].
func (n *Network) Listen(addr netip.AddrPort) (Socket, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	ip := addr.Addr().Unmap()
	if !ip.IsValid() || ip.IsUnspecified() {
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	addr = netip.AddrPortFrom(ip, addr.Port())
	if addr.Port() == 0 {
		addr = n.freePort(ip)
	}
	if n.sockets[addr] != nil {
		return nil, fmt.Errorf("listen on %s: %w", addr, ErrAddrInUse)
	}
	if n.sockets == nil {
		n.sockets = make(map[netip.AddrPort]*memorySocket)
	}
	s := &memorySocket{network: n, local: addr}
	n.sockets[addr] = s
	return s, nil
}

// freePort returns a used address only when every port is taken.
func (n *Network) freePort(ip netip.Addr) netip.AddrPort {
	const ports = 1<<16 - firstFreePort
	var addr netip.AddrPort
	for range ports {
		addr = netip.AddrPortFrom(ip, uint16(firstFreePort+n.nextPort))
		n.nextPort = (n.nextPort + 1) % ports
		if n.sockets[addr] == nil {
			break
		}
	}
	return addr
}

type memorySocket struct {
	network *Network
	local   netip.AddrPort
	closed  bool // guarded by network.mu
	inbox   inbox
}

func (s *memorySocket) Receive(time.Time) ([]Packet, bool, error) { return s.inbox.take() }

func (s *memorySocket) Send(_ time.Time, packets []Packet) error {
	s.network.mu.RLock()
	defer s.network.mu.RUnlock()
	if s.closed {
		return net.ErrClosed
	}
	for _, packet := range packets {
		if to := s.network.sockets[unmap(packet.Addr)]; to != nil {
			to.inbox.put(s.local, packet.Data)
		}
	}
	return nil
}

func (*memorySocket) isAddressed() {}

func (s *memorySocket) LocalAddr() netip.AddrPort { return s.local }

func (s *memorySocket) Close() error {
	s.network.mu.Lock()
	defer s.network.mu.Unlock()
	if !s.closed {
		s.closed = true
		delete(s.network.sockets, s.local)
		s.inbox.fail(net.ErrClosed)
	}
	return nil
}
