package events

import (
	"fmt"
	"reflect"

	"github.com/tickwire/tickwire/ecs"
)

// frame holds an event while it is queued or its handlers run. A pointer that is
// passed to a function value escapes, so the caller's own copy would be allocated.
type frame struct {
	topic   *topic
	event   eventPointer // to a value that is zero while the frame is idle
	outcome settler      // the event, if handlers can end it

	target   ecs.Entity // of a directed event
	from     SessionID  // of a network event
	directed bool       // tells apart the two kinds of queued event
	shared   bool       // is set if shared code queued it

	next *frame // among the topic's idle frames, or in the bus's queue
}

// borrow returns a frame with a zero event. One that is lost to a panic need not be released.
func (t *topic) borrow() *frame {
	if t.idle == nil {
		t.addFrame()
	}
	f := t.idle
	t.idle = f.next
	return f
}

func (t *topic) addFrame() {
	f := &frame{topic: t, event: reflect.New(t.goType).Interface()}
	if t.hasOutcome {
		f.outcome = f.event.(settler)
	}
	t.idle = f
}

// release makes a frame idle, after the caller has zeroed its event.
func (f *frame) release() { f.next, f.topic.idle = f.topic.idle, f }

// recycle zeroes the event, so that it keeps nothing alive, and releases the frame.
func (f *frame) recycle() {
	reflect.ValueOf(f.event).Elem().SetZero()
	f.release()
}

// deliver calls some of the topic's handlers in turn.
func (f *frame) deliver(listeners []*listener) {
	if len(listeners) == 0 {
		return
	}
	b := f.topic.bus
	if b.nesting == MaxNesting {
		// Under OnPanic, each level would go on to raise again, in time that
		// doubles with every level. So nothing more is delivered on the way out.
		b.runaway = true
		panic(fmt.Sprintf("events: %v was raised inside %d other raises: handlers are raising each other without end",
			f.topic.goType, MaxNesting))
	}
	b.nesting++
	defer b.leave()

	for _, l := range listeners {
		if l.ended || b.runaway || !l.always && f.outcome != nil && f.outcome.settled() {
			continue
		}
		if err := b.world.Protect(l.name, func() { l.call(f) }); err != nil {
			panic(err)
		}
	}
}

// leave ends one level of nesting.
func (b *Bus) leave() {
	b.nesting--
	if b.nesting == 0 {
		b.runaway = false
	}
}
