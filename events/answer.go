package events

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/typemap"
)

// This file is the answering side of a request.

// Answer sets the handler for the request type Q. The from argument is the sender, as in [Receive]. The reply is sent
// in order with the reliable events. If the handler returns an error, the request is refused, and the asker receives
// the error's text; see [RefusalError].
//
// Answer panics if Q already has a handler.
func Answer[Q Request[R], R any](b *Bus, handler func(from SessionID, request *Q) (R, error)) Subscription {
	return b.setAnswerer((*Q)(nil), (*R)(nil), handler, func(c *call, request eventPointer) {
		reply, err := handler(c.peer.id, request.(*Q))
		c.respond(&reply, err)
	})
}

// AnswerLater is [Answer] for a handler that must wait, as for a database. The handler runs on the world's goroutine,
// and may keep the request. Any goroutine may call respond, which never blocks. Only the first call counts, and it does
// nothing once the asker's connection has ended.
//
// The reply is encoded later, on the world's goroutine, so nothing that it refers to may change after the call. It is
// sent with the tick's packets, ahead of any event that is sent after the call. If respond is never called, the asker
// times out.
func AnswerLater[Q Request[R], R any](b *Bus, handler func(from SessionID, request *Q, respond func(R, error))) Subscription {
	return b.setAnswerer((*Q)(nil), (*R)(nil), handler, func(c *call, request eventPointer) {
		handler(c.peer.id, request.(*Q), func(reply R, err error) { c.respond(&reply, err) })
	})
}

// An answerer is the handler of one type of request.
type answerer struct {
	name      string
	replyKind eventPointer // a nil *R
	handle    func(c *call, request eventPointer)
}

// answerers has a world's handlers, by their type of request.
type answerers map[typemap.Key]*answerer

func (b *Bus) setAnswerer(kind, replyKind eventPointer, handler any, handle func(*call, eventPointer)) Subscription {
	all := ecs.Singleton[answerers](b.world)
	if *all == nil {
		*all = answerers{}
	}
	key, goType := typemap.KeyOfValue(kind), reflect.TypeOf(kind).Elem()
	a := &answerer{handlerName(goType, handler), replyKind, handle}
	if other := (*all)[key]; other != nil {
		panic(fmt.Sprintf("events: %v is already answered by the %s; a request has one handler", goType, other.name))
	}
	(*all)[key] = a
	return Subscription{end: func() {
		if (*all)[key] == a {
			delete(*all, key)
		}
	}}
}

// A call is a request that has reached its handler.
type call struct {
	typ     *boundType
	peer    *peer
	serial  uint64
	arrived time.Time
	// closed is set once a response has been sent, or none is wanted any more.
	closed bool

	mailbox  *mailbox
	response *response // set once, under the mailbox's lock, as the call is put there
}

// A response is a reply, or else a refusal.
type response struct {
	reply   eventPointer
	refusal *refused
}

// A mailbox takes the calls that have been responded to from any goroutine to the world's.
type mailbox struct {
	mu    sync.Mutex
	calls []*call
	// filled spares each event that is sent the lock.
	filled atomic.Bool
}

// respond notes the handler's response, if it is the first. Any goroutine may call it.
func (c *call) respond(reply eventPointer, err error) {
	r := &response{reply: reply}
	if err != nil {
		r = &response{refusal: refusalOf(err)}
	}
	c.mailbox.mu.Lock()
	defer c.mailbox.mu.Unlock()
	if c.response == nil {
		c.response = r
		c.mailbox.calls = append(c.mailbox.calls, c)
		c.mailbox.filled.Store(true)
	}
}

func (m *mailbox) take() []*call {
	if !m.filled.Load() {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	calls := m.calls
	m.calls = nil
	m.filled.Store(false)
	return calls
}

// receiveRequest hands a request to its handler. If that can't be done, it tells the asker why.
func (n *Network) receiveRequest(t *boundType, from SessionID, playing bool, serial uint64, body []byte) error {
	if !t.goes(!n.isClient()) {
		return ErrDirection
	}
	c := &call{typ: t, peer: n.peerOf(from), serial: serial, arrived: n.link.Now(), mailbox: &n.mailbox}
	request := newEvent(t.kind)
	err := n.admit(t, from, playing, len(body))
	if err == nil {
		err = n.decode(&t.Type, request, body)
	}
	if err != nil {
		n.sendFailure(c, err)
		return err
	}
	c.peer.closeStaleCalls(c.arrived)
	switch a := (*ecs.Singleton[answerers](n.bus.world))[typemap.KeyOfValue(t.kind)]; {
	case a == nil || typemap.KeyOfValue(a.replyKind) != typemap.KeyOfValue(t.reply.kind):
		n.sendFailure(c, ErrNoHandler)
	case len(c.peer.calls) == MaxPendingRequests:
		n.sendFailure(c, ErrTooManyRequests)
	default:
		repanic(n.runHandler(a, c, request))
	}
	return nil
}

// runHandler runs the handler of a call, and sends its response if it has given one by the time that it returns.
func (n *Network) runHandler(a *answerer, c *call, request eventPointer) (panicked error) {
	c.peer.calls = append(c.peer.calls, c)
	returned := false
	panicked = n.bus.world.Protect(a.name, func() {
		a.handle(c, request)
		returned = true
	})
	panicked = cmp.Or(panicked, n.sendResponses())
	if !returned && c.close() {
		n.sendFailure(c, ErrHandlerFailed)
	}
	return panicked
}

// close frees a call's place among its peer's, and reports whether it was open.
func (c *call) close() (wasOpen bool) {
	wasOpen, c.closed = !c.closed, true
	if i := slices.Index(c.peer.calls, c); i >= 0 {
		c.peer.calls = slices.Delete(c.peer.calls, i, i+1)
	}
	return wasOpen
}

// closeStaleCalls gives up the calls that no asker can be waiting for, so that a handler that never responds does not use up the limit.
func (p *peer) closeStaleCalls(now time.Time) {
	for len(p.calls) > 0 && now.Sub(p.calls[0].arrived) > MaxTimeout {
		p.calls[0].close()
	}
}

// sendResponses sends what handlers have responded. It runs before anything else is sent, which keeps the order.
func (n *Network) sendResponses() (panicked error) {
	for _, c := range n.mailbox.take() {
		panicked = cmp.Or(panicked, n.sendResponse(c))
	}
	return panicked
}

// sendResponse sends the response to an open call, or else a failure in its place.
func (n *Network) sendResponse(c *call) (panicked error) {
	wasOpen := c.close()
	if !wasOpen || !n.isConnected(c.peer.id) {
		return nil
	}
	err := errCodecPanicked
	panicked = n.bus.world.Protect("encoding a reply", func() { err = n.encodeResponse(c) })
	if err == nil {
		err = n.deliverResponse(c)
	}
	if err != nil {
		n.unsentReply = cmp.Or(n.unsentReply, fmt.Errorf("events: replying to %s: %w", c.typ.name, err))
		n.sendFailure(c, err)
	}
	return panicked
}

var errCodecPanicked = errors.New("its codec panicked")

func (n *Network) encodeResponse(c *call) error {
	r := c.response
	if r.reply == nil {
		n.beginMessage(c.typ, header{kindRefusal, c.serial})
		n.writer.Buf = r.refusal.appendTo(n.writer.Buf)
		return nil
	}
	head := n.beginMessage(c.typ, header{kindReply, c.serial})
	err := n.encode(c.typ.reply, r.reply)
	return cmp.Or(err, c.typ.checkSize(len(n.writer.Buf)-head, n.isClient()))
}

// sendFailure tells an asker that there will be no reply. If even that can't be sent, the asker times out.
func (n *Network) sendFailure(c *call, cause error) {
	n.beginMessage(c.typ, header{kindFailure, c.serial})
	n.writer.Buf = appendFailure(n.writer.Buf, cause)
	_ = n.deliverResponse(c)
}

func (n *Network) deliverResponse(c *call) error {
	c.typ.traffic.sent(1, len(n.writer.Buf))
	n.recipients = append(n.recipients[:0], c.peer.id)
	return n.link.Deliver(n.recipients, n.writer.Buf, true)
}
