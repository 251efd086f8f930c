package lobby

import (
	"crypto/hmac"
	"maps"
	"time"

	"github.com/tickwire/tickwire/netchan"
)

// minHostGrace is the least time for which a host that has expired is awaited. Its way
// back is a round of dials, which takes as long with a short heartbeat as with any other.
const minHostGrace = 15 * time.Second

// A roomHost is what a node knows of a host that offers rooms.
type roomHost struct {
	advertisement
	expires time.Time
	// silent is set when it has left a request unanswered, until it is heard from again.
	silent bool
	// sent counts the seats that this node has asked it to make rooms for since its advert.
	sent int
}

// roomHosts is a node's own copy of every host's advert. Only a listed game can have one.
type roomHosts struct {
	byKey  map[netchan.PublicKey]*roomHost
	byGame map[string]map[*roomHost]struct{}
	// awaited has the games that have lost a host which did not withdraw, and until when that host may be on its way back.
	awaited map[string]time.Time
}

func newRoomHosts() roomHosts {
	return roomHosts{map[netchan.PublicKey]*roomHost{}, map[string]map[*roomHost]struct{}{}, map[string]time.Time{}}
}

// put applies an advertisement unless a newer one is known.
func (r roomHosts) put(m *advertisement, expires time.Time) {
	h := r.byKey[m.host]
	switch {
	case h == nil:
		h = new(roomHost)
	case m.stamp <= h.stamp:
		return
	default:
		r.remove(h)
	}
	*h = roomHost{advertisement: *m, expires: expires}
	if r.byGame[h.game] == nil {
		r.byGame[h.game] = map[*roomHost]struct{}{}
	}
	r.byKey[h.host], r.byGame[h.game][h] = h, struct{}{}
}

func (r roomHosts) remove(h *roomHost) {
	delete(r.byKey, h.host)
	delete(r.byGame[h.game], h)
	if len(r.byGame[h.game]) == 0 {
		delete(r.byGame, h.game)
	}
}

func (r roomHosts) expire(now time.Time, games *directory, grace time.Duration) {
	maps.DeleteFunc(r.awaited, func(_ string, until time.Time) bool { return !now.Before(until) })
	for key, h := range r.byKey {
		switch game := games.byKey[key]; {
		case game != nil && game.gone:
			r.remove(h)
		case game == nil || !now.Before(h.expires):
			r.remove(h)
			r.awaited[h.game] = now.Add(grace)
		}
	}
}

// advertise passes a host's advert to every node.
func (s *Server) advertise(c *client, m *advertise) bool {
	if !c.hosts() || s.now.Before(c.nextAdvert) {
		return false
	}
	c.nextAdvert = s.now.Add(announceInterval)
	want := newHostProof(s.config.RoomSecret, c.seat.game)
	if s.config.RoomSecret != "" && !hmac.Equal(m.proof[:], want[:]) {
		s.send(c, &refusal{code: refusedSecret})
		return false
	}
	c.offersRooms = true
	stamp := uint64(max(s.now.UnixNano(), 1))
	if h := s.roomHosts.byKey[c.seat.game]; h != nil {
		stamp = max(stamp, h.stamp+1)
	}
	s.post(everyNode, &advertisement{m.advert, c.seat.game, stamp})
	return true
}

// forwardReserve passes a request to a host of this node, within the rate at which the host may answer.
func (s *Server) forwardReserve(m *forwardedReserve) {
	switch host := s.seats[seat{game: m.host}]; {
	case host == nil || !host.offersRooms:
	case host.vouches.AllowN(s.now, 1):
		s.send(host, &m.reserve)
	default:
		s.post(everyNode, &forwardedReserved{reserved{id: m.id, create: m.create, busy: true, booking: booking{host: m.host}}})
	}
}
