package events

import (
	"cmp"
	"container/heap"
	"fmt"
	"reflect"
	"time"

	"github.com/tickwire/tickwire/internal/typemap"
)

// This file is the asker's side of a request.

// A Request is an event that is declared with reply=R. The generator gives it this
// method, which is never called, so that a wrong type of reply does not compile.
type Request[R any] interface {
	TickwireReply(*R)
}

// An AskOption adjusts one request.
type AskOption func(*question)

// Timeout sets how long the asker waits, in place of [DefaultTimeout]. It is at most [MaxTimeout].
// A request that has timed out may still reach its handler, and be acted on.
func Timeout(d time.Duration) AskOption {
	return func(q *question) { q.timeout = d }
}

// Ask sends a request to the server, in order with the reliable events, and calls done exactly once: with the reply,
// which it may keep, or with nil and an error. The error matches one of these:
//
//   - [ErrRefused], and the error that the handler gave; see [RefusalError];
//   - [ErrTimeout] or [ErrDisconnected], after which the handler may or may not have run;
//   - [ErrNoHandler], [ErrHandlerFailed] or [ErrNotPlaying];
//   - [ErrTooManyRequests], or any error of [SendToServer].
//
// The done function runs on the world's goroutine, in a tick or in Close. The exception is when there is no connection:
// it then runs before Ask returns, because there may be no further tick.
func Ask[Q Request[R], R any](b *Bus, request Q, done func(reply *R, err error), opts ...AskOption) {
	b.ask(Server, true, &request, callbackOf(done), opts)
}

// AskClient is [Ask] from the server to one session, which need not be playing.
func AskClient[Q Request[R], R any](b *Bus, to SessionID, request Q, done func(reply *R, err error), opts ...AskOption) {
	b.ask(to, false, &request, callbackOf(done), opts)
}

// A callback is an asker's function with its type of reply erased.
type callback struct {
	replyKind eventPointer // a nil *R
	call      func(reply eventPointer, err error)
}

func callbackOf[R any](done func(*R, error)) callback {
	if done == nil {
		panic("events: the function that is to hear a request's outcome is nil")
	}
	return callback{(*R)(nil), func(reply eventPointer, err error) { done(reply.(*R), err) }}
}

// A question is a request whose asker has yet to hear the outcome.
type question struct {
	callback
	kind    eventPointer // a nil *Q
	peer    *peer        // nil if there was no connection
	serial  uint64
	timeout time.Duration
	// unsent is why the request could not be sent. The next Poll tells the asker.
	unsent error

	deadline time.Time
	place    int // in the heap of deadlines, or -1
	finished bool
}

// maxNestedFailures is how many askers may be hearing "no connection" inside one another's calls of Ask.
// The next hears it in a Poll, so that one who asks again on every failure does not overflow the stack.
const maxNestedFailures = 8

func (b *Bus) ask(to SessionID, toServer bool, request eventPointer, done callback, opts []AskOption) {
	n := networkOf(b)
	repanic(n.sendResponses())
	n.lastSerial++
	q := &question{
		callback: done, kind: reflect.Zero(reflect.TypeOf(request)).Interface(),
		serial: n.lastSerial, timeout: DefaultTimeout, place: -1,
	}
	for _, opt := range opts {
		opt(q)
	}
	t, err := n.typeToSend(q.kind, toServer)
	if err == nil && (t.reply == nil || typemap.KeyOfValue(t.reply.kind) != typemap.KeyOfValue(q.replyKind)) {
		err = fmt.Errorf("%w: it was not registered with the reply %v", ErrUndeclared, reflect.TypeOf(q.replyKind).Elem())
	}
	if !n.isConnected(to) {
		n.failUnconnected(b, q, cmp.Or(err, ErrDisconnected))
		return
	}
	q.peer = n.peerOf(to)
	n.fresh = append(n.fresh, q)
	if err == nil {
		err = n.sendRequest(t, q, request)
	}
	q.unsent = err
}

// failUnconnected tells an asker at once that there is nobody to ask.
func (n *Network) failUnconnected(b *Bus, q *question, cause error) {
	if n.nestedFailures == maxNestedFailures {
		q.unsent = cause
		n.fresh = append(n.fresh, q)
		return
	}
	n.nestedFailures++
	defer func() { n.nestedFailures-- }()
	repanic(q.tell(b, q.replyKind, cause))
}

func (n *Network) sendRequest(t *boundType, q *question, request eventPointer) error {
	p := q.peer
	if q.timeout > MaxTimeout {
		return fmt.Errorf("%w: the timeout is %v, and the limit is %v", ErrTooLarge, q.timeout, MaxTimeout)
	}
	if len(p.questions) == MaxPendingRequests {
		return fmt.Errorf("%w: the limit is %d", ErrTooManyRequests, MaxPendingRequests)
	}
	// A link may bring the reply before Deliver returns.
	p.questions[q.serial] = q
	p.responsesDue++
	head := n.beginMessage(t, header{kindRequest, q.serial})
	err := n.encode(&t.Type, request)
	if err == nil {
		err = n.deliver(t, p.id, len(n.writer.Buf)-head)
	}
	if err != nil {
		delete(p.questions, q.serial)
		p.responsesDue--
	}
	return err
}

// receiveResponse ends the question that a reply, a refusal or a failure is for, if that is still open.
func (n *Network) receiveResponse(t *boundType, from SessionID, h header, body []byte) error {
	fromClient := !n.isClient()
	if !t.goes(!fromClient) {
		return ErrDirection
	}
	// Each request earns one response. Any more from a client count against the type's rate.
	p := n.peerOf(from)
	if p.responsesDue > 0 {
		p.responsesDue--
	} else if fromClient {
		if err := n.spend(from, t, n.receiverBurst()); err != nil {
			return err
		}
	}
	q := p.questions[h.serial]
	if q == nil || typemap.KeyOfValue(q.kind) != typemap.KeyOfValue(t.kind) {
		return nil
	}

	reply := q.replyKind
	var outcome, malformed error
	switch h.kind {
	case kindReply:
		reply = newEvent(q.replyKind)
		malformed = t.checkSize(len(body), fromClient)
		if malformed == nil {
			malformed = n.decode(t.reply, reply, body)
		}
	case kindRefusal:
		outcome, malformed = parseRefusal(body)
	default:
		outcome, malformed = parseFailure(body)
	}
	if malformed != nil {
		reply, outcome = q.replyKind, fmt.Errorf("%w: its response can't be read: %w", ErrHandlerFailed, malformed)
	}
	repanic(n.finish(q, reply, outcome))
	return malformed
}

// finish tells the asker of a question the outcome, unless it has been told. It returns a panic that the world did not take.
func (n *Network) finish(q *question, reply eventPointer, cause error) (panicked error) {
	if q.finished {
		return nil
	}
	q.finished = true
	if q.peer != nil {
		delete(q.peer.questions, q.serial)
	}
	if q.place >= 0 {
		heap.Remove(&n.deadlines, q.place)
	}
	return q.tell(n.bus, reply, cause)
}

func (q *question) tell(b *Bus, reply eventPointer, cause error) (panicked error) {
	name := reflect.TypeOf(q.kind).Elem().String()
	if cause != nil {
		cause = fmt.Errorf("events: asking %s: %w", name, cause)
	}
	return b.world.Protect("the asker of "+name, func() { q.call(reply, cause) })
}

// expireQuestions starts the clocks of the new questions, and ends those that were not sent or have timed out.
// Starting here, and not in Ask, keeps the time since the last tick from counting against a request.
func (n *Network) expireQuestions() (panicked error) {
	if len(n.fresh)+len(n.deadlines) == 0 {
		return nil
	}
	now, fresh := n.link.Now(), n.fresh
	n.fresh = nil // what the askers ask from here on waits for the next Poll
	for _, q := range fresh {
		switch {
		case q.finished:
		case q.unsent != nil:
			panicked = cmp.Or(panicked, n.finish(q, q.replyKind, q.unsent))
		default:
			q.deadline = now.Add(q.timeout)
			heap.Push(&n.deadlines, q)
		}
	}
	for len(n.deadlines) > 0 && !n.deadlines[0].deadline.After(now) {
		q := n.deadlines[0]
		panicked = cmp.Or(panicked, n.finish(q, q.replyKind, fmt.Errorf("%w of %v", ErrTimeout, q.timeout)))
	}
	return panicked
}

// deadlineHeap implements [heap.Interface]. Its first question is the next to time out.
type deadlineHeap []*question

func (h deadlineHeap) Len() int { return len(h) }

func (h deadlineHeap) Less(i, j int) bool {
	return cmp.Or(h[i].deadline.Compare(h[j].deadline), cmp.Compare(h[i].serial, h[j].serial)) < 0
}

func (h deadlineHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i, j
}

func (h *deadlineHeap) Push(element any) {
	q := element.(*question)
	q.place = len(*h)
	*h = append(*h, q)
}

func (h *deadlineHeap) Pop() any {
	last := len(*h) - 1
	q := (*h)[last]
	(*h)[last], q.place = nil, -1
	*h = (*h)[:last]
	return q
}
