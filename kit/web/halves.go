package web

// A WebTransport datagram must fit one QUIC packet, which may be too small for one of ours. So each starts with a byte:
//
//	00          a whole datagram follows
//	40 + id     the first half of one follows
//	80 + id     the second half follows
//
// The id has six bits, and counts the datagrams that the sender has halved.
const (
	wholeDatagram = 0x00
	firstHalf     = 0x40
	secondHalf    = 0x80
	halfIDMask    = 0x3f

	// alwaysFits is the longest datagram that every QUIC path and every browser carries whole.
	alwaysFits = 1000
)

// A halver turns datagrams into WebTransport datagrams. What it returns is valid until its next call.
type halver struct {
	nextID byte
	buffer []byte
}

func (h *halver) whole(datagram []byte) []byte {
	h.buffer = append(append(h.buffer[:0], wholeDatagram), datagram...)
	return h.buffer
}

func (h *halver) halves(datagram []byte) (first, second []byte) {
	id, middle := h.nextID&halfIDMask, len(datagram)/2
	h.nextID++
	h.buffer = append(append(h.buffer[:0], firstHalf|id), datagram[:middle]...)
	h.buffer = append(append(h.buffer, secondHalf|id), datagram[middle:]...)
	return h.buffer[:1+middle], h.buffer[1+middle:]
}

// A joiner undoes a halver. It holds one half at a time, so halves may swap places, but not mingle with another pair's.
type joiner struct {
	heldHeader byte // wholeDatagram if no half is held
	held       []byte
	joined     []byte
}

// add takes a WebTransport datagram, and returns the datagram that it completes, or nil. That is valid until the next call.
func (j *joiner) add(received []byte) []byte {
	if len(received) < 2 || len(received) > 1+maxDatagram {
		return nil
	}
	header, data := received[0], received[1:]
	kind := header &^ halfIDMask
	switch {
	case header == wholeDatagram:
		return data
	case kind != firstHalf && kind != secondHalf:
		return nil
	case j.heldHeader != header^(firstHalf|secondHalf):
		j.heldHeader, j.held = header, append(j.held[:0], data...)
		return nil
	}
	j.heldHeader = wholeDatagram
	first, second := j.held, data
	if kind == firstHalf {
		first, second = second, first
	}
	if len(first)+len(second) > maxDatagram {
		return nil
	}
	j.joined = append(append(j.joined[:0], first...), second...)
	return j.joined
}
