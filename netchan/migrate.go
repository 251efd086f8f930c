package netchan

import (
	"crypto/subtle"
	"io"
	"net/netip"
	"time"
)

// pathProbeInterval spaces the probes to a peer's new address.
const pathProbeInterval = 50 * time.Millisecond

// pathProbe is an address from which a sealed peer's authentic packets have come.
// That does not show that the peer receives there: someone may be forwarding
// copies to aim the server's traffic at a victim. So only a small token goes
// there until the peer has sent it back.
type pathProbe struct {
	addr  netip.AddrPort
	token [pathTokenSize]byte
	sent  time.Time
}

func (s *Server) probePath(peer *Peer, from netip.AddrPort) {
	path := &peer.path
	if s.now.Sub(path.sent) < pathProbeInterval || peer.channel.Exhausted() {
		return
	}
	if path.addr != from {
		if _, err := io.ReadFull(s.config.Rand, path.token[:]); err != nil {
			*path = pathProbe{}
			return
		}
		path.addr = from
	}
	path.sent = s.now
	message := append([]byte{byte(opPath)}, path.token[:]...)
	s.out.commit(s.now, from, peer.channel.AppendBare(s.out.buffer, s.now, message))
}

func (s *Server) confirmPath(peer *Peer, from netip.AddrPort, token []byte) {
	if from != peer.path.addr || subtle.ConstantTimeCompare(token, peer.path.token[:]) != 1 {
		return
	}
	old := peer.addr
	if s.byAddr[old] == peer {
		delete(s.byAddr, old)
	}
	peer.addr, peer.path = from, pathProbe{}
	// Only now is the address known to be the peer's own, and not that of someone who copies its packets.
	delete(s.absent, peer)
	if s.bans.Contains(s.now, from.Addr()) && !peer.lingers() {
		s.turnOut(peer)
		return
	}
	s.bindAddress(peer)
	s.events.push(Event{Kind: EventMigrated, Peer: peer, Addr: old})
}

// bindAddress makes the peer the holder of its address. A lingering one holds none.
func (s *Server) bindAddress(peer *Peer) {
	if peer.lingers() {
		return
	}
	s.byAddr[peer.addr] = peer
	if peer.route != nil {
		peer.route.moved(peer.addr)
	}
}
