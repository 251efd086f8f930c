package login

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tickwire/tickwire/kit/login/internal/store"
)

// This file is the table of states: what each message does in each.

func (s *Service) onInfoRequest(p *player, r *InfoRequest) {
	info := Info{Topic: r.Topic}
	if s.cfg.Info != nil {
		info.Text, info.Found = s.cfg.Info(r.Topic)
	}
	send(s, p, info)
}

func (s *Service) onRequest(p *player, r *Request) {
	var from, to State
	switch r.Action {
	case Join:
		from, to = Connected, GetName
	case Quit:
		from, to = Playing, ConfirmQuit
	case ChangePassword:
		from, to = Playing, OldPassword
	case DeleteCharacter:
		from, to = Playing, ConfirmDelete
	}
	switch {
	case r.Action == Join && p.skipJoin:
		p.skipJoin = false
	case p.state != from || p.waiting:
		send(s, p, Refusal{fmt.Sprintf("you can't ask for %q now", r.Action)})
	case r.Action == Join:
		s.begin(p)
	case r.Action == ChangePassword && p.isOutside():
		send(s, p, Refusal{"your account has no password here"})
	default:
		s.ask(p, to, "", "")
	}
}

func (s *Service) onReply(p *player, r *Reply) {
	if p.waiting || p.state == Connected || p.state == Playing || r.Serial != p.serial {
		send(s, p, Refusal{"that prompt does not await a reply"})
		return
	}
	switch p.state {
	case GetName:
		s.onName(p, r.Text)
	case GetPassword:
		s.onPassword(p, r.Text)
	case ConfirmPassword:
		s.onConfirmPassword(p, r.Text)
	case ConfirmQuit:
		s.onConfirmQuit(p, r.Text)
	case OldPassword:
		s.authenticate(p, r.Text, func(credentials) { s.ask(p, NewPassword, "", "") })
	case NewPassword:
		s.proposePassword(p, r.Text, ConfirmNewPassword)
	case ConfirmNewPassword:
		s.onConfirmNewPassword(p, r.Text)
	case ConfirmDelete:
		s.onConfirmDelete(p, r.Text)
	case PlayAgain:
		s.onPlayAgain(p, r.Text)
	default:
		s.onStep(p, r.Text)
	}
}

func (s *Service) onName(p *player, text string) {
	name, err := parseName(text)
	if err == nil && s.cfg.CheckName != nil {
		err = s.cfg.CheckName(name)
	}
	if err != nil {
		s.ask(p, GetName, InvalidName, sentence(err))
		return
	}
	p.name, p.key = name, foldName(name)
	if !s.dropIfBanned(p) {
		s.ask(p, GetPassword, "", "")
	}
}

func (s *Service) onPassword(p *player, password string) {
	s.authenticate(p, password, func(c credentials) {
		p.name = c.Name
		s.contend(p, c)
	})
}

// proposePassword checks a new password, and asks for it a second time.
func (s *Service) proposePassword(p *player, password string, confirm State) {
	var err error
	if password == "" {
		err = errors.New("a password can't be empty")
	} else if s.cfg.CheckPassword != nil {
		err = s.cfg.CheckPassword(password)
	}
	if err != nil {
		s.setBack(p, InvalidPassword, sentence(err))
		return
	}
	p.password = password
	s.ask(p, confirm, "", "")
}

// confirmed checks the second copy of a new password, and forgets the first.
func (s *Service) confirmed(p *player, password string) bool {
	match := password == p.password
	p.password = ""
	if !match {
		s.fail(p, Mismatch, "The passwords differ.")
	}
	return match
}

func (s *Service) onConfirmPassword(p *player, password string) {
	if !s.confirmed(p, password) {
		return
	}
	s.waitFor(p, func(ctx context.Context) func() {
		var hash string
		if err := s.hashers.run(ctx, func() { hash = s.cfg.Cost.hash(password) }); err != nil {
			return func() {}
		}
		return func() {
			p.hash = hash
			s.beginStep(p, 0)
		}
	})
}

func (s *Service) beginStep(p *player, index int) {
	if index == len(s.cfg.Steps) {
		s.create(p)
		return
	}
	p.step = index
	step := s.cfg.Steps[index]
	if step.Begin != nil {
		step.Begin(p.session)
	}
	s.ask(p, step.State, "", "")
}

func (s *Service) onStep(p *player, text string) {
	switch s.cfg.Steps[p.step].Reply(p.session, strings.TrimSpace(text)) {
	case Advance:
		s.beginStep(p, p.step+1)
	case Abandon:
		s.ask(p, PlayAgain, "", "")
	default:
		s.ask(p, p.state, "", "")
	}
}

func (s *Service) onConfirmQuit(p *player, text string) {
	if isKey(text, "y") {
		s.leave(p, "")
		return
	}
	s.ask(p, Playing, "", "")
}

func (s *Service) onConfirmNewPassword(p *player, password string) {
	if !s.confirmed(p, password) {
		return
	}
	held := p.hold.Hold
	s.waitFor(p, func(ctx context.Context) func() {
		var hash string
		err := s.hashers.run(ctx, func() { hash = s.cfg.Cost.hash(password) })
		if err == nil {
			err = query(ctx, func(ctx context.Context) error { return s.db.SetPassword(ctx, held, hash) })
		}
		return func() {
			switch {
			case errors.Is(err, store.ErrLost):
				s.drop(p, displaced)
			case err != nil:
				s.unavailable(p, err)
			default:
				s.ask(p, Playing, "", "Your password has been changed.")
			}
		}
	})
}

func (s *Service) onConfirmDelete(p *player, text string) {
	switch {
	case p.isOutside() && isKey(text, deleteWord):
		s.remove(p)
	case p.isOutside() || text == "":
		s.ask(p, Playing, "", "")
	default:
		s.authenticate(p, text, func(credentials) { s.remove(p) })
	}
}

func (s *Service) onPlayAgain(p *player, text string) {
	switch {
	case isKey(text, "a"):
		s.begin(p)
	case isKey(text, "q"):
		s.drop(p, Goodbye)
	default:
		s.ask(p, PlayAgain, "", "")
	}
}

// Goodbye is the reason with which the server disconnects a client that chose not to play again.
const Goodbye = "goodbye"

// credentials is an account whose password has been given.
type credentials struct {
	store.Account
	// stronger replaces a hash that was made at less than today's cost.
	stronger string
}

// authenticate checks a password for p's account, and calls then if it is right. It deals with every other outcome.
func (s *Service) authenticate(p *player, password string, then func(credentials)) {
	who, now := guesserAt(p.session.Addr().Addr(), p.key), s.now
	s.waitFor(p, func(ctx context.Context) func() {
		var c credentials
		err := query(ctx, func(ctx context.Context) (err error) {
			c.Account, err = s.db.Lookup(ctx, who.key)
			return err
		})
		var v verdict
		if err == nil {
			err = s.hashers.run(ctx, func() { v = s.judge(who, now, c.PasswordHash, password) })
		}
		return func() {
			switch {
			case errors.Is(err, store.ErrUnknown) && p.hold != nil:
				s.drop(p, displaced)
			case errors.Is(err, store.ErrUnknown):
				s.noteDatabase(nil)
				s.proposePassword(p, password, ConfirmPassword)
			case err != nil:
				s.unavailable(p, err)
			case v.err != nil:
				s.badCharacter(p, v.err)
			case v.locked > 0:
				s.fail(p, Throttled, fmt.Sprintf("Too many wrong passwords. Try again in %v.", v.locked.Round(time.Second)))
			case !v.match:
				s.cfg.Logger.Info("wrong password", "account", c.Name, "addr", p.session.Addr())
				s.fail(p, WrongPassword, "Wrong password.")
			default:
				c.stronger = v.stronger
				then(c)
			}
		}
	})
}

type verdict struct {
	locked   time.Duration
	match    bool
	stronger string
	err      error
}

// judge runs as one of the hashers. It consults the throttle before the hash, to
// spare it, and again after, since guesses that were sent side by side overlap.
func (s *Service) judge(who guesser, now time.Duration, hash, password string) verdict {
	if locked := s.throttle.lockedFor(who, now); locked > 0 {
		return verdict{locked: locked}
	}
	match, cost, err := verify(hash, password)
	if err != nil {
		return verdict{err: err}
	}
	if locked := s.throttle.settle(who, now, match); locked > 0 || !match {
		return verdict{locked: locked}
	}
	if cost.work() < s.cfg.Cost.work() {
		return verdict{match: true, stronger: s.cfg.Cost.hash(password)}
	}
	return verdict{match: true}
}

func isKey(text, key string) bool { return strings.EqualFold(strings.TrimSpace(text), key) }

// sentence turns an error into a notice.
func sentence(err error) string {
	text := strings.TrimSuffix(err.Error(), ".")
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:] + "."
}
