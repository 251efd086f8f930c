package netchan

import (
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/seam"
)

// This file is all that a Peer offers the root package, through package seam.

type peerSeam = seam.Seam[peerInside]

type peerInside struct{ peer *Peer }

// Footprints returns the memory that the peer's packets touch, for the layers above to add their own to.
func (x peerInside) Footprints() *prefetch.Duplex { return &x.peer.footprints }

// SkipFlush makes the next [Server.Flush] send the peer nothing. Its queued messages wait for the Transmit or Flush after that.
func (x peerInside) SkipFlush() { x.peer.skipsFlush = true }

// TrimUnreliable is [Conn.trimUnreliable].
func (x peerInside) TrimUnreliable(limit int) int { return x.peer.trimUnreliable(limit) }

// UnreliableBytes returns the bytes that have been sent, with [UDPOverhead] for each packet, less what reliable data has
// added to a sealed connection's.
func (x peerInside) UnreliableBytes() uint64 {
	channel := x.peer.channel
	sent := channel.BytesSent + channel.PacketsSent*UDPOverhead
	if channel.Window != nil {
		sent -= channel.Window.ReliableBytes
	}
	return sent
}
