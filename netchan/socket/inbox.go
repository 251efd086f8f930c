package socket

import (
	"net/netip"
	"sync"
)

// What a socket without a kernel buffer holds between two calls to Receive.
// Further datagrams are lost, as they would be in the kernel.
const (
	maxInboxBytes   = 16 << 20
	maxInboxPackets = 1 << 15
)

// inbox hands datagrams from any goroutine to one reader. It fills one pile
// while the reader holds the other, so a steady flow allocates nothing.
type inbox struct {
	mu            sync.Mutex
	filling, held pile
	err           error
}

type pile struct {
	bytes   []byte
	packets []Packet
}

func (b *inbox) put(from netip.AddrPort, data []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := &b.filling
	if b.err != nil || len(p.packets) == maxInboxPackets || len(p.bytes)+len(data) > maxInboxBytes {
		return
	}
	// If append moves the bytes, earlier packets keep the old array alive.
	start := len(p.bytes)
	p.bytes = append(p.bytes, data...)
	p.packets = append(p.packets, Packet{Addr: from, Data: p.bytes[start:len(p.bytes):len(p.bytes)]})
}

func (b *inbox) take() ([]Packet, bool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return nil, false, b.err
	}
	b.held, b.filling = b.filling, pile{b.held.bytes[:0], b.held.packets[:0]}
	return b.held.packets, false, nil
}

// failure returns the error that the inbox has failed with, or nil.
func (b *inbox) failure() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.err
}

// fail makes every later take return err, unless it has failed already.
func (b *inbox) fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err == nil {
		b.err = err
	}
}
