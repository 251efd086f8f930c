package growthbench

import (
	"slices"
	"strconv"

	"github.com/tickwire/tickwire/ecs"
)

func ecsOperations() []operation {
	return slices.Concat(entityOperations(), storeOperations(), hierarchyOperations(), scheduleOperations())
}

func entityOperations() []operation {
	return []operation{
		{"ecs: Spawn n", Linear, func(s *scene, n int) func() { return repeat(n, func(int) { s.Spawn() }) }},
		{"ecs: SpawnFrom n", Linear, func(s *scene, n int) func() {
			p := ecs.NewPrototype("crate")
			ecs.Provide(p, Load{Count: 1})
			return repeat(n, func(int) { s.SpawnFrom(p) })
		}},
		{"ecs: Delete n", Linear, func(s *scene, n int) func() {
			return forEach(s.near(root(), n), func(e ecs.Entity) { s.Delete(e) })
		}},
		{"ecs: QueueDelete n, Flush", Linear, func(s *scene, n int) func() {
			queue := forEach(s.near(root(), n), func(e ecs.Entity) { s.QueueDelete(e) })
			return func() { queue(); s.Flush() }
		}},
		{"ecs: Suspend and Revive n", Linear, func(s *scene, n int) func() {
			return forEach(s.near(root(), n), func(e ecs.Entity) { s.Suspend(e); s.Revive(e) })
		}},
		{"ecs: Release n that were reserved", Linear, func(s *scene, n int) func() {
			return forEach(times(n, func(int) ecs.Entity { return s.Reserve() }), s.Release)
		}},
		{"ecs: Entities, of n", Linear, func(s *scene, n int) func() {
			s.near(root(), n)
			return func() { drain(s.Entities()) }
		}},
		{"ecs: ComponentsOf one among n", Constant, func(s *scene, n int) func() {
			e := s.near(root(), n)[0]
			return repeat(repeats, func(int) { drain(s.ComponentsOf(e)) })
		}},
	}
}

func storeOperations() []operation {
	return []operation{
		{"ecs: Set n", Linear, func(s *scene, n int) func() {
			return forEach(s.near(root(), n), func(e ecs.Entity) { s.loads.Set(e, Load{}) })
		}},
		{"ecs: Remove n, EndTick", Linear, func(s *scene, n int) func() {
			remove := forEach(s.near(root(), n), func(e ecs.Entity) { s.transforms.Remove(e) })
			return func() { remove(); s.EndTick() }
		}},
		{"ecs: Mut and Drain, n times in a tick", Linear, func(s *scene, n int) func() {
			var cursor ecs.Cursor
			all := s.near(root(), n)
			s.EndTick()
			return forEach(all, func(e ecs.Entity) { s.transforms.Mut(e); drainPairs(s.transforms.Drain(&cursor)) })
		}},
		{"ecs: Mut, Changed and EndTick, one among n", Constant, func(s *scene, n int) func() {
			e := s.near(root(), n)[0]
			s.EndTick()
			return repeat(repeats, func(int) { s.transforms.Mut(e); drainPairs(s.transforms.Changed()); s.EndTick() })
		}},
		{"ecs: Remove, Set and EndTick, one among n", Constant, func(s *scene, n int) func() {
			all := s.load(s.near(root(), n), 0)
			s.EndTick()
			return repeat(repeats, func(i int) { s.loads.Remove(all[i%n]); s.loads.Set(all[i%n], Load{}); s.EndTick() })
		}},
		{"ecs: All, of the one that is left of n", Constant, func(s *scene, n int) func() {
			forEach(s.near(root(), n)[:n-1], func(e ecs.Entity) { s.Delete(e) })()
			s.EndTick()
			return repeat(repeats, func(int) { drainPairs(s.transforms.All()) })
		}},
		{"ecs: a query that matches n", Linear, func(s *scene, n int) func() {
			s.load(s.near(root(), n), 0)
			query := ecs.NewQuery2[ecs.Transform, Load](s.World)
			return func() { drainPairs(query.All()) }
		}},
		{"ecs: a query that matches one among n", Constant, func(s *scene, n int) func() {
			s.load(s.near(root(), n)[:1], 0)
			query := ecs.NewQuery2[ecs.Transform, Load](s.World)
			return repeat(repeats, func(int) { drainPairs(query.All()) })
		}},
	}
}

func hierarchyOperations() []operation {
	family := func(s *scene, n int) (parent ecs.Entity, children []ecs.Entity) {
		parent = s.spawnAt(root(), 0, 0)
		return parent, s.near(parent, n)
	}
	return []operation{
		{"ecs: SetParent of n siblings", Linear, func(s *scene, n int) func() {
			_, children := family(s, n)
			other := s.Spawn()
			return forEach(children, func(e ecs.Entity) { s.check(s.SetParent(e, other)) })
		}},
		{"ecs: SetParent of one that has n children", Constant, func(s *scene, n int) func() {
			parent, _ := family(s, n)
			places := []ecs.Entity{s.Spawn(), root()}
			return repeat(repeats, func(i int) { s.check(s.SetParent(parent, places[i%2])) })
		}},
		{"ecs: Children, deleting each and the next, of n", Linear, func(s *scene, n int) func() {
			parent, children := family(s, n)
			return func() {
				next := 0
				for child := range s.Children(parent) {
					if next%3 == 1 && next+1 < n {
						s.Delete(child)
						s.Delete(children[next+1])
						next++
					}
					next++
				}
			}
		}},
		{"ecs: Delete one that has n children", Linear, func(s *scene, n int) func() {
			parent, _ := family(s, n)
			return func() { s.Delete(parent) }
		}},
		{"ecs: pause one that has n children", Linear, func(s *scene, n int) func() {
			parent, _ := family(s, n)
			return func() { ecs.StoreOf[ecs.Paused](s.World).Set(parent, ecs.Paused{}) }
		}},
		{"ecs: SetWorldTransform of one that has n children", Constant, func(s *scene, n int) func() {
			parent, children := family(s, n)
			return repeat(repeats, func(int) { s.SetWorldTransform(parent, s.WorldTransform(children[0])) })
		}},
	}
}

func scheduleOperations() []operation {
	start := func(s *scene, n int, e ecs.Entity) []*ecs.Timer {
		return times(n, func(i int) *ecs.Timer {
			return s.StartTimer(ecs.TimerConfig{After: ecs.Tick(2*repeats + i), Entity: e, Run: func(*ecs.World) {}})
		})
	}
	addSystem := func(s *scene) func(int) {
		return func(i int) { s.check(s.AddSystem(ecs.System{Name: strconv.Itoa(i), Run: func(*ecs.World) {}})) }
	}
	return []operation{
		{"ecs: StartTimer n", Linear, func(s *scene, n int) func() { return func() { start(s, n, root()) } }},
		{"ecs: Stop n timers of one entity", Linear, func(s *scene, n int) func() {
			return forEach(start(s, n, s.Spawn()), func(t *ecs.Timer) { t.Stop() })
		}},
		{"ecs: RunSystems while n timers wait", Constant, func(s *scene, n int) func() {
			start(s, n, root())
			return repeat(repeats, func(int) { s.check(s.RunSystems(ecs.ServerSide)); s.EndTick() })
		}},
		{"ecs: AddSystem n/10", Linear, func(s *scene, n int) func() { return repeat(n/10, addSystem(s)) }},
		{"ecs: RunSystems, n/10 of them", Linear, func(s *scene, n int) func() {
			repeat(n/10, addSystem(s))()
			return repeat(ticks, func(int) { s.check(s.RunSystems(ecs.ServerSide)) })
		}},
	}
}
