package events

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/tickwire/tickwire/codegen/wire"
)

// Limits on network events. Sizes are of the encoded event.
const (
	// MaxReliableBytes bounds any reliable event.
	MaxReliableBytes = 60 << 10
	// MaxUnreliableBytes bounds an unreliable event, which must fit one packet.
	MaxUnreliableBytes = 1100
	// DefaultMaxBytes bounds what a client may send, for a type that sets no limit of its own.
	DefaultMaxBytes = 4 << 10
	// DefaultPerSecond is how many events of one type a client may send each second,
	// for a type that sets no limit of its own. It is above one per frame of a fast display.
	DefaultPerSecond = 250
)

// A Codec declares a network event. The generator writes these.
type Codec[E any] struct {
	Name string
	// Shape describes the encoding, for the schema hash and for replays.
	Shape              string
	ToServer, ToClient bool
	Unreliable         bool
	// MaxBytes and PerSecond limit what a client may send. Zero means the default.
	MaxBytes  int
	PerSecond float64
	Write     func(*E, *wire.Writer)
	Read      func(*E, *wire.Reader)
}

// A Type is a [Codec] with its Go type erased.
type Type struct {
	name               string
	goType             reflect.Type
	toServer, toClient bool
	unreliable         bool
	clientBytes        int
	perSecond          float64
	bind               func(*Bus) binding
}

// Type erases the codec's Go type, for [Connect].
func (c Codec[E]) Type() Type {
	t := Type{
		name: c.Name, goType: reflect.TypeFor[E](),
		toServer: c.ToServer, toClient: c.ToClient, unreliable: c.Unreliable,
		perSecond: cmp.Or(c.PerSecond, DefaultPerSecond),
		bind:      func(b *Bus) binding { return &typedBinding[E]{bus: b, codec: c} },
	}
	t.clientBytes = min(cmp.Or(c.MaxBytes, DefaultMaxBytes), t.maxBytes())
	return t
}

func (t Type) maxBytes() int {
	if t.unreliable {
		return MaxUnreliableBytes
	}
	return MaxReliableBytes
}

// A binding is one event type on one bus.
type binding interface {
	// raise decodes an event, which must use up r, and hands it to the subscribers.
	raise(from SessionID, r *wire.Reader) error
}

type typedBinding[E any] struct {
	bus   *Bus
	codec Codec[E]
	// scratch spares each event a trip to the heap on its way through the codec.
	scratch E
}

// received keeps what comes off the network apart from a local Raise of the same type.
type received[E any] struct {
	from  SessionID
	event E
}

func (b *typedBinding[E]) raise(from SessionID, r *wire.Reader) error {
	b.codec.Read(&b.scratch, r)
	event := b.take()
	if err := r.Err(); err != nil {
		return err
	}
	if r.Len() != 0 {
		return fmt.Errorf("%d bytes left over", r.Len())
	}
	Raise(b.bus, received[E]{from, event})
	return nil
}

// take leaves the scratch zero, so that a handler may keep what an event points to.
func (b *typedBinding[E]) take() E {
	var event E
	event, b.scratch = b.scratch, event
	return event
}
