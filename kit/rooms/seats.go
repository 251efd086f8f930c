package rooms

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan"
)

// This file keeps a room's seats, and reserves them.

// tokenBytes is the randomness in a seat's token.
const tokenBytes = 12

// A seat is reserved, or has a client, or both while the client that claimed it has yet to join.
type seat struct {
	token   string // empty once it has been used, has expired or was released
	expires time.Duration
	kept    bool // the token is for after the present client has left; see [Room.KeepSeat]
	// outlastsDrain is set unless a drain cancels the reservation.
	outlastsDrain bool
	// expected is the token by which the room's server expects the client during a drain. It is empty for a kept seat.
	expected []byte
	// occupants has a second entry while a client that has come back waits to replace its old connection.
	occupants []*occupant
}

// A Reservation asks for seats in one room.
type Reservation struct {
	// Room names the room. Its other fields matter only if the room is made.
	Room Spec
	// Create makes the room if there is none of that name.
	Create bool
	// Seats is how many to reserve. Default 1.
	Seats int
	// Hold is how long the seats stay reserved if no client claims them. Default 15 s; at most [MaxHold].
	Hold time.Duration
	// CancelOnDrain frees the seats if the host or the room starts to drain. It is for clients that then look for another
	// host, as those of a lobby do. Default: a drain waits for the clients until the Hold is over, and lets them in.
	CancelOnDrain bool
}

// Reserve keeps seats in a room, all of them or none, and returns a token for each. Nobody else can take those seats,
// and the room is not closed as empty meanwhile. A token admits one client, once; the room's password and Admit still
// apply.
//
// It does not wait for a new room to open. If that fails, its clients are refused with [ErrNoRoom]. The error matches
// [netchan.ErrServerFull], [netchan.ErrDraining], [ErrTooManyRooms], [ErrNoRoom] or [ErrInvalid], and then nothing has changed.
func (h *Host) Reserve(want Reservation) (tokens []string, err error) {
	want.Seats = cmp.Or(want.Seats, 1)
	spec, err := want.Room.resolved(h.cfg.Seats)
	switch {
	case err != nil:
		return nil, err
	case want.Seats < 1 || want.Seats > MaxSeats:
		return nil, fmt.Errorf("%w: a reservation of %d seats; want 1 to %d", ErrInvalid, want.Seats, MaxSeats)
	case want.Hold < 0 || want.Hold > MaxHold:
		return nil, fmt.Errorf("%w: Hold is %v; want up to %v", ErrInvalid, want.Hold, MaxHold)
	}
	tokens, err = h.newTokens(want.Seats)
	if err != nil {
		return nil, err
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	r, free := h.byName[spec.Name], spec.Seats
	if r != nil {
		free = r.spec.Seats - len(r.seats)
	}
	switch {
	case h.draining || r != nil && (r.isDraining() || r.isStalled()):
		return nil, fmt.Errorf("room %q: %w", spec.Name, netchan.ErrDraining)
	case r == nil && !want.Create:
		return nil, fmt.Errorf("%w: %q", ErrNoRoom, spec.Name)
	case free < want.Seats:
		return nil, fmt.Errorf("room %q has %d free seats, and %d are wanted: %w", spec.Name, free, want.Seats, netchan.ErrServerFull)
	case r == nil:
		r, err = h.add(spec)
		if err != nil {
			return nil, err
		}
	}
	for _, token := range tokens {
		s := &seat{token: token, expires: h.clock + cmp.Or(want.Hold, defaultHold), outlastsDrain: !want.CancelOnDrain}
		if s.outlastsDrain {
			s.expected = []byte(token)
		}
		r.seats = append(r.seats, s)
		r.expect(s, s.expires-h.clock)
	}
	return tokens, nil
}

// expect tells the room's server, once there is one, how much longer to expect the client that a seat is for.
func (r *Room) expect(s *seat, within time.Duration) {
	if r.server != nil && len(s.expected) > 0 {
		r.server.Expect(s.expected, within)
	}
}

// awaitsClient reports whether a seat is reserved that outlasts a drain.
func (r *Room) awaitsClient() bool {
	return slices.ContainsFunc(r.seats, func(s *seat) bool { return s.outlastsDrain && s.token != "" })
}

func (h *Host) newTokens(count int) ([]string, error) {
	random := make([]byte, count*tokenBytes)
	if _, err := io.ReadFull(cmp.Or(h.cfg.Server.Net.Rand, rand.Reader), random); err != nil {
		return nil, fmt.Errorf("make the tokens of seats: %w", err)
	}
	var tokens []string
	for token := range slices.Chunk(random, tokenBytes) {
		tokens = append(tokens, base64.RawURLEncoding.EncodeToString(token))
	}
	return tokens, nil
}

// Release frees reserved seats of a room before they expire. A client that has already claimed one stays. Unknown tokens are ignored.
func (h *Host) Release(room string, tokens ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if r := h.byName[room]; r != nil {
		for _, token := range tokens {
			if s := r.seatOf(token); s != nil {
				s.token = ""
			}
		}
		r.dropFreeSeats()
	}
}

// KeepSeat keeps a session's seat reserved after the session leaves, and returns the token that claims it again. The
// token is like one from [Host.Reserve], with hold as [Reservation.Hold], but the room need have no free seat. Call it
// from the room's tick. A room that drains keeps the seat too, but admits the client again only if it returns from a
// trip; see [tickwire.Server.Expect].
//
// The error matches [ErrInvalid], for a bad hold or a session that is not in this room.
func (r *Room) KeepSeat(session *tickwire.Session, hold time.Duration) (token string, err error) {
	if hold < 0 || hold > MaxHold {
		return "", fmt.Errorf("%w: the hold is %v; want up to %v", ErrInvalid, hold, MaxHold)
	}
	h := r.host
	tokens, err := h.newTokens(1)
	if err != nil {
		return "", err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range r.seats {
		for _, o := range s.occupants {
			if session != nil && o.route != nil && o.route.Peer() == session.Conn() {
				s.token, s.expires, s.kept, s.outlastsDrain = tokens[0], h.clock+cmp.Or(hold, defaultHold), true, true
				return s.token, nil
			}
		}
	}
	return "", fmt.Errorf("%w: the session has no seat in room %q", ErrInvalid, r.name)
}

// Create returns the room that the spec names, and makes it if there is none. It does not wait for it to open.
// The error matches [netchan.ErrDraining], [ErrTooManyRooms] or [ErrInvalid].
func (h *Host) Create(spec Spec) (*Room, error) {
	spec, err := spec.resolved(h.cfg.Seats)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.draining {
		return nil, fmt.Errorf("room %q: %w", spec.Name, netchan.ErrDraining)
	}
	if r := h.byName[spec.Name]; r != nil {
		return r, nil
	}
	return h.add(spec)
}

// seatOf returns the seat that a token is good for, or nil.
func (r *Room) seatOf(token string) *seat {
	for _, s := range r.seats {
		if s.token != "" && subtle.ConstantTimeCompare([]byte(s.token), []byte(token)) == 1 {
			return s
		}
	}
	return nil
}

// reserved counts the seats that no client has claimed.
func (r *Room) reserved() (count int) {
	for _, s := range r.seats {
		if len(s.occupants) == 0 {
			count++
		}
	}
	return count
}

// expireSeats ends the reservations whose time is up, and those that a drain cancels if the room is draining.
func (r *Room) expireSeats() {
	h, draining := r.host, r.isDraining()
	for _, s := range r.seats {
		if s.token == "" || s.expires > h.clock && (!draining || s.outlastsDrain) {
			continue
		}
		s.token = ""
		if len(s.occupants) == 0 && !draining {
			h.stats.Expired++
		}
	}
	r.dropFreeSeats()
}

func (r *Room) dropFreeSeats() {
	r.seats = slices.DeleteFunc(r.seats, func(s *seat) bool {
		isFree := s.token == "" && len(s.occupants) == 0
		if isFree {
			r.expect(s, 0)
		}
		return isFree
	})
}

// shrinkTo lowers the seats of a room that has just been made to its server's slots. It fails if more than those were promised.
func (r *Room) shrinkTo(slots int) error {
	promised := 0
	for _, s := range r.seats {
		if s.token != "" {
			promised++
		}
	}
	if promised > slots {
		return fmt.Errorf("%w: %d seats are reserved, and Open made a server with %d slots", ErrInvalid, promised, slots)
	}
	r.spec.Seats = min(r.spec.Seats, slots)
	for _, o := range slices.Backward(r.waiting) {
		if len(r.seats) > slots && o.seat.token == "" {
			o.turnedAway = netchan.ErrServerFull
			r.vacate(o, false)
		}
	}
	return nil
}
