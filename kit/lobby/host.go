package lobby

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	// ticketKey is where a player's ticket travels in its user info.
	ticketKey = "_lobby"
	// changeInterval is the least time between two announcements of a change.
	changeInterval = time.Second
	// defaultMaxPlayers is the default of netchan.ServerConfig.MaxPeers.
	defaultMaxPlayers = 4096
)

// HostConfig configures a [Host]. The zero value hosts on the LAN alone.
type HostConfig struct {
	// Lobbies are the nodes of one lobby, as "host" or "host:port". They are tried
	// in order, and for ever. Their names are looked up once.
	Lobbies []string
	// LobbyKey pins the lobby's key. Default: trust the key that it offers.
	LobbyKey netchan.PublicKey
	// User is the host's name in the list. Default: the game's name.
	User string
	// RoomSecret is the lobby's [ServerConfig.RoomSecret], for [Host.OfferRooms]. It is never sent.
	RoomSecret string
}

// A Host keeps a game listed, answers players on its LAN, and punches NAT holes towards remote players. It works inside
// the server's tick, and ends when the server closes.
type Host struct {
	sock       socket.Socket
	log        *slog.Logger
	roomSecret string

	// The server's hooks and its reads of the socket are on one goroutine, so these need no lock.
	server   *tickwire.Server
	tickets  map[events.SessionID]ticket
	sessions map[ticket]events.SessionID
	packets  []socket.Packet

	mu         sync.Mutex
	key        netchan.Key // zero until Announce
	game       listing
	announced  listing
	nextChange time.Time
	proof      [proofSize]byte
	listed     bool
	refused    error
	complained bool
	now        time.Time
	link       *uplink
	puncher    nat.Puncher
	lan        lanResponder
	offer      *roomOffer // nil unless it is a host of rooms
}

// NewHost opens the server's socket, unless it has one, and sets server.Socket to one that shares it with the lobby.
// Make the server from that config, and then call [Host.Announce]. The entry takes its name, map, slots and whether
// there is a password from the config. The context is for looking up the lobbies. The error for a bad setting matches
// [ErrInvalid].
func NewHost(ctx context.Context, server *tickwire.ServerConfig, cfg HostConfig) (*Host, error) {
	name := cmp.Or(server.Name, "Tickwire server")
	game := Game{
		Name: name, User: cmp.Or(cfg.User, name), Map: server.Map,
		MaxPlayers: cmp.Or(server.Net.MaxPeers, defaultMaxPlayers),
		Password:   server.Net.Password != "" && server.Net.Password != "none",
	}
	if server.AllowOtherBuilds {
		game.Schema = AnySchema
	}
	if err := checkTexts(game.Name, game.User, game.Map); err != nil {
		return nil, err
	}
	lobbies, err := resolve(ctx, cfg.Lobbies)
	if err != nil {
		return nil, err
	}
	sock := server.Socket
	if sock == nil {
		sock, err = socket.Listen(cmp.Or(server.Addr, tickwire.DefaultAddr))
		if err != nil {
			return nil, err
		}
	}
	h := &Host{
		sock: sock, log: cmp.Or(server.Logger, slog.Default()), roomSecret: cfg.RoomSecret,
		tickets: map[events.SessionID]ticket{}, sessions: map[ticket]events.SessionID{},
		game: listing{game, sock.LocalAddr().Port()},
		link: newUplink(sock, lobbies, cfg.LobbyKey),
		lan:  lanResponder{sock: sock, limit: rate.NewLimiter(lanRate, lanRate)},
	}
	h.link.receive = h.fromLobby
	if server.Socket == nil && sock.LocalAddr().Addr().IsLoopback() && len(lobbies) > 0 && !h.link.onLoopback() {
		return nil, errors.Join(sock.Close(), fmt.Errorf(
			"%w: a server on %s can't reach a lobby elsewhere; listen on 0.0.0.0", ErrInvalid, sock.LocalAddr()))
	}
	server.Socket = hostSocket{sock, h}
	return h, nil
}

// Announce starts to list the server that was made from the host's config. Call
// it once, before the server runs or from its goroutine.
func (h *Host) Announce(srv *tickwire.Server) {
	h.mu.Lock()
	h.server, h.key = srv, srv.Transport().Key()
	h.game.Key, h.game.Schema = h.key.Public(), cmp.Or(h.game.Schema, srv.Schema().Hash())
	h.mu.Unlock()
	for session := range srv.Sessions() {
		h.join(session)
	}
	srv.OnJoin(h.join)
	srv.OnLeave(func(session *tickwire.Session, _ error) {
		if t := h.tickets[session.ID()]; h.sessions[t] == session.ID() {
			delete(h.sessions, t)
		}
		delete(h.tickets, session.ID())
	})
}

// join gives a player who came by address the zero ticket, which counts as a player and not as a member.
func (h *Host) join(session *tickwire.Session) {
	var t ticket
	if raw, err := hex.DecodeString(session.Conn().UserInfo()[ticketKey]); err == nil && len(raw) == len(t) {
		t = ticket(raw)
		h.sessions[t] = session.ID()
	}
	h.tickets[session.ID()] = t
}

// Rename changes the name and the map that the entry shows. The error is [ErrInvalid].
func (h *Host) Rename(name, mapName string) error {
	if err := checkTexts(name, mapName); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.game.Name, h.game.Map = name, mapName
	return nil
}

// Listed returns the public address under which the game is listed. While it is
// not, the error is [ErrNoLobby] or [ErrFull], with the reason, which may match [ErrVersion].
// It is [ErrSecret] if the lobby lists the host, and refuses its rooms.
func (h *Host) Listed() (netip.AddrPort, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.listed && h.offer != nil && h.offer.refused {
		return netip.AddrPort{}, ErrSecret
	}
	if h.listed {
		return h.link.public, nil
	}
	return netip.AddrPort{}, cmp.Or(h.refused, h.link.exhausted(), fmt.Errorf("%w yet", ErrNoLobby))
}

// filter takes the lobby's, the LAN's and the punches' packets, and leaves the game's.
func (h *Host) filter(now time.Time, packets []socket.Packet) []socket.Packet {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.game.Key == (netchan.PublicKey{}) {
		return packets
	}
	h.now, h.packets = now, h.packets[:0]
	if h.offer == nil {
		h.game.Players = len(h.tickets)
	}
	for _, packet := range packets {
		switch {
		case h.link.take(packet), h.puncher.Handle(now, packet):
		case isLAN(packet):
			h.lan.answer(now, packet, h.game, h.key)
		default:
			h.packets = append(h.packets, packet)
		}
	}
	h.link.tick(now)
	h.beat(now)
	if h.offer != nil {
		h.offer.flush(now, h.link, h.listed)
	}
	h.puncher.Tick(now, h.sock)
	return h.packets
}

func (h *Host) beat(now time.Time) {
	if !h.link.connected {
		h.listed, h.proof, h.refused = false, [proofSize]byte{}, nil
		if h.offer != nil {
			h.offer.refused = false
		}
		h.complain(h.link.exhausted())
		return
	}
	if h.game != h.announced && !now.Before(h.nextChange) {
		h.link.nextBeat, h.nextChange = now, now.Add(changeInterval)
	}
	if h.link.beatDue(now) {
		h.announced = h.game
		h.link.send(now, &announce{h.game, h.proof})
	}
}

func (h *Host) complain(err error) {
	if err != nil && !h.complained {
		h.complained = true
		h.log.Warn("the game is not listed; still trying", "reason", err)
	}
}

func (h *Host) fromLobby(now time.Time, m message) {
	switch m := m.(type) {
	case *challenge:
		if h.proof != [proofSize]byte{} {
			return
		}
		if answer, err := h.key.Prove(nil, m.message[:], ownerPurpose(h.link.client.ServerKey())); err == nil {
			h.proof, h.link.nextBeat = [proofSize]byte(answer), now
		}
	case *listed:
		if !h.listed {
			h.log.Info("the game is listed", "lobby", h.link.lobbies[h.link.current], "public", m.public)
		}
		h.listed, h.refused, h.complained = true, nil, false
		if h.offer != nil {
			h.offer.isDue = true
		}
	case *reserve:
		if h.offer != nil {
			h.offer.enqueue(now, m)
		}
	case *refusal:
		if m.code == refusedSecret {
			h.roomsRefused()
			return
		}
		h.listed, h.refused, h.link.nextBeat = false, ErrFull, now.Add(h.link.heartbeat)
		h.complain(ErrFull)
	case *punch:
		_ = h.puncher.Start(now, m.token, h.link.usable(m.public)) // when it is busy, the joiner asks again
	case *vouch:
		h.link.send(now, h.judge(m))
	}
}

func (h *Host) judge(question *vouch) *verdict {
	answer := &verdict{vouch: *question}
	session, known := h.sessions[question.asker]
	if !known || !h.playing(session) {
		return answer
	}
	answer.askerSession = session
	if session != question.target && h.playing(question.target) {
		answer.targetTicket = h.tickets[question.target]
	}
	return answer
}

// playing tells a member from someone who has only connected, and has yet to log in.
func (h *Host) playing(id events.SessionID) bool {
	session := h.server.Session(id)
	return session != nil && session.Playing()
}

// hostSocket is what the server is given. Sending costs it nothing extra.
type hostSocket struct {
	socket.Socket
	host *Host
}

func (s hostSocket) Receive(now time.Time) ([]socket.Packet, bool, error) {
	packets, more, err := s.Socket.Receive(now)
	if err != nil {
		return nil, false, err
	}
	return s.host.filter(now, packets), more, nil
}

func (s hostSocket) Close() error {
	h := s.host
	h.mu.Lock()
	defer h.mu.Unlock()
	// Nothing repeats these. If both are lost, the entry expires.
	h.link.send(h.now, &withdraw{})
	h.link.send(h.now, &withdraw{})
	h.link.close()
	h.listed = false
	return s.Socket.Close()
}
