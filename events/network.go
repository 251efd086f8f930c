package events

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
)

// The ways in which a network event is refused, by its sender or by its receiver.
var (
	ErrNoNetwork  = errors.New("the world is not connected to a network")
	ErrUndeclared = errors.New("not a registered network event")
	ErrDirection  = errors.New("not declared for this direction")
	ErrTooLarge   = errors.New("too large")
	ErrTooFast    = errors.New("sent too often")
	ErrNotPlaying = errors.New("the session is not in the game")
)

// A Link is the transport under a [Network]. The root package supplies it.
type Link struct {
	// AppendPlaying appends every session that is in the game, and AppendSeeing those that can see e. They are nil on a client.
	AppendPlaying func(dst []SessionID) []SessionID
	AppendSeeing  func(dst []SessionID, e ecs.Entity) []SessionID
	// Deliver queues a payload for each recipient; a client's only one is [Server].
	// It must copy the payload, and must fail rather than drop a reliable one.
	Deliver func(to []SessionID, payload []byte, reliable bool) error
	// Now is the clock of the rate limits.
	Now func() time.Time
	// ToLocal and ToRemote map entities between a client and its server. A server needs ToLocal
	// only for the spawns that a client has predicted.
	ToLocal, ToRemote func(ecs.Entity) ecs.Entity
}

// A Network turns a bus's network events into payloads, and payloads into
// events. A payload is the type's place among all the types by name, as a
// uvarint, and then the event as one MessagePack value.
type Network struct {
	link   Link
	bus    *Bus
	types  []boundType
	byType map[typeKey]*boundType

	writer     wire.Writer
	reader     wire.Reader
	recipients []SessionID
	allowances map[SessionID]map[uint64]*allowance
}

type boundType struct {
	Type
	id      uint64
	topic   *topic // nil until it is first needed
	traffic Traffic
}

// early lists the types that a session may send before it is in the game.
type early map[typeKey]bool

// Connect joins a bus to a link. Both ends must pass the same types, in any order.
func Connect(b *Bus, types []Type, link Link) *Network {
	n := ecs.Singleton[Network](b.world)
	*n = Network{
		link: link, bus: b,
		types:      make([]boundType, 0, len(types)),
		byType:     make(map[typeKey]*boundType, len(types)),
		allowances: map[SessionID]map[uint64]*allowance{},
	}
	n.writer.MapEntity, n.reader.MapEntity = link.ToRemote, link.ToLocal
	for _, t := range types {
		n.types = append(n.types, boundType{Type: t.withDefaults()})
	}
	slices.SortFunc(n.types, func(a, b boundType) int { return strings.Compare(a.name, b.name) })
	for i := range n.types {
		n.types[i].id = uint64(i)
		n.byType[keyOf(n.types[i].kind)] = &n.types[i]
	}
	return n
}

// Send queues an event for an audience of clients, to leave at the end of the tick.
// A session that has left is passed over. If a recipient's reliable queue is
// full the error says so, and the others are still sent the event.
func Send[E any](b *Bus, to Audience, event E) error { return send(b, to, event, false) }

// SendToServer queues an event for the server. An event past its type's size or
// rate is an error here, so a client that heeds errors is never dropped for one.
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
	n := ecs.Singleton[Network](b.world)
	t := n.byType[keyOf(kind)]
	switch {
	case n.bus == nil:
		return outgoing{}, sendError(kind, ErrNoNetwork)
	case t == nil:
		return outgoing{}, sendError(kind, ErrUndeclared)
	case toServer != n.isClient() || !t.goes(toServer):
		return outgoing{}, sendError(kind, ErrDirection)
	}
	return outgoing{network: n, typ: t, frame: n.topicOf(t).borrow()}, nil
}

func (o outgoing) send(to Audience) error {
	n, t := o.network, o.typ
	n.writer.Reset()
	n.writer.Buf = binary.AppendUvarint(n.writer.Buf, t.id)
	head := len(n.writer.Buf)
	t.write(o.frame.event, &n.writer)
	o.frame.recycle()
	if err := n.deliver(t, to, len(n.writer.Buf)-head); err != nil {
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
	if err := n.writer.Err(); err != nil {
		return err
	}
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
// [Raise] of the same type does not reach the handler.
func Receive[E any](b *Bus, handler func(from SessionID, event *E), opts ...Option) Subscription {
	return b.networkTopicOf((*E)(nil)).subscribe(nil, handler, opts, func(f *frame) {
		handler(f.from, f.event.(*E))
	})
}

// AllowEarly lets a session send E before it is in the game, as a login must.
func AllowEarly[E any](b *Bus) { b.allowEarly((*E)(nil)) }

func (b *Bus) allowEarly(kind eventPointer) {
	types := ecs.Singleton[early](b.world)
	if *types == nil {
		*types = early{}
	}
	(*types)[keyOf(kind)] = true
}

// Dispatch checks a payload from the other end, and raises its event. Playing
// says whether the sender is in the game. Reliable is false only for a type
// that is known and declared unreliable, whose loss the sender must expect.
func (n *Network) Dispatch(from SessionID, playing bool, payload []byte) (reliable bool, err error) {
	id, head := binary.Uvarint(payload)
	if head <= 0 || id >= uint64(len(n.types)) {
		return true, fmt.Errorf("events: %w", ErrUndeclared)
	}
	t := &n.types[id]
	t.traffic.received(len(payload))
	err = n.admit(t, from, playing, len(payload)-head)
	if err == nil {
		err = n.raise(t, from, payload[head:])
	}
	if err != nil {
		err = fmt.Errorf("events: receiving %s: %w", t.name, err)
	}
	return !t.unreliable, err
}

// raise decodes an event, which must use up its bytes, and hands it to the subscribers.
func (n *Network) raise(t *boundType, from SessionID, encoded []byte) error {
	f := n.topicOf(t).borrow()
	defer f.recycle()
	n.reader.Reset(encoded)
	t.read(f.event, &n.reader)
	if err := n.reader.Err(); err != nil {
		return err
	}
	if n.reader.Len() != 0 {
		return fmt.Errorf("%d bytes left over", n.reader.Len())
	}
	f.from = from
	f.deliver(f.topic.broadcast)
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
	if err := n.spend(from, t, receiverBurst); err != nil {
		return err
	}
	if !playing && !(*ecs.Singleton[early](n.bus.world))[keyOf(t.kind)] {
		return ErrNotPlaying
	}
	return nil
}

// Forget frees what the network holds for a session that has left.
func (n *Network) Forget(id SessionID) { delete(n.allowances, id) }

// Bursts, in seconds' worth of a type's rate. The receiver's is the larger
// because a stalled connection delivers at once what was sent over a long time.
const (
	senderBurst   = 2
	receiverBurst = 32
)

// allowance is a token bucket that counts what has been used, so that it starts full.
type allowance struct {
	used float64
	at   time.Time
}

func (n *Network) spend(who SessionID, t *boundType, burst float64) error {
	if n.allowances[who] == nil {
		n.allowances[who] = map[uint64]*allowance{}
	}
	a, now := n.allowances[who][t.id], n.link.Now()
	if a == nil {
		a = &allowance{at: now}
		n.allowances[who][t.id] = a
	}
	a.used, a.at = max(a.used-max(now.Sub(a.at).Seconds(), 0)*t.perSecond, 0), now
	if a.used+1 > burst*max(t.perSecond, 1) {
		return fmt.Errorf("%w: the limit is %v a second", ErrTooFast, t.perSecond)
	}
	a.used++
	return nil
}
