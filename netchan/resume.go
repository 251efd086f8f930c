package netchan

import (
	"net/netip"
	"time"
)

const (
	// AwayAfter is the silence after which a peer is away, on a server with a [ServerConfig.ResumeWindow].
	AwayAfter = 2 * time.Second
	// MaxResumeWindow bounds [ServerConfig.ResumeWindow].
	MaxResumeWindow = 24 * time.Hour

	// resumeGrace is how much longer than its server a client waits, since the answer to a last-moment return is still on its way.
	resumeGrace = 2 * time.Second
)

// absence says why nothing is sent to a peer.
type absence uint8

const (
	present absence = iota
	// away is a peer that has fallen silent. Its address may be someone else's by now.
	away
	// relocating is a peer that has returned from a new address, and has yet to show that it receives there.
	relocating
)

// Away reports whether the peer has fallen silent and is kept for [ServerConfig.ResumeWindow]. Nothing is sent to
// it meanwhile: reliable messages and files wait, up to their limits, and unreliable messages are discarded.
func (p *Peer) Away() bool { return p.server.absent[p] == away }

// Away reports whether the client was connected at the latest pump, but had not heard from its server for [AwayAfter].
func (c *Client) Away() bool { return c.open() && c.now.Sub(c.channel.LastHeard) > AwayAfter }

// flush is [Conn.flush] for a peer that may be absent.
func (p *Peer) flush(now time.Time, b *Batch) {
	if p.server.absent[p] == present {
		p.Conn.flush(now, b)
	} else {
		p.discardUnreliable()
	}
}

// transmit is [Conn.transmit] for a peer that may be absent.
func (p *Peer) transmit(now time.Time, b *Batch) int {
	if p.server.absent[p] == present {
		return p.Conn.transmit(now, b)
	}
	p.discardUnreliable()
	return 0
}

func (p *Peer) discardUnreliable() { p.dropUnreliable(len(p.unreliable)) }

// resumeLimit returns the silence that a resumable peer survives, or 0 if the server keeps none.
func (c *ServerConfig) resumeLimit() time.Duration {
	if c.ResumeWindow == 0 {
		return 0
	}
	return max(c.Timeout, AwayAfter+c.ResumeWindow)
}

// resumable reports whether the peer is kept when it falls silent. One that has never been heard has nothing to resume.
func (s *Server) resumable(peer *Peer) bool {
	return s.config.ResumeWindow > 0 && peer.modern() && peer.accept == nil
}

func (s *Server) silenceLimit(peer *Peer) time.Duration {
	if s.resumable(peer) {
		return s.config.resumeLimit()
	}
	return s.config.Timeout
}

// leaving reports whether the peer must now be marked as away.
func (s *Server) leaving(peer *Peer) bool {
	return s.resumable(peer) && s.now.Sub(peer.channel.LastHeard) > AwayAfter && !peer.Away()
}

// receiveFromAbsent is receivePacket for a peer that is away or relocating. Only an authentic packet brings it back.
func (s *Server) receiveFromAbsent(peer *Peer, from netip.AddrPort, datagram []byte) {
	// An overtaken packet does not bring a peer back, so it must deliver nothing. The client will resend its data.
	if peer.Away() && peer.channel.Overtaken(datagram) {
		s.drops.add(DropStale)
		return
	}
	wasAway, received, firstEvent := peer.Away(), peer.channel.PacketsReceived, s.events.end()
	s.receivePacket(peer, from, datagram)
	if peer.channel.PacketsReceived == received {
		return
	}
	if wasAway {
		s.events.insert(firstEvent, Event{Kind: EventResumed, Peer: peer})
	}
	switch {
	case !peer.open():
	case from != peer.addr:
		s.absent[peer] = relocating
	default:
		delete(s.absent, peer)
		s.bindAddress(peer)
	}
}
