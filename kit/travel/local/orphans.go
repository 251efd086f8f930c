package local

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
)

// This file passes a trip whose source has closed or is stuck to another room, so that its character still reaches an OnAbandon hook if it fails.
// Only the rooms that have that hook take part. They are the adopters.

// stuckCheckInterval is how often the hub looks for stuck adopters. It is real time, since only a host that runs by the real clock gives a room up.
const stuckCheckInterval = time.Second

// An orphan is a trip that no open room is watching.
type orphan struct {
	trip     *trip
	timeLeft time.Duration
}

func (h *Hub) addAdopter(s *Service) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.adopters[s] = true
}

// removeAdopter takes over the trips of an adopter that has closed. If that was the last, it returns
// the orphans whose target has gone, since no room may ever open to adopt them.
func (h *Hub) removeAdopter(s *Service, left []orphan) (stranded []*trip) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.adopters, s)
	for _, o := range left {
		if o.trip.adopter == s { // otherwise the room was stuck, and has lost the trip already
			h.addOrphan(o)
		}
	}
	h.removeStuckAdopters()
	if len(h.adopters) > 0 {
		return nil
	}
	h.orphans = slices.DeleteFunc(h.orphans, func(o orphan) bool {
		if h.host.Room(o.trip.target) != nil {
			return false
		}
		stranded = append(stranded, o.trip)
		return true
	})
	return stranded
}

// addOrphan is called under the lock.
func (h *Hub) addOrphan(o orphan) {
	o.trip.adopter = nil
	h.orphans = append(h.orphans, o)
}

func isStuck(room *rooms.Room) bool { return errors.Is(room.Err(), rooms.ErrStuck) }

// removeStuckAdopters takes over the trips of the rooms that the host has given up, whose close hooks may never run. It is called under the lock.
func (h *Hub) removeStuckAdopters() {
	for s := range h.adopters {
		if !isStuck(s.room) {
			continue
		}
		delete(h.adopters, s)
		for _, t := range h.trips {
			if t.adopter == s {
				h.addOrphan(orphan{t, time.Until(t.expiresAt)})
			}
		}
	}
}

func (h *Hub) takeOrphans(s *Service) []orphan {
	h.mu.Lock()
	defer h.mu.Unlock()
	if now := time.Now(); now.After(h.stuckCheckAt) {
		h.stuckCheckAt = now.Add(stuckCheckInterval)
		h.removeStuckAdopters()
	}
	if !h.adopters[s] {
		return nil
	}
	orphans := h.orphans
	h.orphans = nil
	for _, o := range orphans {
		o.trip.adopter = s
	}
	return orphans
}

// adoptOrphans has this room watch the orphans as it does its own departures.
func (s *Service) adoptOrphans() {
	if s.cfg.OnAbandon == nil {
		return
	}
	for _, o := range s.hub.takeOrphans(s) {
		s.departures = append(s.departures, &departed{trip: o.trip, expireAt: s.now + o.timeLeft, done: func(error) {}})
	}
}

// onClose passes on the trips that this room was watching, and tells the game how they stand.
func (s *Service) onClose(error) {
	if s.cfg.OnAbandon != nil {
		var left []orphan
		for _, d := range s.departures {
			left = append(left, orphan{d.trip, d.expireAt - s.now})
		}
		for _, t := range s.hub.removeAdopter(s, left) {
			data, _, _ := s.hub.poll(t, true)
			s.abandon(t, data)
		}
	}
	departures := s.departures
	s.departures = nil
	for _, d := range departures {
		_, ended, outcome := s.hub.poll(d.trip, false)
		if !ended {
			outcome = fmt.Errorf("%w: this room has closed", travel.ErrOutcomeUnknown)
		}
		s.protect("done", func() { d.done(outcome) })
	}
}
