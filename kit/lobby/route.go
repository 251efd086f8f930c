package lobby

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	// reachTimeout leaves time to move to another node, and then to punch.
	reachTimeout = longDial + nat.PunchTimeout
	// maxPathsPerMember keeps one member from using up another's punches.
	maxPathsPerMember = 4
)

// Path is a way to a host.
type Path uint8

// The paths, from best to worst.
const (
	PathLAN Path = iota + 1
	PathDirect
	PathRelay
)

// String returns "lan", "direct" or "relay".
func (p Path) String() string {
	switch p {
	case PathLAN:
		return "lan"
	case PathDirect:
		return "direct"
	case PathRelay:
		return "relay"
	}
	return "none"
}

// A Route is an open path to a host, from [Join]. Connect over it at once: routers forget one that is idle.
type Route struct {
	// Game is the entry, whose Key the client must pin.
	Game Game
	Path Path
	// Missed says why each better path failed.
	Missed PathError
	// Socket reaches the host at Addr. Reading it keeps the relay and the lobby's
	// connection alive, and closing it ends the route. A client does both.
	Socket socket.Socket
	Addr   netip.AddrPort
	// Room is where [JoinOrCreate] or [Enter] has reserved a seat. It is empty after [Join].
	Room string

	member *member
}

func newRoute(j *joiner) *Route {
	m := &member{
		Socket: j.sock, link: j.link, lobbies: j.link.lobbies, private: j.config.Private, attendance: j.attendance,
		puncher: nat.Puncher{KeepAlive: true}, now: j.now,
		paths: map[nat.Token]events.SessionID{}, errands: map[nat.Token]*errand{},
	}
	if j.directions != nil {
		m.relay = j.directions.relay.Server
	}
	if j.path == PathRelay {
		m.relayed = newRelayedPath(j)
	}
	m.link.receive = m.fromLobby
	m.keepPrivate()
	route := &Route{Game: j.game.Game, Path: j.path, Socket: m, Addr: j.addr, member: m}
	if j.path != PathLAN {
		route.Missed = j.missed
	}
	return route
}

// Apply points a client's config at the route: its socket, its address, the key
// to pin, and in the user info, the ticket by which the host knows a member.
// The address names the room and the seat, if the route has them.
func (r *Route) Apply(cfg *tickwire.ClientConfig) {
	cfg.Socket, cfg.Addr, cfg.Net.ServerKey = r.Socket, r.Addr.String(), r.Game.Key
	info := map[string]string{}
	maps.Copy(info, cfg.Net.UserInfo)
	info[ticketKey] = hex.EncodeToString(r.member.attendance.ticket[:])
	cfg.Net.UserInfo = info
	if r.Room != "" {
		cfg.Addr = tickwire.JoinAddr(cfg.Addr, r.Room, r.member.seats.tokens[0])
	}
}

// Reach opens a direct path to another player, and returns the address at which
// that player's game socket receives: use the client's Transport().SendConnectionless
// and OnRaw. The packets are not encrypted. The path stays open while both play.
//
// Both must be playing on the host, each over a route. Otherwise the error is
// [ErrNotMember]; if punching fails, it is a [*PathError]. The work is done by
// the client's ticks, so call Reach from another goroutine.
func (r *Route) Reach(ctx context.Context, player events.SessionID) (netip.AddrPort, error) {
	if addr, ok := r.Members()[player]; ok {
		return addr, nil
	}
	e := &errand{reach: reach{target: player}, done: make(chan struct{})}
	rand.Read(e.token[:])
	m := r.member
	m.mu.Lock()
	m.errands[e.token] = e
	switch {
	case m.closed:
		m.finish(e, net.ErrClosed)
	case m.private || len(m.lobbies) == 0:
		m.finish(e, fmt.Errorf("%w: the route is private, or was found without one", ErrNoLobby))
	}
	m.mu.Unlock()
	select {
	case <-e.done:
		return e.addr, e.err
	case <-ctx.Done():
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.errands, e.token)
		return netip.AddrPort{}, ctx.Err()
	}
}

// Members returns the players with whom a direct path is open, whichever end asked for it.
func (r *Route) Members() map[events.SessionID]netip.AddrPort {
	m := r.member
	m.mu.Lock()
	defer m.mu.Unlock()
	members := map[events.SessionID]netip.AddrPort{}
	for token, session := range m.paths {
		if addr, _ := m.puncher.Path(token); addr.IsValid() {
			members[session] = addr
		}
	}
	return members
}

// errand is a call of Reach that waits.
type errand struct {
	reach
	nextAsk, deadline time.Time
	public            netip.AddrPort // once the lobby has told

	done chan struct{}
	addr netip.AddrPort
	err  error
}

// member is a route's socket.
type member struct {
	socket.Socket
	relay      netip.AddrPort // the join's, whose late packets are not for the game
	lobbies    []netip.AddrPort
	private    bool
	attendance attend
	seats      booking // the first is this player's
	packets    []socket.Packet

	mu      sync.Mutex
	relayed *relayedPath // nil unless the path is the relay
	link    *uplink
	puncher nat.Puncher
	paths   map[nat.Token]events.SessionID
	errands map[nat.Token]*errand
	now     time.Time
	closed  bool
}

func (m *member) Receive(now time.Time) ([]socket.Packet, bool, error) {
	packets, more, err := m.Socket.Receive(now)
	if err != nil {
		return nil, false, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now, m.packets = now, m.packets[:0]
	for _, packet := range packets {
		ok := true
		if m.relayed != nil && m.relayed.fromRelay(packet) {
			packet, ok = m.relayed.handle(now, packet)
		} else if packet.Addr == m.relay {
			continue
		}
		if ok && !m.link.take(packet) && !m.puncher.Handle(now, packet) && !isLAN(packet) {
			m.packets = append(m.packets, packet)
		}
	}
	m.link.tick(now)
	if !m.private && m.link.beatDue(now) {
		m.link.send(now, &m.attendance)
	}
	m.puncher.Tick(now, m.Socket)
	m.runErrands(now)
	if m.relayed != nil {
		err = m.relayed.tick(now)
		m.keepPrivate()
	}
	return m.packets, more, err
}

// keepPrivate lets a private route have a connection to the lobby only while it needs a new allocation.
func (m *member) keepPrivate() {
	switch {
	case !m.private:
	case m.relayed != nil && m.relayed.pending != nil:
		m.link.lobbies = m.lobbies
	default:
		m.link.close()
		m.link.lobbies = nil
	}
}

func (m *member) Send(now time.Time, packets []socket.Packet) error {
	if m.relayed == nil {
		return m.Socket.Send(now, packets)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var first error
	for i, packet := range packets {
		if packet.Addr == m.relayed.host {
			first = cmp.Or(first, m.relayed.send(now, packet.Data))
		} else {
			first = cmp.Or(first, m.Socket.Send(now, packets[i:i+1]))
		}
	}
	return first
}

func (m *member) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	for _, e := range m.errands {
		m.finish(e, net.ErrClosed)
	}
	clear(m.paths)
	if m.relayed != nil {
		m.relayed.release(m.now)
	}
	m.link.close()
	return m.Socket.Close()
}

func (m *member) fromLobby(now time.Time, received message) {
	switch received := received.(type) {
	case *punch:
		m.punch(now, received)
	case *directions:
		if m.relayed != nil {
			m.relayed.takeDirections(received)
		}
	case *refusal:
		if e := m.errands[received.token]; e != nil && received.code == refusedNoGame {
			m.finish(e, fmt.Errorf("%w: it is not listed now", ErrNotFound))
		} else if e != nil {
			m.finish(e, fmt.Errorf("%w: this player, or player %d", ErrNotMember, e.target))
		}
	}
}

func (m *member) punch(now time.Time, p *punch) {
	open := 0
	for _, session := range m.paths {
		if session == p.session {
			open++
		}
	}
	if open >= maxPathsPerMember || m.puncher.Start(now, p.token, m.link.usable(p.local), m.link.usable(p.public)) != nil {
		return
	}
	m.paths[p.token] = p.session
	if e := m.errands[p.token]; e != nil {
		e.public = p.public
	}
}

func (m *member) runErrands(now time.Time) {
	for token := range m.paths {
		if _, alive := m.puncher.Path(token); !alive {
			delete(m.paths, token)
		}
	}
	for _, e := range m.errands {
		if e.deadline.IsZero() {
			e.deadline = now.Add(reachTimeout)
		}
		addr, alive := m.puncher.Path(e.token)
		switch {
		case addr.IsValid():
			e.addr = addr
			m.finish(e, nil)
		case e.public.IsValid() && !alive:
			m.finish(e, &PathError{Direct: fmt.Errorf("%w from %s", ErrNoAnswer, e.public)})
		case !alive && now.After(e.deadline):
			absent := &PathError{Direct: fmt.Errorf("%w: player %d is not in the lobby", ErrNotTried, e.target)}
			m.finish(e, cmp.Or[error](m.link.exhausted(), absent))
		case !now.Before(e.nextAsk):
			// A node that this player has just moved to must hear who it is first.
			e.nextAsk = now.Add(retryInterval)
			m.link.send(now, &m.attendance)
			m.link.send(now, &e.reach)
		}
	}
}

func (m *member) finish(e *errand, err error) {
	e.err = err
	delete(m.errands, e.token)
	close(e.done)
}
