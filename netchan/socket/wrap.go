package socket

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"
)

// maxReadFailures is how many reads may fail in a row before the socket counts
// as broken. Those that a datagram causes don't count, or a stranger could break it.
const maxReadFailures = 1 << 16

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

// Wrap makes a Socket of conn and takes ownership of it. A goroutine receives
// datagrams of up to 4,096 bytes until Close. The connection's addresses must be
// [*net.UDPAddr] or print as "ip:port"; it is handed *net.UDPAddr to write to.
func Wrap(conn net.PacketConn) Socket {
	w := &wrapped{conn: conn, done: make(chan struct{})}
	w.udp, _ = conn.(*net.UDPConn)
	go w.receiveLoop()
	return w
}

type wrapped struct {
	conn    net.PacketConn
	udp     *net.UDPConn // conn, if it has the methods that don't allocate
	inbox   inbox
	done    chan struct{}
	closing sync.Once
}

func (w *wrapped) receiveLoop() {
	defer close(w.done)
	buffer := make([]byte, serverDatagram+1)
	failures := 0
	for {
		n, from, err := w.read(buffer)
		if err != nil {
			if !causedByDatagram(err) {
				failures++
			}
			if errors.Is(err, net.ErrClosed) || failures == maxReadFailures {
				w.inbox.fail(err)
				return
			}
			continue
		}
		failures = 0
		if n <= serverDatagram && from.IsValid() {
			w.inbox.put(from, buffer[:n])
		}
	}
}

func (w *wrapped) read(buffer []byte) (int, netip.AddrPort, error) {
	if w.udp != nil {
		n, from, err := w.udp.ReadFromUDPAddrPort(buffer)
		return n, unmap(from), err
	}
	n, from, err := w.conn.ReadFrom(buffer)
	return n, addrPortOf(from), err
}

func (w *wrapped) Receive(time.Time) ([]Packet, bool, error) { return w.inbox.take() }

func (w *wrapped) Send(_ time.Time, packets []Packet) error {
	var first error
	for _, packet := range packets {
		var err error
		if w.udp != nil {
			_, err = w.udp.WriteToUDPAddrPort(packet.Data, packet.Addr)
		} else {
			_, err = w.conn.WriteTo(packet.Data, net.UDPAddrFromAddrPort(packet.Addr))
		}
		first = cmp.Or(first, err)
	}
	return first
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
