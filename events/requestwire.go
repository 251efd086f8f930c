package events

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A request and its response both travel as reliable events of the request's type:
//
//	uvarint  the type's number
//	uvarint  4 times the asker's serial, plus the kind
//	kind 0   the request, as one MessagePack value
//	kind 1   the reply, likewise
//	kind 2   the text of a refusal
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
	return []error{ErrFailed, ErrNoHandler, ErrNotPlaying, ErrTooMany, ErrTooLarge, ErrTooFast}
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

// A Refusal is a handler's error as the asker gets it. To match one with [errors.Is], declare it for both ends:
//
//	const ErrTooPoor = events.Refusal("you can't afford that")
//
// If a handler's error is or wraps a Refusal, the asker is sent only that. Otherwise it is sent the error's whole text.
type Refusal string

// Error returns the text, with a replacement character for each one that is not safe to print.
func (r Refusal) Error() string {
	return strings.Map(func(c rune) rune {
		if unicode.IsGraphic(c) {
			return c
		}
		return utf8.RuneError
	}, string(r))
}

// Is makes every refusal match [ErrRefused].
func (r Refusal) Is(target error) bool { return target == ErrRefused }

// refusalOf returns what the asker is sent for a handler's error.
func refusalOf(err error) Refusal {
	r, ok := errors.AsType[Refusal](err)
	if !ok {
		r = Refusal(err.Error())
	}
	if len(r) > MaxRefusalBytes {
		r = Refusal(strings.ToValidUTF8(string(r[:MaxRefusalBytes]), ""))
	}
	return r
}

func parseRefusal(body []byte) (refusal, malformed error) {
	if len(body) > MaxRefusalBytes {
		return nil, fmt.Errorf("%w: a refusal of %d bytes, and the limit is %d", ErrTooLarge, len(body), MaxRefusalBytes)
	}
	return Refusal(body), nil
}
