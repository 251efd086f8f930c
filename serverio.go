package tickwire

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication"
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
		applicant := s.admission.accepted[event.Peer]
		delete(s.admission.accepted, event.Peer)
		if !applicant.ConsoleOnly {
			s.join(event.Peer, applicant)
		}
	case netchan.EventDisconnected:
		delete(s.admission.accepted, event.Peer)
		if session != nil {
			s.leave(session, event.Err)
		}
	case netchan.EventCommand, netchan.EventRcon:
		s.command(event)
	case netchan.EventMessage:
		if event.Opcode >= FirstRawOpcode {
			s.passRaw(event)
		} else if session != nil {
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

// sendReceipt sends a receipt for inputs. A failure is as a loss.
func (s *Session) sendReceipt(receipt []byte) { _ = s.conn.SendUnreliable(opReceipt, receipt) }

// sendState sends a tick's state packets. It runs on a worker, which has this session to itself.
func (s *Session) sendState(worker int, packets [][]byte) {
	if len(packets) > 0 {
		if choked := s.peer.Stats().Choked; choked != s.choked {
			s.choked = choked
			s.conn.NoteChoke()
		}
		overhead := s.conn.Overhead() + netchan.MessageOverhead + netchan.UDPOverhead
		s.sendReport()
		for _, packet := range packets {
			// It fails only if the client has gone or its queue is full, and a lost state packet is repaired.
			if s.conn.SendUnreliable(opState, packet) == nil {
				s.counted += uint64(len(packet) + overhead)
			}
		}
		s.server.batches[worker].Transmit(s.server.now, s.conn)
	}
	s.reportCredit = min(s.reportCredit+s.conn.Rate()/(reportShare*s.server.cfg.TickRate)+1, replication.MaxPacketBytes)
	// Whatever else went out, such as events, counts against the rate too.
	stats := s.conn.Stats()
	sent := stats.BytesSent + stats.PacketsSent*netchan.UDPOverhead
	if sent > s.counted {
		s.peer.Charge(int(sent - s.counted))
	}
	s.counted = sent
	s.followRate()
}

// Reports take at most one part in reportShare of a client's rate.
const reportShare = 4

// sendReport sends the answer to the client's query about what it predicts. A failure is as a loss.
func (s *Session) sendReport() {
	s.report = s.player.AppendReport(s.report[:0], s.reportCredit)
	if len(s.report) > 0 {
		s.reportCredit -= len(s.report)
		_ = s.conn.SendUnreliable(opReport, s.report)
	}
}

func (s *Session) followRate() {
	tickRate := float64(s.server.cfg.TickRate)
	s.peer.SetRate(float64(s.conn.Rate())/tickRate, tickRate/float64(s.conn.UpdateRate()))
}

func (s *Server) deliver(to []events.SessionID, payload []byte, reliable bool) error {
	s.payload = append(binary.AppendUvarint(s.payload[:0], uint64(s.world.Tick())<<1), payload...)
	s.recordEvent(to, payload)
	var errs []error
	for _, id := range to {
		if session := s.byID[id]; session != nil {
			s.payload[0] &^= outsideGame
			if !session.playing {
				s.payload[0] |= outsideGame
			}
			if err := sendEvent(&session.conn.Conn, s.payload, reliable); err != nil && !errors.Is(err, netchan.ErrNotConnected) {
				errs = append(errs, fmt.Errorf("session %d: %w", id, err))
			}
			if reliable {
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
