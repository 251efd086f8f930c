package netchan

import (
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/socket"
)

// A server visits each peer twice in a tick, and by then all of it has left the cache. This file loads it ahead, which affects only speed.

// usualUpdate is the bytes of a peer's unreliable queue that are loaded ahead.
const usualUpdate = 512

// listFootprints notes what a packet from the peer, and one to it, will touch. It also makes the
// unreliable queue, so that this has an address to note, and so must run before anything is queued.
func (p *Peer) listFootprints() {
	in, out := &p.footprints.In, &p.footprints.Out
	for _, f := range [...]*prefetch.Footprint{in, out} {
		prefetch.Add(f, &p.Conn)
		p.channel.AddTo(f)
	}
	if keys := p.channel.Keys; keys != nil {
		prefetch.AddBehind(in, keys.Receive)
		prefetch.AddBehind(out, keys.Send)
	}
	p.unreliable = make([]byte, 0, maxPayload+MessageOverhead)
	prefetch.AddSlice(out, p.unreliable[:usualUpdate])
}

// prefetchSenders returns the sealed peer that each datagram claims to be from, or nil, and starts to load those.
func (s *Server) prefetchSenders(packets []socket.Packet) []*Peer {
	clear(s.senders)
	s.senders = s.senders[:0]
	for _, packet := range packets {
		id, _ := channel.ConnectionID(packet.Data) // no peer has id 0
		s.senders = append(s.senders, s.byID[id])
	}
	for _, peer := range s.senders {
		if peer != nil {
			prefetch.All(peer)
		}
	}
	return s.senders
}
