package events

import (
	"unsafe"

	"github.com/tickwire/tickwire/ecs"
)

// Bus carries events between the systems of one world. Any type can be an
// event. It belongs to the world's goroutine, where all of its handlers run.
type Bus struct {
	world  *ecs.World
	topics map[typeKey]any // *topic[E] by the key of E

	nesting int  // raises in progress
	runaway bool // MaxNesting was reached and the stack has yet to unwind

	backlog  []deliverer // the topic of each queued event, oldest first
	next     int         // how much of the backlog has been delivered
	flushing bool
}

// BusOf returns the world's bus, and creates it on first use.
func BusOf(w *ecs.World) *Bus {
	b := ecs.Singleton[Bus](w)
	if b.world == nil {
		b.world = w
		b.topics = map[typeKey]any{}
	}
	return b
}

// Heard reports whether E has any subscriber, broadcast or directed. It lets a
// caller skip building an event that nobody would get.
func Heard[E any](b *Bus) bool {
	t := findTopic[E](b)
	return t != nil && len(t.broadcast)+len(t.directed) > 0
}

// typeKey identifies a type within this process.
type typeKey unsafe.Pointer

// keyOf returns the first word of an interface that holds a *E, which is the
// address of that type's descriptor. A map finds a pointer several times
// faster than it finds the interface itself.
func keyOf[E any]() typeKey {
	var boxed any = (*E)(nil)
	return *(*typeKey)(unsafe.Pointer(&boxed))
}

// topic is all that a bus holds for one type of event.
type topic[E any] struct {
	bus *Bus

	// These lists are in calling order. They are replaced, never edited, so a
	// raise in progress is not disturbed by what its handlers subscribe.
	broadcast   []*listener[E]
	directed    []*listener[E]
	byComponent map[ecs.ComponentID][]*listener[E]
	subscribed  uint64 // listeners ever added

	frames []*raiseFrame[E] // one for each level of nesting, reused
	depth  int

	queued []queuedEvent[E]
	next   int // how much of queued has been delivered
}

func findTopic[E any](b *Bus) *topic[E] {
	t, _ := b.topics[keyOf[E]()].(*topic[E])
	return t
}

func topicOf[E any](b *Bus) *topic[E] {
	t := findTopic[E](b)
	if t == nil {
		t = &topic[E]{bus: b}
		b.topics[keyOf[E]()] = t
		b.world.Observe(lifecycleHooks(t))
	}
	return t
}
