package events

import (
	"errors"
	"fmt"
	"reflect"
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

type queuedEvent[E any] struct {
	target   ecs.Entity
	directed bool
	event    E
}

// deliverer is a topic of a type that the caller does not know.
type deliverer interface{ deliverOldest() }

// Queue has ev broadcast by the next Flush, to whoever is subscribed by then.
// It fails only with ErrBacklog.
func Queue[E any](b *Bus, ev E) error {
	return topicOf[E](b).enqueue(queuedEvent[E]{event: ev})
}

// QueueOn has ev directed at e by the next Flush, if e is still alive then.
// It fails only with ErrBacklog.
func QueueOn[E any](b *Bus, e ecs.Entity, ev E) error {
	return topicOf[E](b).enqueue(queuedEvent[E]{target: e, directed: true, event: ev})
}

func (t *topic[E]) enqueue(q queuedEvent[E]) error {
	b := t.bus
	if len(b.backlog)-b.next >= MaxBacklog {
		return fmt.Errorf("%w: no room for %v behind %d others", ErrBacklog, reflect.TypeFor[E](), MaxBacklog)
	}
	t.queued = append(t.queued, q)
	b.backlog = append(b.backlog, t)
	return nil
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
			oldest := takeOldest(&b.backlog, &b.next)
			if err := b.world.Protect("a queued event", oldest.deliverOldest); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *topic[E]) deliverOldest() {
	q := takeOldest(&t.queued, &t.next)
	if q.directed {
		t.raiseOn(q.target, &q.event)
	} else {
		t.raise(&q.event)
	}
}

// takeOldest removes the first waiting item, (*items)[*next]. The rest move
// down once half are taken, so a queue that never empties does not grow.
func takeOldest[T any](items *[]T, next *int) T {
	item := (*items)[*next]
	*next++
	if taken := *next; 2*taken >= len(*items) {
		*items, *next = slices.Delete(*items, 0, taken), 0
	}
	return item
}
