package rooms

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
)

// KeepSeat has a session's seat stay reserved when it leaves, and returns the token that claims it again. The token is like
// one from [Host.Reserve], with hold as [Reservation.Hold], but the room need have no free seat. Call it from the room's tick.
//
// The error matches [ErrDraining], or [ErrInvalid] for a bad hold or a session that is not in this room.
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
	if r.isDraining() {
		return "", fmt.Errorf("room %q: %w", r.name, ErrDraining)
	}
	for _, s := range r.seats {
		for _, o := range s.occupants {
			if session != nil && o.route != nil && o.route.Peer() == session.Conn() {
				s.token, s.expires, s.kept = tokens[0], h.clock+cmp.Or(hold, defaultHold), true
				return s.token, nil
			}
		}
	}
	return "", fmt.Errorf("%w: the session has no seat in room %q", ErrInvalid, r.name)
}
