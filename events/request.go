package events

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"
)

// This file has what both sides of a request share: the limits, the outcomes, and the life of a connection.

// Limits on requests. The limits on events apply too. A reply has the same size limit as an event from the end that
// sends it.
const (
	// DefaultTimeout is how long an asker waits, unless it passes [Timeout].
	DefaultTimeout = 15 * time.Second
	// MaxTimeout bounds [Timeout]. It is also how long a handler has to respond.
	MaxTimeout = 10 * time.Minute
	// MaxPendingRequests is how many requests may await a response on one connection, each way.
	MaxPendingRequests = 1024
	// MaxRefusalBytes bounds the text of a [RefusalError]. A longer one is cut.
	MaxRefusalBytes = 1024
)

// These errors report why a request ended without a reply. A request can also fail with the errors of an event.
var (
	// ErrRefused means that the handler gave an error; see [RefusalError].
	ErrRefused = errors.New("refused by the handler")
	// ErrTimeout means that no response came in time. One that comes later is dropped.
	ErrTimeout = errors.New("no reply within the timeout")
	// ErrDisconnected means that the connection ended, or that there was none. The error also matches the disconnect
	// reason.
	ErrDisconnected = errors.New("no connection")
	// ErrNoHandler means that the other end has not called [Answer] for the type.
	ErrNoHandler = errors.New("the other end has no handler")
	// ErrHandlerFailed means that the handler panicked, or that its reply could not be sent or read.
	ErrHandlerFailed = errors.New("the other end failed to answer")
	// ErrTooManyRequests means that [MaxPendingRequests] requests await a response, at the asker or at the handler.
	ErrTooManyRequests = errors.New("too many requests await a reply")
)

// requests is a network's share of the requests in progress.
type requests struct {
	peers map[SessionID]*peer
	// disconnecting has the ends whose askers are being told of their disconnection.
	disconnecting map[SessionID]bool
	// lastSerial numbers the questions. It runs on from one connection to the next, so no reply is taken for another's.
	lastSerial uint64
	// A question is fresh until the next Poll, and then has a deadline.
	fresh          []*question
	deadlines      deadlineHeap
	nestedFailures int

	mailbox mailbox
	// unsentReply is why a reply could not be sent, for the first since the last Poll.
	unsentReply error
}

// A peer is the other end of one connection.
type peer struct {
	id SessionID
	// questions has the requests that were sent to it and are still awaited, by serial.
	questions map[uint64]*question
	// responsesDue counts the requests that it has not responded to, also those that have timed out.
	responsesDue uint64
	// calls lists its requests that await a handler's response, oldest first.
	calls []*call
}

func (n *Network) peerOf(id SessionID) *peer {
	p := n.peers[id]
	if p == nil {
		if n.peers == nil {
			n.peers = map[SessionID]*peer{}
		}
		p = &peer{id: id, questions: map[uint64]*question{}}
		n.peers[id] = p
	}
	return p
}

func (n *Network) isConnected(id SessionID) bool {
	return n.bus != nil && !n.disconnecting[id] && (n.link.Connected == nil || n.link.Connected(id))
}

// dispatchRequest takes a payload of a type of request, less the type's number.
func (n *Network) dispatchRequest(t *boundType, from SessionID, playing bool, message []byte) error {
	h, body, err := parseHeader(message)
	switch {
	case err != nil:
		return err
	case h.kind == kindRequest:
		return n.receiveRequest(t, from, playing, h.serial, body)
	default:
		return n.receiveResponse(t, from, h, body)
	}
}

// Poll sends the responses from [AnswerLater] handlers, and ends the requests that have timed out or could not be sent.
// Call it once a tick, after the systems. The error is that of a reply which could not be sent.
//
// If game code panics and the world has no OnPanic function, Poll finishes its work and then panics as [Raise] does.
func (n *Network) Poll() error {
	repanic(cmp.Or(n.sendResponses(), n.expireQuestions()))
	err := n.unsentReply
	n.unsentReply = nil
	return err
}

// Disconnect frees what the network holds for a connection that has ended, which on a client is the one to [Server]. Each
// request to that end fails with [ErrDisconnected] and the cause, which may be nil. It panics as [Network.Poll] does.
func (n *Network) Disconnect(id SessionID, cause error) {
	delete(n.allowances, id)
	n.forgetLacking(id)
	p := n.peers[id]
	if p == nil {
		return
	}
	delete(n.peers, id)
	for _, c := range p.calls {
		c.closed = true
	}
	p.calls = nil

	// Whatever the link says by now, an asker that asks again must not be left waiting.
	n.disconnecting[id] = true
	defer delete(n.disconnecting, id)
	ended := ErrDisconnected
	if cause != nil {
		ended = fmt.Errorf("%w: %w", ErrDisconnected, cause)
	}
	var panicked error
	for _, q := range n.questionsTo(p) {
		panicked = cmp.Or(panicked, n.finish(q, q.replyKind, cmp.Or(q.unsent, ended)))
	}
	repanic(panicked)
}

// questionsTo returns the open questions to a peer, sent or not, in the order in which they were asked.
func (n *Network) questionsTo(p *peer) []*question {
	open := slices.Collect(maps.Values(p.questions))
	for _, q := range n.fresh {
		if q.peer == p && q.unsent != nil {
			open = append(open, q)
		}
	}
	slices.SortFunc(open, func(a, b *question) int { return cmp.Compare(a.serial, b.serial) })
	return open
}

// newEvent returns a pointer to a new zero value of the type that kind stands for.
func newEvent(kind eventPointer) eventPointer {
	return reflect.New(reflect.TypeOf(kind).Elem()).Interface()
}

// repanic passes on a panic of game code that the world did not take.
func repanic(panicked error) {
	if panicked != nil {
		panic(panicked)
	}
}
