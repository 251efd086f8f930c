package local

import (
	"errors"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/internal/character"
	"github.com/tickwire/tickwire/kit/internal/ticket"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
)

// This file lets in the clients that show a ticket: at the target of their trip, or back at its source.

// handoverTimeout is how long a client that has come back waits for a target that does not tick, before it gets the last save.
const handoverTimeout = 5 * time.Second

var (
	errBadCharacter = errors.New("the room could not set up your character")
	errWentBack     = errors.New("your character has gone back to where it came from")
)

// A stay is a traveller in this room whose client has yet to say that it has arrived. Until then the character may have to go back.
type stay struct {
	trip      *trip
	room      *rooms.Room
	session   *tickwire.Session
	character ecs.Entity
}

// A pendingReturn is a client that has come back, and waits for its character.
type pendingReturn struct {
	trip    *trip
	session *tickwire.Session
	forceAt time.Duration
}

func (s *Service) isHere(session *tickwire.Session) bool {
	return s.server.Session(session.ID()) == session
}

// redeemTickets runs after the join hooks, so that it can take away an entity which they have given to a traveller.
func (s *Service) redeemTickets() {
	joined := s.joined
	s.joined = nil
	for _, session := range joined {
		if !s.isHere(session) {
			continue
		}
		if spawned := session.Entity(); !spawned.IsZero() {
			session.Attach(ecs.Entity{})
			s.remove(spawned)
		}
		shown, _ := ticket.Parse(session.Token())
		visit := &stay{room: s.room, session: session}
		var data []byte
		visit.trip, data = s.hub.redeem(shown, s.room.Name(), visit)
		switch {
		case visit.trip == nil:
			session.KickWith(travel.ErrBadTicket)
		case shown.IsReturn():
			s.returns = append(s.returns, &pendingReturn{visit.trip, session, s.now + handoverTimeout})
		default:
			s.arrive(visit, data)
		}
	}
}

func (s *Service) arrive(visit *stay, data []byte) {
	visit.character = s.load(data)
	if visit.character.IsZero() {
		s.hub.handBack(visit, nil)
		visit.session.KickWith(errBadCharacter)
		return
	}
	s.stays = append(s.stays, visit)
	visit.session.Attach(visit.character)
	if s.cfg.Travel.OnArrive != nil {
		s.protect("OnArrive", func() { s.cfg.Travel.OnArrive(visit.session, visit.character, visit.trip.gate) })
	}
}

func (s *Service) stayOf(session *tickwire.Session) *stay {
	if i := slices.IndexFunc(s.stays, func(visit *stay) bool { return visit.session == session }); i >= 0 {
		return s.stays[i]
	}
	return nil
}

func (s *Service) watchStays() {
	for _, visit := range slices.Clone(s.stays) {
		if s.stayOf(visit.session) == visit { // a hook may have ended it meanwhile
			s.conclude(visit, s.hub.check(visit, visit.session.Arrived()))
		}
	}
}

// settle ends the trip that brought a session here, if there is one, and reports whether the character is this room's to send on.
func (s *Service) settle(session *tickwire.Session) bool {
	visit := s.stayOf(session)
	return visit == nil || s.conclude(visit, s.hub.check(visit, true))
}

// onLeave hands a character back if its client has gone before it arrived. The game's hooks then find no entity.
func (s *Service) onLeave(session *tickwire.Session, _ error) {
	visit := s.stayOf(session)
	if visit == nil {
		return
	}
	standing := s.hub.check(visit, session.Arrived())
	if standing == undecided {
		standing = recalled
	}
	s.conclude(visit, standing)
}

// conclude acts on a stay's standing, and reports whether the character is still in this room.
func (s *Service) conclude(visit *stay, standing standing) (remains bool) {
	if standing == undecided {
		return true
	}
	s.stays = slices.DeleteFunc(s.stays, func(other *stay) bool { return other == visit })
	switch {
	case standing == settled:
		return true
	case standing == revoked:
	case !character.Intact(s.world, visit.character):
		s.cfg.Logger.Warn("a traveller's character was deleted before its client had arrived, so it can't go back")
		s.hub.forfeit(visit)
	case !s.hub.handBack(visit, s.saveToHandBack(visit.character)):
		return true
	}
	visit.session.KickWith(errWentBack)
	s.remove(visit.character)
	return false
}

// saveToHandBack returns nil if a character can't be encoded, so that the save which it came with stands.
func (s *Service) saveToHandBack(e ecs.Entity) (data []byte) {
	s.protect("save", func() {
		var err error
		data, err = character.Save(s.world, e, s.players())
		if err != nil {
			s.cfg.Logger.Error("could not save a traveller's character; it goes back as it came", "error", err)
		}
	})
	return data
}

// watchReturns gives the clients that have come back their characters, as the targets let go of them.
func (s *Service) watchReturns() {
	waiting := s.returns
	s.returns = nil
	for _, r := range waiting {
		if !s.isHere(r.session) {
			continue // the trip expires
		}
		data, isOver := s.hub.reclaim(r.trip, s.now >= r.forceAt)
		switch {
		case isOver:
			r.session.KickWith(travel.ErrBadTicket)
		case data == nil:
			s.returns = append(s.returns, r)
		default:
			s.comeBack(r, data)
		}
	}
}

func (s *Service) comeBack(r *pendingReturn, data []byte) {
	e := s.putBack(r.trip, data)
	if e.IsZero() {
		r.session.KickWith(errBadCharacter)
		return
	}
	r.session.Attach(e)
	if s.cfg.Travel.OnReturn != nil {
		s.protect("OnReturn", func() { s.cfg.Travel.OnReturn(r.session, e) })
	}
}
