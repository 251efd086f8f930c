package events

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"

	"github.com/tickwire/tickwire/ecs"
)

// Option adjusts a subscription.
type Option func(*listenerOptions)

type listenerOptions struct {
	name     string
	priority int
	always   bool
}

// Priority orders the handlers of an event: higher numbers run first, and the
// default is 0. Handlers of equal priority run in order of subscription.
func Priority(priority int) Option {
	return func(o *listenerOptions) { o.priority = priority }
}

// Named sets the name under which a handler's panic is reported. The default
// is made from the names of the event and of the function.
func Named(name string) Option {
	return func(o *listenerOptions) { o.name = name }
}

// Always makes a handler run even for an event that is already handled or cancelled; see Outcome.
func Always() Option {
	return func(o *listenerOptions) { o.always = true }
}

// Subscription is a handler's place on a bus.
type Subscription struct {
	end func()
}

// Unsubscribe removes the handler at once, even from a raise in progress. It
// does nothing the second time, or on the zero Subscription.
func (s Subscription) Unsubscribe() {
	if s.end != nil {
		s.end()
	}
}

// Subscribe registers h to be called for each E that is broadcast, from the next raise on. The handler may change the
// event, but must not keep the pointer.
func Subscribe[E any](b *Bus, h func(*E), opts ...Option) Subscription {
	return b.topicOf((*E)(nil)).subscribe(nil, h, opts, func(f *frame) { h(f.event.(*E)) })
}

// SubscribeOn registers h to be called for each E that is directed at an entity with the component C, from the next
// raise on. The handler may change the event, but must not keep the pointer. If it changes the component, it must dirty
// it.
func SubscribeOn[C, E any](b *Bus, h func(e ecs.Entity, c *C, ev *E), opts ...Option) Subscription {
	store := ecs.StoreOf[C](b.world)
	return b.topicOf((*E)(nil)).subscribe(store, h, opts, func(f *frame) {
		// An earlier handler may have removed the component or deleted the entity.
		if c := store.Get(f.target); c != nil {
			h(f.target, c, f.event.(*E))
		}
	})
}

// subscribe adds a listener on a component, or for broadcasts if store is nil.
// The listener runs call, and takes its name from the user's handler.
func (t *topic) subscribe(store componentStore, handler any, opts []Option, call func(*frame)) Subscription {
	defaultName := handlerName(t.goType, handler)
	t.subscribed++
	l := &listener{serial: t.subscribed, call: call, store: store}
	for _, opt := range opts {
		opt(&l.listenerOptions)
	}
	l.name = cmp.Or(l.name, defaultName)
	t.add(l)
	return Subscription{end: func() { t.end(l) }}
}

// handlerName returns the name under which a handler's panic is reported. It panics if the handler is nil.
func handlerName(event reflect.Type, handler any) string {
	function := reflect.ValueOf(handler)
	if function.IsNil() {
		panic(fmt.Sprintf("events: the handler given for %v is nil", event))
	}
	return event.String() + " handler " + runtime.FuncForPC(function.Pointer()).Name()
}

// add puts a listener in each list in which it belongs.
func (t *topic) add(l *listener) {
	if l.store == nil {
		t.broadcast = withListener(t.broadcast, l)
		return
	}
	if t.byComponent == nil {
		t.byComponent = map[ecs.ComponentID][]*listener{}
	}
	id := l.store.ID()
	t.components |= 1 << (id % 64)
	t.directed = withListener(t.directed, l)
	t.byComponent[id] = withListener(t.byComponent[id], l)
}

// end stops a listener. The lists are swept once most of their listeners have ended, so they are empty if all have.
func (t *topic) end(l *listener) {
	if l.ended {
		return
	}
	l.ended, l.call = true, nil
	t.ended++
	if 2*t.ended <= len(t.broadcast)+len(t.directed) {
		return
	}
	t.broadcast, t.directed, t.ended = withoutEnded(t.broadcast), withoutEnded(t.directed), 0
	for id, list := range t.byComponent {
		t.byComponent[id] = withoutEnded(list)
	}
}
