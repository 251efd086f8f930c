package growthbench

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

func eventOperations() []operation {
	return slices.Concat(busOperations(), networkOperations())
}

func busOperations() []operation {
	subscribe := func(s *scene, n int) []events.Subscription {
		return times(n, func(int) events.Subscription { return events.Subscribe(events.BusOf(s.World), func(*Notice) {}) })
	}
	return []operation{
		{"events: Subscribe n", Linear, func(s *scene, n int) func() { return func() { subscribe(s, n) } }},
		{"events: Unsubscribe n", Linear, func(s *scene, n int) func() {
			return forEach(subscribe(s, n), events.Subscription.Unsubscribe)
		}},
		{"events: Raise to n handlers", Linear, func(s *scene, n int) func() {
			subscribe(s, n)
			return func() { events.Raise(events.BusOf(s.World), Notice{}) }
		}},
		{"events: RaiseOn one among n", Constant, func(s *scene, n int) func() {
			bus, e := events.BusOf(s.World), s.near(root(), n)[0]
			events.SubscribeOn(bus, func(ecs.Entity, *ecs.Transform, *Notice) {})
			return repeat(repeats, func(int) { events.RaiseOn(bus, e, Notice{}) })
		}},
		{"events: Queue and QueueOn n, Flush", Linear, func(s *scene, n int) func() {
			bus := events.BusOf(s.World)
			subscribe(s, 1)
			queue := forEach(s.near(root(), n), func(e ecs.Entity) {
				s.check(events.Queue(bus, Notice{}))
				s.check(events.QueueOn(bus, e, Notice{}))
			})
			return func() { queue(); s.check(bus.Flush()) }
		}},
	}
}

// connect makes the world a server of n sessions, and hands each payload that it sends to deliver.
func (s *scene) connect(n int, deliver func(payload []byte)) (*events.Bus, *events.Network, []events.SessionID) {
	bus, sessions := events.BusOf(s.World), times(n, func(i int) events.SessionID { return events.SessionID(i + 1) })
	return bus, events.Connect(bus, s.schema.Events(), events.Link{
		AppendPlaying: func(dst []events.SessionID) []events.SessionID { return append(dst, sessions...) },
		Deliver:       func(_ []events.SessionID, payload []byte, _ bool) error { deliver(payload); return nil },
		Now:           func() time.Time { return time.Unix(0, 0) },
	}), sessions
}

func networkOperations() []operation {
	discard := func([]byte) {}
	askEach := func(bus *events.Bus, sessions []events.SessionID) func() {
		return forEach(sessions, func(id events.SessionID) { events.AskClient(bus, id, Poll{}, func(*Vote, error) {}) })
	}
	return []operation{
		{"events: Send to n sessions", Linear, func(s *scene, n int) func() {
			bus, _, _ := s.connect(n, discard)
			return repeat(ticks, func(int) { s.check(events.Send(bus, events.Except(events.Everyone(), 1), Notice{})) })
		}},
		{"events: Send to one among n sessions", Constant, func(s *scene, n int) func() {
			bus, _, sessions := s.connect(n, discard)
			return repeat(repeats, func(int) { s.check(events.Send(bus, sessions[0], Notice{})) })
		}},
		{"events: Dispatch n", Linear, func(s *scene, n int) func() {
			var payload []byte
			bus, _, sessions := s.connect(1, func(sent []byte) { payload = slices.Clone(sent) })
			s.check(events.Send(bus, sessions[0], Notice{}))
			clientBus := events.BusOf(ecs.NewWorld())
			network := events.Connect(clientBus, s.schema.Events(), events.Link{Now: time.Now})
			events.Receive(clientBus, func(events.SessionID, *Notice) {})
			return repeat(n, func(int) {
				_, err := network.Dispatch(events.Server, true, payload)
				s.check(err)
			})
		}},
		{"events: AskClient n sessions", Linear, func(s *scene, n int) func() {
			bus, _, sessions := s.connect(n, discard)
			return askEach(bus, sessions)
		}},
		{"events: Poll while n requests wait", Constant, func(s *scene, n int) func() {
			bus, network, sessions := s.connect(n, discard)
			askEach(bus, sessions)()
			s.check(network.Poll())
			return repeat(repeats, func(int) { s.check(network.Poll()) })
		}},
		{"events: Disconnect n sessions that were asked", Linear, func(s *scene, n int) func() {
			bus, network, sessions := s.connect(n, discard)
			askEach(bus, sessions)()
			s.check(network.Poll())
			return forEach(sessions, func(id events.SessionID) { network.Disconnect(id, nil) })
		}},
	}
}
