package netchan

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
)

// This file carries errors from a server to a client, so that errors.Is gives the same answers there.

const (
	// causeCodeSize is the hex digits that stand for one error.
	causeCodeSize = 16
	// maxCauses bounds the errors that one refusal or goodbye names, so that it fits a datagram beside the longest reason.
	maxCauses = 10
	// maxWrapped bounds the wrapped errors that are looked at to find those.
	maxWrapped = 64
)

// causes is a set of errors, written as their codes one after another. It is a string so that it can be compared.
type causes string

// numberedCauses returns the errors whose code is their place in this list, which may only grow at its end.
// So a release may reword them. Any other error's code is a hash of its text.
func numberedCauses() []error {
	return []error{
		ErrServerFull, ErrBadPassword, ErrBanned, ErrVersion, ErrSealRequired, ErrDraining, ErrShutdown, ErrKicked,
		ErrTimeout, ErrJoinTimeout, ErrReplaced, ErrProtocol, ErrExhausted, ErrBacklogFull, ErrTooLarge, ErrInvalid,
	}
}

// isLocal reports whether programs take err to mean that they themselves have stopped. The other end cannot claim that.
func isLocal(err error) bool {
	return slices.Contains([]error{ErrClosed, net.ErrClosed, context.Canceled, context.DeadlineExceeded}, err)
}

func causeCode(err error) string {
	if index := slices.Index(numberedCauses(), err); index >= 0 {
		return fmt.Sprintf("%0*x", causeCodeSize, index)
	}
	// Sprint survives the empty error values that some programs pass to errors.Is, whose Error method would panic.
	digest := sha256.Sum256([]byte(fmt.Sprint(err)))
	return fmt.Sprintf("%x", digest[:causeCodeSize/2])
}

// causesOf returns err and the errors that it wraps. If they are too many, it keeps this package's and the innermost.
func causesOf(err error) causes {
	var set causes
	for _, numbered := range numberedCauses() {
		if errors.Is(err, numbered) {
			set = set.with(numbered)
		}
	}
	for _, wrapped := range slices.Backward(unwrapAll(err)) {
		set = set.with(wrapped)
	}
	return set
}

// unwrapAll lists err and what it wraps, outermost first.
func unwrapAll(err error) []error {
	all := []error{err}
	for i := 0; i < len(all) && len(all) < maxWrapped; i++ {
		if one, ok := all[i].(interface{ Unwrap() error }); ok {
			all = append(all, one.Unwrap())
		} else if several, ok := all[i].(interface{ Unwrap() []error }); ok {
			all = append(all, several.Unwrap()...)
		}
	}
	return all[:min(len(all), maxWrapped)]
}

func (c causes) with(err error) causes {
	if err == nil || isLocal(err) || len(c) == maxCauses*causeCodeSize || c.has(err) {
		return c
	}
	return c + causes(causeCode(err))
}

func (c causes) has(err error) bool {
	if c == "" || isLocal(err) {
		return false
	}
	code := causes(causeCode(err))
	for rest := c; rest != ""; rest = rest[causeCodeSize:] {
		if rest[:causeCodeSize] == code {
			return true
		}
	}
	return false
}

// explain returns the text of a sealed refusal or goodbye: the codes, a space and the reason.
func (c causes) explain(reason string) string { return string(c) + " " + reason }

// parseExplanation undoes explain. It takes text of any other form as a reason without causes.
func parseExplanation(text string) (causes, string) {
	codes, reason, found := strings.Cut(text, " ")
	if !found || len(codes)%causeCodeSize != 0 || len(codes) > maxCauses*causeCodeSize || strings.Trim(codes, "0123456789abcdef") != "" {
		return "", text
	}
	return causes(codes), reason
}
