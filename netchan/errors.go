package netchan

import (
	"errors"
	"slices"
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
	ErrDraining     = errors.New("the server is draining, and takes no new clients")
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
	// ErrReset means that the server no longer knows the connection: it has restarted, or ended the connection without
	// the client hearing of it. It also matches ErrTimeout.
	ErrReset = errors.New("reset by the server")
)

// Why a server ended a connection. A client's error matches these as well as [ErrGoodbye]. It can match the server's
// [ErrTimeout] and similar errors in the same way.
var (
	ErrKicked   = errors.New("kicked by the server")
	ErrShutdown = errors.New("the server is shutting down")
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
	// Cause is one of this package's errors, which errors.Is matches. It may match finer causes too.
	Cause error
	// Reason is the text for people, if any. It may be the other end's own bytes;
	// Error makes it safe to print.
	Reason string

	causes causes // what the server named
}

// Error returns one printable line.
func (e *DisconnectError) Error() string {
	if e.Reason == "" {
		return e.Cause.Error()
	}
	if strings.HasPrefix(e.Reason+": ", e.Cause.Error()+": ") {
		return oob.Printable(e.Reason) // the other end gave this same error as its reason
	}
	return e.Cause.Error() + ": " + oob.Printable(e.Reason)
}

// Unwrap returns the cause.
func (e *DisconnectError) Unwrap() error { return e.Cause }

// Is makes every kind of refusal match [ErrRejected], and matches the causes that a sealed server sent: [ErrKicked],
// [ErrShutdown], its own [ErrTimeout], or the error that it gave to [Request.RejectWith] or [Peer.DisconnectWith] and
// up to nine that this wraps.
//
// Errors from other packages are recognised by their text, so a game's sentinel errors need no registering. Those that
// mean "this end has stopped" never match an error from the other end: [ErrClosed], [net.ErrClosed], [context.Canceled]
// and [context.DeadlineExceeded].
func (e *DisconnectError) Is(target error) bool {
	switch {
	case target == ErrRejected && slices.ContainsFunc(refusals(), func(r refusal) bool { return errors.Is(e.Cause, r.cause) }):
		return true
	case target == ErrTimeout && errors.Is(e.Cause, ErrReset):
		return true
	case target == ErrKicked && e.causes == "":
		// Only a server's goodbye has a reason, and one that names no cause is a kick.
		return errors.Is(e.Cause, ErrGoodbye) && e.Reason != ""
	}
	return e.causes.has(target)
}

// The engine's protocol has no codes for refusals, so clients recognise these texts.
const (
	reasonFull         = "Server is full.\n"
	reasonBadPassword  = "BADPASSWORD"
	reasonBanned       = "You have been banned from this server.\n"
	reasonBadChallenge = "Bad challenge.\n"
	reasonSealRequired = "This server accepts only sealed connections.\n"
	reasonVersion      = "This server is using "
	reasonDraining     = "This server is draining, and takes no new clients.\n"
	reasonShutdown     = "Server shutting down"
)

// refusal pairs a cause with the words that stand for it.
type refusal struct {
	cause error
	words string
}

// prefix returns the words as they stand before a further reason.
func (r refusal) prefix() string {
	if r.words == reasonBadPassword {
		return r.words + "\n"
	}
	return r.words
}

func refusals() []refusal {
	return []refusal{
		{ErrServerFull, reasonFull}, {ErrBadPassword, reasonBadPassword}, {ErrBanned, reasonBanned},
		{ErrSealRequired, reasonSealRequired}, {ErrDraining, reasonDraining}, {ErrVersion, reasonVersion + "another version. "},
	}
}

// refusalText returns the reason for a client that can be sent no causes. It starts with the words for one, if there are any.
func refusalText(reason string, named causes) string {
	for _, r := range refusals() {
		if named.has(r.cause) {
			return cleanReason(r.prefix() + reason)
		}
	}
	return reason
}

// refusalError reads a refusal, by the causes that it names or else by its words.
func refusalError(reason string, named causes) *DisconnectError {
	for _, r := range refusals() {
		if named.has(r.cause) {
			return &DisconnectError{Cause: r.cause, Reason: strings.TrimSpace(reason), causes: named}
		}
		if reason == r.words {
			return &DisconnectError{Cause: r.cause, causes: named}
		}
		if rest, ok := strings.CutPrefix(reason, r.prefix()); ok {
			return &DisconnectError{Cause: r.cause, Reason: strings.TrimSpace(rest), causes: named}
		}
	}
	cause := ErrRejected
	if strings.HasPrefix(reason, reasonVersion) {
		cause = ErrVersion
	}
	return &DisconnectError{Cause: cause, Reason: strings.TrimSpace(reason), causes: named}
}
