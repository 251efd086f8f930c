package lobby

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

// The three paths are tried together. A worse one that works is taken only when
// the better ones have had this long.
const (
	// The LAN gets longer if the host has the joiner's own public address.
	lanGrace, sameRouterGrace = 100 * time.Millisecond, time.Second
	directGrace               = 1500 * time.Millisecond
	// relayDelay spares the relay those who don't need it.
	relayDelay = 750 * time.Millisecond
	// joinTimeout ends a search in which a lobby answers, but never to the point.
	joinTimeout = 20 * time.Second
)

// Join finds the one game that matches, and a path to its host: on the LAN, or
// else direct, or else through the lobby's relay. With no lobby it looks on the LAN alone.
//
// The error is the context's, [ErrInvalid], [ErrNoLobby], [ErrVersion],
// [ErrNotFound], [ErrAmbiguous], or a [*PathError] that says why each path failed.
func Join(ctx context.Context, cfg Config, filter Filter) (*Route, error) {
	v, err := newVisit(ctx, cfg, filter)
	if err != nil {
		return nil, err
	}
	return v.join(ctx, filter)
}

// join ends the visit: it becomes a route, or is closed.
func (v *visit) join(ctx context.Context, filter Filter) (*Route, error) {
	game, err := v.choose(ctx, filter)
	if err != nil {
		v.close()
		return nil, err
	}
	j := newJoiner(v, game)
	err = v.await(ctx, j)
	if err != nil || j.path != PathRelay {
		j.release()
	}
	if err != nil {
		v.close()
		return nil, err
	}
	return newRoute(j), nil
}

func (v *visit) choose(ctx context.Context, filter Filter) (listing, error) {
	var games []listing
	var err error
	if len(v.link.lobbies) == 0 {
		games, err = v.browse(ctx, filter)
	} else {
		p := &pager{link: v.link, request: list{filter: filter}}
		for err == nil && !p.end && len(games) < 2 {
			err = v.await(ctx, p)
			games, p.games = append(games, p.games...), nil
		}
	}
	switch {
	case err != nil:
		return listing{}, err
	case len(games) == 0:
		return listing{}, fmt.Errorf("%w: %s", ErrNotFound, filter)
	case len(games) > 1:
		return listing{}, fmt.Errorf("%w %s: %q has one at %s, and %q at %s",
			ErrAmbiguous, filter, games[0].User, games[0].Addr, games[1].User, games[1].Addr)
	}
	return games[0], nil
}

// attempt is a punch towards the host, direct or through the relay.
type attempt struct {
	request connect
	puncher nat.Puncher
	started bool
}

func newAttempt(game netchan.PublicKey) attempt {
	a := attempt{request: connect{game: game}}
	rand.Read(a.request.token[:])
	return a
}

func (a *attempt) start(now time.Time, candidates ...netip.AddrPort) {
	a.started = true
	_ = a.puncher.Start(now, a.request.token, candidates...) // it is the only one
}

func (a *attempt) result() (addr netip.AddrPort, expired bool) {
	addr, alive := a.puncher.Path(a.request.token)
	return addr, a.started && !alive
}

type joiner struct {
	*visit
	game       listing
	attendance attend

	lan           lanSearch
	direct, relay attempt
	directions    *directions
	allocation    *nat.Allocation

	now, began, directed, nextAsk time.Time
	gone                          bool
	missed                        PathError

	path Path
	addr netip.AddrPort
}

func newJoiner(v *visit, game listing) *joiner {
	j := &joiner{visit: v, game: game, direct: newAttempt(game.Key), relay: newAttempt(game.Key)}
	j.lan = lanSearch{
		sock: v.sock, game: game.Game, targets: v.lanTargets(game.port),
		challenges: map[netip.AddrPort]*netchan.KeyChallenge{},
	}
	j.attendance.game, j.attendance.local = game.Key, localAddr(v.sock)
	rand.Read(j.attendance.ticket[:])
	if len(v.link.lobbies) == 0 {
		j.missed.Direct = fmt.Errorf("%w: there is no lobby", ErrNotTried)
		j.missed.Relay = j.missed.Direct
	}
	return j
}

// localAddr guesses a socket's address on its LAN.
func localAddr(sock socket.Socket) netip.AddrPort {
	local := sock.LocalAddr()
	if !local.Addr().IsUnspecified() {
		return local
	}
	subnets, _ := nat.Subnets() // then there is no LAN
	for _, subnet := range subnets {
		if subnet.Addr().IsPrivate() {
			return netip.AddrPortFrom(subnet.Addr(), local.Port())
		}
	}
	return netip.AddrPort{}
}

func (j *joiner) fromLobby(now time.Time, m message) {
	switch m := m.(type) {
	case *directions:
		if j.directions == nil {
			j.directions, j.directed = m, now
			j.direct.start(now, j.link.usable(m.host))
		}
	case *refusal:
		if m.code == refusedRelay {
			j.missed.Relay = fmt.Errorf("%w: the lobby does not know %s as its relay", ErrNotTried, j.relay.request.relayed.Addr())
		}
		j.gone = j.gone || m.code == refusedNoGame
	}
}

func (j *joiner) fromOther(now time.Time, packet socket.Packet) {
	switch {
	case isLAN(packet):
		j.lan.handle(now, packet)
	case j.direct.puncher.Handle(now, packet):
	case j.allocation != nil:
		if inner, ok := j.allocation.Handle(now, packet); ok {
			j.relay.puncher.Handle(now, inner)
		}
	}
}

func (j *joiner) advance(now time.Time) (bool, error) {
	j.now = now
	if j.began.IsZero() {
		j.began = now
	}
	j.lan.tick(now)
	j.direct.puncher.Tick(now, j.sock)
	j.advanceRelay(now)
	if !now.Before(j.nextAsk) {
		// Asking goes on after the answer, which does not show that the host was told.
		j.nextAsk = now.Add(retryInterval)
		j.link.send(now, &j.direct.request)
		if j.relay.started && j.missed.Relay == nil {
			j.link.send(now, &j.relay.request)
		}
	}
	return j.decide(now)
}

func (j *joiner) advanceRelay(now time.Time) {
	if j.directions == nil || j.missed.Relay != nil {
		return
	}
	if j.allocation == nil {
		if !j.link.usable(j.directions.relay.Server).IsValid() {
			j.missed.Relay = fmt.Errorf("%w: the lobby has no relay", ErrNotTried)
			return
		}
		if direct, _ := j.direct.result(); direct.IsValid() || now.Sub(j.directed) < relayDelay {
			return
		}
		j.allocation = nat.NewAllocation(j.sock, j.directions.relay, j.directions.host.Addr())
	}
	j.allocation.Tick(now)
	if relayed := j.allocation.Addr(); relayed.IsValid() && !j.relay.started {
		// Only the host's own probes can show which port its router picks for the relay.
		j.relay.request.relayed, j.nextAsk = relayed, now
		j.relay.start(now)
	}
	j.relay.puncher.Tick(now, j.allocation)
	j.missed.Relay = j.allocation.Err()
	if _, expired := j.relay.result(); expired {
		j.missed.Relay = fmt.Errorf("%w from the host at %s", ErrNoAnswer, j.relay.request.relayed)
	}
}

func (j *joiner) decide(now time.Time) (bool, error) {
	if j.lan.found.IsValid() {
		j.path, j.addr = PathLAN, j.lan.found
		return true, nil
	}
	if now.Sub(j.began) < j.lanGrace() {
		return false, nil
	}
	direct, expired := j.direct.result()
	relayed, _ := j.relay.result()
	switch {
	case direct.IsValid():
		j.path, j.addr, j.missed = PathDirect, direct, PathError{LAN: j.lanFailure()}
	// Without its channel, the relay's framing would take a full packet past IPv6's minimum MTU.
	case relayed.IsValid() && j.allocation.Bound() && now.Sub(j.directed) >= directGrace:
		j.path, j.addr, j.missed = PathRelay, relayed, PathError{LAN: j.lanFailure(), Direct: j.directFailure()}
	case j.gone:
		return false, fmt.Errorf("%w: %q has just ended", ErrNotFound, j.game.Name)
	case j.directions == nil && j.link.exhausted() != nil:
		return false, j.link.exhausted()
	case (expired || j.missed.Direct != nil) && j.missed.Relay != nil, now.Sub(j.began) > joinTimeout:
		missed := PathError{j.lanFailure(), j.directFailure(), j.missed.Relay}
		if missed.Relay == nil {
			missed.Relay = ErrNoAnswer
		}
		return false, &missed
	}
	return j.path != 0, nil
}

func (j *joiner) lanGrace() time.Duration {
	switch {
	case len(j.lan.targets) == 0:
		return 0
	case len(j.link.lobbies) == 0 || j.link.public.Addr() == j.game.Addr.Addr():
		return sameRouterGrace
	}
	return lanGrace
}

func (j *joiner) lanFailure() error {
	switch {
	case len(j.lan.targets) == 0 && j.link.onLoopback():
		return fmt.Errorf("%w: the lobby is on loopback", ErrNotTried)
	case len(j.lan.targets) == 0:
		return fmt.Errorf("%w: no interface can broadcast", ErrNotTried)
	case len(j.lan.challenges) > 0:
		return fmt.Errorf("%w that proved the host's key", ErrNoAnswer)
	}
	return fmt.Errorf("%w from %q", ErrNoAnswer, j.game.User)
}

func (j *joiner) directFailure() error {
	if j.missed.Direct != nil {
		return j.missed.Direct
	}
	return fmt.Errorf("%w from %s", ErrNoAnswer, j.game.Addr)
}

func (j *joiner) release() {
	if j.allocation != nil {
		j.allocation.Release(j.now)
		j.allocation = nil
	}
}
