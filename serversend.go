package tickwire

import (
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication"
)

// This file sends a client its state, within its rate.

// A downlink is a session's share of that work.
type downlink struct {
	// counted is the bytes on the wire that have been charged to the client's rate.
	counted uint64
	choked  uint64 // what the client has been told of
	// report is scratch space, and reportCredit the bytes that the next may take.
	report       []byte
	reportCredit int
	// lossyCredit is the bytes that other unreliable messages, such as events, may take. It saves up for a second.
	lossyCredit int
}

// sendReceipt sends a receipt for inputs. A failure is as a loss.
func (s *Session) sendReceipt(receipt []byte) { _ = s.conn.SendUnreliable(opReceipt, receipt) }

// sendState sends a tick's state packets. It runs on a worker, which has this session to itself.
func (s *Session) sendState(worker int, packets [][]byte) {
	rate := s.conn.UnreliableRate()
	perTick := rate / s.server.cfg.TickRate
	s.lossyCredit = min(s.lossyCredit+perTick*lossyQuarters/4+1, max(rate, netchan.MaxUnreliable+netchan.MessageOverhead))
	if len(packets) > 0 {
		if s.conn.Sealed() {
			s.lossyCredit -= s.conn.TrimUnreliable(s.lossyCredit)
		}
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
	s.reportCredit = min(s.reportCredit+perTick/reportShare+1, replication.MaxPacketBytes)
	// Whatever else went out counts against the rate too. A sealed connection has already set aside the share of its reliable data.
	stats := s.conn.Stats()
	sent := stats.BytesSent + stats.PacketsSent*netchan.UDPOverhead - stats.ReliableBytes
	if sent > s.counted {
		s.peer.Charge(int(sent - s.counted))
	}
	s.counted = sent
	s.followRate()
}

const (
	// Reports take at most one part in reportShare of a client's rate.
	reportShare = 4
	// Other unreliable messages take at most lossyQuarters of it, which is as much as the state gives way to.
	lossyQuarters = 3
)

// sendReport sends the answer to the client's query about what it predicts. A failure is as a loss.
func (s *Session) sendReport() {
	s.report = s.player.AppendReport(s.report[:0], s.reportCredit)
	if len(s.report) > 0 {
		s.reportCredit -= len(s.report)
		_ = s.conn.SendUnreliable(opReport, s.report)
	}
}

// followRate gives the state what the path carries, less the share of any reliable data that waits.
func (s *Session) followRate() {
	tickRate := float64(s.server.cfg.TickRate)
	s.peer.SetRate(float64(s.conn.UnreliableRate())/tickRate, tickRate/float64(s.conn.UpdateRate()))
}

// sendAttach tells the client which entity is its own.
func (s *Session) sendAttach() error { return s.conn.SendControl(opAttach, encodeAttach(s.entity)) }
