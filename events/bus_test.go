package events_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

type (
	Armour struct{ Absorbs int }
	Flesh  struct{ Points int }
	Hit    struct {
		events.Outcome
		Damage int
	}
	trail struct{ Text string }
)

func newLocalBus() (*ecs.World, *events.Bus) {
	w := ecs.NewWorld()
	return w, events.BusOf(w)
}

func mark(text string) func(*trail) { return func(ev *trail) { ev.Text += text } }

func markOn[C any](text string) func(ecs.Entity, *C, *trail) {
	return func(_ ecs.Entity, _ *C, ev *trail) { ev.Text += text }
}

func TestBusOrdersAndUnsubscribes(t *testing.T) {
	_, b := newLocalBus()
	assert.False(t, events.Heard[trail](b))
	var doomed, self events.Subscription
	first := events.Subscribe(b, mark("b"))
	doomed = events.Subscribe(b, mark("never"), events.Priority(-1))
	self = events.Subscribe(b, func(ev *trail) {
		ev.Text += "a"
		doomed.Unsubscribe()
		self.Unsubscribe()
		self = events.Subscribe(b, mark("c"))
	}, events.Priority(1))
	assert.Equal(t, "ab", events.Raise(b, trail{}).Text)
	assert.Equal(t, "bc", events.Raise(b, trail{}).Text)

	first.Unsubscribe()
	first.Unsubscribe()
	assert.True(t, events.Heard[trail](b))
	self.Unsubscribe()
	assert.False(t, events.Heard[trail](b))
}

func TestBusUnsubscribesManyWithoutCopyingForEach(t *testing.T) {
	const handlers = 1000
	_, bus := newLocalBus()
	var subscriptions []events.Subscription
	calls := 0
	for range handlers {
		subscriptions = append(subscriptions, events.Subscribe(bus, func(*struct{}) { calls++ }))
	}
	left := handlers
	allocations := testing.AllocsPerRun(handlers-1, func() {
		left--
		subscriptions[left].Unsubscribe()
		subscriptions[left].Unsubscribe()
		calls = 0
		events.Raise(bus, struct{}{})
		if calls != left || events.Heard[struct{}](bus) != (left > 0) {
			t.Fatalf("%d handlers are left, and %d were called", left, calls)
		}
	})
	assert.Zero(t, allocations, "on average, rounded down")
}

func TestBusDirectsByComponent(t *testing.T) {
	// Many handlers on an unrelated component switch the bus to its other method.
	for _, bystanders := range []int{0, 20} {
		w, b := newLocalBus()
		for range bystanders {
			events.SubscribeOn(b, markOn[ecs.Grid]("never"))
		}
		events.Subscribe(b, mark("never"))
		events.SubscribeOn(b, markOn[Flesh]("b"))
		events.SubscribeOn(b, markOn[Armour]("c"))
		events.SubscribeOn(b, markOn[Armour]("a"), events.Priority(1))
		events.SubscribeOn(b, func(e ecs.Entity, _ *Flesh, _ *trail) { ecs.StoreOf[Armour](w).Remove(e) })
		events.SubscribeOn(b, markOn[Armour]("never"))
		events.SubscribeOn(b, markOn[Flesh]("never")).Unsubscribe()

		e := w.Spawn()
		ecs.StoreOf[Flesh](w).Set(e, Flesh{})
		ecs.StoreOf[Armour](w).Set(e, Armour{})
		assert.Equal(t, "abc", events.RaiseOn(b, e, trail{}).Text)
		assert.Equal(t, "b", events.RaiseOn(b, e, trail{}).Text)
		w.Delete(e)
		assert.Empty(t, events.RaiseOn(b, e, trail{}).Text)
	}
}

func TestBusStopsAtAnOutcome(t *testing.T) {
	for _, outcome := range []events.Outcome{{Handled: true}, {Cancelled: true}} {
		_, b := newLocalBus()
		events.Subscribe(b, func(ev *Hit) { ev.Outcome = outcome })
		events.Subscribe(b, func(ev *Hit) { ev.Damage += 100 })
		events.Subscribe(b, func(ev *Hit) { ev.Damage++ }, events.Always())
		assert.Equal(t, Hit{outcome, 1}, events.Raise(b, Hit{}))
	}
}

func TestBusNestsWithoutAllocating(t *testing.T) {
	w, b := newLocalBus()
	e := w.Spawn()
	ecs.StoreOf[Flesh](w).Set(e, Flesh{})
	for range 20 {
		events.SubscribeOn(b, func(ecs.Entity, *Armour, *Hit) {})
	}
	events.SubscribeOn(b, func(e ecs.Entity, flesh *Flesh, ev *Hit) {
		if ev.Damage > 1 {
			events.RaiseOn(b, e, Hit{Damage: ev.Damage - 1})
		}
		flesh.Points += ev.Damage
	})
	events.Subscribe(b, func(ev *Hit) { events.RaiseOn(b, e, *ev) })
	assert.Zero(t, testing.AllocsPerRun(9, func() {
		events.Raise(b, Hit{Damage: 3})
		if events.QueueOn(b, e, Hit{Damage: 1}) != nil || b.Flush() != nil {
			t.Fail()
		}
	}))
	assert.Equal(t, 10*(3+2+1+1), ecs.StoreOf[Flesh](w).Get(e).Points)
}

func TestBusNamesAHandlerThatPanics(t *testing.T) {
	w, b := newLocalBus()
	events.Subscribe(b, func(*trail) { panic("boom") }, events.Named("faulty"))
	events.Subscribe(b, mark("after"))
	require.EqualError(t, w.Protect("a system", func() { events.Raise(b, trail{}) }), "panic in faulty: boom")

	require.NoError(t, events.Queue(b, trail{}))
	require.EqualError(t, b.Flush(), "panic in faulty: boom")

	var names []string
	w.OnPanic(func(p *ecs.PanicError) { names = append(names, p.Name) })
	assert.Equal(t, "after", events.Raise(b, trail{}).Text)
	assert.Equal(t, []string{"faulty"}, names)
}

func TestBusEndsARunaway(t *testing.T) {
	w, b := newLocalBus()
	var reports []error
	w.OnPanic(func(p *ecs.PanicError) { reports = append(reports, p) })
	events.Subscribe(b, func(*Hit) {
		events.Raise(b, Hit{})
		events.Raise(b, Hit{})
	})
	events.Subscribe(b, mark("still works"))
	events.Raise(b, Hit{})
	require.Len(t, reports, 1)
	require.ErrorContains(t, reports[0], "TestBusEndsARunaway")
	assert.Equal(t, "still works", events.Raise(b, trail{}).Text)
}

func TestBusQueueKeepsOrderAndIsBounded(t *testing.T) {
	_, b := newLocalBus()
	var log []string
	events.Subscribe(b, func(ev *trail) { log = append(log, ev.Text) })
	events.Subscribe(b, func(ev *Hit) {
		log = append(log, fmt.Sprint(ev.Damage))
		require.NoError(t, events.Queue(b, Hit{Damage: ev.Damage + 1}))
		require.NoError(t, b.Flush())
	})
	require.NoError(t, events.Queue(b, trail{"a"}))
	require.NoError(t, events.Queue(b, Hit{}))
	require.NoError(t, events.Queue(b, trail{"b"}))
	assert.Empty(t, log)
	require.NoError(t, b.Flush())
	assert.Equal(t, []string{"a", "0", "b", "1"}, log[:4])
	assert.Len(t, log, 2+events.MaxFlushRounds)
	require.NoError(t, b.Flush())
	assert.Equal(t, fmt.Sprint(2*events.MaxFlushRounds-1), log[len(log)-1])

	accepted := 0
	for accepted <= events.MaxBacklog && events.Queue(b, struct{}{}) == nil {
		accepted++
	}
	assert.Equal(t, events.MaxBacklog-1, accepted)
	require.ErrorIs(t, events.Queue(b, trail{}), events.ErrBacklog)
}

func TestBusRaisesLifecycleEvents(t *testing.T) {
	w, b := newLocalBus()
	parent := w.Spawn()
	var log []string
	note := func(parts ...any) { log = append(log, fmt.Sprint(parts...)) }
	events.Subscribe(b, func(ev *events.Spawned) { note("spawned ", ev.Entity) })
	events.Subscribe(b, func(ev *events.Deleting) { note("deleting ", ev.Entity) })
	events.SubscribeOn(b, func(_ ecs.Entity, c *Flesh, _ *events.Added) { note("added ", c.Points) })
	events.SubscribeOn(b, func(_ ecs.Entity, c *Flesh, _ *events.Removing) { note("removing ", c.Points) })
	events.SubscribeOn(b, func(_ ecs.Entity, _ *Flesh, ev *events.Reparented) { note("moved to ", ev.New) })
	events.SubscribeOn(b, func(ecs.Entity, *Flesh, *events.Deleting) { note("dying") })

	e := w.Spawn()
	ecs.StoreOf[Flesh](w).Set(e, Flesh{1})
	ecs.StoreOf[Flesh](w).Set(e, Flesh{2})
	require.NoError(t, w.SetParent(e, parent))
	w.Delete(parent)
	assert.Equal(t, []string{
		"spawned 2v1", "added 1", "moved to 1v1", "dying", "deleting 2v1", "removing 2", "deleting 1v1",
	}, log)
}

func BenchmarkRaiseOn(b *testing.B) {
	w, bus := newLocalBus()
	e := w.Spawn()
	ecs.StoreOf[Flesh](w).Set(e, Flesh{})
	events.SubscribeOn(bus, func(_ ecs.Entity, flesh *Flesh, ev *Hit) { flesh.Points -= ev.Damage })
	for b.Loop() {
		events.RaiseOn(bus, e, Hit{Damage: 1})
	}
}
