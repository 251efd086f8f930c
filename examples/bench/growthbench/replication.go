package growthbench

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// These time the server and its clients together, from a change until the clients have it.

// justLarge is the size of a field that makes its entity a little larger than a packet.
const justLarge = 1300

func replicationOperations() []operation {
	return slices.Concat(joinOperations(), changeOperations(), largeOperations(), peerOperations())
}

func joinOperations() []operation {
	joinAmong := func(lossless bool, populate func(s *scene, n int)) func(*scene, int) func() {
		return func(s *scene, n int) func() {
			populate(s, n)
			s.tick()
			return func() { s.join(lossless); s.settle() }
		}
	}
	small := func(s *scene, n int) { s.near(root(), n) }
	large := func(s *scene, n int) { s.load(s.near(root(), n), justLarge) }
	largeParents := func(s *scene, n int) {
		forEach(s.load(s.near(root(), n/2), justLarge), func(e ecs.Entity) { s.spawnAt(e, 0, 0) })()
	}
	return []operation{
		{"replication: join among n", Linear, joinAmong(false, small)},
		{"replication: join among n that fill a packet", Linear, joinAmong(false, func(s *scene, n int) { s.load(s.near(root(), n), 1000) })},
		{"replication: join among n large", Linear, joinAmong(false, large)},
		{"replication: join among n/2 large parents", Linear, joinAmong(false, largeParents)},
		{"replication: join among n/10 of a large prototype", Linear, joinAmong(false, func(s *scene, n int) {
			p := ecs.NewPrototype("large")
			ecs.Provide(p, Load{Data: make([]byte, 10_000)})
			repeat(n/10, func(int) { s.transforms.Set(s.SpawnFrom(p), ecs.Transform{}) })()
		})},
		{"replication: record n", Linear, joinAmong(true, small)},
		{"replication: record n large", Linear, joinAmong(true, large)},
		{"replication: record n/2 large parents", Linear, joinAmong(true, largeParents)},
	}
}

func changeOperations() []operation {
	changeAll := func(size int, change func(s *scene, e ecs.Entity)) func(*scene, int) func() {
		return func(s *scene, n int) func() {
			all := s.load(s.near(root(), n), size)
			s.settled()
			return s.untilSettled(all, func(e ecs.Entity) { change(s, e) })
		}
	}
	return []operation{
		{"replication: move one, with n in view", Constant, func(s *scene, n int) func() {
			e := s.near(root(), n)[0]
			s.settled()
			return s.everyTick(func(int) { s.transforms.Mut(e).Angle += 0.1 })
		}},
		{"replication: spawn and delete one, with n in view", Constant, func(s *scene, n int) func() {
			e := s.near(root(), n)[0]
			s.settled()
			return s.everyTick(func(int) { s.Delete(e); e = s.spawnAt(root(), 0, 0) })
		}},
		{"replication: spawn n in view", Linear, func(s *scene, n int) func() {
			s.settled()
			return func() { s.load(s.near(root(), n), 100); s.settle() }
		}},
		{"replication: move n in view", Linear, changeAll(0, func(s *scene, e ecs.Entity) { s.transforms.Mut(e).Angle++ })},
		{"replication: change 100 bytes of n in view", Linear, changeAll(0, func(s *scene, e ecs.Entity) { s.loads.Mut(e).Data = make([]byte, 100) })},
		{"replication: reparent n in view", Linear, changeAll(200, func(s *scene, e ecs.Entity) { s.check(s.SetParent(e, s.clients[0].body)) })},
		{"replication: give n in view a child", Linear, changeAll(0, func(s *scene, e ecs.Entity) { s.spawnAt(e, 0, 0) })},
		{"replication: delete n in view", Linear, changeAll(0, func(s *scene, e ecs.Entity) { s.Delete(e) })},
		{"replication: walk out of a view of n", Linear, func(s *scene, n int) func() {
			s.near(root(), n)
			c := s.settled()
			walk := s.everyTick(func(int) { s.transforms.Mut(c.body).Pos.X -= 2 })
			return func() { walk(); s.settle() }
		}},
	}
}

func largeOperations() []operation {
	// withLarge times a change to an entity of 10n bytes, which the client has.
	withLarge := func(change func(s *scene, e ecs.Entity, i int)) func(*scene, int) func() {
		return func(s *scene, n int) func() {
			e := s.load(s.near(root(), 1), min(10*n, 1<<20))[0]
			s.settled()
			changes := s.everyTick(func(i int) { change(s, e, i) })
			return func() { changes(); s.settle() }
		}
	}
	return []operation{
		{"replication: move an entity of 10n bytes", Constant, withLarge(func(s *scene, e ecs.Entity, _ int) { s.transforms.Mut(e).Angle++ })},
		{"replication: reparent an entity of 10n bytes", Constant, withLarge(func(s *scene, e ecs.Entity, i int) {
			s.check(s.SetParent(e, []ecs.Entity{s.clients[0].body, root()}[i%2]))
		})},
		{"replication: edit an entity of 10n bytes", Linear, withLarge(func(s *scene, e ecs.Entity, i int) { s.loads.Mut(e).Data[i]++ })},
	}
}

func peerOperations() []operation {
	withView := func(job func(s *scene, c *client) func()) func(*scene, int) func() {
		return func(s *scene, n int) func() {
			s.near(root(), n)
			return job(s, s.settled())
		}
	}
	crowd := func(s *scene, n int) {
		forEach(s.far(root(), n), func(e ecs.Entity) { s.joinAt(e, false) })()
		s.settle()
	}
	return []operation{
		{"replication: Join n/10 clients", Linear, func(s *scene, n int) func() { return func() { crowd(s, n/10) } }},
		{"replication: an idle tick of n/10 clients", Linear, func(s *scene, n int) func() {
			crowd(s, n/10)
			return s.everyTick(func(int) {})
		}},
		{"replication: Close n/10 clients", Linear, func(s *scene, n int) func() {
			crowd(s, n/10)
			closeAll := forEach(s.clients, (*client).Close)
			s.clients = nil
			return func() { closeAll(); s.tick() }
		}},
		{"replication: Stats and Owed, with n in view", Constant, withView(func(_ *scene, c *client) func() {
			return repeat(repeats, func(int) { c.Stats(); drain(c.Owed()) })
		})},
		{"replication: Local and Remote, with n in view", Constant, withView(func(_ *scene, c *client) func() {
			return repeat(repeats, func(int) { c.replica.Remote(c.replica.Local(c.body)) })
		})},
		{"replication: a tick with a Tally, with n in view", Constant, withView(func(s *scene, c *client) func() {
			s.source.NewTally()
			return s.everyTick(func(int) { s.transforms.Mut(c.body).Angle++ })
		})},
		{"replication: Compare n", Linear, withView(func(s *scene, c *client) func() {
			return func() { s.check(c.Compare(c.replica)) }
		})},
		{"replication: Resync n", Linear, withView(func(s *scene, c *client) func() {
			return func() { c.replica.Resync(); s.settle() }
		})},
	}
}
