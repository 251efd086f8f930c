package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/internal/departure"
	"github.com/tickwire/tickwire/kit/login/internal/store"
	"github.com/tickwire/tickwire/kit/travel"
)

// This file is the source's side of a trip. docs/travel.md has the states.

const (
	// A trip stays in the database for tripRetention after its tickets have expired, so that a source which
	// was cut off can still learn the outcome. A server that has trips deletes older ones every sweepInterval.
	tripRetention = 10 * time.Minute
	sweepInterval = time.Minute
)

const travelFailed = "You could not get there."

// Travel moves a player and its character to another server or room on the same database. The character leaves the
// world at once, as in [Service.Leave], and when its save is in the database the client is redirected with a ticket. If
// the trip fails, the player gets the character back here, and [travel.Config.OnReturn] runs.
//
// If done is not nil, it is called once: with nil when the client is playing at the target, or with an error. It is
// called immediately, with nothing changed, for [ErrNotPlaying], [ErrInvalid] or a character that can't be encoded.
// Later errors are [ErrUnavailable], [ErrSuperseded], [travel.ErrReturned], [travel.ErrAbandoned] and
// [travel.ErrOutcomeUnknown].
func (s *Service) Travel(session *tickwire.Session, to travel.Destination, done func(error)) {
	if done == nil {
		done = func(error) {}
	}
	p := s.inWorld(session)
	if p == nil || !s.intact(p.hold) {
		done(ErrNotPlaying)
		return
	}
	plan, err := departure.New(to, s.cfg.Travel.TicketLifetime)
	if err == nil {
		_, err = s.snapshot(p.hold.entity) // a trial, while the player can still stay
	}
	if err != nil {
		done(err)
		return
	}

	h, current := p.hold, s.wait(p)
	s.confirmArrival(h) // the return ticket of the last trip must not outlive the start of this one
	data, err := s.takeOut(p)
	if err != nil {
		s.enqueue(h, store.Write{Release: true})
		s.ask(p, PlayAgain, BadCharacter, "Your character could not be saved, so its last save stands.")
		done(err)
		return
	}
	s.enqueue(h, store.Write{Character: data, Depart: &store.Trip{
		Traveller: store.Traveller{Name: p.shownName(), OutsideID: p.outside.ID, Gate: to.Gate},
		Ticket:    plan.TicketID, ReturnTicket: plan.ReturnTicketID, Source: s.fullAddr(s.cfg.Addr), Target: s.fullAddr(to.Addr), Lifetime: plan.Timeout,
	}})
	s.await(func(err error) {
		if err == nil && current() {
			err = session.StartTrip(plan.Trip)
		}
		switch {
		case errors.Is(err, ErrSuperseded) && current():
			s.drop(p, displaced)
			s.enqueue(h, store.Write{Release: true})
			done(err)
		case !current():
			s.enqueue(h, store.Write{Release: true})
			done(travel.ErrAbandoned)
		case err != nil:
			// The save may have landed all the same. But nobody has the tickets, so the account is still this server's.
			s.placeReturned(p, h, data)
			done(err)
		default:
			s.enqueue(h, store.Write{Release: true})
			s.trips.open = append(s.trips.open, &openTrip{ticket: plan.TicketID, returnTicket: plan.ReturnToken, expireAt: s.now + plan.Timeout, done: done})
		}
	}, h)
}

// fullAddr returns the form in which an address is compared with a ticket's: with this server's host if it names none, and with no seat.
func (s *Service) fullAddr(addr string) string {
	host, room, _ := tickwire.SplitAddr(addr)
	ownHost, _, _ := tickwire.SplitAddr(s.cfg.Addr)
	return strings.TrimSuffix(cmp.Or(host, ownHost)+"/"+room, "/")
}

// tripWatch follows the trips that have left this server, to tell the game and a drain how they end. No trip depends on it.
type tripWatch struct {
	open            []*openTrip
	busy            bool
	pollAt, sweepAt time.Duration
}

type openTrip struct {
	ticket string // the ID of the outward one
	// returnTicket is what the server expects, and a drain waits for, until the trip ends.
	returnTicket []byte
	expireAt     time.Duration
	done         func(error)
}

// watchTrips asks the database about the open trips, if that is due.
func (s *Service) watchTrips() {
	w := &s.trips
	if len(w.open) == 0 || w.busy || s.now < w.pollAt {
		return
	}
	now, polled, sweep := s.now, slices.Clone(w.open), s.now >= w.sweepAt
	w.busy, w.pollAt = true, now+pollInterval
	if sweep {
		w.sweepAt = now + sweepInterval
	}
	s.start(func() func() {
		outcomes := s.pollTrips(polled, now)
		if sweep {
			_ = query(s.ctx, func(ctx context.Context) error { return s.db.SweepTrips(ctx, tripRetention) }) // the next sweep makes up for it
		}
		return func() {
			w.busy = false
			w.open = slices.DeleteFunc(w.open, func(t *openTrip) bool {
				_, ended := outcomes[t]
				return ended
			})
			for _, t := range polled {
				if outcome, ended := outcomes[t]; ended {
					s.report(t, outcome)
				}
			}
		}
	})
}

// pollTrips runs off the tick. It returns the outcomes of the trips that have ended, as far as the database answers.
func (s *Service) pollTrips(trips []*openTrip, now time.Duration) map[*openTrip]error {
	outcomes := map[*openTrip]error{}
	for _, t := range trips {
		var state store.TripState
		err := query(s.ctx, func(ctx context.Context) (err error) {
			if now >= t.expireAt {
				err = s.db.ExpireTrip(ctx, t.ticket)
			}
			if err == nil {
				state, err = s.db.TripState(ctx, t.ticket)
			}
			return err
		})
		switch {
		case errors.Is(err, store.ErrLost):
			outcomes[t] = ErrSuperseded
		case errors.Is(err, store.ErrBadTicket):
			outcomes[t] = fmt.Errorf("%w: it is no longer in the database", travel.ErrOutcomeUnknown)
		case err != nil:
			return outcomes
		case state == store.Arrived:
			outcomes[t] = nil
		case state == store.Returned:
			outcomes[t] = travel.ErrReturned
		case state == store.Expired:
			outcomes[t] = travel.ErrAbandoned
		}
	}
	return outcomes
}

// forgetTrips tells the game that the service has closed before its open trips ended.
func (s *Service) forgetTrips() {
	open := s.trips.open
	s.trips.open = nil
	for _, t := range open {
		s.report(t, fmt.Errorf("%w: this server has closed", travel.ErrOutcomeUnknown))
	}
}

func (s *Service) report(t *openTrip, outcome error) {
	s.server.Expect(t.returnTicket, 0)
	s.protect("login done", func() { t.done(outcome) })
}
