package stream

import "time"

// This file decides which frames go in a packet.

const (
	// The time given to an overtaken segment grows by a step whenever it proves too short, up to a limit.
	reorderingStep = 25 * time.Millisecond
	maxReordering  = 200 * time.Millisecond
	// reorderingDecay is the part of that time that each resend takes away.
	reorderingDecay = 256
	// minSegment is the least room that is worth a segment, unless that holds all that is left to send.
	minSegment = 64
)

// Timing is what the connection knows of its packets, for telling which segments are lost.
type Timing struct {
	Now     time.Duration
	Acked   uint32        // the highest packet that the other end has received
	RTT     time.Duration // that packet's round trip
	Timeout time.Duration // how long a segment may go unacknowledged
}

// An Allowance says which streams the rate and the congestion window let send.
type Allowance uint8

// The allowances.
const (
	AllowNone         Allowance = iota // acknowledgements alone
	AllowIdleMessages                  // as AllowIdle, but no files
	// AllowIdle is for a full congestion window. A stream with nothing in flight may
	// send, and so may one that has timed out, so that none waits for another.
	AllowIdle
	AllowAll
)

// Tick finds the segments that are lost. Call it after reading a tick's packets and before sending.
func (s *Set) Tick(t Timing) {
	if s.spurious {
		s.reordering, s.spurious = min(s.reordering+reorderingStep, maxReordering), false
	}
	for id := range streamCount {
		s.senders[id].detectLoss(t, s.reordering)
		if r := &s.receivers[id]; r.ackPacket <= t.Acked {
			r.ackPacket = 0
		}
	}
}

// AckPending reports whether the other end waits for an acknowledgement.
func (s *Set) AckPending() bool {
	return s.receivers[Control].ackPending || s.receivers[Messages].ackPending || s.receivers[Files].ackPending
}

// Ready reports whether any stream has a segment to send.
func (s *Set) Ready(allow Allowance) bool {
	return s.ready(Control, allow) || s.ready(Messages, allow) || s.ready(Files, allow)
}

func (s *Set) ready(id ID, allow Allowance) bool {
	sender := &s.senders[id]
	idle := sender.inFlight == 0 || sender.timedOut
	if allow == AllowNone || allow != AllowAll && !idle || allow == AllowIdleMessages && id == Files {
		return false
	}
	return sender.lost > 0 || sender.windowOpen() && (sender.unsent > 0 || id == Files && s.outFiles.pending())
}

// Urgent returns about how many bytes the acknowledgements and messages that are ready would take, up to limit.
func (s *Set) Urgent(allow Allowance, limit int) int {
	size := 0
	for id := range streamCount {
		if r := &s.receivers[id]; r.ackPending {
			size += frameOverhead + r.bitmapSize()
		}
		if id == Files || !s.ready(id, allow) {
			continue
		}
		sender := &s.senders[id]
		size += frameOverhead + min(sender.unsent, limit)
		if sender.lost > 0 {
			size += frameOverhead + int(sender.segments.Items()[sender.oldestLost()].size)
		}
	}
	return min(size, limit)
}

// AppendFrames appends up to room bytes of frames for a packet: the acknowledgements, then control
// messages, and then other messages and files in equal shares. It also returns the bytes that the segments took.
func (s *Set) AppendFrames(dst []byte, room int, allow Allowance, packet uint32, now time.Duration) (extended []byte, segments int) {
	w := frameWriter{dst: dst, limit: len(dst) + room}
	for id := range streamCount {
		// A repeated acknowledgement must not keep a full segment out for good.
		if r := &s.receivers[id]; r.ackPending {
			r.writeAck(&w, id, packet)
		}
	}
	start := len(w.dst)
	order := [...]ID{Control, Messages, Files}
	if s.messageLead > 0 && !s.messagesFirst {
		order = [...]ID{Control, Files, Messages}
	}
	for _, id := range order {
		// A segment that does not fit keeps the next stream waiting too, or it might never get its turn.
		if !s.writeSegments(&w, id, allow, packet, now) {
			break
		}
	}
	segments = len(w.dst) - start
	for id := range streamCount {
		if r := &s.receivers[id]; !r.ackPending && r.ackPacket != packet {
			r.writeAck(&w, id, packet)
		}
	}
	return w.dst, segments
}

// writeSegments adds a stream's segments, the lost ones first. It reports false if it ran out of room.
func (s *Set) writeSegments(w *frameWriter, id ID, allow Allowance, packet uint32, now time.Duration) bool {
	for s.ready(id, allow) {
		index, ok := s.nextSegment(id, w.room())
		if !ok {
			return false
		}
		number, data := s.senders[id].send(index, packet, now)
		w.add(frame{stream: id, number: number, data: data})
		switch id {
		case Messages:
			s.messageLead = min(s.messageLead+len(data), maxSegment)
		case Files:
			s.messageLead = max(s.messageLead-len(data), -maxSegment)
		case Control, streamCount:
		}
	}
	return true
}

// nextSegment returns the index of the segment that a ready stream sends next, unless that needs more room.
func (s *Set) nextSegment(id ID, room int) (index int, ok bool) {
	sender := &s.senders[id]
	if sender.lost > 0 {
		index = sender.oldestLost()
		if int(sender.segments.Items()[index].size) > room {
			return 0, false
		}
		s.Resends++
		s.reordering -= s.reordering / reorderingDecay
		return index, true
	}
	if id == Files && room >= minSegment {
		s.outFiles.writeRecord(sender, room)
	}
	if sender.unsent == 0 || room < min(sender.unsent, minSegment) {
		return 0, false
	}
	return sender.cut(min(sender.unsent, room)), true
}
