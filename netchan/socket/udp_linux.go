package socket

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tickwire/tickwire/internal/pktinfo"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// sendBatch is the number of datagrams per sendmmsg. Their headers live on the
// caller's stack, which is what lets workers send at once without a lock.
const sendBatch = 32

// usualDatagram is how many bytes of the receiving buffer are loaded ahead.
const usualDatagram = 384

// mmsghdr is the kernel's struct of that name.
type mmsghdr struct {
	header unix.Msghdr
	length uint32
}

// udpSocket owns a descriptor that the runtime's poller does not know. Nobody
// waits on it, so being polled would only cost a wake-up per datagram.
type udpSocket struct {
	mu      sync.RWMutex // held for reading around every use of fd, so Close cannot free it mid-call
	fd      int          // -1 once closed
	ipv6    bool
	local   netip.AddrPort
	sources *pktinfo.Sources // nil unless it is a server's, on every interface

	slot     int
	buffer   []byte
	headers  []mmsghdr
	vectors  []unix.Iovec
	names    []unix.RawSockaddrInet6
	controls []byte // pktinfo.ControlSize for each header, if there are sources
	packets  []Packet
}

func adopt(conn *net.UDPConn, size sizing) (Socket, error) {
	defer func() { _ = conn.Close() }() // the duplicate keeps the socket open
	var sources *pktinfo.Sources
	if size.senders > 0 {
		var err error
		sources, err = pktinfo.Enable(conn, size.senders)
		if err != nil {
			return nil, fmt.Errorf("listen on %s: %w", conn.LocalAddr(), err)
		}
	}
	fd, err := duplicate(conn)
	if err != nil {
		return nil, fmt.Errorf("take over socket %s: %w", conn.LocalAddr(), err)
	}
	if size.kernelBuffer > 0 {
		// These succeed only with CAP_NET_ADMIN; otherwise net.core.rmem_max and wmem_max stand.
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, size.kernelBuffer)
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUFFORCE, size.kernelBuffer)
	}
	local := addrPortOf(conn.LocalAddr())
	s := &udpSocket{
		fd:      fd,
		ipv6:    local.Addr().Is6(),
		local:   local,
		sources: sources,
		slot:    size.datagram,
		buffer:  make([]byte, size.batch*size.datagram),
		headers: make([]mmsghdr, size.batch),
		vectors: make([]unix.Iovec, size.batch),
		names:   make([]unix.RawSockaddrInet6, size.batch),
		packets: make([]Packet, 0, size.batch),
	}
	for i := range s.headers {
		s.vectors[i].Base = &s.buffer[i*s.slot]
		s.vectors[i].SetLen(s.slot)
		s.headers[i].header = unix.Msghdr{
			Name:    (*byte)(unsafe.Pointer(&s.names[i])),
			Namelen: unix.SizeofSockaddrInet6,
			Iov:     &s.vectors[i],
			Iovlen:  1,
		}
	}
	if sources != nil {
		s.controls = make([]byte, size.batch*pktinfo.ControlSize)
		for i := range s.headers {
			s.headers[i].header.Control = &s.controls[i*pktinfo.ControlSize]
			s.headers[i].header.SetControllen(pktinfo.ControlSize)
		}
	}
	return s, nil
}

func duplicate(conn *net.UDPConn) (int, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var fd int
	var dupErr error
	err = raw.Control(func(original uintptr) {
		fd, dupErr = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0)
	})
	return fd, cmp.Or(err, dupErr)
}

func (s *udpSocket) Receive(now time.Time) ([]Packet, bool, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.fd < 0 {
		return nil, false, net.ErrClosed
	}
	s.prefetch()
	s.sources.Age(now)
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVMMSG, uintptr(s.fd),
		uintptr(unsafe.Pointer(&s.headers[0])), uintptr(len(s.headers)), unix.MSG_DONTWAIT, 0, 0)
	if errno == unix.EAGAIN || errno == unix.EINTR || errno == unix.ENOMEM {
		return nil, false, nil
	}
	if errno != 0 {
		return nil, false, os.NewSyscallError("recvmmsg", errno)
	}
	s.packets = s.packets[:0]
	for i := range int(n) {
		message := &s.headers[i]
		message.header.Namelen = unix.SizeofSockaddrInet6
		from := decodeAddr(&s.names[i])
		if s.sources != nil {
			s.sources.Learn(from, s.controls[i*pktinfo.ControlSize:][:message.header.Controllen])
			message.header.SetControllen(pktinfo.ControlSize)
		}
		if message.header.Flags&unix.MSG_TRUNC != 0 {
			continue
		}
		start := i * s.slot
		end := start + int(message.length)
		s.packets = append(s.packets, Packet{Addr: from, Data: s.buffer[start:end:end]})
	}
	return s.packets, int(n) == len(s.headers), nil
}

// prefetch starts to load what the kernel reads and writes for the first datagram, and reads to look for a second.
func (s *udpSocket) prefetch() {
	prefetch.Slice(s.headers[:2])
	prefetch.Start(s.vectors)
	prefetch.Start(s.names)
	prefetch.Start(s.packets)
	prefetch.Slice(s.buffer[:usualDatagram])
}

func (s *udpSocket) Send(_ time.Time, packets []Packet) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.fd < 0 {
		return net.ErrClosed
	}
	var first error
	for len(packets) > 0 {
		sent, errno := s.sendSome(packets[:min(len(packets), sendBatch)], s.sources)
		if errno != 0 && s.sources.Control(unmap(packets[0].Addr)) != nil {
			// The machine may have lost that address, so the system gets to choose one.
			sent, errno = s.sendSome(packets[:1], nil)
		}
		if errno != 0 {
			if first == nil {
				first = fmt.Errorf("send to %s: %w", packets[0].Addr, errno)
			}
			sent = 1 // one unreachable peer must not hold up the others
		}
		packets = packets[sent:]
	}
	return first
}

// sendSome returns how many packets went, or why the first one did not.
func (s *udpSocket) sendSome(packets []Packet, sources *pktinfo.Sources) (int, unix.Errno) {
	var (
		headers [sendBatch]mmsghdr
		vectors [sendBatch]unix.Iovec
		names   [sendBatch]unix.RawSockaddrInet6
	)
	for i, packet := range packets {
		vectors[i].Base = unsafe.SliceData(packet.Data)
		vectors[i].SetLen(len(packet.Data))
		headers[i].header.Namelen = encodeAddr(&names[i], packet.Addr, s.ipv6)
		headers[i].header.Name = (*byte)(unsafe.Pointer(&names[i]))
		headers[i].header.Iov = &vectors[i]
		headers[i].header.Iovlen = 1
		if control := sources.Control(unmap(packet.Addr)); control != nil {
			headers[i].header.Control = &control[0]
			headers[i].header.SetControllen(len(control))
		}
	}
	n, _, errno := unix.RawSyscall6(unix.SYS_SENDMMSG, uintptr(s.fd),
		uintptr(unsafe.Pointer(&headers[0])), uintptr(len(packets)), unix.MSG_DONTWAIT, 0, 0)
	return int(n), errno
}

func (*udpSocket) isAddressed() {}

func (s *udpSocket) LocalAddr() netip.AddrPort { return s.local }

func (s *udpSocket) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fd < 0 {
		return nil
	}
	fd := s.fd
	s.fd = -1
	return os.NewSyscallError("close", unix.Close(fd))
}

// portBytes exposes the port, which both families keep in network order at the same offset.
func portBytes(name *unix.RawSockaddrInet6) []byte {
	return (*[2]byte)(unsafe.Pointer(&name.Port))[:]
}

func decodeAddr(name *unix.RawSockaddrInet6) netip.AddrPort {
	port := binary.BigEndian.Uint16(portBytes(name))
	if name.Family == unix.AF_INET {
		return netip.AddrPortFrom(netip.AddrFrom4((*unix.RawSockaddrInet4)(unsafe.Pointer(name)).Addr), port)
	}
	ip := netip.AddrFrom16(name.Addr).Unmap()
	if name.Scope_id != 0 {
		ip = ip.WithZone(strconv.FormatUint(uint64(name.Scope_id), 10))
	}
	return netip.AddrPortFrom(ip, port)
}

func encodeAddr(name *unix.RawSockaddrInet6, addr netip.AddrPort, ipv6 bool) (length uint32) {
	binary.BigEndian.PutUint16(portBytes(name), addr.Port())
	ip := addr.Addr().Unmap()
	if ip.Is4() && !ipv6 {
		name.Family = unix.AF_INET
		(*unix.RawSockaddrInet4)(unsafe.Pointer(name)).Addr = ip.As4()
		return unix.SizeofSockaddrInet4
	}
	name.Family = unix.AF_INET6
	name.Addr = ip.As16()
	if zone := ip.Zone(); zone != "" {
		name.Scope_id = zoneIndex(zone)
	}
	return unix.SizeofSockaddrInet6
}

func zoneIndex(zone string) uint32 {
	if index, err := strconv.ParseUint(zone, 10, 32); err == nil {
		return uint32(index)
	}
	if device, err := net.InterfaceByName(zone); err == nil {
		return uint32(device.Index)
	}
	return 0
}
