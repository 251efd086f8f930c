package local

import (
	"sync"
	"time"

	"github.com/tickwire/tickwire/kit/internal/ticket"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
)

// This file has the states of a trip, which the goroutines of its two rooms share. No game code runs under its lock.

// A Hub holds the characters that are between the rooms of one host. Any goroutine may use it.
type Hub struct {
	host *rooms.Host

	mu sync.Mutex
	// trips has each trip under the IDs of both of its tickets, until it ends.
	trips   map[string]*trip
	sweepAt time.Time
	// adopters has the open rooms that have an OnAbandon hook. The next of them to tick takes the orphans.
	adopters     map[*Service]bool
	orphans      []orphan
	stuckCheckAt time.Time
}

// sweepInterval is how often the hub looks for expired trips whose source has closed.
const sweepInterval = time.Minute

type trip struct {
	ticketID, returnTicketID string
	source, target, gate     string // the first two are names of rooms
	// expiresAt is by the real clock. The source counts its own ticks as well, but it may close.
	expiresAt time.Time

	// The rest is guarded by the hub's lock.

	// data is the character's last save.
	data []byte
	// holder is the stay that has the character in its world, or nil if data is the only copy. It is the fence:
	// a room whose stay is no longer the holder can neither hand the character back nor send it on.
	holder *stay
	// adopter is the room that watches the trip, if that has an OnAbandon hook.
	adopter *Service
	// ticketUsed and returnTicketUsed are set as each is shown.
	ticketUsed, returnTicketUsed bool
	ended                        bool
	outcome                      error
}

func (h *Hub) add(t *trip, source *Service) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if now := time.Now(); now.After(h.sweepAt) {
		h.sweepAt = now.Add(sweepInterval)
		h.removeStuckAdopters()
		for _, old := range h.trips {
			// A source that is open ends its own trips, and has had time to. An adopter that is stuck has yet to pass them on.
			if old.adopter == nil && now.Sub(old.expiresAt) > sweepInterval {
				delete(h.trips, old.ticketID)
				delete(h.trips, old.returnTicketID)
			}
		}
	}
	if h.adopters[source] {
		t.adopter = source
	}
	h.trips[t.ticketID], h.trips[t.returnTicketID] = t, t
}

// end is called under the lock.
func (h *Hub) end(t *trip, outcome error) {
	delete(h.trips, t.ticketID)
	delete(h.trips, t.returnTicketID)
	t.ended, t.outcome, t.data = true, outcome, nil
}

// cancel ends a trip whose tickets were never handed out.
func (h *Hub) cancel(t *trip) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.end(t, travel.ErrAbandoned)
}

// find returns the trip of a ticket that is good at a room, or nil. It is called under the lock.
func (h *Hub) find(shown ticket.Ticket, room string) *trip {
	t := h.trips[shown.ID()]
	switch {
	case t == nil || t.returnTicketUsed || time.Now().After(t.expiresAt):
		return nil
	case shown.IsReturn() && room == t.source, !shown.IsReturn() && room == t.target && !t.ticketUsed:
		return t
	}
	return nil
}

func (h *Hub) isGood(shown ticket.Ticket, room string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.find(shown, room) != nil
}

// redeem uses a ticket up, and returns its trip or nil. An outward ticket makes the stay the holder, and returns the character.
func (h *Hub) redeem(shown ticket.Ticket, room string, s *stay) (*trip, []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.find(shown, room)
	switch {
	case t == nil:
		return nil, nil
	case shown.IsReturn():
		t.returnTicketUsed = true
		return t, nil
	}
	t.ticketUsed, t.holder = true, s
	return t, t.data
}

// standing is what a target is to do with a traveller's character.
type standing uint8

const (
	// undecided means that the trip goes on.
	undecided standing = iota
	// settled means that the character is the target's for good.
	settled
	// recalled means that the client has gone back, and waits for the character.
	recalled
	// revoked means that the source has taken the last save, so the target has only a stale copy.
	revoked
)

// check returns a stay's standing. If the client has arrived, it ends the trip unless that is too late.
func (h *Hub) check(s *stay, arrived bool) standing {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := s.trip
	switch {
	case t.holder != s:
		return revoked
	case t.ended:
		return settled
	case t.returnTicketUsed:
		return recalled
	case arrived:
		h.end(t, nil)
		return settled
	}
	return undecided
}

// handBack ends a stay with a newer save, or with the one that it began with if data is nil. It reports false
// if the trip has meanwhile ended in the target's favour, which then keeps the character.
func (h *Hub) handBack(s *stay, data []byte) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := s.trip
	if t.holder != s {
		return true
	}
	if t.ended {
		return false
	}
	t.holder = nil
	if data != nil {
		t.data = data
	}
	return true
}

// forfeit ends a trip whose character the target's game has deleted, so that nothing brings it back.
func (h *Hub) forfeit(s *stay) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t := s.trip; t.holder == s && !t.ended {
		h.end(t, travel.ErrAbandoned)
	}
}

// reclaim ends a trip with the character's return, and returns its save. It returns nil while the target
// holds the character, unless it is forced. isOver is set, with no save, if the trip had ended before.
func (h *Hub) reclaim(t *trip, force bool) (data []byte, isOver bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t.ended || t.holder != nil && !force {
		return nil, t.ended
	}
	data, t.holder = t.data, nil
	h.end(t, travel.ErrReturned)
	return data, false
}

// poll is for the source. It reports whether a trip has ended, and how, and first ends it if it has expired.
// It then returns the character too, unless a target that is not stuck has that and the client never asked for it back.
func (h *Hub) poll(t *trip, expired bool) (abandoned []byte, ended bool, outcome error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if expired && !t.ended {
		if t.holder == nil || t.returnTicketUsed || isStuck(t.holder.room) {
			abandoned, t.holder = t.data, nil
		}
		h.end(t, travel.ErrAbandoned)
	}
	return abandoned, t.ended, t.outcome
}
