package tickwire

import (
	"errors"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/netchan"
)

// A client runs ahead of the server, so its event may name a predicted spawn that the server has yet to make.
// Such an event waits for that spawn's tick or command. A request waits for all that its client had predicted,
// so that it is judged by where the player stood. The session's later events wait behind either.
// These limits end the wait early, and lose nothing.
const (
	maxHeldTicks  = 64
	maxHeldEvents = 256
)

// A heldEvent is a client's event that waits, until the tick of its deadline has ended at the latest.
type heldEvent struct {
	wait     driver.EventWait
	deadline ecs.Tick
	payload  []byte
}

// receiveEvent raises a client's event once its wait is over, which for most is at once.
func (s *Session) receiveEvent(wait driver.EventWait, payload []byte) error {
	now := s.server.world.Tick()
	if len(s.held) == 0 && s.isOver(wait, now) {
		return s.raiseEvent(payload)
	}
	if !s.isHolding {
		s.server.holding, s.isHolding = append(s.server.holding, s), true
	}
	s.held = append(s.held, heldEvent{wait, now + maxHeldTicks, slices.Clone(payload)})
	if len(s.held) > maxHeldEvents {
		return s.raiseHeld(now + maxHeldTicks + 1)
	}
	return nil
}

func (s *Session) isOver(wait driver.EventWait, now ecs.Tick) bool {
	return wait.Tick < now && wait.Commands <= s.player.CommandsActed()
}

// raiseHeld raises the session's events whose wait is over at the start of a tick.
func (s *Session) raiseHeld(now ecs.Tick) error {
	for len(s.held) > 0 && s.conn.Err() == nil && (s.isOver(s.held[0].wait, now) || s.held[0].deadline < now) {
		if err := s.raiseOldest(); err != nil {
			return err
		}
	}
	return nil
}

// raiseLastHeld raises what a client had sent before it left or fell silent. A session that the server has ended gets no further say.
func (s *Session) raiseLastHeld(reason error) {
	if !errors.Is(reason, netchan.ErrGoodbye) && !errors.Is(reason, netchan.ErrTimeout) {
		s.held = nil
	}
	for len(s.held) > 0 {
		_ = s.raiseOldest() // it is leaving anyway
	}
}

// raiseOldest raises the first held event, and drops the others if that one breaks a rule.
func (s *Session) raiseOldest() error {
	payload := s.held[0].payload
	s.held = s.held[1:]
	err := s.raiseEvent(payload)
	if err != nil {
		s.held = nil
	}
	return err
}

// raiseHeldEvents raises the events whose wait is over.
func (s *Server) raiseHeldEvents() {
	for _, session := range s.holding {
		if err := session.raiseHeld(s.world.Tick()); err != nil {
			session.Kick(err.Error())
		}
	}
	s.holding = slices.DeleteFunc(s.holding, func(session *Session) bool {
		session.isHolding = len(session.held) > 0
		return !session.isHolding
	})
}

func (s *Session) raiseEvent(payload []byte) (err error) {
	srv, reliable := s.server, true
	srv.dispatching = s
	srv.protect("network event", func() { reliable, err = srv.network.Dispatch(s.id, s.playing, payload) })
	srv.dispatching = nil
	// An honest client's events can cross with its being taken out of the game, and unreliable ones may be lost anyway.
	if errors.Is(err, events.ErrNotPlaying) || errors.Is(err, events.ErrTooFast) && !reliable {
		srv.stats.DroppedEvents++
		return nil
	}
	return err
}

// resolve maps an entity in the event that is being decoded.
func (s *Server) resolve(e ecs.Entity) ecs.Entity { return s.dispatching.player.Resolve(e) }
