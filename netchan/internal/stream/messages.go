package stream

import (
	"encoding/binary"
	"fmt"
)

// maxMessage is the longest message. In its stream, each follows a uvarint of its length.
const maxMessage = 65536

func (s *sender) writeMessage(head, data []byte) {
	var length [binary.MaxVarintLen32]byte
	s.write(binary.AppendUvarint(length[:0], uint64(len(head)+len(data))))
	s.write(head)
	s.write(data)
}

// A messageReader finds the messages in a stream's segments.
type messageReader struct {
	partial []byte // the start of a message, with its length
}

// read appends to dst the messages that a segment completes, without their lengths.
func (m *messageReader) read(dst, segment []byte) ([]byte, error) {
	rest := segment
	if len(m.partial) > 0 {
		m.partial = append(m.partial, segment...)
		rest = m.partial
	}
	whole := len(rest)
	for len(rest) > 0 {
		size, n := binary.Uvarint(rest)
		if n < 0 || size > maxMessage {
			return dst, fmt.Errorf("%w: a message is over %d bytes", ErrBroken, maxMessage)
		}
		if n == 0 || int(size) > len(rest)-n {
			break
		}
		dst, rest = append(dst, rest[n:][:size]...), rest[n+int(size):]
	}
	switch {
	case len(rest) == 0 && cap(m.partial) > keptBytes:
		m.partial = nil
	case len(rest) < whole || len(m.partial) == 0:
		m.partial = append(m.partial[:0], rest...)
	}
	return dst, nil
}
