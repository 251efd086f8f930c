package netchan

import (
	"crypto/sha256"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/internal/guard"
)

// This file has the table by which a trunk finds the branch that a packet is for.

// What a trunk queues for a branch between two of its pumps. The limits for each connection keep one client from crowding out the others.
const (
	maxRoutedDatagrams = 256
	maxRoutedBytes     = 256 << 10
	maxBranchBytes     = 16 << 20
)

// A Route is one client's way through a trunk to a [Branch], from its request to the end of its connection.
type Route struct {
	branch *Branch
	digest [sha256.Size]byte // of the connect
	onEnd  func(joined bool)

	// These belong to the goroutine of the branch's server.
	replaces *Route
	peer     *Peer
	lingers  bool

	// The rest is guarded by the table's lock.
	request       *Request // the trunk's, until it is answered
	id            uint32   // of a sealed connection
	addr          netip.AddrPort
	source        netip.Prefix // valid while it counts towards MaxPerAddress
	joined, ended bool
	// accept and lastHeard let the trunk answer a classic client's repeated connect.
	accept    []byte
	lastHeard time.Time
	// datagrams and bytes are what has been queued in one turn of the branch.
	turn             uint64
	datagrams, bytes int
}

// Peer returns the connection that the route leads to, or nil until its request has been accepted.
// Only the goroutine of the branch's server may call it.
func (r *Route) Peer() *Peer { return r.peer }

// A routingTable is what a trunk and its branches share.
type routingTable struct {
	mu        sync.Mutex
	byID      map[uint32]*Route
	byAddr    map[netip.AddrPort]*Route
	perSource map[netip.Prefix]int
	answers   []forwardedAnswer
}

// A forwardedAnswer tells the trunk what became of a request that it forwarded.
type forwardedAnswer struct {
	request    *Request
	reply      []byte // for a sealed client's retries
	unanswered bool   // the branch closed before its server took the request
}

func newRoutingTable() *routingTable {
	return &routingTable{byID: map[uint32]*Route{}, byAddr: map[netip.AddrPort]*Route{}, perSource: map[netip.Prefix]int{}}
}

// routePacket queues a channel packet for the branch that has its connection, and reports whether there is one.
func (s *Server) routePacket(from netip.AddrPort, datagram []byte) bool {
	t := s.routes
	id, _ := channel.ConnectionID(datagram) // no connection has id 0
	t.mu.Lock()
	defer t.mu.Unlock()
	route := t.byID[id]
	if route == nil {
		route = t.byAddr[from]
		if route == nil || route.id != 0 {
			return false
		}
		route.lastHeard = s.now
	}
	b := route.branch
	if route.turn != b.turn {
		route.turn, route.datagrams, route.bytes = b.turn, 0, 0
	}
	if route.datagrams == maxRoutedDatagrams || route.bytes+len(datagram) > maxRoutedBytes || len(b.filling.bytes) >= maxBranchBytes {
		s.drops.add(DropRateLimited)
		return true
	}
	route.datagrams++
	route.bytes += len(datagram)
	b.filling.add(from, datagram)
	return true
}

// takeAnswers settles the forwarded requests that their branches have dealt with.
func (s *Server) takeAnswers() {
	s.routes.mu.Lock()
	answers := s.routes.answers
	s.routes.answers = nil
	s.routes.mu.Unlock()
	for _, a := range answers {
		if a.unanswered {
			a.request.reject(reasonShutdown, causesOf(ErrShutdown))
			continue
		}
		if a.request.Pending() {
			a.request.settle()
		}
		a.request.remember(a.reply)
	}
}

// classicRepeat is answerRepeat's test for an address that has a classic connection to a branch.
// A sealed one is known by its id, so it need not be silent before its address connects to another branch.
func (t *routingTable) classicRepeat(now time.Time, from netip.AddrPort, digest [sha256.Size]byte) (reply []byte, repeat bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	route := t.byAddr[from]
	switch {
	case route == nil || route.id != 0:
		return nil, false
	case digest != route.digest:
		return nil, now.Sub(route.lastHeard) < replaceSilence
	case !route.joined:
		return route.accept, true
	}
	return nil, now.Sub(route.lastHeard) < duplicateSilence
}

// othersFrom counts the branches' peers of addr's source, leaving out one at addr itself.
func (t *routingTable) othersFrom(addr netip.AddrPort) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	source := guard.Source(addr.Addr())
	if old := t.byAddr[addr]; old != nil && old.source == source {
		return t.perSource[source] - 1
	}
	return t.perSource[source]
}

func (r *Route) lock() *routingTable {
	t := r.branch.trunk.routes
	t.mu.Lock()
	return t
}

// withdraw takes a request back for the trunk to refuse. It reports false if the branch's server already has it.
func (r *Route) withdraw() bool {
	t := r.lock()
	i := slices.Index(r.branch.waiting, r)
	if i >= 0 {
		r.branch.waiting = slices.Delete(r.branch.waiting, i, i+1)
	}
	t.mu.Unlock()
	if i >= 0 {
		r.end()
		r.release()
	}
	return i >= 0
}

// claimID reports whether a connection id is free on every branch, and if so takes it.
func (r *Route) claimID(id uint32) bool {
	t := r.lock()
	defer t.mu.Unlock()
	if t.byID[id] != nil {
		return false
	}
	if !r.ended {
		r.id, t.byID[id] = id, r
	}
	return true
}

// refused ends a route whose request the branch's server has turned away.
func (r *Route) refused(reply []byte) {
	t := r.lock()
	t.answers, r.request = append(t.answers, forwardedAnswer{request: r.request, reply: reply}), nil
	t.mu.Unlock()
	r.end()
	r.release()
}

// accepted has the trunk route a new peer's packets.
func (r *Route) accepted(peer *Peer) {
	peer.route, r.peer, r.replaces = r, peer, nil
	t := r.lock()
	defer t.mu.Unlock()
	t.answers, r.request = append(t.answers, forwardedAnswer{request: r.request, reply: peer.accept}), nil
	if !r.ended {
		r.accept, r.lastHeard, r.source = peer.accept, peer.accepted, peer.source
		t.perSource[r.source]++
		t.bind(r, peer.addr)
	}
}

// connected notes the peer's first packet.
func (r *Route) connected() {
	t := r.lock()
	defer t.mu.Unlock()
	r.joined, r.accept = true, nil
}

// moved notes the peer's new address.
func (r *Route) moved(to netip.AddrPort) {
	t := r.lock()
	defer t.mu.Unlock()
	if !r.ended {
		t.bind(r, to)
	}
}

func (t *routingTable) bind(r *Route, addr netip.AddrPort) {
	t.unbind(r)
	if old := t.byAddr[addr]; old != nil && old.branch != r.branch {
		old.branch.takeover = append(old.branch.takeover, addr)
	}
	r.addr, t.byAddr[addr] = addr, r
}

func (t *routingTable) unbind(r *Route) {
	if t.byAddr[r.addr] == r {
		delete(t.byAddr, r.addr)
	}
}

// end frees the route's address and tells its owner, once. Its id is routed until release, for a goodbye that lingers.
func (r *Route) end() {
	t := r.lock()
	first, joined := !r.ended, r.joined
	r.ended = true
	t.unbind(r)
	if first && r.source.IsValid() {
		release(t.perSource, r.source)
	}
	t.mu.Unlock()
	if first {
		r.onEnd(joined)
	}
}

func (r *Route) release() {
	t := r.lock()
	defer t.mu.Unlock()
	if t.byID[r.id] == r {
		delete(t.byID, r.id)
	}
	delete(r.branch.routes, r)
}

// blockedBy reports whether the connection that the route must replace is still there, and is not the request's predecessor.
func (r *Route) blockedBy(predecessor *Peer) bool {
	old := r.replaces
	if old == nil {
		return false
	}
	t := r.lock()
	defer t.mu.Unlock()
	return !old.ended && (predecessor == nil || predecessor != old.peer)
}
