package events

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

const (
	// MaxBacklog is how many queued events may wait on one bus.
	MaxBacklog = 1 << 20
	// MaxFlushRounds is how far one Flush follows events that are queued by the
	// handlers of queued events. The rest wait for the next Flush.
	MaxFlushRounds = 32
)

// ErrBacklog means that an event was not queued, because MaxBacklog are waiting.
var ErrBacklog = errors.New("events: too many events are queued")

type queuedEvent struct {
	topic    *topic
	event    eventPointer // borrowed from the topic
	target   ecs.Entity
	directed bool
}

// Queue has ev broadcast by the next Flush, to whoever is subscribed by then.
// It fails only with ErrBacklog.
func Queue[E any](b *Bus, ev E) error {
	p, err := b.enqueue((*E)(nil), ecs.Entity{}, false)
	if err == nil {
		*p.(*E) = ev
	}
	return err
}

// QueueOn has ev directed at e by the next Flush, if e is still alive then.
// It fails only with ErrBacklog.
func QueueOn[E any](b *Bus, e ecs.Entity, ev E) error {
	p, err := b.enqueue((*E)(nil), e, true)
	if err == nil {
		*p.(*E) = ev
	}
	return err
}

// enqueue queues a zero event, and returns it for the caller to fill in.
func (b *Bus) enqueue(kind eventPointer, target ecs.Entity, directed bool) (eventPointer, error) {
	t := b.topicOf(kind)
	if len(b.backlog)-b.next >= MaxBacklog {
		return nil, fmt.Errorf("%w: no room for %v behind %d others", ErrBacklog, t.goType, MaxBacklog)
	}
	ev := t.borrow()
	b.backlog = append(b.backlog, queuedEvent{topic: t, event: ev, target: target, directed: directed})
	return ev, nil
}

// Flush raises the queued events of all types in the order in which they were
// queued, then those that their handlers queued, for up to MaxFlushRounds.
// Servers and clients call it each tick after the systems. Called from a
// handler of a queued event, it does nothing.
//
// Unless the world has an OnPanic function, a handler's panic ends the Flush
// and is returned as an *ecs.PanicError. Later events stay queued.
func (b *Bus) Flush() error {
	if b.flushing {
		return nil
	}
	b.flushing = true
	defer func() { b.flushing = false }()

	for round := 0; round < MaxFlushRounds && b.next < len(b.backlog); round++ {
		for range len(b.backlog) - b.next {
			if err := b.world.Protect("a queued event", b.deliverOldest); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Bus) deliverOldest() {
	q := b.takeOldest()
	listeners := q.topic.broadcast
	if q.directed {
		listeners = q.topic.matching(q.target)
	}
	q.topic.deliver(listeners, envelope{target: q.target}, q.event)
	q.topic.recycle(q.event)
}

// takeOldest removes the first waiting event. The rest move down once half are
// taken, so a queue that never empties does not grow.
func (b *Bus) takeOldest() queuedEvent {
	oldest := b.backlog[b.next]
	b.next++
	if 2*b.next >= len(b.backlog) {
		b.backlog, b.next = slices.Delete(b.backlog, 0, b.next), 0
	}
	return oldest
}
