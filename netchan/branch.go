package netchan

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan/socket"
)

// This file lets several servers share one socket. routes.go has the table that they share.

// keptQueueBytes is the most memory that a branch's queue keeps after a burst.
const keptQueueBytes = 32 << 10

// A Branch lets several servers share one socket, address and key. The server that owns the real socket is the trunk.
// Each of the others uses a Branch as its socket.
//
// The trunk reads the real socket. It answers challenges, queries and rcon, and makes every check up to the [Request].
// [Branch.Forward] passes a request on to the branch's server, which answers it as usual, and from then on the trunk
// queues that client's packets for the branch. Bans, rate limits and MaxPerAddress hold for all of them together.
//
// The trunk and each branch's server may be pumped by different goroutines. Package rooms is built on this.
type Branch struct {
	trunk *Server

	// The rest is guarded by the lock of the trunk's routing table.
	closed   bool
	routes   map[*Route]struct{}
	waiting  []*Route         // those whose request the branch's server has yet to take
	takeover []netip.AddrPort // addresses of its peers at which another branch has accepted a client
	// filling takes datagrams while the branch's server reads held. Each swap starts a new turn.
	filling, held datagramQueue
	turn          uint64
}

type datagramQueue struct {
	bytes   []byte
	packets []socket.Packet
}

func (q *datagramQueue) add(from netip.AddrPort, datagram []byte) {
	// If append moves the bytes, earlier packets keep the old array alive.
	start := len(q.bytes)
	q.bytes = append(q.bytes, datagram...)
	q.packets = append(q.packets, socket.Packet{Addr: from, Data: slices.Clip(q.bytes[start:])})
}

// emptied returns the queue's memory for reuse, unless most of it was for a burst that is over.
func (q *datagramQueue) emptied() datagramQueue {
	if cap(q.bytes) > max(keptQueueBytes, 8*len(q.bytes)) {
		return datagramQueue{}
	}
	return datagramQueue{q.bytes[:0], q.packets[:0]}
}

// NewBranch makes the server a trunk, and returns a socket for a server behind it. Make that server, and then call [Branch.Attach].
func (s *Server) NewBranch() *Branch {
	if s.routes == nil {
		s.routes = newRoutingTable()
	}
	return &Branch{trunk: s, routes: map[*Route]struct{}{}}
}

// Attach gives the trunk's key, bans and rate limits to the server that was made on the branch, in place of its own.
// It keeps its slots, timeouts and rates, and a password of its own is checked after the trunk's.
// Call it once, before that server's first pump. It fails with [ErrInvalid] if the server has another socket.
func (b *Branch) Attach(s *Server) error {
	if s.LocalAddr() != b.LocalAddr() || s.branch != nil || s == b.trunk {
		return fmt.Errorf("%w: the server at %v was not made on this branch of %v", ErrInvalid, s.LocalAddr(), b.LocalAddr())
	}
	t := b.trunk
	for banned, until := range s.bans.Current(s.now) {
		t.bans.Add(banned, until)
	}
	s.branch, s.bans, s.inflations, s.resets = b, t.bans, t.inflations, t.resets
	s.config.Key, s.resetKey, s.keyWasGiven = t.config.Key, t.resetKey, t.keyWasGiven
	return nil
}

// Forward passes a pending request of the trunk's to the branch's server, whose next pump reports it. Call it on the
// trunk's goroutine.
//
// The function ended is called exactly once, and never by Forward itself: when the request is refused or expires, or
// when its peer is removed. Its argument reports whether the client's first packet had arrived. It may run on the
// goroutine of either server.
//
// The argument replaces is nil, or an earlier route to this branch whose slot the client is to take, as after a crash.
// The request is then refused with [ErrServerFull] unless that connection has ended, or this one ends it with
// [ErrReplaced].
func (b *Branch) Forward(r *Request, replaces *Route, ended func(joined bool)) *Route {
	if r.server != b.trunk || !r.Pending() || r.forwarded != nil {
		panic("netchan: Forward needs a pending request of the trunk's that has not been forwarded")
	}
	route := &Route{branch: b, request: r, replaces: replaces, onEnd: ended, digest: r.digest}
	r.forwarded = route
	t := b.trunk.routes
	t.mu.Lock()
	defer t.mu.Unlock()
	b.waiting, b.routes[route] = append(b.waiting, route), struct{}{}
	if b.closed {
		t.answers = append(t.answers, forwardedAnswer{request: r, unanswered: true})
	}
	return route
}

// Receive implements [socket.Socket]. It returns what the trunk has queued.
func (b *Branch) Receive(time.Time) ([]socket.Packet, bool, error) {
	t := b.trunk.routes
	t.mu.Lock()
	defer t.mu.Unlock()
	if b.closed {
		return nil, false, net.ErrClosed
	}
	b.held, b.filling = b.filling, b.held.emptied()
	b.turn++
	return b.held.packets, false, nil
}

// Send implements [socket.Socket]. It sends from the trunk's socket, at once.
func (b *Branch) Send(now time.Time, packets []socket.Packet) error {
	t := b.trunk.routes
	t.mu.Lock()
	closed := b.closed
	t.mu.Unlock()
	if closed {
		return net.ErrClosed
	}
	return b.trunk.socket.Send(now, packets)
}

// LocalAddr implements [socket.Socket]. It returns the trunk's address.
func (b *Branch) LocalAddr() netip.AddrPort { return b.trunk.LocalAddr() }

// Close implements [socket.Socket], and leaves the trunk's socket open. It ends the routes that are
// left: the trunk refuses their requests with [ErrShutdown], and answers their packets with resets.
func (b *Branch) Close() error {
	t := b.trunk.routes
	t.mu.Lock()
	var left []*Route
	if !b.closed {
		for route := range b.routes {
			if slices.Contains(b.waiting, route) {
				t.answers = append(t.answers, forwardedAnswer{request: route.request, unanswered: true})
			} else {
				left = append(left, route)
			}
		}
	}
	b.closed, b.filling = true, datagramQueue{}
	t.mu.Unlock()
	for _, route := range left {
		route.end()
		route.release()
	}
	return nil
}

// takeForwarded is a pump's share of the branch: it takes the new requests, and lets go of peers whose address is now another's.
func (s *Server) takeForwarded() {
	b, t := s.branch, s.branch.trunk.routes
	var requests []*Request
	t.mu.Lock()
	b.waiting = slices.DeleteFunc(b.waiting, func(route *Route) bool {
		r := route.request
		if b.closed || s.addressInUse(r.Addr) {
			return false
		}
		requests = append(requests, &Request{
			Addr: r.Addr, Sealed: r.Sealed, Hello: r.Hello, Ticket: r.Ticket, server: s, route: route,
			responder: r.responder, digest: r.digest, arrived: s.now, modern: r.modern, userInfo: r.userInfo,
		})
		return true
	})
	for _, addr := range b.takeover {
		if peer := s.byAddr[addr]; peer != nil && !slices.Contains(s.displaced, peer) {
			s.displaced = append(s.displaced, peer)
		}
	}
	b.takeover = nil
	t.mu.Unlock()

	s.displaced = slices.DeleteFunc(s.displaced, s.removeDisplaced)
	for _, request := range requests {
		if s.bans.Contains(s.now, request.Addr.Addr()) {
			request.refuse(reasonBanned, "")
		} else {
			s.admit(request, request.userInfo)
		}
	}
}

// addressInUse reports whether a request from addr must wait, as a connect does for a channel that is still live.
func (s *Server) addressInUse(addr netip.AddrPort) bool {
	peer := s.byAddr[addr]
	return s.admission.pending[addr] != nil || peer != nil && s.now.Sub(peer.channel.LastHeard) < replaceSilence
}

// removeDisplaced removes a peer whose address has gone to a client of another branch, once it has been
// silent for long enough. Its own goodbye may still come first. It reports whether the peer is dealt with.
func (s *Server) removeDisplaced(peer *Peer) bool {
	switch {
	case !peer.open() || s.resumable(peer):
	case s.now.Sub(peer.channel.LastHeard) < replaceSilence:
		return false
	default:
		s.remove(peer, ErrReplaced, "") // no goodbye, which the new client could take for its own
	}
	return true
}
