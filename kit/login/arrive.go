package login

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tickwire/tickwire/kit/internal/ticket"
	"github.com/tickwire/tickwire/kit/login/internal/store"
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/netchan"
)

// This file logs in the clients that show a ticket: at the target of their trip, or back at its source.

// CheckTicket is for a game's [tickwire.ServerConfig.Admit], when [travel.IsTicket] says that a token is a ticket. It
// returns the account that the ticket is for, as [Service.Account] will, and leaves the ticket unused. Any goroutine
// may call it.
//
// The error matches [travel.ErrBadTicket] or [ErrUnavailable], and is safe to show the client.
func (s *Service) CheckTicket(ctx context.Context, token []byte) (account string, err error) {
	t, ok := ticket.Parse(token)
	if !ok {
		return "", travel.ErrBadTicket
	}
	who, err := s.db.CheckTicket(ctx, s.shown(t))
	switch {
	case errors.Is(err, store.ErrBadTicket) || errors.Is(err, store.ErrLost):
		return "", travel.ErrBadTicket
	case err != nil:
		s.cfg.Logger.Warn("could not check a ticket", "error", err)
		// A client on its way back tries again after a timeout.
		return "", fmt.Errorf("%w: %w", ErrUnavailable, netchan.ErrTimeout)
	}
	return accountOf(who), nil
}

func (s *Service) shown(t ticket.Ticket) store.Ticket {
	return store.Ticket{ID: t.ID(), IsReturn: t.IsReturn(), ShownAt: s.fullAddr(s.cfg.Addr)}
}

func accountOf(who store.Traveller) string {
	if who.OutsideID != "" {
		return outsidePrefix + who.OutsideID
	}
	return who.Name
}

// checkForTicket starts to log a new session in, if it has come with a ticket.
func (s *Service) checkForTicket(p *player) {
	t, ok := ticket.Parse(p.session.Token())
	if !ok {
		return
	}
	p.arriving, p.skipJoin = true, true
	want := &claim{Hold: s.newHold(p), ticket: t, current: s.wait(p), busy: true, forceAt: math.MaxInt64}
	p.claim = want
	s.redeem(p, want, false)
}

// redeem asks for the account that a ticket is for.
func (s *Service) redeem(p *player, want *claim, force bool) {
	shown, held := s.shown(want.ticket), want.Hold
	s.start(func() func() {
		var who store.Traveller
		var data []byte
		err := query(s.ctx, func(ctx context.Context) (err error) {
			who, data, err = s.db.Redeem(ctx, shown, held, force)
			return err
		})
		return func() {
			if err == nil || errors.Is(err, store.ErrHeld) {
				want.Key, p.key, p.name = who.Key, who.Key, accountOf(who)
				if who.OutsideID != "" {
					p.outside = Identity{ID: who.OutsideID, Name: who.Name}
					p.cameAs = p.outside
				}
			}
			if err == nil {
				s.arrive(p, want, data, who.Gate)
			} else if want.current() {
				s.notRedeemed(p, want, err)
			}
		}
	})
}

func (s *Service) notRedeemed(p *player, want *claim, err error) {
	switch {
	case errors.Is(err, store.ErrHeld):
		want.busy, want.tryAt, want.forceAt = false, s.now+claimInterval, min(want.forceAt, s.now+s.cfg.HandoverTimeout)
	case errors.Is(err, store.ErrBadTicket):
		s.turnAway(p, travel.ErrBadTicket)
	case errors.Is(err, store.ErrLost):
		s.turnAway(p, fmt.Errorf("%w: %w", travel.ErrBadTicket, ErrSuperseded))
	case want.ticket.IsReturn():
		// The client has nowhere else to go, so it waits for the database.
		s.noteDatabase(err)
		want.busy, want.tryAt = false, s.now+retryInterval
	default:
		s.noteDatabase(err)
		s.turnAway(p, ErrUnavailable)
	}
}

func (s *Service) turnAway(p *player, cause error) {
	s.forget(p)
	p.session.KickWith(cause)
}

// arrive puts the character of a redeemed ticket into the world.
func (s *Service) arrive(p *player, want *claim, data []byte, gate string) {
	h := s.takeCharge(p, want.current(), want.Hold)
	switch {
	case h == nil:
	case want.ticket.IsReturn():
		s.placeReturned(p, h, data)
	default:
		h.arrivedOn = want.ticket.ID()
		s.place(p, h, data, "", "")
		if s.cfg.Travel.OnArrive != nil && p.hold == h && s.intact(h) {
			s.cfg.Travel.OnArrive(p.session, h.entity, gate)
		}
	}
}

// placeReturned puts a character back into the world after its trip has failed.
func (s *Service) placeReturned(p *player, h *hold, data []byte) {
	s.place(p, h, data, TravelFailed, travelFailed)
	if s.cfg.Travel.OnReturn != nil && p.hold == h && s.intact(h) {
		s.cfg.Travel.OnReturn(p.session, h.entity)
	}
}

// confirmArrival marks the trip that brought a character here as over, which voids its return ticket.
func (s *Service) confirmArrival(h *hold) {
	if h.arrivedOn != "" {
		s.enqueue(h, store.Write{Arrived: h.arrivedOn})
		h.arrivedOn = ""
	}
}
