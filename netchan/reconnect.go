package netchan

import (
	"time"

	"github.com/tickwire/tickwire/netchan/internal/guard"
)

// A connect must not wipe a live channel, so it replaces a peer only after that peer has been silent for this long.
const (
	// replaceSilence is for a new request from the peer's own address and port.
	replaceSilence = 2 * time.Second
	// duplicateSilence is for the very bytes that made the peer.
	duplicateSilence = 10 * time.Second
	// reconnectSilence is for a classic request from another port. It is ReHLDS's figure.
	reconnectSilence = 10 * time.Second
)

// mayHaveCrashed reports whether a request from another port may take a peer's slot. A sealed
// peer never loses it so: it can come back from any address, and a name proves nothing about its keys.
func (s *Server) mayHaveCrashed(peer *Peer) bool {
	return peer.open() && !peer.Sealed() && s.now.Sub(peer.channel.LastHeard) > reconnectSilence
}

// predecessor returns the peer whose slot a request would take, or nil.
//
// ReHLDS gives a client any silent slot of its IP address. Here the name must match too,
// or a player who stalls would be turned out by the next one to join from behind the same router.
func (s *Server) predecessor(r *Request) *Peer {
	holder := s.byAddr[r.Addr]
	if holder != nil && s.resumable(holder) {
		return nil // a router may have given its address to someone else, and it can still return from another
	}
	if holder != nil || r.Sealed {
		return holder
	}
	var longestSilent *Peer
	for _, peer := range s.silent {
		if peer.addr.Addr() != r.Addr.Addr() || peer.requestedName != r.Name || !s.mayHaveCrashed(peer) {
			continue
		}
		if longestSilent == nil || peer.channel.LastHeard.Before(longestSilent.channel.LastHeard) {
			longestSilent = peer
		}
	}
	return longestSilent
}

// removePredecessor frees the slot that an accepted request takes, if any.
func (s *Server) removePredecessor(r *Request) {
	s.forgetLingerersAt(r.Addr)
	switch old := s.predecessor(r); {
	case old == nil:
	case old.addr == r.Addr:
		s.remove(old, ErrReplaced, "") // no goodbye, which the new client would take for its own
	default:
		s.kick(old, ErrReplaced, "")
	}
}

// fullFor reports whether a request would find neither a free slot nor its own old one.
func (s *Server) fullFor(r *Request) bool {
	if r.route != nil && r.route.blockedBy(s.predecessor(r)) {
		return true
	}
	return len(s.peers) >= s.config.MaxPeers && s.predecessor(r) == nil
}

// addressFullFor reports whether a new request is over MaxPerAddress. Its own old slot does not count.
func (s *Server) addressFullFor(r *Request) bool {
	source := guard.Source(r.Addr.Addr())
	taken := s.perSource[source]
	if old := s.predecessor(r); old != nil && old.source == source {
		taken--
	}
	if s.routes != nil {
		taken += s.routes.othersFrom(r.Addr)
	}
	return taken >= s.config.MaxPerAddress && !s.exempt(r.Addr.Addr())
}
