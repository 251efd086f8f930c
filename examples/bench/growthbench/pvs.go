package growthbench

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

func pvsOperations() []operation {
	return slices.Concat(gridOperations(), shipOperations(), grantOperations(), viewOperations(), spaceOperations())
}

func (s *scene) queryOrigin() { drainPairs(s.serve().InRadius(pvs.DefaultSpace(), ecs.Vec2{}, reach)) }

func (s *scene) setRule(e ecs.Entity, rule pvs.Visibility) {
	ecs.StoreOf[pvs.Visibility](s.World).Set(e, rule)
}

func gridOperations() []operation {
	return []operation{
		{"pvs: a tick with n grids out of view, one moving", Constant, func(s *scene, n int) func() {
			grid := s.grids(s.far(root(), n))[0]
			s.settled()
			return s.everyTick(func(int) { s.transforms.Mut(grid).Pos.X += 10 })
		}},
		{"pvs: an idle tick with n/10 grids in view", Constant, func(s *scene, n int) func() {
			s.grids(s.near(root(), n/10))
			s.settled()
			return s.everyTick(func(int) {})
		}},
		{"pvs: join among n grids", Linear, func(s *scene, n int) func() {
			s.grids(s.near(root(), n))
			s.tick()
			return func() { s.settled() }
		}},
		{"pvs: move n grids, tick", Linear, func(s *scene, n int) func() {
			grids := s.grids(s.far(root(), n))
			s.settled()
			return s.untilSettled(grids, func(e ecs.Entity) { s.transforms.Mut(e).Pos.X += 100 })
		}},
		{"pvs: delete n grids, tick", Linear, func(s *scene, n int) func() {
			grids := s.grids(s.far(root(), n))
			s.settled()
			return s.untilSettled(grids, func(e ecs.Entity) { s.Delete(e) })
		}},
		{"pvs: InRadius, with n grids elsewhere", Constant, func(s *scene, n int) func() {
			s.grids(s.far(root(), n))
			s.tick()
			return repeat(repeats, func(int) { s.queryOrigin() })
		}},
	}
}

func shipOperations() []operation {
	withShip := func(change func(s *scene, v *pvs.View, ship ecs.Entity, on bool)) func(*scene, int) func() {
		return func(s *scene, n int) func() {
			ship := s.ship(n)
			s.setRule(s.spawnAt(ship, 0, 0), pvs.Visibility{Container: true})
			view := s.settled().View()
			return s.everyTick(func(i int) { change(s, view, ship, i%2 == 0) })
		}
	}
	return []operation{
		{"pvs: move a ship of n", Constant, withShip(func(s *scene, _ *pvs.View, ship ecs.Entity, _ bool) {
			s.transforms.Mut(ship).Angle += 0.001
		})},
		{"pvs: Own a ship of n", Constant, withShip(func(_ *scene, v *pvs.View, ship ecs.Entity, on bool) { v.Own(ship, on) })},
		{"pvs: Open a ship of n", Constant, withShip(func(_ *scene, v *pvs.View, ship ecs.Entity, on bool) { v.Open(ship, on) })},
		{"pvs: set the weight of a ship of n", Constant, withShip(func(s *scene, _ *pvs.View, ship ecs.Entity, on bool) {
			s.setRule(ship, pvs.Visibility{Weight: map[bool]float64{true: 2}[on]})
		})},
		{"pvs: move a ship of n to another map", Constant, func(s *scene, n int) func() {
			ship, places := s.ship(n), []ecs.Entity{s.Spawn(), root()}
			ecs.StoreOf[ecs.Map](s.World).Set(places[0], ecs.Map{})
			s.settled()
			return s.everyTick(func(i int) { s.check(s.SetParent(ship, places[i%2])) })
		}},
		{"pvs: hide a ship of n", Linear, withShip(func(s *scene, _ *pvs.View, ship ecs.Entity, on bool) {
			s.setRule(ship, pvs.Visibility{ServerOnly: on})
		})},
	}
}

func grantOperations() []operation {
	overridden := func(s *scene, n int) ([]ecs.Entity, *pvs.View) {
		all, view := s.far(s.ship(0), n), s.join(false).View()
		s.untilSettled(all, func(e ecs.Entity) { view.Override(e, true) })()
		return all, view
	}
	return []operation{
		{"pvs: Override n, asking Sees of each", Linear, func(s *scene, n int) func() {
			all, view := s.far(s.ship(0), n), s.settled().View()
			return s.untilSettled(all, func(e ecs.Entity) { view.Override(e, true); view.Sees(e) })
		}},
		{"pvs: end n overrides", Linear, func(s *scene, n int) func() {
			all, view := overridden(s, n)
			return s.untilSettled(all, func(e ecs.Entity) { view.Override(e, false) })
		}},
		{"pvs: delete n that are overridden", Linear, func(s *scene, n int) func() {
			all, _ := overridden(s, n)
			return s.untilSettled(all, func(e ecs.Entity) { s.Delete(e) })
		}},
		{"pvs: Override one among n that are", Constant, func(s *scene, n int) func() {
			all, view := overridden(s, n)
			return s.everyTick(func(i int) { view.Override(all[0], i%2 == 1) })
		}},
		{"pvs: n/10 views each Override one on a ship", Linear, func(s *scene, n int) func() {
			all := s.far(s.ship(0), n/10)
			views := times(len(all), func(int) *pvs.View { return s.joinAt(s.Spawn(), false).View() })
			s.settle()
			override := repeat(len(all), func(i int) { views[i].Override(all[i], true) })
			return func() { override(); s.settle() }
		}},
		{"pvs: Open, Own and delete n containers", Linear, func(s *scene, n int) func() {
			all := s.near(s.ship(0), n)
			forEach(all, func(e ecs.Entity) { s.setRule(e, pvs.Visibility{Container: true}); s.spawnAt(e, 0, 0) })()
			view := s.settled().View()
			return func() {
				s.untilSettled(all, func(e ecs.Entity) { view.Open(e, true); view.Own(e, true) })()
				s.untilSettled(all, func(e ecs.Entity) { s.Delete(e) })()
			}
		}},
		{"pvs: close a view that has n of each grant", Linear, func(s *scene, n int) func() {
			all, view := overridden(s, n)
			s.untilSettled(all, func(e ecs.Entity) { view.Open(e, true); view.Own(e, true) })()
			return func() { s.clients[0].Close(); s.tick() }
		}},
	}
}

func viewOperations() []operation {
	// inLargeWorld times a change to a view of a few entities, in a world of n.
	inLargeWorld := func(change func(s *scene, c *client, i int)) func(*scene, int) func() {
		return func(s *scene, n int) func() {
			s.far(root(), n)
			s.near(root(), 10)
			c := s.settled()
			return s.everyTick(func(i int) { change(s, c, i) })
		}
	}
	return []operation{
		{"pvs: InRadius and Locate, with n elsewhere", Constant, inLargeWorld(func(s *scene, c *client, _ int) {
			s.queryOrigin()
			s.serve().Locate(c.body)
		})},
		{"pvs: Entities and Why, with n elsewhere", Constant, inLargeWorld(func(_ *scene, c *client, _ int) {
			drain(c.View().Entities())
			c.View().Why(c.body)
		})},
		{"pvs: SetLayers and Suspend, with n elsewhere", Constant, inLargeWorld(func(_ *scene, c *client, i int) {
			c.View().SetLayers(pvs.Layers(i))
			c.View().Suspend(i%3 == 0)
		})},
		{"pvs: teleport, with n elsewhere", Constant, inLargeWorld(func(s *scene, c *client, i int) {
			s.transforms.Mut(c.body).Pos.X = float64(i % 2 * -1000)
		})},
		{"pvs: InBox that finds n", Linear, func(s *scene, n int) func() {
			s.far(root(), n)
			s.tick()
			return func() { drainPairs(s.serve().InBox(pvs.DefaultSpace(), ecs.Vec2{}, ecs.Vec2{X: 1e9, Y: 1e9})) }
		}},
		{"pvs: move n, with a query after each", Linear, func(s *scene, n int) func() {
			all := s.far(root(), n)
			s.tick()
			return s.untilSettled(all, func(e ecs.Entity) { s.transforms.Mut(e).Pos.X += 10; s.queryOrigin() })
		}},
		{"pvs: SeeAll of n", Linear, func(s *scene, n int) func() {
			s.far(root(), n)
			view := s.settled().View()
			return func() { view.SeeAll(true); s.settle() }
		}},
		{"pvs: AddViewer and RemoveViewer, n/100 for one view", Linear, func(s *scene, n int) func() {
			cameras, view := s.far(root(), n/100), s.settled().View()
			return func() {
				s.untilSettled(cameras, func(e ecs.Entity) { s.check(view.AddViewer(e, reach)) })()
				s.untilSettled(cameras, view.RemoveViewer)()
			}
		}},
	}
}

// longReach is the longest range that a viewer can have with the default chunks.
const longReach = 8 * pvs.MaxRangeChunks

func (s *scene) place3(e ecs.Entity, p ecs.Vec3) ecs.Entity {
	ecs.StoreOf[ecs.Transform3](s.World).Set(e, ecs.Transform3{Pos: p})
	return e
}

// scattered spawns n entities at random in a cube, which lies along Z from a distance on.
func (s *scene) scattered(n int, from, side float64) []ecs.Entity {
	return times(n, func(int) ecs.Entity {
		p := ecs.Vec3{X: s.rand.Float64() - 0.5, Y: s.rand.Float64() - 0.5, Z: s.rand.Float64()}.Scale(side)
		return s.place3(s.Spawn(), p.Add(ecs.Vec3{Z: from}))
	})
}

// pilot joins a client with a 3D entity and a range, and waits until it has its view.
func (s *scene) pilot(reach float64) *client {
	c := s.joinAt(s.place3(s.Spawn(), ecs.Vec3{}), false)
	s.check(c.View().AddViewer(c.body, reach))
	s.settle()
	return c
}

// flight returns a job in which the entities cross into other chunks on every tick.
func (s *scene) flight(entities ...ecs.Entity) func() {
	transforms := ecs.StoreOf[ecs.Transform3](s.World)
	return s.everyTick(func(int) {
		for _, e := range entities {
			t := transforms.Mut(e)
			t.Pos = t.Pos.Add(ecs.Vec3{X: 9, Y: 9, Z: -9})
		}
	})
}

func spaceOperations() []operation {
	const beyond, vast = 2 * longReach, 1e5
	querySphere := func(s *scene) func() {
		s.scattered(10, 0, longReach/2)
		s.tick()
		return repeat(repeats, func(int) { drainPairs(s.serve().InSphere(pvs.DefaultSpace(), ecs.Vec3{}, longReach)) })
	}
	return []operation{
		{"pvs: 3D, fly with a range of n/100 among 10", Constant, func(s *scene, n int) func() {
			s.scattered(10, -vast/2, vast)
			return s.flight(s.pilot(min(64+float64(n)/100, longReach)).body)
		}},
		{"pvs: 3D, fly 10 that are n apart", Constant, func(s *scene, n int) func() {
			fleet := s.scattered(10, beyond, float64(n))
			s.pilot(longReach)
			return s.flight(fleet...)
		}},
		{"pvs: 3D, fly with the longest range, with n elsewhere", Constant, func(s *scene, n int) func() {
			s.scattered(n, beyond, vast)
			return s.flight(append(s.scattered(10, 0, longReach/2), s.pilot(longReach).body)...)
		}},
		{"pvs: 3D, fly with the longest range, with n grids elsewhere", Constant, func(s *scene, n int) func() {
			s.grids(s.scattered(n, beyond, vast))
			return s.flight(s.pilot(longReach).body)
		}},
		{"pvs: 3D, fly with n/10 in the longest range", Linear, func(s *scene, n int) func() {
			s.scattered(n/10, 0, longReach/2)
			return s.flight(s.pilot(longReach).body)
		}},
		{"pvs: 3D, move n into empty space, tick", Linear, func(s *scene, n int) func() {
			all := s.scattered(n, beyond, vast)
			s.pilot(longReach)
			return s.untilSettled(all, func(e ecs.Entity) { ecs.StoreOf[ecs.Transform3](s.World).Mut(e).Pos.Z += 100 })
		}},
		{"pvs: 3D, tumble a ship of n", Constant, func(s *scene, n int) func() {
			ship := s.place3(s.ship(n), ecs.Vec3{})
			s.pilot(reach)
			return s.everyTick(func(i int) {
				ecs.StoreOf[ecs.Transform3](s.World).Mut(ship).Rot = ecs.AxisAngle(ecs.Vec3{X: 1, Y: 2, Z: 3}, float64(i)/10)
			})
		}},
		{"pvs: 3D, a long InSphere, with n elsewhere", Constant, func(s *scene, n int) func() {
			s.scattered(n, beyond, vast)
			return querySphere(s)
		}},
		{"pvs: 3D, a long InSphere, with n grids elsewhere", Constant, func(s *scene, n int) func() {
			s.grids(s.scattered(n, beyond, vast))
			return querySphere(s)
		}},
		{"pvs: 3D, InBox3 that finds n", Linear, func(s *scene, n int) func() {
			s.scattered(n, 0, vast)
			s.tick()
			corner := ecs.Vec3{X: 1, Y: 1, Z: 1}.Scale(math.Inf(1))
			return func() { drainPairs(s.serve().InBox3(pvs.DefaultSpace(), corner.Scale(-1), corner)) }
		}},
	}
}
