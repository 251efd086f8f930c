package stream

import (
	"bytes"
	"fmt"
)

// A receiver is the receiving end of one stream. It puts segments back in order.
type receiver struct {
	next   uint32   // the first segment that has not been consumed
	held   [][]byte // the segments from next on, with nil for those that have not come
	window int

	ackPending bool // the state has changed, or a segment came again, since the last acknowledgement
	// ackPacket is the first packet that acknowledged the present state, or 0 once a packet from
	// then on is known to have arrived. Until then, every packet with room repeats the acknowledgement.
	ackPacket uint32
}

// A consumer takes a stream's next segment, which it must not keep. It reports false to be offered it again later.
type consumer func(segment []byte) (taken bool, err error)

// onSegment passes a segment to consume if its turn has come, with any that waited for it, and otherwise holds a copy.
func (r *receiver) onSegment(f frame, consume consumer) error {
	r.ackPending = true
	index := distance(f.number, r.next)
	switch {
	case index >= r.window:
		return fmt.Errorf("%w: a segment is beyond the window of %d", ErrBroken, r.window)
	case index < 0, index < len(r.held) && r.held[index] != nil:
		return nil
	case index == 0:
		taken, err := consume(f.data)
		if err != nil {
			return err
		}
		if taken {
			r.advance()
			return r.drain(consume)
		}
	}
	for len(r.held) <= index {
		r.held = append(r.held, nil)
	}
	r.held[index] = bytes.Clone(f.data)
	return nil
}

// ready reports whether the next segment is here and waits for its consumer.
func (r *receiver) ready() bool { return len(r.held) > 0 && r.held[0] != nil }

// drain passes on the held segments whose turn has come.
func (r *receiver) drain(consume consumer) error {
	for r.ready() {
		if taken, err := consume(r.held[0]); !taken || err != nil {
			return err
		}
		r.advance()
	}
	return nil
}

func (r *receiver) advance() {
	r.next++
	r.ackPending = true
	if len(r.held) <= 1 {
		r.held = nil
		return
	}
	r.held[0] = nil
	r.held = r.held[1:]
}

func (r *receiver) bitmapSize() int { return (len(r.held) + 7) / 8 }

// writeAck adds an acknowledgement to a packet, if one is called for and fits.
func (r *receiver) writeAck(w *frameWriter, id ID, packet uint32) {
	if !r.ackPending && r.ackPacket == 0 || r.bitmapSize() > w.room() {
		return
	}
	var bitmap [maxWindow / 8]byte
	for i, segment := range r.held {
		if segment != nil {
			bitmap[i/8] |= 1 << (i % 8)
		}
	}
	w.add(frame{stream: id, ack: true, number: uint16(r.next), data: bitmap[:r.bitmapSize()]})
	if r.ackPending {
		r.ackPending, r.ackPacket = false, packet
	}
}
