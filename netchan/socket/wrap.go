package socket

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"
)

// maxReadFailures is how many reads may fail in a row before the socket counts
// as broken. Single failures are normal: Windows reports an oversized datagram so.
const maxReadFailures = 1 << 16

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
			failures++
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
