//go:build !js

package web

import (
	"net/netip"
	"slices"
	"sync"

	"github.com/tickwire/tickwire/netchan/socket"
)

// What may wait for the game's next Receive, in datagrams.
const (
	maxInboxPerConnection = 128
	// Past maxInbox in all, a connection gets only its assuredShare, so that those which flood can't crowd out the rest.
	maxInbox     = 8192
	assuredShare = 4
	// inboxCeiling holds even when connections come and go while the game does not read.
	inboxCeiling = 3 * maxInbox
)

// An inbox gathers the datagrams of all connections. It fills one pile while the game reads the other.
type inbox struct {
	mu            sync.Mutex
	filling, held pile
	turn          uint64
}

type pile struct {
	bytes   []byte
	packets []socket.Packet
}

// A share counts what one connection has put in during one turn. The inbox's lock guards it.
type share struct {
	turn  uint64
	count int
}

// put adds a copy of a datagram, and reports whether there was room.
func (b *inbox) put(from netip.AddrPort, used *share, datagram []byte) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if used.turn != b.turn {
		*used = share{turn: b.turn}
	}
	p := &b.filling
	if used.count == maxInboxPerConnection || len(p.packets) >= maxInbox && used.count >= assuredShare || len(p.packets) == inboxCeiling {
		return false
	}
	used.count++
	// If append moves the bytes, earlier packets keep the old array alive.
	start := len(p.bytes)
	p.bytes = append(p.bytes, datagram...)
	p.packets = append(p.packets, socket.Packet{Addr: from, Data: slices.Clip(p.bytes[start:])})
	return true
}

// take returns what has been put, followed by others. It is valid until the next call.
func (b *inbox) take(others []socket.Packet) []socket.Packet {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.filling.packets) == 0 {
		return others
	}
	b.held, b.filling = b.filling, pile{b.held.bytes[:0], b.held.packets[:0]}
	b.held.packets = append(b.held.packets, others...)
	b.turn++
	return b.held.packets
}
