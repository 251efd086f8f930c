package netchan

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/socket"
)

// batchPackets is how many packets a batch gathers before it sends them by
// itself. More would save few system calls and fall out of the cache.
const batchPackets = 32

// A server behind a trunk is one of hundreds, so its batches give back the memory of a burst, such as a
// join: a buffer above keptBatchBytes is dropped when trimFlushes in a row have used under a quarter of it.
const keptBatchBytes, trimFlushes = 4 << 10, 32

// Batch gathers packets for many peers and sends them with few system calls.
// It belongs to one goroutine at a time. Between calls to the server's own
// methods, workers with a Batch each may serve distinct peers in parallel.
type Batch struct {
	socket   socket.Socket
	failures *atomic.Uint64
	buffer   []byte
	packets  []socket.Packet
	now      time.Time
	lastErr  error

	server *Server // nil for a client's
	calm   int     // the flushes since the buffer was last a quarter full
}

// Transmit seals and adds what is queued for peer, or an empty packet if nothing is. The packets count against the
// peer's rate, but the rate limits only a sealed peer's reliable data; see [Conn.UnreliableRate]. It returns the bytes
// of UDP payload, which are 0 for a peer that has gone.
func (b *Batch) Transmit(now time.Time, peer *Peer) int {
	return peer.transmit(now, b)
}

// Flush sends what the batch still holds. It fails only if the socket is
// closed; other failures are packet loss, and count as [DropSendFailed].
func (b *Batch) Flush() error {
	b.send()
	if b.server != nil && b.server.branch != nil {
		b.trim()
	}
	if errors.Is(b.lastErr, net.ErrClosed) {
		return b.lastErr
	}
	return nil
}

func (b *Batch) trim() {
	b.calm++
	if b.calm >= trimFlushes && cap(b.buffer) > keptBatchBytes {
		b.buffer, b.packets = nil, nil
	}
}

func (b *Batch) send() {
	if len(b.packets) == 0 {
		return
	}
	b.lastErr = b.socket.Send(b.now, b.packets)
	if b.lastErr != nil {
		b.failures.Add(1)
	}
	if len(b.buffer) >= cap(b.buffer)/4 {
		b.calm = 0
	}
	b.buffer, b.packets = b.buffer[:0], b.packets[:0]
}

// commit takes b.buffer with one datagram appended, and returns that datagram's length.
func (b *Batch) commit(now time.Time, to netip.AddrPort, extended []byte) int {
	datagram := extended[len(b.buffer):]
	b.buffer, b.now = extended, now
	b.packets = append(b.packets, socket.Packet{Addr: to, Data: datagram})
	if len(b.packets) == batchPackets {
		b.send()
	}
	return len(datagram)
}

func (b *Batch) add(now time.Time, to netip.AddrPort, datagram []byte) {
	b.commit(now, to, append(b.buffer, datagram...))
}

func (b *Batch) addText(now time.Time, to netip.AddrPort, text string) {
	b.commit(now, to, append(append(b.buffer, oob.Marker...), text...))
}

// sendConnectionless sends at once, and reports any failure of the socket.
func (b *Batch) sendConnectionless(now time.Time, to netip.AddrPort, payload []byte) error {
	if len(payload) > MaxConnectionless {
		return fmt.Errorf("connectionless payload of %d bytes is %w: the limit is %d",
			len(payload), ErrTooLarge, MaxConnectionless)
	}
	b.send()
	b.commit(now, to, append(append(b.buffer, oob.Marker...), payload...))
	b.send()
	return b.lastErr
}
