package events

import "github.com/tickwire/tickwire/ecs"

// MaxNesting is how many raises may be in progress on one bus, each from a
// handler of the last. One more panics, so that handlers that raise each other
// for ever are reported by name instead of overflowing the stack.
const MaxNesting = 1024

// Outcome lets a handler end an event that embeds it. Once either field is
// set, only the handlers that were subscribed with Always are still called.
type Outcome struct {
	// Handled says that the event has been acted on, as when a click opened a door.
	Handled bool
	// Cancelled says that what the event proposes must not happen.
	Cancelled bool
}

func (o *Outcome) settled() bool { return o != nil && (o.Handled || o.Cancelled) }

type settler interface{ settled() bool }

// Raise calls the broadcast handlers of E now, and returns the event as they
// left it. It does not allocate.
//
// A handler's panic goes to the world's OnPanic function, and the next handler
// runs. Without one, Raise panics with an *ecs.PanicError that names the
// handler, which RunSystems returns.
func Raise[E any](b *Bus, ev E) E {
	t, listeners := b.broadcastListeners((*E)(nil))
	return raise(t, listeners, ecs.Entity{}, ev)
}

// RaiseOn is Raise for the handlers that were subscribed to E on any of e's
// components. A handler is called if e has its component both when the raise
// begins and at its turn. Broadcast handlers are not called.
func RaiseOn[E any](b *Bus, e ecs.Entity, ev E) E {
	t, listeners := b.directedListeners((*E)(nil), e)
	return raise(t, listeners, e, ev)
}

// raise delivers an event to some of its topic's handlers, and returns it as they left it.
func raise[E any](t *topic, listeners []*listener, target ecs.Entity, ev E) E {
	if len(listeners) == 0 {
		return ev
	}
	var zero E
	borrowed := t.borrow()
	p := borrowed.(*E)
	*p = ev
	t.deliver(listeners, envelope{target: target}, borrowed)
	ev, *p = *p, zero
	t.giveBack(borrowed)
	return ev
}

func (b *Bus) broadcastListeners(kind eventPointer) (*topic, []*listener) {
	if t := b.findTopic(kind); t != nil {
		return t, t.broadcast
	}
	return nil, nil
}

func (b *Bus) directedListeners(kind eventPointer, e ecs.Entity) (*topic, []*listener) {
	if t := b.findTopic(kind); t != nil {
		return t, t.matching(e)
	}
	return nil, nil
}
