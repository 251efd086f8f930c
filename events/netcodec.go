package events

import (
	"cmp"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/internal/transcode"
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
	// Reply makes the event a request, which is always reliable. It is the Codec of the
	// reply, of which only Write and Read are used. ReplyShape describes its encoding.
	Reply      interface{ Type() Type }
	ReplyShape string
}

// A Type is a [Codec] with its Go type erased.
type Type struct {
	name               string
	kind               eventPointer // a nil *E
	toServer, toClient bool
	unreliable         bool
	clientBytes        int
	perSecond          float64
	write              func(eventPointer, *wire.Writer)
	read               func(eventPointer, *wire.Reader)
	reply              *Type // nil unless it is a request
	// conversion is set on a client whose server is of a build that encodes the type otherwise.
	conversion transcode.Conversion
}

// Type erases the codec's Go type, for [Connect].
//
//go:noinline
func (c Codec[E]) Type() Type {
	// Inlining this would compile both closures again in each of its wrappers.
	write, read := c.Write, c.Read
	return Type{
		name: c.Name, kind: (*E)(nil),
		toServer: c.ToServer, toClient: c.ToClient, unreliable: c.Unreliable,
		clientBytes: c.MaxBytes, perSecond: c.PerSecond,
		write: func(ev eventPointer, w *wire.Writer) { write(ev.(*E), w) },
		read:  func(ev eventPointer, r *wire.Reader) { read(ev.(*E), r) },
	}.withReply(c.Reply)
}

// withReply returns t as a request, unless reply is nil.
//
//go:noinline
func (t Type) withReply(reply interface{ Type() Type }) Type {
	if reply != nil {
		t.reply, t.unreliable = new(reply.Type()), false
	}
	return t
}

// withDefaults returns t with the limits that its codec left at zero filled in.
func (t Type) withDefaults() Type {
	t.perSecond = cmp.Or(t.perSecond, DefaultPerSecond)
	t.clientBytes = min(cmp.Or(t.clientBytes, DefaultMaxBytes), t.maxBytes())
	return t
}

func (t Type) maxBytes() int {
	if t.unreliable {
		return MaxUnreliableBytes
	}
	return MaxReliableBytes
}
