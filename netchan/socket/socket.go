package socket

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

// DefaultPort is the port of a GoldSrc server.
const DefaultPort = 27015

// Packet is one datagram. Addr is its source when received and its destination when sent.
type Packet struct {
	Addr netip.AddrPort
	Data []byte
}

// Socket sends and receives datagrams without blocking. The time is an
// argument so that a simulated socket needs no clock; real ones only age their tables by it.
//
// One goroutine at a time may call Receive. The other methods are safe from any goroutine.
//
// A game may implement it, to run over another carrier. It will gain no methods.
type Socket interface {
	// Receive returns some of the datagrams that have arrived, and whether
	// another call might find more. The caller may overwrite their bytes, which
	// stay valid until the next call. IPv4 addresses are never in mapped form.
	// After Close the error matches [net.ErrClosed].
	Receive(now time.Time) (packets []Packet, more bool, err error)

	// Send tries every packet, keeps none of them, and returns the first
	// failure. Only an error that matches [net.ErrClosed] is permanent.
	Send(now time.Time, packets []Packet) error

	// LocalAddr returns the address that the socket is bound to.
	LocalAddr() netip.AddrPort

	// Close releases the socket. Closing it again does nothing.
	Close() error
}

// sizing is how much memory a UDP socket spends on receiving.
type sizing struct {
	batch        int // datagrams per system call
	datagram     int // longer ones are discarded
	kernelBuffer int // 0 keeps the system's default
	senders      int // for how many it remembers the address to answer from; 0 leaves that to the system
}

const (
	serverBatch        = 64
	serverDatagram     = 4096
	serverKernelBuffer = 16 << 20
	serverSenders      = 1 << 17

	// A server splits anything over 1,400 bytes, so a client needs no more than an Ethernet frame.
	clientBatch    = 8
	clientDatagram = 1536
)

// Listen opens a UDP socket for a server at "host:port". An empty host means
// every IPv4 and IPv6 interface, and port 0 picks a free one. It asks the
// system for 16 MiB buffers and accepts less.
//
// On Linux, a socket on every interface answers each sender from the address that it last sent to.
func Listen(address string) (Socket, error) {
	_, port, err := net.SplitHostPort(address)
	if _, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil {
		return nil, fmt.Errorf("listen on %q: %w", address, net.InvalidAddrError("want host:port, and the port must be a number up to 65535"))
	}
	local, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, fmt.Errorf("listen on %q: %w", address, err)
	}
	return listen(local, sizing{serverBatch, serverDatagram, serverKernelBuffer, serverSenders})
}

// Open opens a small UDP socket for a client, on a free port from which server
// can be reached. It is bound to loopback if the server is on loopback. It may
// exchange datagrams of up to 1,536 bytes with other addresses too.
func Open(server netip.AddrPort) (Socket, error) {
	local := &net.UDPAddr{}
	switch ip := server.Addr().Unmap(); {
	case ip.Is4() && ip.IsLoopback():
		local.IP = net.IPv4(127, 0, 0, 1)
	case ip.IsLoopback():
		local.IP = net.IPv6loopback
	case ip.Is4():
		local.IP = net.IPv4zero
	}
	return listen(local, sizing{batch: clientBatch, datagram: clientDatagram})
}

func listen(local *net.UDPAddr, size sizing) (Socket, error) {
	network := "udp"
	if local.IP.To4() != nil {
		network = "udp4"
	}
	conn, err := net.ListenUDP(network, local)
	if err != nil {
		return nil, err
	}
	if size.kernelBuffer > 0 {
		// Some systems refuse a size above their cap instead of lowering it.
		for bytes := size.kernelBuffer; bytes >= 1<<18; bytes /= 2 {
			if conn.SetReadBuffer(bytes) == nil && conn.SetWriteBuffer(bytes) == nil {
				break
			}
		}
	}
	return adopt(conn, size)
}

// Resolve turns "host:port" or "host" into an address, preferring IPv4. A
// missing port is [DefaultPort]. A missing or unspecified host is loopback, so
// the address that a server listens on can be handed to its clients.
// A malformed port is a [net.InvalidAddrError].
func Resolve(ctx context.Context, address string) (netip.AddrPort, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		host, portText = strings.Trim(address, "[]"), strconv.Itoa(DefaultPort)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return netip.AddrPort{}, fmt.Errorf("address %q: %w", address, net.InvalidAddrError("the port must be a number from 1 to 65535"))
	}
	ip, err := lookup(ctx, host)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("address %q: %w", address, err)
	}
	if ip.IsUnspecified() {
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return netip.AddrPortFrom(ip, uint16(port)), nil
}

func lookup(ctx context.Context, host string) (netip.Addr, error) {
	if host == "" {
		return netip.IPv4Unspecified(), nil
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap(), nil
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return netip.Addr{}, err
	}
	for _, ip := range ips {
		if ip.Unmap().Is4() {
			return ip.Unmap(), nil
		}
	}
	return ips[0], nil
}

func unmap(addr netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())
}

func addrPortOf(addr net.Addr) netip.AddrPort {
	if udp, ok := addr.(*net.UDPAddr); ok {
		return unmap(udp.AddrPort())
	}
	if addr == nil {
		return netip.AddrPort{}
	}
	parsed, _ := netip.ParseAddrPort(addr.String()) // the zero value stands for "not an IP address"
	return unmap(parsed)
}
