package tickwire

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/netchan"
)

// This file moves bytes between the server's transport and the layers above it.

func (s *Server) handle(event netchan.Event) {
	var session *Session
	if event.Peer != nil {
		session = s.byID[events.SessionID(event.Peer.ID())]
	}
	switch event.Kind {
	case netchan.EventRequest:
		s.consider(event.Request)
	case netchan.EventConnected:
		s.arrived(event.Peer)
	case netchan.EventDisconnected:
		s.forgetApplicant(event.Peer)
		if session != nil {
			s.leave(session, event.Err)
		}
	case netchan.EventAway:
		s.wentAway(session)
	case netchan.EventResumed:
		s.resumed(session)
	case netchan.EventCommand, netchan.EventRcon:
		s.command(event)
	case netchan.EventMessage:
		switch {
		case session == nil && s.isAdapting(event.Peer):
			s.receiveWhileAdapting(event.Peer, event.Opcode, event.Data)
		case event.Opcode >= FirstRawOpcode:
			s.passRaw(event)
		case session != nil:
			session.receive(event.Opcode, event.Data)
		}
	default:
		s.passRaw(event)
	}
}

// receive takes one of Tickwire's messages. It ends a session that sends what no client of this build would.
func (s *Session) receive(op netchan.Opcode, data []byte) {
	var err error
	switch op {
	case opAck:
		s.conn.MarkJoined()
		err = s.peer.Acknowledge(data)
	case opArrived:
		s.arrived = true
	case opInputs:
		err = s.player.Receive(data)
	case opCommands:
		err = s.player.ReceiveCommands(data)
	case opQuery:
		err = s.player.ReceiveQuery(data)
	case opEvent, opLossyEvent:
		err = s.receiveEvent(driver.EventWait{}, data)
	case opLaterEvent:
		err = errors.New("malformed event")
		if wait, payload, ok := parseLaterEvent(data); ok {
			err = s.receiveEvent(wait, payload)
		}
	default:
		err = fmt.Errorf("unknown message %d", op)
	}
	if err != nil {
		s.Kick(err.Error())
	}
}

func (s *Server) deliver(to []events.SessionID, payload []byte, reliable bool) error {
	s.payload = append(binary.AppendUvarint(s.payload[:0], uint64(s.world.Tick())<<1), payload...)
	if !seam.Of(s.bus).IsRequest(payload) {
		s.recordEvent(to, payload)
	}
	var errs []error
	for _, id := range to {
		if session := s.byID[id]; session != nil {
			s.payload[0] &^= outsideGame
			if !session.playing {
				s.payload[0] |= outsideGame
			}
			if err := sendEvent(&session.conn.Conn, s.payload, reliable); err != nil && !errors.Is(err, netchan.ErrNotConnected) {
				errs = append(errs, fmt.Errorf("session %d: %w", id, err))
				if reliable && errors.Is(err, netchan.ErrBacklogFull) {
					session.overflowed()
				}
			}
			if reliable && !session.away {
				session.mention(s.named)
			}
		}
	}
	s.named = s.named[:0]
	return errors.Join(errs...)
}

// sessionList tells package events which sessions there are. It keeps these methods off the Server's API.
type sessionList struct{ server *Server }

func (r sessionList) AppendPlaying(dst []events.SessionID) []events.SessionID {
	for _, s := range r.server.sessions {
		if s.playing {
			dst = append(dst, s.id)
		}
	}
	return dst
}

func (r sessionList) AppendSeeing(dst []events.SessionID, e ecs.Entity) []events.SessionID {
	for _, s := range r.server.sessions {
		if s.playing && (s.View().Sees(e) || !e.IsZero() && e == s.Entity()) {
			dst = append(dst, s.id)
		}
	}
	return dst
}
