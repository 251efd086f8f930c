package tickwire

import (
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/seam"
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
	// lossyExcess is the bytes by which unreliable messages other than state, such as events, are ahead of the rate.
	lossyExcess int
	// shed counts the ticks in a row on which overload has passed the client over.
	shed int
}

// sendReceipt sends a receipt for inputs. A failure is as a loss.
func (s *Session) sendReceipt(receipt []byte) { _ = s.conn.SendUnreliable(opReceipt, receipt) }

// sendState sends a tick's state packets. It runs on a worker, which has this session to itself.
func (s *Session) sendState(worker int, packets [][]byte) {
	if len(packets) == 0 && seam.Of(s.server.source).Shed(s.peer) {
		// Its events would wait for the state of their tick anyway, so all that it is owed goes with its next update.
		seam.Of(s.conn).SkipFlush()
		s.shed++
		return
	}
	rate, stateBytes := s.conn.UnreliableRate(), 0
	if len(packets) > 0 {
		s.limitLossy(rate)
		if choked := s.peer.Stats().Choked; choked != s.choked {
			s.choked = choked
			s.conn.NoteChoke()
		}
		overhead := s.conn.Overhead() + netchan.MessageOverhead + netchan.UDPOverhead
		s.sendReport()
		for _, packet := range packets {
			// It fails only if the client has gone or its queue is full, and a lost state packet is repaired.
			if s.conn.SendUnreliable(opState, packet) == nil {
				stateBytes += len(packet) + overhead
			}
		}
		s.server.batches[worker].Transmit(s.server.now, s.conn)
	}
	allowance := rate / s.server.cfg.TickRate * (1 + s.shed)
	s.shed = 0
	s.reportCredit = min(s.reportCredit+allowance/reportShare+1, replication.MaxPacketBytes)
	s.lossyExcess = max(s.lossyExcess-(allowance-min(stateBytes, allowance/stateShare))-1, 0)
	// Whatever else went out counts against the rate too. A sealed connection has already set aside the share of its reliable data.
	s.counted += uint64(stateBytes)
	sent := seam.Of(s.conn).UnreliableBytes()
	if sent > s.counted {
		s.peer.Charge(int(sent - s.counted))
	}
	s.counted = sent
	s.followRate()
}

const (
	// Reports take at most one part in reportShare of a client's rate.
	reportShare = 4
	// Other unreliable messages leave the state one part in stateShare, as replication's Peer.Charge expects.
	stateShare = 4
)

// limitLossy drops the oldest of the tick's unreliable messages if they are more than a second ahead of a sealed client's rate.
func (s *Session) limitLossy(rate int) {
	if s.conn.Sealed() {
		allowance := max(rate, netchan.MaxUnreliable+netchan.MessageOverhead)
		s.lossyExcess += seam.Of(s.conn).TrimUnreliable(allowance - s.lossyExcess)
	}
}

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

// listFootprints adds all of the session to what is loaded ahead of its client's packets.
func (s *Session) listFootprints() {
	footprints := seam.Of(s.conn).Footprints()
	prefetch.Add(&footprints.In, s)
	prefetch.Add(&footprints.Out, s)
	s.player.AddTo(footprints)
	seam.Of(s.server.source).ShareFootprints(s.peer, footprints)
}
