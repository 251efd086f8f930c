package login

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/internal/character"
	"github.com/tickwire/tickwire/kit/internal/ticket"
	"github.com/tickwire/tickwire/kit/login/internal/store"
)

// This file gets a character from the database into the world. Its jobs are
// never cancelled: one that wins an account for a player who has gone must be
// seen to its end, so that the account is let go again.

// claimInterval is how often a login looks whether the account has been let go.
const claimInterval = 100 * time.Millisecond

// claim is a login that has given the right password, been vouched for or shown a ticket, and waits for the account.
type claim struct {
	store.Hold
	stronger string
	ticket   ticket.Ticket // set if that takes the place of the password
	current  func() bool
	busy     bool
	tryAt    time.Duration
	forceAt  time.Duration
}

func (s *Service) newHold(p *player) store.Hold {
	return store.Hold{Key: p.key, Token: rand.Text(), Server: s.id}
}

func (s *Service) create(p *player) {
	character, err := s.firstSave(p)
	if err != nil {
		s.badCharacter(p, err)
		return
	}
	held, account, current := s.newHold(p), store.Account{Name: p.shownName(), PasswordHash: p.hash}, s.wait(p)
	s.start(func() func() {
		err := query(s.ctx, func(ctx context.Context) error { return s.db.Create(ctx, held, account, character) })
		return func() {
			switch {
			case err == nil:
				s.enter(p, current(), held, character)
			case !current():
			case errors.Is(err, store.ErrNameTaken) && p.isOutside():
				s.findOutside(p) // the same player has just made it on another connection
			case errors.Is(err, store.ErrNameTaken):
				s.setBack(p, NameTaken, "Someone else has just taken that name.")
			default:
				s.unavailable(p, err)
			}
		}
	})
}

func (s *Service) firstSave(p *player) ([]byte, error) {
	var e ecs.Entity
	var err error
	if s.cfg.Create != nil {
		e, err = s.cfg.Create(p.session, p.shownName())
	} else {
		e = s.world.Spawn()
		ecs.StoreOf[ecs.Transform](s.world).Set(e, ecs.Transform{})
	}
	defer s.world.Delete(e)
	if err != nil {
		return nil, err
	}
	return s.snapshot(e)
}

// contend asks for an account, which has whoever holds it saved and dropped.
func (s *Service) contend(p *player, c credentials) {
	want := &claim{Hold: s.newHold(p), stronger: c.stronger, current: s.wait(p), busy: true}
	p.claim = want
	s.start(func() func() {
		var character []byte
		err := query(s.ctx, func(ctx context.Context) error { return s.db.Want(ctx, want.Hold, c.PasswordHash) })
		if err == nil {
			character, err = s.take(want, false)
		}
		return func() {
			want.forceAt = s.now + s.cfg.HandoverTimeout
			if s.holds[want.Key] != nil {
				s.writer.pollAt = s.now // the holder is here, and need not wait to find out
			}
			s.taken(p, want, character, err)
		}
	})
}

// pursue tries again for an account that was held.
func (s *Service) pursue(p *player) {
	want := p.claim
	if want.busy || s.now < want.tryAt {
		return
	}
	want.busy = true
	// This server is not dead, so a save that it has yet to write is always waited for.
	force := s.now >= want.forceAt && s.holds[want.Key] == nil
	if force {
		s.cfg.Logger.Warn("the server that held an account did not hand it over; taking its last save", "account", p.name)
	}
	if want.ticket != nil {
		s.redeem(p, want, force)
		return
	}
	s.start(func() func() {
		character, err := s.take(want, force)
		return func() { s.taken(p, want, character, err) }
	})
}

// take runs off the tick.
func (s *Service) take(want *claim, force bool) (character []byte, err error) {
	err = query(s.ctx, func(ctx context.Context) error {
		character, err = s.db.Take(ctx, want.Hold, force)
		if err == nil && want.stronger != "" {
			_ = s.db.SetPassword(ctx, want.Hold, want.stronger) // the old hash still works, and the next login tries again
		}
		return err
	})
	return character, err
}

func (s *Service) taken(p *player, want *claim, character []byte, err error) {
	switch {
	case err == nil:
		s.enter(p, want.current(), want.Hold, character)
	case !want.current():
	case errors.Is(err, store.ErrHeld):
		want.busy, want.tryAt = false, s.now+claimInterval
	case errors.Is(err, store.ErrLost):
		s.setBack(p, Superseded, "A newer login has the account.")
	default:
		s.unavailable(p, err)
	}
}

// enter takes charge of an account that has been won, and loads its character if p still waits for it.
func (s *Service) enter(p *player, awaited bool, held store.Hold, data []byte) {
	if h := s.takeCharge(p, awaited, held); h != nil {
		s.place(p, h, data, "", "")
	}
}

// takeCharge records an account that has been won. If p can't have it, it lets it go again, and returns nil.
func (s *Service) takeCharge(p *player, awaited bool, held store.Hold) *hold {
	s.noteDatabase(nil)
	if old := s.holds[held.Key]; old != nil && old.player != nil {
		s.drop(old.player, displaced) // the account has been elsewhere since, unnoticed
	}
	h := &hold{Hold: held, saveAt: s.now + s.cfg.SaveInterval}
	s.holds[held.Key] = h
	if !awaited || s.dropIfBanned(p) {
		s.enqueue(h, store.Write{Release: true})
		return nil
	}
	return h
}

// place loads the character of a held account into the world, and tells p that it is playing. If it can't, it lets the account go.
func (s *Service) place(p *player, h *hold, data []byte, problem Problem, notice string) {
	entity, skipped, err := character.Load(s.world, data, s.cfg.Load)
	if err != nil {
		s.enqueue(h, store.Write{Release: true})
		s.badCharacter(p, err)
		return
	}
	if len(skipped) > 0 {
		s.cfg.Logger.Warn("a character has data that this build does not keep", "account", p.name, "skipped", skipped)
	}
	h.entity, h.player, p.hold, p.hash, p.arriving = entity, p, h, "", false
	s.byEntity[h.entity] = h
	p.session.SetPlaying(true)
	p.session.Attach(h.entity)
	s.cfg.Logger.Debug("logged in", "account", p.name, "session", p.session.ID(), "addr", p.session.Addr())
	s.ask(p, Playing, problem, notice)
	if s.cfg.OnEnter != nil && p.hold == h {
		s.cfg.OnEnter(p.session, h.entity)
	}
}

// badCharacter leaves the account as it is, for an operator to look at.
func (s *Service) badCharacter(p *player, err error) {
	s.cfg.Logger.Error("could not make or load a character", "account", p.name, "error", err)
	s.setBack(p, BadCharacter, "The server could not set up your character. Its log says why.")
}
