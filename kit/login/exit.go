package login

import (
	"errors"
	"strings"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/internal/character"
	"github.com/tickwire/tickwire/kit/login/internal/store"
)

// This file saves characters, and takes them out of the world.

const displaced = "your account has logged in from elsewhere"

// hold is an account that this server may write, from its login until its release is in the database.
type hold struct {
	store.Hold
	player *player // nil once the character has left the world
	entity ecs.Entity
	saveAt time.Duration
	// arrivedOn is the ID of the ticket that brought the character here, until its trip has been marked as over.
	arrivedOn string
}

// Leave takes a session's character out of the world, as a save point or a death does, and saves its current state. For
// a death, first remove any lost items and move the character to its respawn point. Once the save is in the database
// the player is shown the notice, in [PlayAgain].
//
// The error is [ErrNotPlaying].
func (s *Service) Leave(session *tickwire.Session, notice string) error {
	p := s.inWorld(session)
	if p == nil {
		return ErrNotPlaying
	}
	s.leave(p, notice)
	return nil
}

// Save saves the sessions' characters as they stand, in one transaction, and leaves them in the world. Call it with
// both sides of a trade, so that no crash can find an item in two saves or in none.
//
// If done is not nil it is called once, in a later tick, with nil if the saves are in the database. After
// [ErrUnavailable] they are still retried. [ErrSuperseded] means that one of them was refused. If a session has no
// character ([ErrNotPlaying]) or its character can't be encoded, nothing is saved, and done is called at once.
func (s *Service) Save(done func(error), sessions ...*tickwire.Session) {
	if done == nil {
		done = func(error) {}
	}
	holds, characters := make([]*hold, len(sessions)), make([][]byte, len(sessions))
	for i, session := range sessions {
		p := s.inWorld(session)
		if p == nil || !s.intact(p.hold) {
			done(ErrNotPlaying)
			return
		}
		holds[i] = p.hold
		p.hold.saveAt = s.now + s.cfg.SaveInterval
		var err error
		characters[i], err = s.snapshot(p.hold.entity)
		if err != nil {
			s.cfg.Logger.Error("could not save a character", "account", p.name, "error", err)
			done(err)
			return
		}
	}
	for i, h := range holds {
		s.enqueue(h, store.Write{Character: characters[i]})
	}
	s.await(done, holds...)
}

func (s *Service) leave(p *player, notice string) {
	h, current := p.hold, s.wait(p)
	encodeErr := s.exit(p)
	s.await(func(err error) {
		if !current() {
			return
		}
		problem, outcome := Problem(""), "Your character has been saved."
		switch {
		case errors.Is(err, ErrSuperseded):
			problem, outcome = Superseded, "A newer login has your character, so it was not saved here."
		case encodeErr != nil:
			problem, outcome = BadCharacter, "It could not be saved, so its last save stands."
		case err != nil:
			problem, outcome = Unavailable, "The account database is unavailable. The server will keep trying to save your character."
		}
		s.ask(p, PlayAgain, problem, strings.TrimSpace(notice+" "+outcome))
	}, h)
}

// remove deletes p's account, and frees its name.
func (s *Service) remove(p *player) {
	h, name, current := p.hold, p.name, s.wait(p)
	_ = s.exit(p) // the save is not wanted
	s.enqueue(h, store.Write{Remove: true})
	s.await(func(err error) {
		switch {
		case !current():
		case errors.Is(err, ErrSuperseded):
			s.ask(p, PlayAgain, Superseded, "A newer login has your character, so it was not deleted.")
		case err != nil:
			s.ask(p, PlayAgain, Unavailable, "The account database is unavailable. The server will keep trying to delete your character.")
		default:
			s.cfg.Logger.Info("account deleted", "account", name, "addr", p.session.Addr())
			s.ask(p, PlayAgain, "", "Your character has been deleted.")
		}
	}, h)
}

// exit takes p's character out of the world, and queues its last save and the account's release.
func (s *Service) exit(p *player) error {
	h := p.hold
	if p.session.Arrived() {
		s.confirmArrival(h)
	}
	data, err := s.takeOut(p)
	s.enqueue(h, store.Write{Character: data, Release: true})
	return err
}

// takeOut removes p's character from the world, and returns its save. A hook that panics does not cost the player that.
func (s *Service) takeOut(p *player) (data []byte, err error) {
	h := p.hold
	p.hold, h.player = nil, nil
	if s.cfg.OnExit != nil && s.intact(h) {
		if err := s.world.Protect("login OnExit", func() { s.cfg.OnExit(p.session, h.entity) }); err != nil {
			s.cfg.Logger.Error("panic in game code", "error", err)
		}
	}
	delete(s.byEntity, h.entity)
	character.SetDownRiders(s.world, h.entity, s.isPlayer)
	err = ecs.ErrNotAlive
	if s.intact(h) {
		data, err = s.snapshot(h.entity)
		if err != nil {
			s.cfg.Logger.Error("could not save a character; its last save stands", "account", p.name, "error", err)
		}
	}
	p.session.Attach(ecs.Entity{})
	p.session.SetPlaying(false)
	s.protect("login exit", func() { s.world.Delete(h.entity) })
	return data, err
}

func (s *Service) intact(h *hold) bool { return character.Intact(s.world, h.entity) }

func (s *Service) isPlayer(e ecs.Entity) bool { return s.byEntity[e] != nil }

func (s *Service) snapshot(root ecs.Entity) ([]byte, error) {
	return character.Save(s.world, root, s.isPlayer)
}
