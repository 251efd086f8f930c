package oracle

import (
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

// This file is the server: the world that it builds, and the systems that only it has.

const (
	leastToys = 10
	// tramSpeed is how far the tram goes on each tick of a round.
	tramSpeed = 1.0 / 8
	// stepEvery is the ticks between the stepper's steps. The easing of a late one ends before the next.
	stepEvery = 64
)

// gazeAxis is what the stepper's Gaze turns about, by as many radians as its X.
var gazeAxis = ecs.Vec3{X: 1, Y: -2, Z: 2}

type server struct {
	*game
	host       *tickwire.Server
	hub        hub
	visibility *ecs.Store[pvs.Visibility]
	tick       ecs.Tick // in progress, or the last
	lastID     int
	history    []moment // by tick
	// The tram moves steadily along X. The stepper steps from 0 to 1 and back, so no loss can make it look steady.
	tram, stepper ecs.Entity
	// upset is when the server last stalled or changed its rate.
	upset time.Time
}

func newServer(m *match) *server {
	s := &server{history: make([]moment, 1)}
	var err error
	s.host, err = tickwire.NewServer(tickwire.ServerConfig{
		Socket: &s.hub, TickRate: tickRate, ViewRange: oneOf(m, 4.0, 8, 30),
		Replication: replication.SourceConfig{
			Workers: 1, PVS: pvs.Config{ChunkSize: 4}, FarInterval: m.pacing.farInterval, FarRange: m.pacing.farRange,
		},
		Net:     netchan.ServerConfig{Rand: m.entropy},
		OnError: func(err error) { m.fail(noTrace, "the server reports: %v", err) },
	}, Register)
	m.must(err)
	s.game = newGame(m, s.host.World())
	s.visibility = ecs.StoreOf[pvs.Visibility](s.world)
	s.addSystems(s)
	m.must(s.world.AddSystem(ecs.System{Name: "server", Side: ecs.ServerSide, Run: s.run}))
	s.host.OnJoin(func(session *tickwire.Session) {
		for _, c := range m.clients {
			if c.route.addr == session.Addr() {
				c.session = session
			}
		}
	})
	s.build()
	return s
}

func (s *server) build() {
	m := s.match
	s.tram, s.stepper = s.create(Probe), s.create(Probe)
	for _, probe := range []ecs.Entity{s.tram, s.stepper} {
		s.place(probe, ecs.Transform{})
		pvs.IndexOf(s.world).Override(probe, true)
	}
	s.marks.Set(s.stepper, Mark{})
	if m.geometry.kind != flatWorld {
		s.gazes.Set(s.stepper, Gaze{})
	}
	m.paces[s.tags.Get(s.tram).ID], m.paces[s.tags.Get(s.stepper).ID] = pace{speed: tramSpeed}, pace{speed: 1}
	for range m.rand.IntN(3) {
		space := s.create(Toy)
		s.place(space, ecs.Transform{})
		ecs.StoreOf[ecs.Map](s.world).Set(space, ecs.Map{})
	}
	for range m.rand.IntN(3) {
		grid := s.create(Toy)
		ecs.StoreOf[ecs.Grid](s.world).Set(grid, ecs.Grid{})
		s.motions.Set(grid, motionOf(m.rand.IntN(1000)))
		m.must(s.world.SetParent(grid, s.spaceOf(oneOf(m, s.having(Toy)...))))
	}
	if m.chance(0.02) {
		s.buildChain()
		s.buildChain()
	}
}

// buildChain nests toys so deep that two such chains, end to end, would pass ecs.MaxDepth.
func (s *server) buildChain() {
	var parent ecs.Entity
	for range ecs.MaxDepth * 2 / 3 {
		e := s.create(Toy)
		s.place(e, ecs.Transform{})
		s.match.must(s.world.SetParent(e, parent))
		parent = e
	}
}

func (s *server) create(role Role) ecs.Entity {
	e := s.world.Spawn()
	s.lastID--
	s.tags.Set(e, Tag{ID: s.lastID, Role: role})
	s.counters.Set(e, Counter{})
	s.place(e, s.match.drawPlace())
	return e
}

// createToy makes a toy somewhere among the others, which may be moving, large or a container.
func (s *server) createToy() ecs.Entity {
	m, toys := s.match, s.having(Toy)
	e := s.create(Toy)
	if len(toys) > 0 && m.chance(0.6) {
		s.do(ecs.Entity{}, Deed{Verb: board, Target: e, Other: oneOf(m, toys[0], oneOf(m, toys...))})
	}
	s.do(ecs.Entity{}, Deed{Verb: oneOf(m, idle, idle, idle, toggle, steer, load), Target: e, Amount: m.rand.IntN(1000)})
	s.visibility.Set(e, pvs.Visibility{Container: m.chance(0.2)})
	return e
}

// prepare makes the world fit for a round that has yet to start.
func (s *server) prepare(r *round) {
	m := s.match
	for range leastToys - len(s.having(Toy)) {
		s.createToy()
	}
	for _, e := range s.having(Toy) {
		s.bolts.Remove(e)
		s.paused.Remove(e)
		if r.kind != faithful && m.chance(0.15) {
			s.bolts.Set(e, bolted{})
		}
		if r.kind != timed && m.chance(0.05) {
			s.paused.Set(e, ecs.Paused{})
		}
	}
	for _, c := range m.clients {
		seesAll := r.kind == faithful && c.index == r.star
		c.session.View().SeeAll(seesAll)
		for _, e := range s.having(Toy) {
			c.session.View().Open(e, seesAll)
		}
	}
}

// run is the server's own system, which follows the shared ones.
func (s *server) run(*ecs.World) {
	m := s.match
	if m.round.covers(s.tick) {
		s.changePace()
		s.moveProbes()
		if m.chance(0.1) {
			s.changeScenery()
		}
		if m.round.kind != faithful && m.chance(m.round.meddling) {
			s.meddle()
		}
		if m.chance(m.round.notices) {
			s.sendNotice()
		}
	}
	for _, c := range m.clients {
		if c.session != nil && c.session.Entity().IsZero() {
			c.commands.orphaned = true
			s.attach(c, s.createToy())
		}
	}
}

func (s *server) moveProbes() {
	*s.mutX(s.tram) += tramSpeed
	if s.tick%stepEvery == 0 {
		x := s.mutX(s.stepper)
		*x = 1 - *x
		s.marks.Mut(s.stepper).Level = *x
		if gaze := s.gazes.Mut(s.stepper); gaze != nil {
			// The further step is written as the long way round.
			gaze.Facing = ecs.AxisAngle(gazeAxis, *x*(1-2*math.Pi))
		}
	}
}

// changeScenery takes up the clients' bandwidth, and brings things that move into view, with no cause for a correction.
func (s *server) changeScenery() {
	m, scenery := s.match, s.having(Scenery)
	if len(scenery) < 4 {
		e := s.create(Scenery)
		s.do(ecs.Entity{}, Deed{Verb: oneOf(m, steer, load), Target: e, Amount: m.rand.IntN(1000)})
		return
	}
	e := oneOf(m, scenery...)
	if s.motions.Has(e) {
		hidden := s.visibility.Has(e) && s.visibility.Get(e).ServerOnly
		s.visibility.Set(e, pvs.Visibility{ServerOnly: !hidden})
	} else {
		s.do(ecs.Entity{}, Deed{Verb: oneOf(m, write, load, load, destroy), Target: e, Amount: m.rand.IntN(1000)})
	}
}

// meddle does something to a toy that no client can foresee.
func (s *server) meddle() {
	m, toys := s.match, s.having(Toy)
	c := oneOf(m, m.clients...)
	if len(toys) == 0 {
		return
	}
	e := oneOf(m, toys...)
	switch m.rand.IntN(13) {
	case 0:
		s.createToy()
	case 1:
		s.visibility.Set(e, pvs.Visibility{Container: m.chance(0.5), Private: m.chance(0.2)})
	case 2:
		c.session.View().Open(e, m.chance(0.5))
	case 3:
		s.handOver(c, e)
	case 4:
		if !s.isMap(e) {
			s.attach(c, oneOf(m, e, e, oneOf(m, m.clients...).session.Entity()))
		}
	case 5:
		c.session.View().Hide(e, c.session.View().Sees(e))
	default:
		s.do(ecs.Entity{}, m.drawDeed(c.session.Entity(), toys))
	}
}

// endHiding shows each client what meddle has hidden from it. That may be its own entity, without which it can't come to rest.
func (s *server) endHiding() {
	for _, c := range s.match.clients {
		for e := range s.world.Entities() {
			c.session.View().Hide(e, false)
		}
	}
}

// handOver gives a client a toy that nobody drives, perhaps to predict all the time, or takes it away.
func (s *server) handOver(c *client, e ecs.Entity) {
	m := s.match
	if s.driverOf(e) != nil {
		return
	}
	c.session.View().Own(e, m.chance(0.7))
	if marks := ecs.StoreOf[predict.Predicted](s.world); !marks.Has(e) && m.chance(0.6) {
		marks.Set(e, predict.Predicted{})
	}
}

func (s *server) attach(c *client, e ecs.Entity) {
	if old := s.driverOf(e); old != nil && old != c {
		old.commands.orphaned = true
	}
	s.avatars.Set(e, Avatar{})
	c.session.Attach(e)
	s.match.paces.measure(s.game) // its client may walk it, even if this tick deletes it
}

// driverOf returns the client whose session is attached to e, or nil.
func (s *server) driverOf(e ecs.Entity) *client {
	i := slices.IndexFunc(s.match.clients, func(c *client) bool { return c.session != nil && c.session.Entity() == e })
	if i < 0 || e.IsZero() {
		return nil
	}
	return s.match.clients[i]
}

// step runs one tick, and adds its result to the model.
func (s *server) step() {
	m := s.match
	s.tick = s.world.Tick()
	m.must(s.host.Tick(m.now))
	s.remember()
	m.paces.measure(s.game)
	for _, c := range m.clients {
		c.afterServerTick()
	}
}

func (s *server) sawStep() {
	for _, c := range s.match.clients {
		c.applied = stepLog{}
	}
}

func (s *server) sawInput(player ecs.Entity, in *Control) {
	if c := s.driverOf(player); c != nil && (in.Serial == 0 || in.Client == c.index) {
		c.applied.hasInput, c.applied.input = true, in.Serial
		c.noteActivity(s.world, in.active())
	} else {
		s.match.fail(noLostInput, "Inputs yields %v with an input of client %d, which is not its one driver", player, in.Client)
	}
}

func (s *server) sawCommand(player ecs.Entity, act *Act) {
	c := s.match.clients[act.Client]
	c.applied.lastCommand = act.Serial
	c.noteActivity(s.world, true)
	c.checkCommand(player, act.Serial)
}

func (s *server) sawReparenting() {}

func (s *server) sawConversion() {}

func (s *server) sawDeletion(e ecs.Entity) {
	if c := s.driverOf(e); c != nil {
		c.commands.orphaned = true
	}
}
