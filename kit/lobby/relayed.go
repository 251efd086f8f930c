package lobby

import (
	"cmp"
	"fmt"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	// relaySilence is how long a player sends with no answer before its allocation is suspected.
	// A host sends at least once a second, even when the rate forbids it.
	relaySilence = 1500 * time.Millisecond
	// reallocationRest is the pause after a reallocation, whatever came of it.
	reallocationRest = time.Second
	// relayPatience is how long a route may be without an allocation before its socket fails.
	relayPatience = time.Minute
)

var errHostSilent = fmt.Errorf("%w from the host, through a new address on the relay", ErrNoAnswer)

// relayedPath carries a route's packets through the relay, and replaces its allocation when that is lost.
//
// An allocation belongs to the player's public address, so it is lost when the player's router
// picks a new port, and also when the relay restarts. Not every relay says so. The path therefore
// asks for another whenever it has a doubt: a relay refuses that if it still has the first.
// The host then sees a sealed peer move to a new address, and the client sees nothing.
type relayedPath struct {
	sock socket.Socket
	link *uplink
	// host is where the client believes the host to be.
	host netip.AddrPort
	// The join's requests are used again, since a lobby gives one connection only one pair of tokens.
	direct, relayed connect

	server     netip.AddrPort  // the relay
	allocation *nat.Allocation // nil once it is known to be lost
	peer       netip.AddrPort  // the host, as that allocation sees it
	public     netip.AddrPort  // the player's address at the last check, as the lobby saw it
	lost       time.Time
	err        error // why the allocation was lost, or the last one to replace it failed

	// The first and the last packet sent since the host was last heard.
	firstUnanswered, lastUnanswered time.Time

	pending   *reallocation
	abandoned *nat.Allocation // of a reallocation that failed; the relay grants no other until it is released
	restUntil time.Time

	packet [1]socket.Packet
}

// reallocation repeats the relayed part of a join: new credentials, an allocation, and the host's punch to it.
type reallocation struct {
	attempt
	deadline, nextAsk time.Time
	server            netip.AddrPort
	allocation        *nat.Allocation // nil until the lobby has answered
}

func newRelayedPath(j *joiner) *relayedPath {
	return &relayedPath{
		sock: j.sock, link: j.link, host: j.addr, direct: j.direct.request, relayed: j.relay.request,
		server: j.directions.relay.Server, allocation: j.allocation, peer: j.addr, public: j.link.public,
	}
}

// fromRelay reports whether a packet is for handle.
func (p *relayedPath) fromRelay(packet socket.Packet) bool {
	return packet.Addr == p.server || p.pending != nil && packet.Addr == p.pending.server
}

// handle takes a packet from a relay, and returns the host's packet if it holds one.
func (p *relayedPath) handle(now time.Time, packet socket.Packet) (inner socket.Packet, ok bool) {
	if r := p.pending; r != nil && r.allocation != nil {
		if probe, ok := r.allocation.Handle(now, packet); ok {
			r.puncher.Handle(now, probe)
		}
	}
	if p.allocation == nil {
		return inner, false
	}
	inner, ok = p.allocation.Handle(now, packet)
	if ok && inner.Addr == p.peer {
		inner.Addr, p.firstUnanswered = p.host, time.Time{}
	}
	return inner, ok
}

// send passes a packet to the host. While there is no allocation, it is lost.
func (p *relayedPath) send(now time.Time, data []byte) error {
	if p.firstUnanswered.IsZero() {
		p.firstUnanswered = now
	}
	p.lastUnanswered = now
	if p.allocation == nil {
		return nil
	}
	p.packet[0] = socket.Packet{Addr: p.peer, Data: data}
	return p.allocation.Send(now, p.packet[:])
}

// tick returns an error once the path has been without an allocation for too long.
func (p *relayedPath) tick(now time.Time) error {
	// Once the new allocation may exist, the old one's renewals would be taken for its own.
	if p.allocation != nil && (p.pending == nil || p.pending.allocation == nil) {
		p.allocation.Tick(now)
		if err := p.allocation.Err(); err != nil {
			p.abandoned = p.allocation
			p.lose(now, err)
		}
	}
	if p.pending == nil && !now.Before(p.restUntil) && p.inDoubt(now) {
		p.pending = &reallocation{attempt: attempt{request: p.relayed}, deadline: now.Add(joinTimeout)}
		if p.abandoned != nil {
			p.abandoned.Release(now)
		}
	}
	if p.pending != nil {
		p.reallocate(now)
	}
	if p.allocation == nil && now.Sub(p.lost) > relayPatience {
		return p.err
	}
	return nil
}

func (p *relayedPath) lose(now time.Time, err error) {
	p.allocation, p.lost, p.err = nil, now, err
}

func (p *relayedPath) inDoubt(now time.Time) bool {
	return p.allocation == nil || p.link.public != p.public || p.unanswered(now)
}

// unanswered reports whether the player is still sending to a host that has fallen silent.
func (p *relayedPath) unanswered(now time.Time) bool {
	return !p.firstUnanswered.IsZero() && p.lastUnanswered.Sub(p.firstUnanswered) > relaySilence && now.Sub(p.lastUnanswered) < relaySilence
}

// takeDirections starts to allocate with the lobby's new credentials.
func (p *relayedPath) takeDirections(d *directions) {
	if r := p.pending; r != nil && r.allocation == nil && p.link.usable(d.relay.Server).IsValid() {
		r.server, r.allocation = d.relay.Server, nat.NewAllocation(p.sock, d.relay, d.host.Addr())
		p.public = p.link.public
	}
}

func (p *relayedPath) reallocate(now time.Time) {
	r := p.pending
	var failure error
	if r.allocation != nil {
		r.allocation.Tick(now)
		if relayed := r.allocation.Addr(); relayed.IsValid() && !r.started {
			p.retire(now, r.server)
			r.request.relayed, r.nextAsk = relayed, now
			r.start(now)
		}
		r.puncher.Tick(now, r.allocation)
		failure = r.allocation.Err()
	}
	peer, expired := r.result()
	switch {
	case peer.IsValid() && r.allocation.Bound():
		p.server, p.allocation, p.peer, p.abandoned = r.server, r.allocation, peer, nil
		p.pending, p.firstUnanswered, p.restUntil = nil, time.Time{}, now.Add(reallocationRest)
	case failure != nil, expired, now.After(r.deadline):
		p.abandon(now, cmp.Or(failure, p.link.exhausted(), errHostSilent))
	case now.Before(r.nextAsk):
	case r.started:
		r.nextAsk = now.Add(retryInterval)
		p.link.send(now, &r.request)
	case r.allocation == nil:
		r.nextAsk = now.Add(retryInterval)
		p.link.send(now, &p.direct)
	}
}

// retire gives up the old allocation, since a relay has granted a new one.
func (p *relayedPath) retire(now time.Time, granter netip.AddrPort) {
	if p.allocation == nil {
		return
	}
	// The same relay would take this for a release of the new one. It frees the old one when its lease ends.
	if granter != p.server {
		p.allocation.Release(now)
	}
	p.lose(now, errHostSilent)
}

// abandon ends a reallocation that has failed.
func (p *relayedPath) abandon(now time.Time, cause error) {
	// While the old allocation may be alive, a release would end that one.
	if r := p.pending; r.allocation != nil && p.allocation == nil {
		p.abandoned = r.allocation
		p.abandoned.Release(now)
	}
	p.pending, p.err, p.restUntil = nil, cause, now.Add(reallocationRest)
}

func (p *relayedPath) release(now time.Time) {
	if p.pending != nil {
		p.abandon(now, nil)
	}
	if p.allocation != nil {
		p.allocation.Release(now)
	}
}
