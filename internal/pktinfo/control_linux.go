package pktinfo

import (
	"cmp"
	"net"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// Enable has the system report where each datagram of conn was sent. The result remembers at least the
// last limit senders, and at most twice as many. It is nil if conn is bound to one address.
func Enable(conn *net.UDPConn, limit int) (*Sources, error) {
	bound := conn.LocalAddr().(*net.UDPAddr).IP
	if !bound.IsUnspecified() {
		return nil, nil
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	var optionErr error
	err = raw.Control(func(fd uintptr) {
		// An IPv6 socket gets IPv4's option too, which alone tells a broadcast from other datagrams.
		optionErr = unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_PKTINFO, 1)
		if optionErr == nil && bound.To4() == nil {
			optionErr = unix.SetsockoptInt(int(fd), unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO, 1)
		}
	})
	if err := cmp.Or(err, os.NewSyscallError("setsockopt", optionErr)); err != nil {
		return nil, err
	}
	return &Sources{limit: limit, newer: map[netip.AddrPort]*source{}}, nil
}

// unicastDestination returns the address that a datagram was sent to. It
// returns the zero address for a broadcast or multicast one, which can't be a source.
func unicastDestination(control []byte) netip.Addr {
	for len(control) >= unix.SizeofCmsghdr {
		header, data, rest, err := unix.ParseOneSocketControlMessage(control)
		if err != nil {
			break
		}
		switch {
		case header.Level == unix.IPPROTO_IP && header.Type == unix.IP_PKTINFO && len(data) >= unix.SizeofInet4Pktinfo:
			// struct in_pktinfo has the interface, the local address, and the header's destination.
			if local := [4]byte(data[4:]); local == [4]byte(data[8:]) {
				return netip.AddrFrom4(local)
			}
		case header.Level == unix.IPPROTO_IPV6 && header.Type == unix.IPV6_PKTINFO && len(data) >= unix.SizeofInet6Pktinfo:
			// struct in6_pktinfo has the header's destination, and the interface.
			if local := netip.AddrFrom16([16]byte(data)); !local.Is4In6() && !local.IsMulticast() {
				return local
			}
		}
		control = rest
	}
	return netip.Addr{}
}

// controlFor names no interface, so that the system's routes still choose that.
func controlFor(source netip.Addr) []byte {
	if source.Is4() {
		return unix.PktInfo4(&unix.Inet4Pktinfo{Spec_dst: source.As4()})
	}
	return unix.PktInfo6(&unix.Inet6Pktinfo{Addr: source.As16()})
}
