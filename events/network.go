package events

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/typemap"
)

// These errors report why the sender or the receiver refused a network event.
var (
	ErrNoNetwork  = errors.New("the world is not connected to a network")
	ErrUndeclared = errors.New("not a registered network event")
	ErrDirection  = errors.New("not declared for this direction")
	ErrTooLarge   = errors.New("too large")
	ErrTooFast    = errors.New("sent too often")
	ErrNotPlaying = errors.New("the session is not in the game")
	// ErrOtherBuild means that the other end runs another build of the game, which lacks the type or does not accept it
	// in this direction.
	ErrOtherBuild = errors.New("the other end's build lacks it")
)

// A Link is the transport under a [Network]. The root package supplies it.
type Link struct {
	// AppendPlaying appends every session that is in the game, and AppendSeeing those that can see e. They are nil on a client.
	AppendPlaying func(dst []SessionID) []SessionID
	AppendSeeing  func(dst []SessionID, e ecs.Entity) []SessionID
	// Deliver queues a payload for each recipient; a client's only one is [Server].
	// It must copy the payload, and must fail rather than drop a reliable one.
	Deliver func(to []SessionID, payload []byte, reliable bool) error
	// Connected reports whether the connection to a session, or to [Server], is open. If it is nil, a request on a
	// closed connection times out.
	Connected func(SessionID) bool
	// Now is the clock of the rate limits and the timeouts.
	Now func() time.Time
	// ToLocal and ToRemote map entities between a client and its server. A server needs ToLocal
	// only for the spawns that a client has predicted.
	ToLocal, ToRemote func(ecs.Entity) ecs.Entity
}

// A Network turns a bus's network events into payloads, and payloads into events. A payload is the type's index among
// all the types sorted by name, as a uvarint, and then the event as one MessagePack value. A request's payload has a
// header between the two.
type Network struct {
	link   Link
	stalls stalls
	bus    *Bus
	types  []boundType
	byType map[typemap.Key]*boundType

	writer     wire.Writer
	reader     wire.Reader
	recipients []SessionID
	allowances map[SessionID]map[uint64]*allowance

	requests
	otherBuilds
}

func networkOf(b *Bus) *Network { return ecs.Singleton[Network](b.world) }

type boundType struct {
	Type
	id      uint64
	topic   *topic // nil until it is first needed
	traffic Traffic

	// serverLacks is set on a client whose server would not take the type. LackedBy lists, in order, a server's sessions that would not.
	serverLacks bool
	lackedBy    []SessionID
}

// early lists the types that a session may send before it is in the game.
type early map[typemap.Key]bool

// Connect joins a bus to a link. Both ends must pass the same types, in any order. Joining the bus to another link
// fails the first link's pending requests with [ErrDisconnected].
func Connect(b *Bus, types []Type, link Link) *Network {
	n := networkOf(b)
	for _, id := range slices.Sorted(maps.Keys(n.peers)) {
		n.Forget(id)
	}
	n.link, n.bus, n.otherBuilds = link, b, otherBuilds{}
	n.types, n.byType = make([]boundType, 0, len(types)), make(map[typemap.Key]*boundType, len(types))
	n.allowances, n.disconnecting = map[SessionID]map[uint64]*allowance{}, map[SessionID]bool{}
	n.writer.MapEntity, n.reader.MapEntity = link.ToRemote, link.ToLocal
	for _, t := range types {
		n.types = append(n.types, boundType{Type: t.withDefaults()})
	}
	slices.SortFunc(n.types, func(a, b boundType) int { return strings.Compare(a.name, b.name) })
	for i := range n.types {
		n.types[i].id = uint64(i)
		n.byType[typemap.KeyOfValue(n.types[i].kind)] = &n.types[i]
	}
	return n
}

// Send queues an event for an audience of clients. It is sent at the end of the tick. Sessions that have left are
// skipped, and so are sessions whose build lacks the event, except that the error matches [ErrOtherBuild] if the
// audience is just that [SessionID].
//
// The error matches [ErrNoNetwork], [ErrUndeclared], [ErrDirection] or [ErrTooLarge] if the event can't be sent at all,
// or wire.ErrTooLong if a field exceeds its max. If a recipient's reliable queue is full, it matches
// netchan.ErrBacklogFull, and the other recipients still get the event.
func Send[E any](b *Bus, to Audience, event E) error { return send(b, to, event, false) }

// SendToServer queues an event for the server. An event over its type's size or rate limit is not sent, and fails with
// [ErrTooLarge] or [ErrTooFast], so the server never disconnects this client for it. The error may also match the
// errors of [Send], or netchan.ErrNotConnected.
func SendToServer[E any](b *Bus, event E) error { return send(b, Server, event, true) }

func send[E any](b *Bus, to Audience, event E, toServer bool) error {
	out, err := b.prepareSend((*E)(nil), toServer)
	if err != nil {
		return err
	}
	*out.frame.event.(*E) = event
	return out.send(to)
}

// outgoing is an event that may be sent, once the caller has filled it in.
type outgoing struct {
	network *Network
	typ     *boundType
	frame   *frame
}

func (b *Bus) prepareSend(kind eventPointer, toServer bool) (outgoing, error) {
	n := networkOf(b)
	t, err := n.typeToSend(kind, toServer)
	if err == nil && t.reply != nil {
		err = fmt.Errorf("%w: it is a request; use Ask or AskClient", ErrUndeclared)
	}
	if err != nil {
		return outgoing{}, sendError(kind, err)
	}
	repanic(n.sendResponses())
	return outgoing{network: n, typ: t, frame: n.topicOf(t).borrow()}, nil
}

// typeToSend returns a registered type, if this end may send it in this direction.
func (n *Network) typeToSend(kind eventPointer, toServer bool) (*boundType, error) {
	t := n.byType[typemap.KeyOfValue(kind)]
	switch {
	case n.bus == nil:
		return nil, ErrNoNetwork
	case t == nil:
		return nil, ErrUndeclared
	case toServer != n.isClient() || !t.goes(toServer):
		return nil, ErrDirection
	case t.serverLacks:
		return nil, ErrOtherBuild
	}
	return t, nil
}

func (o outgoing) send(to Audience) error {
	n, t := o.network, o.typ
	n.writer.Reset()
	n.writer.Buf = binary.AppendUvarint(n.writer.Buf, t.id)
	head := len(n.writer.Buf)
	err := n.encode(&t.Type, o.frame.event)
	o.frame.recycle()
	if err == nil {
		err = n.deliver(t, to, len(n.writer.Buf)-head)
	}
	if err != nil {
		return sendError(t.kind, err)
	}
	return nil
}

func sendError(kind eventPointer, cause error) error {
	return fmt.Errorf("events: sending %v: %w", reflect.TypeOf(kind).Elem(), cause)
}

func (n *Network) topicOf(t *boundType) *topic {
	if t.topic == nil {
		t.topic = n.bus.networkTopicOf(t.kind)
	}
	return t.topic
}

func (n *Network) isClient() bool { return n.link.AppendPlaying == nil }

func (t *boundType) goes(toServer bool) bool {
	return toServer && t.toServer || !toServer && t.toClient
}

func (n *Network) deliver(t *boundType, to Audience, size int) error {
	if err := t.checkSize(size, n.isClient()); err != nil {
		return err
	}
	if n.isClient() {
		if err := n.spend(Server, t, senderBurst); err != nil {
			return err
		}
	}
	n.recipients = to.appendTo(n.recipients[:0], &n.link)
	slices.Sort(n.recipients)
	n.recipients = slices.Compact(n.recipients)
	if len(t.lackedBy) > 0 && len(n.recipients) > 0 {
		n.recipients = t.withoutLacking(n.recipients)
		switch to.(type) {
		case SessionID:
			if len(n.recipients) == 0 {
				return ErrOtherBuild
			}
		case Sessions:
			if len(n.recipients) == 0 {
				return nil // the link would take it for a broadcast that nobody was there for, and record it
			}
		}
	}
	t.traffic.sent(len(n.recipients), len(n.writer.Buf))
	return n.link.Deliver(n.recipients, n.writer.Buf, !t.unreliable)
}

func (t *boundType) checkSize(size int, toServer bool) error {
	limit := t.maxBytes()
	if toServer {
		limit = t.clientBytes
	}
	if size > limit {
		return fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, size, limit)
	}
	return nil
}

// Receive subscribes to a network event. On a server, from is the session that
// sent it, which the sender cannot forge; on a client it is [Server]. A local
// [Raise] of the same type does not reach the handler. It panics for a request, which takes [Answer].
func Receive[E any](b *Bus, handler func(from SessionID, event *E), opts ...Option) Subscription {
	return b.topicToReceive((*E)(nil)).subscribe(nil, handler, opts, func(f *frame) {
		handler(f.from, f.event.(*E))
	})
}

func (b *Bus) topicToReceive(kind eventPointer) *topic {
	if t := networkOf(b).byType[typemap.KeyOfValue(kind)]; t != nil && t.reply != nil {
		panic(fmt.Sprintf("events: %v is a request; handle it with Answer, not Receive", reflect.TypeOf(kind).Elem()))
	}
	return b.networkTopicOf(kind)
}

// AllowEarly lets a session send the event or request E while it is not playing, as a login screen needs to.
func AllowEarly[E any](b *Bus) { b.allowEarly((*E)(nil)) }

func (b *Bus) allowEarly(kind eventPointer) {
	types := ecs.Singleton[early](b.world)
	if *types == nil {
		*types = early{}
	}
	(*types)[typemap.KeyOfValue(kind)] = true
}

// Dispatch checks a payload from the other end, and raises its event. The playing argument says whether the sender is
// in the game. The reliable result is false only for a known type that is declared unreliable, so that the caller can
// drop such an event after an error. The error matches one of the refusals, such as [ErrTooFast], or an error of
// package wire.
func (n *Network) Dispatch(from SessionID, playing bool, payload []byte) (reliable bool, err error) {
	id, head := binary.Uvarint(payload)
	t, ok := n.typeAt(id)
	switch {
	case head <= 0 || !ok:
		return true, fmt.Errorf("events: %w", ErrUndeclared)
	case t == nil:
		return true, nil // this build lacks it
	}
	t.traffic.received(len(payload))
	if t.reply != nil {
		err = n.dispatchRequest(t, from, playing, payload[head:])
	} else {
		err = n.raise(t, from, playing, payload[head:])
	}
	if err != nil {
		err = fmt.Errorf("events: receiving %s: %w", t.name, err)
	}
	return !t.unreliable, err
}

// raise checks and decodes an event, and hands it to the subscribers.
func (n *Network) raise(t *boundType, from SessionID, playing bool, encoded []byte) error {
	if err := n.admit(t, from, playing, len(encoded)); err != nil {
		return err
	}
	f := n.topicOf(t).borrow()
	defer f.recycle()
	if err := n.decode(&t.Type, f.event, encoded); err != nil {
		return err
	}
	f.from = from
	f.deliver(f.topic.broadcast)
	return nil
}

// decode reads an event or a reply, which must use up its bytes.
func (n *Network) decode(t *Type, into eventPointer, encoded []byte) error {
	encoded, err := n.transcoder.Exact(t.conversion.ToClient, encoded)
	if err != nil {
		return err
	}
	n.reader.Reset(encoded)
	t.read(into, &n.reader)
	if err := n.reader.Err(); err != nil {
		return err
	}
	if n.reader.Len() != 0 {
		return fmt.Errorf("%d bytes left over", n.reader.Len())
	}
	return nil
}

func (n *Network) admit(t *boundType, from SessionID, playing bool, size int) error {
	toServer := !n.isClient()
	if !t.goes(toServer) {
		return ErrDirection
	}
	if err := t.checkSize(size, toServer); err != nil || !toServer {
		return err
	}
	if err := n.spend(from, t, n.receiverBurst()); err != nil {
		return err
	}
	if !playing && !(*ecs.Singleton[early](n.bus.world))[typemap.KeyOfValue(t.kind)] {
		return ErrNotPlaying
	}
	return nil
}

// Forget is [Network.Disconnect] with no cause.
func (n *Network) Forget(id SessionID) { n.Disconnect(id, nil) }

const (
	// senderBurst is how many seconds' worth of a type's rate a client may send at once.
	senderBurst = 2
	// leastMaxStall is the stall that every server allows for.
	leastMaxStall = 30 * time.Second
)

// stalls describes the outages that a server's connections survive.
type stalls struct {
	longest time.Duration
	// joinedAt returns when a session began. If it is nil, a new session may send a full burst at once.
	joinedAt func(SessionID) time.Time
}

// receiverBurst is larger than the sender's, because a stalled connection delivers at once what was sent over a long time.
func (n *Network) receiverBurst() float64 {
	return senderBurst + max(n.stalls.longest, leastMaxStall).Seconds()
}

// allowance is a token bucket that counts what has been used.
type allowance struct {
	used float64
	at   time.Time
}

// newAllowance returns a bucket that holds so many seconds' worth of a type's rate. A
// session's holds that of the shortest stall when it joins, and has to fill with time.
func (n *Network) newAllowance(who SessionID, t *boundType, burst float64) *allowance {
	if n.stalls.joinedAt == nil {
		return &allowance{at: n.link.Now()}
	}
	unearned := max(burst-senderBurst-leastMaxStall.Seconds(), 0)
	return &allowance{used: unearned * max(t.perSecond, 1), at: n.stalls.joinedAt(who)}
}

func (n *Network) spend(who SessionID, t *boundType, burst float64) error {
	if n.allowances[who] == nil {
		n.allowances[who] = map[uint64]*allowance{}
	}
	a, now := n.allowances[who][t.id], n.link.Now()
	if a == nil {
		a = n.newAllowance(who, t, burst)
		n.allowances[who][t.id] = a
	}
	a.used, a.at = max(a.used-max(now.Sub(a.at).Seconds(), 0)*t.perSecond, 0), now
	if a.used+1 > burst*max(t.perSecond, 1) {
		return fmt.Errorf("%w: the limit is %v a second", ErrTooFast, t.perSecond)
	}
	a.used++
	return nil
}
