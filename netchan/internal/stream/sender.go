package stream

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/fifo"
)

const (
	// An idle stream holds on to room for at most this many bytes and segments.
	keptBytes    = 4096
	keptSegments = 32
	// maxBackoff is how many times the timeout doubles while nothing is acknowledged.
	maxBackoff = 4
)

type segmentState uint8

const (
	inFlight segmentState = iota
	lost                  // waits to be sent again
	held                  // selectively acknowledged
)

// A segment is a piece of a stream that has been sent. It keeps its bounds when it is sent again.
type segment struct {
	sentAt time.Duration
	packet uint32 // the latest that carried it
	offset uint32 // in the stream; it wraps
	size   uint16
	state  segmentState
}

// A sender is the sending end of one stream.
type sender struct {
	bytes    fifo.Queue[byte]    // those of the segments, and then those not yet sent
	segments fifo.Queue[segment] // from the oldest that the receiver has not consumed
	first    uint32              // that segment's number
	offset   uint32              // and its place in the stream
	unsent   int
	window   int

	inFlight, lost int // the segments in each state
	backoff        uint8
	timedOut       bool // the oldest segment is to be sent again, whatever the congestion window says
}

func (s *sender) write(data []byte) {
	s.bytes.Push(data...)
	s.unsent += len(data)
}

func (s *sender) windowOpen() bool { return s.segments.Len() < s.window }

func (s *sender) setState(seg *segment, state segmentState) {
	s.count(seg.state, -1)
	s.count(state, 1)
	seg.state = state
}

func (s *sender) count(state segmentState, n int) {
	switch state {
	case inFlight:
		s.inFlight += n
	case lost:
		s.lost += n
	case held:
	}
}

// cut makes a segment of the next size bytes, and returns its index.
func (s *sender) cut(size int) int {
	s.segments.Push(segment{offset: s.offset + uint32(s.bytes.Len()-s.unsent), size: uint16(size)})
	s.unsent -= size
	s.inFlight++
	return s.segments.Len() - 1
}

// oldestLost returns the index of the next segment to send again. There must be one.
func (s *sender) oldestLost() int {
	i := 0
	for s.segments.Items()[i].state != lost {
		i++
	}
	return i
}

// send notes that a packet carries the segment at an index, and returns its number and data.
func (s *sender) send(index int, packet uint32, now time.Duration) (uint16, []byte) {
	seg := &s.segments.Items()[index]
	s.setState(seg, inFlight)
	seg.packet, seg.sentAt, s.timedOut = packet, now, false
	return uint16(s.first + uint32(index)), s.bytes.Items()[seg.offset-s.offset:][:seg.size]
}

// onAck takes an acknowledgement from a packet whose sender had received packets up to highest.
// It reports whether that shows a segment to have been taken for lost when it was only late.
func (s *sender) onAck(ack frame, highest uint32) (spurious bool, err error) {
	segments := s.segments.Items()
	consumed := distance(ack.number, s.first)
	if consumed > len(segments) {
		return false, fmt.Errorf("%w: it acknowledges a segment that was never sent", ErrBroken)
	}
	arrived := func(seg *segment) {
		if seg.state != held {
			spurious = spurious || seg.state == lost || seg.packet > highest
			s.setState(seg, held)
			s.backoff = 0
		}
	}
	for i, b := range ack.data {
		for ; b != 0; b &= b - 1 {
			index := consumed + 8*i + bits.TrailingZeros8(b)
			if index >= len(segments) {
				return false, fmt.Errorf("%w: it claims to hold a segment that was never sent", ErrBroken)
			}
			if index >= 0 {
				arrived(&segments[index])
			}
		}
	}
	if consumed <= 0 {
		return spurious, nil
	}
	size := 0
	for i := range consumed {
		arrived(&segments[i])
		size += int(segments[i].size)
	}
	s.first, s.offset = s.first+uint32(consumed), s.offset+uint32(size)
	s.segments.Drop(consumed)
	s.bytes.Drop(size)
	return spurious, nil
}

// detectLoss marks the segments that a later packet has overtaken, and the oldest if it has timed out.
func (s *sender) detectLoss(t Timing, reordering time.Duration) {
	segments := s.segments.Items()
	if len(segments) == 0 {
		return
	}
	for i := range segments {
		if seg := &segments[i]; seg.state == inFlight && seg.packet <= t.Acked && t.Now-seg.sentAt >= t.RTT+reordering {
			s.setState(seg, lost)
		}
	}
	// Even a held segment times out, since the word that it has been consumed may be lost.
	if oldest := &segments[0]; oldest.state != lost && t.Now-oldest.sentAt >= (t.Timeout+reordering)<<s.backoff {
		s.setState(oldest, lost)
		s.backoff, s.timedOut = min(s.backoff+1, maxBackoff), true
	}
}

// release frees the memory that a burst has left behind.
func (s *sender) release() {
	s.bytes.Release(keptBytes)
	s.segments.Release(keptSegments)
}
