package events

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A RefusalError holds the text of the error that a request's handler returned. The asker can extract it with
// [errors.As]. Under [errors.Is], the asker's error matches [ErrRefused], the handler's error and the errors that this
// wraps, which are compared by their text. It never matches the other outcomes of a request, such as [ErrTimeout], so a
// handler may safely return the error from a request of its own.
//
// To hide an error's details from the asker, wrap a RefusalError in it. Only the RefusalError is then sent:
//
//	const ErrTooPoor = events.RefusalError("you can't afford that")
type RefusalError string

// Error returns the text, with a replacement character for each one that is not safe to print.
func (r RefusalError) Error() string {
	return strings.Map(func(c rune) rune {
		if unicode.IsGraphic(c) {
			return c
		}
		return utf8.RuneError
	}, string(r))
}

// refused is a handler's error as it crosses the network:
//
//	u8 count, a u64 FNV-1a hash of the text of each cause, and then the text
type refused struct {
	text   RefusalError
	causes []uint64
}

const (
	// maxCauses bounds the errors that a refusal matches. They are counted from the outermost.
	maxCauses = 32
	causeLen  = 8
)

func (r *refused) Error() string { return r.text.Error() }
func (r *refused) Unwrap() error { return r.text }

func (r *refused) Is(target error) bool {
	if target == ErrRefused {
		return true
	}
	outcomes := append(failureCauses(), ErrTimeout, ErrDisconnected, ErrNoNetwork, ErrUndeclared, ErrDirection)
	return !slices.Contains(outcomes, target) && slices.Contains(r.causes, hashOf(target))
}

// refusalOf returns what the asker is sent for a handler's error.
func refusalOf(err error) *refused {
	text, isRefusal := errors.AsType[RefusalError](err)
	if isRefusal {
		err = text
	} else {
		text = RefusalError(err.Error())
	}
	if len(text) > MaxRefusalBytes {
		text = RefusalError(strings.ToValidUTF8(string(text[:MaxRefusalBytes]), ""))
	}
	return &refused{text, appendCauses(nil, err)}
}

// appendCauses appends the hashes of an error and of all that it wraps.
func appendCauses(causes []uint64, err error) []uint64 {
	if err == nil || len(causes) == maxCauses {
		return causes
	}
	causes = append(causes, hashOf(err))
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			causes = appendCauses(causes, part)
		}
	}
	return appendCauses(causes, errors.Unwrap(err))
}

func hashOf(err error) uint64 {
	hash := fnv.New64a()
	// Fprint survives the empty error values that some programs pass to errors.Is, whose Error method would panic.
	_, _ = fmt.Fprint(hash, err) // a hash takes everything
	return hash.Sum64()
}

func (r *refused) appendTo(dst []byte) []byte {
	dst = append(dst, byte(len(r.causes)))
	for _, cause := range r.causes {
		dst = binary.LittleEndian.AppendUint64(dst, cause)
	}
	return append(dst, r.text...)
}

func parseRefusal(body []byte) (refusal, malformed error) {
	if len(body) == 0 || body[0] > maxCauses || len(body)-1 < causeLen*int(body[0]) {
		return nil, errors.New("the causes of a refusal are malformed")
	}
	textAt := 1 + causeLen*int(body[0])
	if size := len(body) - textAt; size > MaxRefusalBytes {
		return nil, fmt.Errorf("%w: a refusal of %d bytes, and the limit is %d", ErrTooLarge, size, MaxRefusalBytes)
	}
	r := &refused{text: RefusalError(body[textAt:])}
	for cause := range slices.Chunk(body[1:textAt], causeLen) {
		r.causes = append(r.causes, binary.LittleEndian.Uint64(cause))
	}
	return r, nil
}
