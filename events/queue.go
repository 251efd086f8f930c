package events

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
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

// Queue queues ev to be broadcast by the next Flush, to the handlers that are subscribed by then. It fails only with
// ErrBacklog.
func Queue[E any](b *Bus, ev E) error {
	p, err := b.enqueue((*E)(nil), ecs.Entity{}, false)
	if err == nil {
		*p.(*E) = ev
	}
	return err
}

// QueueOn queues ev to be raised on e by the next Flush, if e is still alive then. It fails only with ErrBacklog.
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
	if b.backlog >= MaxBacklog {
		return nil, fmt.Errorf("%w: no room for %v behind %d others", ErrBacklog, t.goType, MaxBacklog)
	}
	f := t.borrow()
	f.target, f.directed, f.shared, f.next = target, directed, seam.Of(b.world).Shared(), nil
	if b.backlog == 0 {
		b.oldest = f
	} else {
		b.newest.next = f
	}
	b.newest = f
	b.backlog++
	return f.event, nil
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
	defer seam.Of(b.world).SetShared(seam.Of(b.world).Shared())

	for round := 0; round < MaxFlushRounds && b.backlog > 0; round++ {
		for range b.backlog {
			if err := b.world.Protect("a queued event", b.deliverOldest); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Bus) deliverOldest() {
	f := b.oldest
	b.oldest = f.next
	b.backlog--
	seam.Of(b.world).SetShared(f.shared)
	if f.directed {
		f.deliver(f.topic.matching(f.target))
	} else {
		f.deliver(f.topic.broadcast)
	}
	f.recycle()
}
