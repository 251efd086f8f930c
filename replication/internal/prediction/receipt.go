package prediction

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
)

// A receipt tells a client how the server keeps time, and how long its messages take. Times are in subticks.
//
//	u32 the server's tick
//	u8  the subticks by which that tick was behind the server's recent pace
//	u32 the server's time
//	u16 the server's real ticks per nominal tick, in units of 1/4096
//
// If messages have come since the last receipt, it goes on about the one that took longest.
//
//	u16 that message's stamp
//	u16 the server's time when it was read
type receipt struct {
	tick   ecs.Tick
	behind uint8
	time   uint32
	rate   uint16

	answers       bool
	stamp, readAt uint16
}

const (
	bareReceiptLen = 11
	receiptLen     = bareReceiptLen + 4
	rateUnit       = 4096
	// receiptTicks is the time between receipts, in nominal ticks.
	receiptTicks = 4
	// A client that sends no messages gets receipts only while the rate is not the nominal one, and
	// for lingerTicks after. If it sees that many ticks pass without one, it assumes the nominal rate.
	lingerTicks = 64
)

func (r *receipt) append(dst []byte) []byte {
	dst = append(binary.LittleEndian.AppendUint32(dst, uint32(r.tick)), r.behind)
	dst = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint32(dst, r.time), r.rate)
	if !r.answers {
		return dst
	}
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(dst, r.stamp), r.readAt)
}

func parseReceipt(b []byte) (r receipt, ok bool) {
	if len(b) != bareReceiptLen && len(b) != receiptLen {
		return r, false
	}
	r.tick, r.behind = ecs.Tick(binary.LittleEndian.Uint32(b)), b[4]
	r.time, r.rate = binary.LittleEndian.Uint32(b[5:]), binary.LittleEndian.Uint16(b[9:])
	if len(b) == receiptLen {
		r.answers, r.stamp, r.readAt = true, binary.LittleEndian.Uint16(b[11:]), binary.LittleEndian.Uint16(b[13:])
	}
	return r, r.rate >= minRate*rateUnit && r.rate <= maxRate*rateUnit
}

// inSubticks converts a time in ticks. It wraps around.
func inSubticks(ticks float64) uint32 { return uint32(int64(math.Round(ticks * subticks))) }

// A timekeeper sends a server's receipts.
type timekeeper struct {
	tempo   tempo
	clients []*receiptSender
	// next is the time of the next receipts, and sentRate the rate in the last.
	next, sentRate float64
	// lingerUntil is the last tick for receipts that answer no message.
	lingerUntil ecs.Tick
	buffer      []byte
}

// A receiptSender times one client's messages.
type receiptSender struct {
	send func(receipt []byte)
	// shed reports whether overload passes the client over on a tick.
	shed func(ecs.Tick) bool
	// pending is set from when a receipt is due until a tick that serves the client, so that it needs no packet of its own.
	pending bool
	// oldest is the earliest stamp that came in this tick, if received is set.
	oldest   uint16
	received bool
	// slowest holds the answer for the next receipt.
	slowest  receipt
	answered bool
}

func newTimekeeper(tickRate int) timekeeper {
	return timekeeper{tempo: newTempo(tickRate), sentRate: 1}
}

func (k *timekeeper) join(send func(receipt []byte), shed func(ecs.Tick) bool) *receiptSender {
	s := &receiptSender{send: send, shed: shed}
	k.clients = append(k.clients, s)
	return s
}

func (k *timekeeper) leave(s *receiptSender) {
	k.clients = slices.DeleteFunc(k.clients, func(o *receiptSender) bool { return o == s })
}

// onMessage takes the stamp of a message that came before this tick.
func (s *receiptSender) onMessage(stamp uint16) {
	if !s.received || int16(stamp-s.oldest) < 0 {
		s.oldest, s.received = stamp, true
	}
}

// beginTick times the tick and the messages that came for it, and sends the receipts that are due.
func (k *timekeeper) beginTick(tick ecs.Tick, now time.Time) {
	t := &k.tempo
	t.add(now)
	if t.rate != 1 {
		k.lingerUntil = tick + lingerTicks
	}
	// Half a tick of slack keeps the spacing even. The count of ticks serves a host whose time stands still.
	due := t.ago(0) >= k.next-0.5 || t.count%(maxRate*receiptTicks) == 0 && t.ago(0) == t.ago(1) || !samePace(t.rate, k.sentRate)
	if due {
		k.next, k.sentRate = t.ago(0)+receiptTicks, t.rate
	}
	r := receipt{tick: tick, behind: uint8(inSubticks(t.behind())), time: inSubticks(t.ago(0)), rate: uint16(math.Round(t.rate * rateUnit))}
	readAt := uint16(inSubticks(t.readAt()))
	for _, s := range k.clients {
		slowest := &s.slowest
		if s.received && (!slowest.answers || int16((readAt-s.oldest)-(slowest.readAt-slowest.stamp)) > 0) {
			slowest.answers, slowest.stamp, slowest.readAt = true, s.oldest, readAt
		}
		s.received, s.pending = false, s.pending || due
		if s.pending && (s.answered || !slowest.answers) && s.shed(tick) {
			continue
		}
		pending := s.pending
		s.pending = false
		// A client can't start until its first answer, so that one does not wait.
		if slowest.answers && (pending || !s.answered) || pending && tick < k.lingerUntil {
			r.answers, r.stamp, r.readAt = slowest.answers, slowest.stamp, slowest.readAt
			s.answered, slowest.answers = s.answered || r.answers, false
			k.buffer = r.append(k.buffer[:0])
			s.send(k.buffer)
		}
	}
}
