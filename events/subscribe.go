package events

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"slices"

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

// Always has a handler called even for an event that is already handled or
// cancelled; see Outcome.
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

// listener is one subscribed handler.
type listener[E any] struct {
	listenerOptions
	serial uint64
	ended  bool
	call   func(ecs.Entity, *E)
	has    func(ecs.Entity) bool // nil in a broadcast listener
}

// Subscribe has h called for each E that is broadcast, from the next raise on.
// The handler may change the event, but must not keep the pointer.
func Subscribe[E any](b *Bus, h func(*E), opts ...Option) Subscription {
	t := topicOf[E](b)
	l := t.newListener(reflect.ValueOf(h), opts)
	l.call = func(_ ecs.Entity, ev *E) { h(ev) }
	t.broadcast = withListener(t.broadcast, l)
	return Subscription{end: func() {
		l.ended = true
		t.broadcast = withoutListener(t.broadcast, l)
	}}
}

// SubscribeOn has h called for each E that is directed at an entity with the
// component C, from the next raise on. The handler may change the event, but
// must not keep the pointer. If it changes the component, it must dirty it.
func SubscribeOn[C, E any](b *Bus, h func(e ecs.Entity, c *C, ev *E), opts ...Option) Subscription {
	t, store := topicOf[E](b), ecs.StoreOf[C](b.world)
	l := t.newListener(reflect.ValueOf(h), opts)
	l.has = store.Has
	l.call = func(e ecs.Entity, ev *E) {
		// An earlier handler may have removed the component or deleted e.
		if c := store.Get(e); c != nil {
			h(e, c, ev)
		}
	}
	if t.byComponent == nil {
		t.byComponent = map[ecs.ComponentID][]*listener[E]{}
	}
	id := store.ID()
	t.directed = withListener(t.directed, l)
	t.byComponent[id] = withListener(t.byComponent[id], l)
	return Subscription{end: func() {
		l.ended = true
		t.directed = withoutListener(t.directed, l)
		t.byComponent[id] = withoutListener(t.byComponent[id], l)
	}}
}

func (t *topic[E]) newListener(handler reflect.Value, opts []Option) *listener[E] {
	event := reflect.TypeFor[E]()
	if handler.IsNil() {
		panic(fmt.Sprintf("events: the handler given for %v is nil", event))
	}
	t.subscribed++
	l := &listener[E]{serial: t.subscribed}
	for _, opt := range opts {
		opt(&l.listenerOptions)
	}
	if l.name == "" {
		l.name = fmt.Sprintf("%v handler %s", event, runtime.FuncForPC(handler.Pointer()).Name())
	}
	return l
}

func callingOrder[E any](a, b *listener[E]) int {
	if a.priority != b.priority {
		return cmp.Compare(b.priority, a.priority)
	}
	return cmp.Compare(a.serial, b.serial)
}

func withListener[E any](list []*listener[E], l *listener[E]) []*listener[E] {
	at, _ := slices.BinarySearchFunc(list, l, callingOrder)
	return slices.Concat(list[:at], []*listener[E]{l}, list[at:])
}

func withoutListener[E any](list []*listener[E], l *listener[E]) []*listener[E] {
	at := slices.Index(list, l)
	if at < 0 {
		return list
	}
	return slices.Concat(list[:at], list[at+1:])
}
