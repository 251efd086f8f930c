package events

import (
	"encoding/binary"
	"errors"
	"slices"
)

// A request and its response both travel as reliable events of the request's type:
//
//	uvarint  the type's number
//	uvarint  4 times the asker's serial, plus the kind
//	kind 0   the request, as one MessagePack value
//	kind 1   the reply, likewise
//	kind 2   a refusal; see refusal.go
//	kind 3   one byte, the place of a failure's cause in failureCauses

type messageKind uint8

const (
	kindRequest messageKind = iota
	kindReply
	kindRefusal
	kindFailure

	kindBits = 2
)

type header struct {
	kind   messageKind
	serial uint64
}

// beginMessage starts a payload in the network's writer, and returns its length so far.
func (n *Network) beginMessage(t *boundType, h header) int {
	n.writer.Reset()
	n.writer.Buf = binary.AppendUvarint(n.writer.Buf, t.id)
	n.writer.Buf = binary.AppendUvarint(n.writer.Buf, h.serial<<kindBits|uint64(h.kind))
	return len(n.writer.Buf)
}

func parseHeader(message []byte) (h header, body []byte, err error) {
	value, size := binary.Uvarint(message)
	if size <= 0 {
		return header{}, nil, errors.New("the request's serial is malformed")
	}
	return header{messageKind(value & (1<<kindBits - 1)), value >> kindBits}, message[size:], nil
}

// failureCauses lists the errors that cross the network as themselves. Any other becomes the first.
func failureCauses() []error {
	return []error{ErrHandlerFailed, ErrNoHandler, ErrNotPlaying, ErrTooManyRequests, ErrTooLarge, ErrTooFast}
}

func appendFailure(dst []byte, cause error) []byte {
	code := slices.IndexFunc(failureCauses(), func(known error) bool { return errors.Is(cause, known) })
	return append(dst, byte(max(code, 0)))
}

func parseFailure(body []byte) (cause, malformed error) {
	causes := failureCauses()
	if len(body) != 1 || int(body[0]) >= len(causes) {
		return nil, errors.New("the cause of a failure is malformed")
	}
	return causes[body[0]], nil
}
