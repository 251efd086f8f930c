package tickwire

import (
	"errors"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// A client runs ahead of the server, so its event may name a predicted spawn that the server has yet to make.
// Such an event waits for the end of that spawn's tick, and the session's later events wait behind it.
// These limits end the wait early, and lose nothing.
const (
	maxHeldTicks  = 64
	maxHeldEvents = 256
)

// A heldEvent is a client's event that waits for a tick to end.
type heldEvent struct {
	after   ecs.Tick
	payload []byte
}

// receiveEvent raises a client's event once a tick has ended, which for most is at once.
func (s *Session) receiveEvent(after ecs.Tick, payload []byte) error {
	now := s.server.world.Tick()
	if len(s.held) == 0 && after < now {
		return s.raiseEvent(payload)
	}
	if len(s.held) == 0 {
		s.server.holding = append(s.server.holding, s)
	}
	s.held = append(s.held, heldEvent{min(after, now+maxHeldTicks), slices.Clone(payload)})
	if len(s.held) > maxHeldEvents {
		return s.raiseHeld(now + maxHeldTicks + 1)
	}
	return nil
}

// raiseHeld raises the session's events that wait for a tick before now.
func (s *Session) raiseHeld(now ecs.Tick) error {
	for len(s.held) > 0 && s.held[0].after < now {
		payload := s.held[0].payload
		s.held = s.held[1:]
		if err := s.raiseEvent(payload); err != nil {
			s.held = nil
			return err
		}
	}
	return nil
}

// raiseHeldEvents raises the events whose wait is over.
func (s *Server) raiseHeldEvents() {
	for _, session := range s.holding {
		if err := session.raiseHeld(s.world.Tick()); err != nil {
			session.Kick(err.Error())
		}
	}
	s.holding = slices.DeleteFunc(s.holding, func(session *Session) bool { return len(session.held) == 0 })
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
