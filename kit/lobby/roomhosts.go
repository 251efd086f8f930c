package lobby

import (
	"crypto/hmac"
	"maps"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan"
)

// minHostGrace is the least time for which a host that has expired is awaited. Its way
// back is a round of dials, which takes as long with a short heartbeat as with any other.
const minHostGrace = 15 * time.Second

// advertLag is how old the news in an advert may be when it comes. A host looks at its rooms once in
// an advertInterval and may hold the advert back for another, and the rest is for the way there and back.
const advertLag = time.Second

// A roomHost is what a node knows of a host that offers rooms.
type roomHost struct {
	advertisement
	expires time.Time
	// silent is set when it has left a request unanswered, until it is heard from again.
	silent bool
	// sent has the seats that this node has asked it for and that its advert may not show, oldest first.
	sent []*seatBatch
}

// A seatBatch counts the seats that a host was asked for within one advertInterval, less those that it refused.
type seatBatch struct {
	ends  time.Time
	seats int
}

// countSeats notes a request, and returns the batch that it is counted in.
func (h *roomHost) countSeats(now time.Time, seats int) *seatBatch {
	if len(h.sent) == 0 || !now.Before(h.sent[len(h.sent)-1].ends) {
		h.sent = append(h.sent, &seatBatch{ends: now.Add(advertInterval)})
	}
	batch := h.sent[len(h.sent)-1]
	batch.seats += seats
	return batch
}

// expectedLoad is the advert's load, raised for each whole burstShare that the advert may not show.
func (h *roomHost) expectedLoad() int {
	seats := 0
	for _, batch := range h.sent {
		seats += batch.seats
	}
	return int(h.load) + seats/burstShare*shareLoad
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
func (r roomHosts) put(m *advertisement, now, expires time.Time) {
	h := r.byKey[m.host]
	switch {
	case h == nil:
		h = new(roomHost)
	case m.stamp <= h.stamp:
		return
	default:
		r.remove(h)
	}
	unshown := slices.DeleteFunc(h.sent, func(batch *seatBatch) bool { return now.Sub(batch.ends) >= advertLag })
	*h = roomHost{advertisement: *m, expires: expires, sent: unshown}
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
