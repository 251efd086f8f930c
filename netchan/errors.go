package netchan

import (
	"errors"
	"strings"

	"github.com/tickwire/tickwire/netchan/internal/oob"
)

// Why a server refused a client. Each of these also matches ErrRejected.
var (
	ErrRejected     = errors.New("rejected by the server")
	ErrServerFull   = errors.New("the server is full")
	ErrBadPassword  = errors.New("wrong password")
	ErrBanned       = errors.New("banned from the server")
	ErrVersion      = errors.New("protocol version mismatch")
	ErrSealRequired = errors.New("the server accepts only sealed connections")
)

// Why a client gave up on connecting.
var (
	ErrNoAnswer    = errors.New("no answer from the server")
	ErrNotSealed   = errors.New("the server does not offer sealed connections")
	ErrKeyMismatch = errors.New("the server's key is not the pinned one")
)

// Why a connection ended.
var (
	ErrClosed      = errors.New("closed by this end")
	ErrGoodbye     = errors.New("closed by the other end")
	ErrTimeout     = errors.New("timed out")
	ErrJoinTimeout = errors.New("did not finish joining in time")
	ErrReplaced    = errors.New("replaced by a new connection from the same address")
	ErrProtocol    = errors.New("protocol violation")
	ErrExhausted   = errors.New("sequence numbers used up")
)

// Why a call failed. The connection, if there is one, carries on.
var (
	ErrNotConnected = errors.New("not connected")
	ErrBacklogFull  = errors.New("send backlog is full")
	ErrTooLarge     = errors.New("too large")
	ErrInvalid      = errors.New("invalid argument")
	ErrSettled      = errors.New("the request was already answered or has expired")
)

// DisconnectError says why a connection ended or never began.
type DisconnectError struct {
	// Cause is one of this package's errors, and is what errors.Is matches.
	Cause error
	// Reason is the text for people, if any. It may be the other end's own bytes;
	// Error makes it safe to print.
	Reason string
}

// Error returns one printable line.
func (e *DisconnectError) Error() string {
	if e.Reason == "" {
		return e.Cause.Error()
	}
	return e.Cause.Error() + ": " + oob.Printable(e.Reason)
}

// Unwrap returns the cause.
func (e *DisconnectError) Unwrap() error { return e.Cause }

// Is makes every kind of refusal match [ErrRejected].
func (e *DisconnectError) Is(target error) bool {
	refusals := [...]error{ErrServerFull, ErrBadPassword, ErrBanned, ErrVersion, ErrSealRequired}
	for _, refusal := range refusals {
		if target == ErrRejected && errors.Is(e.Cause, refusal) {
			return true
		}
	}
	return false
}

// The protocol has no codes for refusals, so clients recognise these texts.
const (
	reasonFull         = "Server is full.\n"
	reasonBadPassword  = "BADPASSWORD"
	reasonBanned       = "You have been banned from this server.\n"
	reasonBadChallenge = "Bad challenge.\n"
	reasonSealRequired = "This server accepts only sealed connections.\n"
	reasonVersion      = "This server is using "
)

func refusalError(reason string) *DisconnectError {
	switch reason {
	case reasonFull:
		return &DisconnectError{Cause: ErrServerFull}
	case reasonBadPassword:
		return &DisconnectError{Cause: ErrBadPassword}
	case reasonBanned:
		return &DisconnectError{Cause: ErrBanned}
	case reasonSealRequired:
		return &DisconnectError{Cause: ErrSealRequired}
	}
	cause := ErrRejected
	if strings.HasPrefix(reason, reasonVersion) {
		cause = ErrVersion
	}
	return &DisconnectError{Cause: cause, Reason: strings.TrimSpace(reason)}
}
