package stream

import (
	"encoding/binary"
	"errors"
)

// ID names one of a connection's streams.
type ID uint8

// The streams.
const (
	Control ID = iota
	Messages
	Files
	streamCount
)

// A frame is a segment of a stream, or an acknowledgement of segments.
//
//	u8       bits 0-1 the stream, bit 2 set for an acknowledgement, bit 7 set if another frame follows
//	u16      the low bits of a segment's number
//	uvarint  the length of the data
//	         the data
//
// An acknowledgement's number is that of the first segment that has not been consumed. Its data is
// a bitmap, lowest bit first, of the segments from that one on that the receiver holds.
type frame struct {
	stream ID
	ack    bool
	number uint16
	data   []byte
}

const (
	streamBits = 0x03
	ackBit     = 0x04
	moreBit    = 0x80

	// frameOverhead is the most that a frame adds to its data.
	frameOverhead = 5
	// maxSegment is the longest segment. It fits a packet on any path, since a resend may take another.
	maxSegment = 1195
	// maxFrames bounds the frames of a packet, so that 16 bits tell segments apart even in a late one.
	maxFrames = 16
)

var (
	// errMalformed means that a packet's frames cannot be parsed.
	errMalformed = errors.New("malformed frame")
	// ErrBroken means that the other end broke the rules of a stream, which cannot go on.
	ErrBroken = errors.New("broken reliable stream")
)

func (f frame) append(dst []byte) []byte {
	head := byte(f.stream)
	if f.ack {
		head |= ackBit
	}
	dst = binary.LittleEndian.AppendUint16(append(dst, head), f.number)
	return append(binary.AppendUvarint(dst, uint64(len(f.data))), f.data...)
}

// parseFrame splits the first frame off b, and reports whether another follows.
func parseFrame(b []byte) (f frame, rest []byte, more bool, err error) {
	if len(b) < 3 || b[0]&^(streamBits|ackBit|moreBit) != 0 {
		return frame{}, nil, false, errMalformed
	}
	f = frame{stream: ID(b[0] & streamBits), ack: b[0]&ackBit != 0, number: binary.LittleEndian.Uint16(b[1:])}
	size, n := binary.Uvarint(b[3:])
	if f.stream >= streamCount || n <= 0 || size > uint64(len(b)-3-n) {
		return frame{}, nil, false, errMalformed
	}
	if f.ack && size > maxWindow/8 || !f.ack && (size == 0 || size > maxSegment) {
		return frame{}, nil, false, errMalformed
	}
	rest = b[3+n:]
	f.data = rest[:size]
	return f, rest[size:], b[0]&moreBit != 0, nil
}

// Split checks the frames at the head of a packet's body, and parts them from what follows.
func Split(body []byte) (frames, rest []byte, err error) {
	rest = body
	for range maxFrames {
		var more bool
		_, rest, more, err = parseFrame(rest)
		if err != nil {
			return nil, nil, err
		}
		if !more {
			return body[:len(body)-len(rest)], rest, nil
		}
	}
	return nil, nil, errMalformed
}

// A frameWriter appends one packet's frames.
type frameWriter struct {
	dst   []byte
	limit int // the length that dst may reach
	last  int // where the latest frame starts
	count int
}

// room returns the most data that one more frame can hold. It is negative if none fits.
func (w *frameWriter) room() int {
	if w.count == maxFrames {
		return -1
	}
	return min(w.limit-len(w.dst)-frameOverhead, maxSegment)
}

func (w *frameWriter) add(f frame) {
	if w.count > 0 {
		w.dst[w.last] |= moreBit
	}
	w.last = len(w.dst)
	w.count++
	w.dst = f.append(w.dst)
}

// distance returns how far the segment whose number ends in low is ahead of base. It is negative for one behind.
func distance(low uint16, base uint32) int { return int(int16(low - uint16(base))) }
