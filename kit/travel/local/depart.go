package local

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/internal/character"
	"github.com/tickwire/tickwire/kit/internal/departure"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
)

// This file is the source's side of a trip.

// departed is a trip that has left this room, or that it has adopted.
type departed struct {
	trip     *trip
	parent   ecs.Entity // that the character had
	expireAt time.Duration
	done     func(error)
	// seat is reserved in the target, unless the game has done that, and returnSeat here.
	seat, returnSeat string
	// returnTicket is what this room's server expects, until the trip ends.
	returnTicket []byte
}

// Travel moves a player and its attached entity, with its descendants, to another room. to.Addr is "/room", and the
// room is made if there is none. A seat is reserved there, unless the address names one, and the player's seat here is
// kept until the trip ends.
//
// The character leaves the world at once, and the session ends with [tickwire.ErrRedirected] and no entity. If the trip
// fails, the player gets the character back here, and [travel.Config.OnReturn] runs.
//
// If done is not nil, it is called once: with nil when the client is playing at the target, or with an error. It is
// called immediately, with nothing changed, for [travel.ErrNotPlaying], [travel.ErrInvalid], a character that can't be
// encoded, and the errors of [rooms.Host.Reserve], such as [netchan.ErrServerFull]. Later errors are [travel.ErrReturned],
// [travel.ErrAbandoned] and [travel.ErrOutcomeUnknown].
func (s *Service) Travel(session *tickwire.Session, to travel.Destination, done func(error)) {
	if done == nil {
		done = func(error) {}
	}
	d := &departed{done: done, expireAt: s.now + s.cfg.Travel.TicketLifetime}
	e, err := s.start(session, to, d)
	if err != nil {
		s.releaseSeats(d)
		done(err)
		return
	}
	d.parent = s.world.Parent(e)
	s.departures = append(s.departures, d)
	session.Attach(ecs.Entity{})
	s.remove(e)
}

// start files a trip and hands the client its tickets. It returns the character, which is still in the world.
func (s *Service) start(session *tickwire.Session, to travel.Destination, d *departed) (ecs.Entity, error) {
	if session == nil || s.server.Session(session.ID()) != session || !character.Intact(s.world, session.Entity()) {
		return ecs.Entity{}, travel.ErrNotPlaying
	}
	e := session.Entity()
	host, target, seat := tickwire.SplitAddr(to.Addr)
	if host != "" || target == "" || to.ReturnSeat != "" {
		return e, fmt.Errorf("%w destination %.128q: want an Addr of the form /room, and no ReturnSeat", travel.ErrInvalid, to.Addr)
	}
	plan, err := departure.New(to, s.cfg.Travel.TicketLifetime)
	if err != nil {
		return e, err
	}
	data, err := character.Save(s.world, e, s.players())
	if err != nil {
		return e, err
	}
	d.trip = &trip{
		ticketID: plan.TicketID, returnTicketID: plan.ReturnTicketID, source: s.room.Name(), target: target, gate: to.Gate,
		expiresAt: time.Now().Add(plan.Timeout), data: data,
	}

	hold := min(plan.Timeout, rooms.MaxHold)
	if seat == "" {
		seats, err := s.hub.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: target}, Create: true, Seats: 1, Hold: hold})
		if err != nil {
			return e, err
		}
		d.seat, plan.Addr = seats[0], tickwire.JoinAddr("", target, seats[0])
	}
	d.returnSeat, err = s.room.KeepSeat(session, hold)
	if errors.Is(err, rooms.ErrInvalid) {
		return e, travel.ErrNotPlaying // it has been kicked, and so has no seat
	} else if err != nil {
		return e, err
	}
	// The trip that brought the player here ends only now, so that it can still go back if this one fails to start.
	if !s.settle(session) {
		return e, travel.ErrNotPlaying
	}
	plan.ReturnSeat, d.returnTicket = d.returnSeat, plan.ReturnToken

	s.hub.add(d.trip, s)
	if err := session.StartTrip(plan.Trip); err != nil {
		s.hub.cancel(d.trip)
		return e, err
	}
	return e, nil
}

func (s *Service) releaseSeats(d *departed) {
	if d.trip != nil {
		s.hub.host.Release(d.trip.target, d.seat)
		s.hub.host.Release(d.trip.source, d.returnSeat)
		s.server.Expect(d.returnTicket, 0)
	}
}

// watchDepartures tells the game of the trips that have ended, and ends those that have expired.
func (s *Service) watchDepartures() {
	for _, d := range slices.Clone(s.departures) {
		abandoned, ended, outcome := s.hub.poll(d.trip, s.now >= d.expireAt)
		if !ended {
			continue
		}
		s.abandon(d.trip, abandoned)
		s.departures = slices.DeleteFunc(s.departures, func(other *departed) bool { return other == d })
		s.releaseSeats(d)
		s.protect("done", func() { d.done(outcome) })
	}
}

// abandon gives the game the character of a trip that has expired. Data is nil if the character is in a room.
func (s *Service) abandon(t *trip, data []byte) {
	if data == nil || s.cfg.OnAbandon == nil {
		return
	}
	if e := s.putBack(t, data); !e.IsZero() {
		s.protect("OnAbandon", func() { s.cfg.OnAbandon(e) })
	}
}

// putBack loads the character of a trip that has failed, under the parent that it had if that is still there.
func (s *Service) putBack(t *trip, data []byte) ecs.Entity {
	e := s.load(data)
	for _, d := range s.departures {
		if d.trip == t && !d.parent.IsZero() {
			_ = s.world.SetParent(e, d.parent) // otherwise it is a root
		}
	}
	return e
}
