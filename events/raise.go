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
	if f, listeners := b.prepareRaise((*E)(nil)); f != nil {
		var zero E
		p := f.event.(*E)
		*p = ev
		f.deliver(listeners)
		ev, *p = *p, zero
		f.release()
	}
	return ev
}

// RaiseOn is Raise for the handlers that were subscribed to E on any of e's components. A handler is called if e has
// its component both when the raise begins and when the handler's turn comes. Broadcast handlers are not called.
func RaiseOn[E any](b *Bus, e ecs.Entity, ev E) E {
	if f, listeners := b.prepareRaiseOn((*E)(nil), e); f != nil {
		var zero E
		p := f.event.(*E)
		*p = ev
		f.deliver(listeners)
		ev, *p = *p, zero
		f.release()
	}
	return ev
}

// prepareRaise returns a frame for a broadcast and its handlers, or nil if it has none.
func (b *Bus) prepareRaise(kind eventPointer) (*frame, []*listener) {
	t := b.findTopic(kind)
	if t == nil || len(t.broadcast) == 0 {
		return nil, nil
	}
	return t.borrow(), t.broadcast
}

// prepareRaiseOn is prepareRaise for an event that is directed at e.
func (b *Bus) prepareRaiseOn(kind eventPointer, e ecs.Entity) (*frame, []*listener) {
	t := b.findTopic(kind)
	if t == nil {
		return nil, nil
	}
	listeners := t.matching(e)
	if len(listeners) == 0 {
		return nil, nil
	}
	f := t.borrow()
	f.target = e
	return f, listeners
}
