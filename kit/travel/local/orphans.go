package local

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/kit/travel"
)

// This file passes a trip whose source has closed to another room, so that its character still reaches an OnAbandon hook if it fails.
// Only the rooms that have that hook take part. They are the adopters.

// An orphan is a trip that no open room is watching.
type orphan struct {
	trip     *trip
	timeLeft time.Duration
}

func (h *Hub) addAdopter() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.adopters++
}

// removeAdopter takes over the trips of an adopter that has closed. If that was the last, it returns
// the orphans whose target has gone, since no room may ever open to adopt them.
func (h *Hub) removeAdopter(left []orphan) (stranded []*trip) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.adopters--
	h.orphans = append(h.orphans, left...)
	if h.adopters > 0 {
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

func (h *Hub) takeOrphans() []orphan {
	h.mu.Lock()
	defer h.mu.Unlock()
	orphans := h.orphans
	h.orphans = nil
	return orphans
}

// adoptOrphans has this room watch the orphans as it does its own departures.
func (s *Service) adoptOrphans() {
	if s.cfg.OnAbandon == nil {
		return
	}
	for _, o := range s.hub.takeOrphans() {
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
		for _, t := range s.hub.removeAdopter(left) {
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
