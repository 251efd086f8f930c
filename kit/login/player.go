package login

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
)

// player is a session's place in the life cycle.
type player struct {
	session  *tickwire.Session
	state    State
	deadline time.Duration
	failures int
	addr     netip.Addr // the last that was checked against the bans
	gone     bool

	// serial changes with each prompt and each wait, which outdates whatever answers an earlier one.
	serial uint32
	// waiting is set while it is the server's turn. cancel ends the job that it waits for, if it can be ended.
	waiting bool
	cancel  context.CancelFunc

	// name is what [Service.Account] returns, and key finds the account in the database.
	name, key string
	outside   Identity // zero unless the game has vouched for the account
	password  string   // only until it has been confirmed
	hash      string   // of a new account, until it is in the database
	step      int
	claim     *claim
	hold      *hold // set while the character is in the world

	// arriving is set from when a ticket is shown until the character is in the world.
	arriving bool
	// skipJoin is set until a traveller's client has asked to join, which it does unaware of its ticket.
	skipJoin bool
	// cameAs is the outside account that a ticket has vouched for, in place of the game.
	cameAs Identity
}

func (s *Service) join(session *tickwire.Session) {
	session.SetPlaying(false)
	p := &player{session: session, state: Connected, deadline: s.now + s.cfg.StateTimeout}
	s.players[session.ID()] = p
	switch {
	case s.closed:
		s.drop(p, "the server is shutting down")
	case !session.Conn().Sealed():
		s.drop(p, ErrNotSealed.Error())
	case s.dropIfBanned(p):
	default:
		s.checkForTicket(p)
	}
}

func (s *Service) dropIfBanned(p *player) bool {
	p.addr = p.session.Addr().Addr()
	banned := s.cfg.Bans.bans(p.name, p.outside.Name, p.addr)
	if banned {
		s.drop(p, ErrBanned.Error())
	}
	return banned
}

// drop saves the character, if there is one, and ends the connection.
func (s *Service) drop(p *player, reason string) {
	s.forget(p)
	p.session.Kick(reason)
}

func (s *Service) forget(p *player) {
	p.moveOn()
	p.gone, p.password = true, ""
	delete(s.players, p.session.ID())
	if p.hold != nil {
		_ = s.exit(p) // it has been logged, and there is nobody left to tell
	}
}

func (s *Service) expire(p *player) {
	if p.hold != nil {
		s.ask(p, Playing, TimedOut, "That took too long.")
		return
	}
	s.drop(p, fmt.Sprintf("timed out in %s", p.state))
}

// moveOn outdates the open prompt, and the job that p waits for.
func (p *player) moveOn() {
	if p.cancel != nil {
		p.cancel()
	}
	p.serial++
	p.waiting, p.cancel, p.claim = false, nil, nil
}

// ask puts p in a state and sends its prompt. Asking again does not put off the deadline.
func (s *Service) ask(p *player, state State, problem Problem, notice string) {
	if p.gone {
		return
	}
	if state != p.state || p.waiting {
		p.deadline = s.now + s.cfg.StateTimeout
	}
	p.moveOn()
	p.state = state
	if state != ConfirmPassword && state != ConfirmNewPassword {
		p.password = ""
	}
	if state == GetName || state == PlayAgain {
		p.name, p.key, p.hash, p.outside = "", "", "", Identity{}
	}
	text, secret, builtIn := question(state)
	if !builtIn {
		text = s.cfg.Steps[p.step].Text(p.session)
	}
	if state == ConfirmDelete && p.isOutside() {
		text, secret = confirmOutsideDelete, false
	}
	send(s, p, Prompt{Serial: p.serial, State: state, Problem: problem, Notice: notice, Text: text, Secret: secret})
}

// setBack ends an exchange that has failed, at the state in which it can be tried again.
func (s *Service) setBack(p *player, problem Problem, notice string) {
	switch {
	case p.arriving:
		s.drop(p, notice) // so that its client tries the other end of the trip
	case p.hold != nil:
		s.ask(p, Playing, problem, notice)
	case p.isOutside():
		s.ask(p, PlayAgain, problem, notice)
	default:
		s.ask(p, GetName, problem, notice)
	}
}

// fail is setBack for a failure that counts against the connection.
func (s *Service) fail(p *player, problem Problem, notice string) {
	p.failures++
	if p.failures >= s.cfg.Throttle.PerConnection {
		s.drop(p, "too many failed attempts")
		return
	}
	s.setBack(p, problem, notice)
}

func (s *Service) unavailable(p *player, err error) {
	s.noteDatabase(err)
	s.setBack(p, Unavailable, "The account database is unavailable. Try again later.")
}

// wait makes it the server's turn. The function that it returns reports whether p is still in this wait.
func (s *Service) wait(p *player) (current func() bool) {
	p.moveOn()
	p.waiting, p.deadline = true, s.now+s.cfg.StateTimeout
	serial := p.serial
	return func() bool { return p.serial == serial }
}

// waitFor runs a job that is of no use once p has moved on: its context then ends, and its result is ignored.
func (s *Service) waitFor(p *player, job func(context.Context) (finish func())) {
	current := s.wait(p)
	ctx, cancel := context.WithCancel(s.ctx)
	p.cancel = cancel
	s.start(func() func() {
		finish := job(ctx)
		return func() {
			if current() {
				finish()
			}
		}
	})
}

// send drops a client that can't be sent to, since it would wait for ever.
func send[E any](s *Service, p *player, event E) {
	if err := events.Send(s.server.Bus(), p.session.ID(), event); err != nil {
		s.cfg.Logger.Warn("could not send to a client", "session", p.session.ID(), "error", err)
		s.drop(p, "the server could not send to you")
	}
}
