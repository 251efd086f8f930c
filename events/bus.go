package events

import (
	"reflect"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/typemap"
)

// Bus carries events between the systems of one world. Any type can be an
// event. It belongs to the world's goroutine, where all of its handlers run.
type Bus struct {
	world  *ecs.World
	topics typemap.Map[*topic]
	types  []reflect.Type // of the topics, oldest first
	// received keeps what comes off the network apart from a local Raise of the same type.
	received typemap.Map[*topic]

	nesting int           // raises in progress
	runaway bool          // MaxNesting was reached and the stack has yet to unwind
	matched [][]*listener // scratch for a directed raise at each level of nesting

	oldest, newest *frame // the ends of the queue
	backlog        int    // its length
	flushing       bool

	busSeam
}

// BusOf returns the world's bus, and creates it on first use.
func BusOf(w *ecs.World) *Bus {
	b := ecs.Singleton[Bus](w)
	if b.world == nil {
		b.world, b.busSeam = w, seam.New(busInside{b})
	}
	return b
}

// Heard reports whether E has any subscriber, broadcast or directed. It lets a
// caller skip building an event that nobody would get.
func Heard[E any](b *Bus) bool { return b.heard((*E)(nil)) }

func (b *Bus) heard(kind eventPointer) bool {
	t := b.findTopic(kind)
	return t != nil && len(t.broadcast)+len(t.directed) > 0
}

// findTopic returns the topic of a type of local event, or nil if it has none yet.
func (b *Bus) findTopic(kind eventPointer) *topic { return b.topics.Get(typemap.KeyOfValue(kind)) }

// topicOf returns the topic of a type of local event, and creates it on first use.
func (b *Bus) topicOf(kind eventPointer) *topic {
	t := b.findTopic(kind)
	if t == nil {
		t = &topic{bus: b, goType: reflect.TypeOf(kind).Elem()}
		_, t.hasOutcome = kind.(settler)
		b.topics.Add(typemap.KeyOfValue(kind), t)
		b.types = append(b.types, t.goType)
		b.world.Observe(lifecycleHooks(t, kind))
	}
	return t
}

// networkTopicOf is topicOf for a network event, which no Outcome ends.
func (b *Bus) networkTopicOf(kind eventPointer) *topic {
	t := b.received.Get(typemap.KeyOfValue(kind))
	if t == nil {
		t = &topic{bus: b, goType: reflect.TypeOf(kind).Elem()}
		b.received.Add(typemap.KeyOfValue(kind), t)
	}
	return t
}
