package lobby

import (
	"encoding/hex"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/nat"
)

const (
	// credentialLife is how long a player has to begin to use the relay.
	credentialLife = 2 * time.Minute
	// announceInterval bounds the work that one host can make for every node.
	announceInterval = 100 * time.Millisecond
)

// client is a lobby's end of a connection.
type client struct {
	peer    *netchan.Peer
	limit   *rate.Limiter
	toFlush bool

	seat         seat // zero until it is a proven host, or a player
	local        netip.AddrPort
	nextAnnounce time.Time
	vouches      *rate.Limiter // nil unless it is a proven host

	offersRooms bool
	nextAdvert  time.Time
	search      *search // its latest, or nil

	// A connection may claim one key, so it costs the lobby one key exchange for that.
	claim     netchan.PublicKey
	challenge *netchan.KeyChallenge
	// It may start one direct punch and one relayed, so it can't keep a host busy.
	direct, relayed nat.Token
}

func (c *client) hosts() bool { return c.seat != seat{} && c.seat.ticket == ticket{} }

func (s *Server) serve(c *client, m message) {
	ok := false
	switch m := m.(type) {
	case *announce:
		ok = s.announce(c, m)
	case *withdraw:
		if e := s.games.find(c.seat.game); e != nil && c.hosts() {
			s.publish(e.listing, true)
		}
		ok = c.hosts()
	case *list:
		ok = s.scanned < scanBudget
		if ok {
			s.scanned += s.games.answer(m, func(p *page) { s.send(c, p) })
		}
	case *attend:
		ok = s.attend(c, m)
	case *connect:
		ok = s.connect(c, m)
	case *reach:
		ok = s.strangers.mayAsk(s.now, c)
		if ok {
			s.reach(c, m)
		}
	case *verdict:
		ok = c.hosts()
		if ok {
			s.post(everyNode, &ruling{c.seat.game, *m})
		}
	case *advertise:
		ok = s.advertise(c, m)
	case *findSeats:
		ok = s.findSeats(c, m)
	case *reserved:
		ok = c.offersRooms
		if ok {
			m.host = c.seat.game
			s.post(everyNode, &forwardedReserved{*m})
		}
	}
	if !ok {
		s.dropped++
	}
}

func (s *Server) announce(c *client, m *announce) bool {
	if m.Key == (netchan.PublicKey{}) {
		return false
	}
	if c.claim == (netchan.PublicKey{}) {
		c.claim = m.Key
		c.challenge, _ = netchan.NewKeyChallenge(nil, m.Key, ownerPurpose(s.Key().Public())) // nil for what is no key
	}
	if m.Key != c.claim || c.challenge == nil || s.now.Before(c.nextAnnounce) {
		return false
	}
	if !c.hosts() {
		if m.proof == [proofSize]byte{} {
			s.send(c, &challenge{[proofSize]byte(c.challenge.Message())})
			return true
		}
		if !c.challenge.Verify(m.proof[:]) {
			c.challenge = nil
			return false
		}
		c.limit = rate.NewLimiter(hostFactor*requestRate, hostFactor*requestBurst)
		c.vouches = rate.NewLimiter(vouchFactor*requestRate, vouchFactor*requestBurst)
	}
	s.take(c, seat{game: m.Key})
	m.Addr, c.nextAnnounce = c.peer.Addr(), s.now.Add(announceInterval)
	if s.publish(m.listing, false) {
		s.send(c, &listed{m.Addr})
	} else {
		s.send(c, &refusal{code: refusedFull})
	}
	return true
}

func (s *Server) attend(c *client, m *attend) bool {
	if m.ticket == (ticket{}) || c.hosts() {
		return false
	}
	s.take(c, m.seat)
	if m.local.Addr().IsPrivate() {
		c.local = m.local
	}
	s.send(c, &listed{c.peer.Addr()})
	return true
}

// take seats a client, in place of any earlier connection of the same host or player.
func (s *Server) take(c *client, place seat) {
	s.unseat(c)
	c.seat, s.seats[place] = place, c
	c.peer.MarkJoined()
}

func (s *Server) unseat(c *client) {
	if s.seats[c.seat] == c {
		delete(s.seats, c.seat)
	}
}

func (s *Server) connect(c *client, m *connect) bool {
	token, from := &c.direct, c.peer.Addr()
	if m.relayed.IsValid() {
		token, from = &c.relayed, m.relayed
	}
	if m.token == (nat.Token{}) || !allows(*token, m.token) {
		return false
	}
	*token = m.token
	game := s.games.find(m.game)
	switch {
	case game == nil:
		s.send(c, &refusal{m.token, refusedNoGame})
	case m.relayed.IsValid() && m.relayed.Addr() != s.config.Relay.Addr():
		// Nobody has challenged this address, so it could be anyone's.
		s.send(c, &refusal{m.token, refusedRelay})
	default:
		s.post(game.node, &summons{seat{game: m.game}, punch{token: m.token, public: from}})
		s.send(c, &directions{game.Addr, s.credentials(c.peer.Addr().Addr())})
	}
	return true
}

// source returns what a quota counts as one address: an IPv4 address, or an IPv6 /64.
func source(ip netip.Addr) string {
	raw := ip.AsSlice()
	return hex.EncodeToString(raw[:min(len(raw), 8)])
}

// credentials name the source as the user, since a relay keeps its quotas by user.
func (s *Server) credentials(ip netip.Addr) nat.Credentials {
	if !s.config.Relay.IsValid() {
		return nat.Credentials{}
	}
	return nat.NewCredentials(s.config.Relay, s.config.RelaySecret, source(ip), s.now.Add(credentialLife))
}

func (s *Server) reach(c *client, m *reach) {
	game := s.games.find(c.seat.game)
	switch {
	case c.seat.ticket == ticket{}:
		s.send(c, &refusal{m.token, refusedStranger})
	case game == nil:
		s.send(c, &refusal{m.token, refusedNoGame})
	default:
		s.post(game.node, &inquiry{c.seat.game, vouch{*m, c.seat.ticket}})
	}
}
