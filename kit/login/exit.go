package login

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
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
}

// Leave takes a session's character out of the world, as a save point or a
// death does, and saves it as it stands. So for a death, first drop what is
// lost and put the character where it is to wake. Once the save is in the
// database the player is shown the notice, in [PlayAgain].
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

// Save saves the sessions' characters as they stand, in one transaction, and
// leaves them in the world. Call it with both sides of a trade, so that no
// crash can find an item in two saves or in none.
//
// If done is not nil it is called once, in a later tick, with nil if the saves
// are in the database. After [ErrUnavailable] they are still retried.
// [ErrSuperseded] means that one of them was refused. If a session is
// [ErrNotPlaying] or its character can't be encoded, nothing is saved, and
// done is called at once.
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
	p.hold, h.player = nil, nil
	if s.cfg.OnExit != nil && s.intact(h) {
		// A hook that panics must not cost the player the save.
		if err := s.world.Protect("login OnExit", func() { s.cfg.OnExit(p.session, h.entity) }); err != nil {
			s.cfg.Logger.Error("panic in game code", "error", err)
		}
	}
	delete(s.byEntity, h.entity)
	for _, rider := range s.riders(h.entity, nil) {
		setDown(s.world, rider, s.world.Parent(h.entity))
	}
	var character []byte
	err := ecs.ErrNotAlive
	if s.intact(h) {
		character, err = s.snapshot(h.entity)
		if err != nil {
			s.cfg.Logger.Error("could not save a character; its last save stands", "account", p.name, "error", err)
		}
	}
	s.enqueue(h, store.Write{Character: character, Release: true})
	p.session.Attach(ecs.Entity{})
	p.session.SetPlaying(false)
	s.world.Delete(h.entity)
	return err
}

// intact reports whether the game has left a character in the world.
func (s *Service) intact(h *hold) bool {
	return s.world.Alive(h.entity) && !s.world.DeleteQueued(h.entity)
}

// snapshot encodes a character. Other players that it carries are set down
// meanwhile, or loading the save would make second copies of them.
func (s *Service) snapshot(root ecs.Entity) (character []byte, err error) {
	for _, rider := range s.riders(root, nil) {
		parent := s.world.Parent(rider)
		restore, restore3 := remember[ecs.Transform](s.world, rider), remember[ecs.Transform3](s.world, rider)
		if err := s.world.SetParent(rider, ecs.Entity{}); err != nil {
			return nil, err
		}
		defer func() {
			err = cmp.Or(err, s.world.SetParent(rider, parent))
			restore()
			restore3()
		}()
	}
	character, err = save.Subtree(s.world, root)
	if len(character) > maxCharacterBytes {
		return nil, fmt.Errorf("%w: the character is %d bytes, and may be %d", save.ErrLimit, len(character), maxCharacterBytes)
	}
	return character, err
}

// riders appends the topmost characters among the descendants of e.
func (s *Service) riders(e ecs.Entity, found []ecs.Entity) []ecs.Entity {
	for child := range s.world.Children(e) {
		if s.byEntity[child] != nil {
			found = append(found, child)
		} else {
			found = s.riders(child, found)
		}
	}
	return found
}

// setDown gives a rider another parent, and leaves it where it stood, with the kind of transform that it had.
func setDown(w *ecs.World, rider, parent ecs.Entity) {
	at, at3 := w.WorldTransform(rider), w.WorldTransform3(rider)
	if w.SetParent(rider, parent) != nil {
		return
	}
	if ecs.StoreOf[ecs.Transform3](w).Has(rider) {
		w.SetWorldTransform3(rider, at3)
		return
	}
	if placed := w.SetWorldTransform(rider, at); !placed {
		// An ancestor is in 3D, so the nearest place is in the parent's own plane.
		frame := w.WorldTransform3(parent)
		local := ecs.Transform3{Pos: frame.Unapply(at3.Pos), Rot: frame.Rot.Inverse().Mul(at3.Rot)}
		ecs.StoreOf[ecs.Transform](w).Set(rider, local.In2D())
	}
}

// remember returns a function that gives e's T, if it has one then, the value that it has now, or zero.
func remember[T any](w *ecs.World, e ecs.Entity) (restore func()) {
	var value T
	store := ecs.StoreOf[T](w)
	if t := store.Get(e); t != nil {
		value = *t
	}
	return func() {
		if t := store.Mut(e); t != nil {
			*t = value
		}
	}
}
