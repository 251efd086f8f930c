package events

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// MaxNesting is how many raises may be in progress on one bus, each from a
// handler of the last. One more panics, so that handlers that raise each other
// for ever are reported by name instead of overflowing the stack.
const MaxNesting = 1024

// maxScanned is the number of directed handlers up to which asking each about
// the entity is faster than looking up each of the entity's components.
const maxScanned = 8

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
	if t := findTopic[E](b); t != nil {
		t.raise(&ev)
	}
	return ev
}

// RaiseOn is Raise for the handlers that were subscribed to E on any of e's
// components. A handler is called if e has its component both when the raise
// begins and at its turn. Broadcast handlers are not called.
func RaiseOn[E any](b *Bus, e ecs.Entity, ev E) E {
	if t := findTopic[E](b); t != nil {
		t.raiseOn(e, &ev)
	}
	return ev
}

// raiseFrame holds an event while its handlers run. A pointer that is passed
// to a function value escapes, so the caller's own copy would be allocated.
type raiseFrame[E any] struct {
	event   E
	outcome settler        // the event, if it embeds Outcome
	matched []*listener[E] // scratch for a directed raise
}

// frame returns the frame that the next call of deliver will use.
func (t *topic[E]) frame() *raiseFrame[E] {
	if t.depth == len(t.frames) {
		f := new(raiseFrame[E])
		f.outcome, _ = any(&f.event).(settler)
		t.frames = append(t.frames, f)
	}
	return t.frames[t.depth]
}

func (t *topic[E]) raise(ev *E) {
	t.deliver(t.broadcast, ecs.Entity{}, ev)
}

func (t *topic[E]) raiseOn(e ecs.Entity, ev *E) {
	f := t.frame()
	f.matched = f.matched[:0]
	if len(t.directed) <= maxScanned {
		for _, l := range t.directed {
			if l.has(e) {
				f.matched = append(f.matched, l)
			}
		}
	} else {
		for id := range t.bus.world.ComponentIDs(e) {
			f.matched = append(f.matched, t.byComponent[id]...)
		}
		slices.SortFunc(f.matched, callingOrder)
	}
	t.deliver(f.matched, e, ev)
}

func (t *topic[E]) deliver(listeners []*listener[E], e ecs.Entity, ev *E) {
	if len(listeners) == 0 {
		return
	}
	b, f := t.bus, t.frame()
	if b.nesting == MaxNesting {
		// Under OnPanic, each level would go on to raise again, in time that
		// doubles with every level. So nothing more is delivered on the way out.
		b.runaway = true
		panic(fmt.Sprintf("events: %v was raised inside %d other raises: handlers are raising each other without end",
			reflect.TypeFor[E](), MaxNesting))
	}
	b.nesting++
	t.depth++
	defer t.leave(f)

	f.event = *ev
	for _, l := range listeners {
		if l.ended || b.runaway || !l.always && f.outcome != nil && f.outcome.settled() {
			continue
		}
		if err := b.world.Protect(l.name, func() { l.call(e, &f.event) }); err != nil {
			panic(err)
		}
	}
	*ev = f.event
}

func (t *topic[E]) leave(f *raiseFrame[E]) {
	var zero E
	f.event = zero
	t.depth--
	t.bus.nesting--
	if t.bus.nesting == 0 {
		t.bus.runaway = false
	}
}
