package lobby

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	// browseTime is how long [Browse] collects answers, and maxBrowsed how many.
	browseTime = 3 * retryInterval
	maxBrowsed = 4096
	// listRetry is how long an answer may take. It is longer than other retries since a repeat discards the last answer.
	listRetry = time.Second
)

// Config tells [List], [Browse] and [Join] where to look. The zero value looks on the LAN.
type Config struct {
	// Lobbies are the nodes of one lobby, as "host" or "host:port". They are tried in order.
	Lobbies []string
	// LobbyKey pins the lobby's key. Default: trust the key that it offers.
	LobbyKey netchan.PublicKey
	// Socket is used in place of a new UDP socket. The call takes ownership of it, even if it fails.
	Socket socket.Socket
	// LAN is where to ask for games nearby. Default: the broadcast address of each
	// interface, at the game's port or at 27015 to 27019; but nowhere if the lobby is on loopback.
	LAN []netip.AddrPort
	// Private leaves the lobby once [Join] has found the host. Other players then
	// can't learn this one's address, and [Route.Reach] fails.
	Private bool
}

// visit is the socket and the lobby connection of one call.
type visit struct {
	config Config
	sock   socket.Socket
	link   *uplink
}

func newVisit(ctx context.Context, cfg Config, filter Filter) (*visit, error) {
	lobbies, err := resolve(ctx, cfg.Lobbies)
	err = cmp.Or(filter.check(), err)
	if err != nil {
		if cfg.Socket != nil {
			err = errors.Join(err, cfg.Socket.Close())
		}
		return nil, err
	}
	sock := cfg.Socket
	if sock == nil {
		sock, err = socket.Open(widest(slices.Concat(lobbies, cfg.LAN)))
		if err != nil {
			return nil, err
		}
	}
	return &visit{cfg, sock, newUplink(sock, lobbies, cfg.LobbyKey)}, nil
}

// widest returns an address such that a socket which can reach it can reach them all.
func widest(addrs []netip.AddrPort) netip.AddrPort {
	if len(addrs) == 0 {
		return netip.AddrPortFrom(netip.IPv4Unspecified(), 0)
	}
	chosen := addrs[0]
	for _, addr := range addrs {
		if addr.Addr().Is4() != addrs[0].Addr().Is4() {
			return netip.AddrPortFrom(netip.IPv6Unspecified(), 0)
		}
		if !addr.Addr().IsLoopback() {
			chosen = addr
		}
	}
	return chosen
}

func (v *visit) close() {
	v.link.close()
	_ = v.sock.Close() // nothing is buffered
}

// lanTargets returns where to ask for a game at a port, which is 0 if unknown.
func (v *visit) lanTargets(port uint16) []netip.AddrPort {
	if len(v.config.LAN) > 0 || v.link.onLoopback() {
		return v.config.LAN
	}
	return broadcasts(v.sock, port)
}

// A task is the core of a call. It is handed the time and what has come, and reports when it is done.
type task interface {
	fromLobby(now time.Time, m message)
	fromOther(now time.Time, packet socket.Packet)
	advance(now time.Time) (done bool, err error)
}

// step reads the socket once, and advances a task.
func (v *visit) step(now time.Time, t task) (done, more bool, err error) {
	packets, more, err := v.sock.Receive(now)
	if err != nil {
		return false, false, err
	}
	for _, packet := range packets {
		if !v.link.take(packet) {
			t.fromOther(now, packet)
		}
	}
	v.link.receive = t.fromLobby
	v.link.tick(now)
	done, err = t.advance(now)
	return done, more, err
}

// await is the one place where a call reads the clock.
func (v *visit) await(ctx context.Context, t task) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		done, more, err := v.step(time.Now(), t)
		if done || err != nil {
			return err
		}
		if !more {
			select {
			case <-ctx.Done():
			case <-ticker.C:
			}
		}
	}
	return ctx.Err()
}

// List yields the games in a lobby that match, in order of name. It fetches them a batch at a time, as the loop asks
// for them, and moves to the next node if one fails. A game that stays listed under the same name is yielded exactly
// once. An error is the last thing yielded.
func List(ctx context.Context, cfg Config, filter Filter) iter.Seq2[Game, error] {
	return func(yield func(Game, error) bool) {
		v, err := newVisit(ctx, cfg, filter)
		if err != nil {
			yield(Game{}, err)
			return
		}
		defer v.close()
		if len(cfg.Lobbies) == 0 {
			yield(Game{}, fmt.Errorf("%w: List needs a lobby; Browse looks on the LAN", ErrInvalid))
			return
		}
		p := &pager{link: v.link, request: list{filter: filter}}
		for !p.end {
			p.games = p.games[:0]
			if err := v.await(ctx, p); err != nil {
				yield(Game{}, err)
				return
			}
			for _, game := range p.games {
				if !yield(game.Game, nil) {
					return
				}
			}
		}
	}
}

// pager is done whenever it has games, or has come to the end.
type pager struct {
	link     *uplink
	request  list
	expected uint8
	nextAsk  time.Time
	games    []listing
	end      bool
}

func (*pager) fromOther(time.Time, socket.Packet) {}

func (p *pager) fromLobby(now time.Time, m message) {
	answer, ok := m.(*page)
	if !ok || answer.id != p.request.id || p.end {
		return
	}
	inTurn := answer.index == p.expected
	if inTurn {
		p.games, p.request.after, p.end = append(p.games, answer.games...), answer.next, answer.end
		p.expected++
	}
	if answer.last || !inTurn {
		p.nextAsk = now
	}
}

func (p *pager) advance(now time.Time) (bool, error) {
	if p.end || len(p.games) > 0 {
		return true, nil
	}
	if !p.link.connected {
		p.nextAsk = now
	} else if !now.Before(p.nextAsk) {
		p.request.id++
		p.expected, p.nextAsk = 0, now.Add(min(listRetry, p.link.heartbeat))
		p.link.send(now, &p.request)
	}
	return false, p.link.exhausted()
}

// Browse returns the games on the LAN that match, in order of name. It needs no
// lobby, and takes under a second. Their keys are only claims until [Join] has checked them.
// If it finds none, and a host of another version has answered, the error is [ErrVersion].
func Browse(ctx context.Context, cfg Config, filter Filter) ([]Game, error) {
	v, err := newVisit(ctx, cfg, filter)
	if err != nil {
		return nil, err
	}
	defer v.close()
	found, err := v.browse(ctx, filter)
	games := make([]Game, len(found))
	for i, game := range found {
		games[i] = game.Game
	}
	return games, err
}

func (v *visit) browse(ctx context.Context, filter Filter) ([]listing, error) {
	b := &browser{sock: v.sock, targets: v.lanTargets(0), match: filter.matcher(), found: map[place]listing{}}
	v.link.lobbies = nil
	if err := v.await(ctx, b); err != nil {
		return nil, err
	}
	if len(b.found) == 0 {
		return nil, b.mismatch
	}
	return slices.SortedFunc(maps.Values(b.found), func(a, b listing) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), a.Addr.Compare(b.Addr))
	}), nil
}

type browser struct {
	sock         socket.Socket
	targets      []netip.AddrPort
	match        matcher
	nextAsk, end time.Time
	found        map[place]listing // a host with two interfaces answers twice
	mismatch     error
}

func (*browser) fromLobby(time.Time, message) {}

func (b *browser) fromOther(_ time.Time, packet socket.Packet) {
	if version, other := otherVersion(lanHeader, packet.Data); other {
		b.mismatch = fmt.Errorf("%w: this build speaks version %d, and the host at %s version %d",
			ErrVersion, protocolVersion, packet.Addr, version)
	}
	m, ok := unframe(lanHeader, packet.Data, onLAN).(*offer)
	if ok && len(b.found) < maxBrowsed && b.match.matches(&m.Game, m.searchText()) {
		m.Addr, m.port = packet.Addr, packet.Addr.Port()
		b.found[m.place()] = m.listing
	}
}

func (b *browser) advance(now time.Time) (bool, error) {
	if b.end.IsZero() {
		b.end = now.Add(browseTime)
	}
	if len(b.targets) == 0 || !now.Before(b.end) {
		return true, nil
	}
	if !now.Before(b.nextAsk) {
		b.nextAsk = now.Add(retryInterval)
		for _, target := range b.targets {
			sendLAN(now, b.sock, target, &ask{b.match.User})
		}
	}
	return false, nil
}
