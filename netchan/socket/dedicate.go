package socket

import (
	"net"
	"net/netip"
	"time"
)

// Dedicate is for a client whose socket already leads to its server, as one over a WebSocket does. It returns the
// socket to use in place of sock, and an address for the client to use as the server's.
//
// The address is that of a wrapped connection's RemoteAddr method, if it has one that gives an IP address and a port.
// Otherwise it is [DefaultPort] on 127.0.0.1. Every datagram that sock receives is reported as coming from that
// address, so its own addresses may be of any kind. A socket that can reach many addresses, such as one from [Open] or
// a [Network], is returned unchanged, and so works only if a server really is at that address.
func Dedicate(sock Socket) (_ Socket, server netip.AddrPort) {
	server = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), DefaultPort)
	switch s := sock.(type) {
	case *dedicated:
		return s, s.server
	case *wrapped:
		remote := s.remoteAddr()
		if remote == nil && s.udp != nil {
			return s, server
		}
		if addr := addrPortOf(remote); addr.Port() != 0 && addr.IsValid() && !addr.Addr().IsUnspecified() {
			server, remote = addr, nil
		}
		s.sole.Store(&solePeer{addr: server, foreign: remote})
	case addressed:
		return sock, server
	}
	return &dedicated{Socket: sock, server: server}, server
}

// addressed marks the sockets that tell their senders apart by real addresses.
type addressed interface{ isAddressed() }

// A solePeer is the only peer of a wrapped connection.
type solePeer struct {
	addr netip.AddrPort
	// foreign is the connection's own address for it, if that is known and is not an IP address.
	foreign net.Addr
}

// dedicated gives the server's address to what a socket receives.
type dedicated struct {
	Socket
	server netip.AddrPort
	// addressed is set once the socket has named the server itself. It then knows who is who.
	addressed bool
}

func (d *dedicated) Receive(now time.Time) ([]Packet, bool, error) {
	packets, more, err := d.Socket.Receive(now)
	for i := range packets {
		d.addressed = d.addressed || packets[i].Addr == d.server
		if !d.addressed || !packets[i].Addr.IsValid() {
			packets[i].Addr = d.server
		}
	}
	return packets, more, err
}
