package socket

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// maxReadFailures is how many reads may fail in a row before the socket counts
// as broken. Those that a datagram causes don't count, or a stranger could break it.
const maxReadFailures = 1 << 16

// A read that fails leastReadWait or more after the last has waited for something to happen, which a broken connection does not.
const leastReadWait = time.Millisecond

// Windows Sockets has error numbers of its own, which no other system uses.
const (
	errWSAMessageSize       syscall.Errno = 10040
	errWSANetUnreachable    syscall.Errno = 10051
	errWSANetReset          syscall.Errno = 10052
	errWSAConnectionReset   syscall.Errno = 10054
	errWSAConnectionRefused syscall.Errno = 10061
	errWSAHostUnreachable   syscall.Errno = 10065
)

// causedByDatagram reports whether a read failed over one datagram: it was too long, or was an ICMP report on one that we sent.
func causedByDatagram(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case syscall.EMSGSIZE, syscall.ENETUNREACH, syscall.ENETRESET, syscall.ECONNRESET, syscall.ECONNREFUSED, syscall.EHOSTUNREACH,
		errWSAMessageSize, errWSANetUnreachable, errWSANetReset, errWSAConnectionReset, errWSAConnectionRefused, errWSAHostUnreachable:
		return true
	}
	return false
}

// Wrap makes a Socket of conn and takes ownership of it. A goroutine receives datagrams of up to 4,096 bytes until
// Close. WriteTo is called from the tick, so it must not block. The connection's addresses must be [*net.UDPAddr] or
// print as "ip:port", and it is handed *net.UDPAddr to write to; but see [Dedicate].
//
// The connection may carry a stream for each peer, as an adapter for WebSockets does. An error of any kind from WriteTo
// costs only that datagram, and one from ReadFrom is ignored. The socket fails only when reads keep failing at once,
// with no datagram between them, and without naming different peers.
func Wrap(conn net.PacketConn) Socket {
	w := &wrapped{conn: conn, done: make(chan struct{})}
	w.udp, _ = conn.(*net.UDPConn)
	switch conn.(type) {
	case *net.UDPConn, *net.UnixConn:
		if w.remoteAddr() != nil {
			w.dialed = conn.(net.Conn)
		}
	}
	go w.receiveLoop()
	return w
}

type wrapped struct {
	conn   net.PacketConn
	udp    *net.UDPConn // conn, if it has the methods that don't allocate
	dialed net.Conn     // conn, if it is a connected socket of the system's, which refuses WriteTo
	// sole is set by Dedicate.
	sole atomic.Pointer[solePeer]

	inbox   inbox
	done    chan struct{}
	closing sync.Once
}

// remoteAddr returns the address that the connection says it leads to, or nil.
func (w *wrapped) remoteAddr() net.Addr {
	if conn, ok := w.conn.(interface{ RemoteAddr() net.Addr }); ok {
		return conn.RemoteAddr()
	}
	return nil
}

func (w *wrapped) receiveLoop() {
	defer close(w.done)
	buffer := make([]byte, serverDatagram+1)
	var failures readFailures
	for {
		n, from, err := w.read(buffer)
		if err == nil {
			failures = readFailures{}
			if n <= serverDatagram && from.IsValid() {
				w.inbox.put(from, buffer[:n])
			}
			continue
		}
		failures.add(time.Now(), from, err)
		// A connection with many streams may be speaking of just one of them.
		closed := errors.Is(err, net.ErrClosed) && (w.udp != nil || w.sole.Load() != nil)
		if closed || failures.count == maxReadFailures || w.inbox.failure() != nil {
			w.inbox.fail(err)
			return
		}
	}
}

// readFailures counts, since the last datagram, the failed reads that suggest that a whole connection is broken.
type readFailures struct {
	count    int
	lastAt   time.Time
	lastPeer netip.AddrPort
}

func (f *readFailures) add(now time.Time, peer netip.AddrPort, err error) {
	if !causedByDatagram(err) && peer == f.lastPeer && now.Sub(f.lastAt) < leastReadWait {
		f.count++
	}
	f.lastAt, f.lastPeer = now, peer
}

func (w *wrapped) read(buffer []byte) (int, netip.AddrPort, error) {
	if w.udp != nil {
		n, from, err := w.udp.ReadFromUDPAddrPort(buffer)
		return n, unmap(from), err
	}
	n, source, err := w.conn.ReadFrom(buffer)
	from := addrPortOf(source)
	if sole := w.sole.Load(); sole != nil && !from.IsValid() {
		from = sole.addr
	}
	return n, from, err
}

func (w *wrapped) Receive(time.Time) ([]Packet, bool, error) { return w.inbox.take() }

func (w *wrapped) Send(_ time.Time, packets []Packet) error {
	var first error
	for _, packet := range packets {
		if err := w.write(packet); err != nil && first == nil {
			first = w.sendError(packet.Addr, err)
		}
	}
	return first
}

func (w *wrapped) write(packet Packet) (err error) {
	switch sole := w.sole.Load(); {
	case w.dialed != nil:
		_, err = w.dialed.Write(packet.Data)
	case w.udp != nil:
		_, err = w.udp.WriteToUDPAddrPort(packet.Data, packet.Addr)
	case sole != nil && sole.foreign != nil:
		_, err = w.conn.WriteTo(packet.Data, sole.foreign)
	default:
		_, err = w.conn.WriteTo(packet.Data, net.UDPAddrFromAddrPort(packet.Addr))
	}
	return err
}

// sendError returns an error that matches net.ErrClosed only if the whole socket is closed, and not just one peer's stream.
func (w *wrapped) sendError(to netip.AddrPort, err error) error {
	switch failure := w.inbox.failure(); {
	case errors.Is(failure, net.ErrClosed):
		return failure
	case errors.Is(err, net.ErrClosed) && w.udp == nil:
		return fmt.Errorf("the stream to %s is closed: %s", to, err.Error())
	}
	return err
}

func (w *wrapped) LocalAddr() netip.AddrPort { return addrPortOf(w.conn.LocalAddr()) }

func (w *wrapped) Close() error {
	var err error
	w.closing.Do(func() {
		w.inbox.fail(net.ErrClosed)
		err = w.conn.Close()
		<-w.done
	})
	return err
}
