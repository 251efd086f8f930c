package growthbench

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

//go:generate go tool tickwire-gen

// Load is a networked component of any size.
//
//tickwire:component
type Load struct {
	Count int32  `net:"sync"`
	Data  []byte `net:"sync,max=1048576"`
}

// Notice is an event for clients.
//
//tickwire:event toclient
type Notice struct{ Count int32 }

// Poll is a request to a client.
//
//tickwire:event toclient reply=Vote
type Poll struct{ Count int32 }

// Vote is the reply to a [Poll].
type Vote struct{ Count int32 }

const (
	// repeats is how many times an operation of constant cost is done, so that it takes long enough to time.
	repeats = 1000
	// ticks is the same for an operation that takes a tick.
	ticks = 50

	reach = 16
	// usualRate is a client's default rate, in bytes a tick.
	usualRate = 100_000 / 30
	// maxSettleTicks is far more than any scene needs.
	maxSettleTicks = 1 << 22
)

// A scene is a world, and a server for it once one is needed.
type scene struct {
	*ecs.World
	transforms *ecs.Store[ecs.Transform]
	loads      *ecs.Store[Load]
	rand       *rand.Rand

	schema  *replication.Schema
	source  *replication.Source
	clients []*client

	// err is the first thing that failed.
	err error
}

// A client is a peer, and the replica that is handed its packets at the end of each tick.
type client struct {
	*replication.Peer
	body    ecs.Entity
	world   *ecs.World
	replica *replication.Replica
	inbox   [][]byte
}

func newScene() *scene {
	s := &scene{World: ecs.NewWorld(), rand: rand.New(rand.NewPCG(1, 2))}
	s.schema, s.err = replication.NewSchema(Register)
	s.transforms, s.loads = ecs.StoreOf[ecs.Transform](s.World), ecs.StoreOf[Load](s.World)
	return s
}

func (s *scene) check(err error) { s.err = cmp.Or(s.err, err) }

// serve gives the world its server, unless it has one, and returns the index.
func (s *scene) serve() *pvs.Index {
	if s.source == nil {
		var err error
		s.source, err = replication.NewSource(s.World, s.schema, replication.SourceConfig{Workers: 1})
		s.check(err)
	}
	return pvs.IndexOf(s.World)
}

func (s *scene) spawnAt(parent ecs.Entity, x, y float64) ecs.Entity {
	e := s.Spawn()
	s.transforms.Set(e, ecs.Transform{Pos: ecs.Vec2{X: x, Y: y}})
	s.check(s.SetParent(e, parent))
	return e
}

// near spawns n entities within the view from their parent's origin.
func (s *scene) near(parent ecs.Entity, n int) []ecs.Entity {
	return times(n, func(int) ecs.Entity { return s.spawnAt(parent, s.rand.Float64()*reach, s.rand.Float64()*reach) })
}

// far spawns n entities in rows, out of that view and of one another's.
func (s *scene) far(parent ecs.Entity, n int) []ecs.Entity {
	return times(n, func(i int) ecs.Entity { return s.spawnAt(parent, float64(1000+i%100*100), float64(i/100*100)) })
}

// grids makes grids of the entities.
func (s *scene) grids(entities []ecs.Entity) []ecs.Entity {
	for _, e := range entities {
		ecs.StoreOf[ecs.Grid](s.World).Set(e, ecs.Grid{})
	}
	return entities
}

// ship returns a grid at the origin, with n entities on it that are out of view.
func (s *scene) ship(n int) ecs.Entity {
	ship := s.grids([]ecs.Entity{s.spawnAt(root(), 0, 0)})[0]
	s.far(ship, n)
	return ship
}

// load gives each of the entities so many bytes.
func (s *scene) load(entities []ecs.Entity, size int) []ecs.Entity {
	for _, e := range entities {
		s.loads.Set(e, Load{Data: make([]byte, size)})
	}
	return entities
}

// join adds a client that owns a new entity at the origin, and sees around it.
func (s *scene) join(lossless bool) *client { return s.joinAt(s.spawnAt(root(), 0, 0), lossless) }

func (s *scene) joinAt(body ecs.Entity, lossless bool) *client {
	s.serve()
	c := &client{body: body, world: ecs.NewWorld()}
	var err error
	c.replica, err = replication.NewReplica(c.world, s.schema)
	s.check(err)
	c.Peer, err = s.source.Join(replication.PeerConfig{
		Session: events.SessionID(len(s.clients) + 1), Lossless: lossless,
		Send: func(_ int, packets [][]byte) {
			for _, p := range packets {
				c.inbox = append(c.inbox, slices.Clone(p))
			}
		},
	})
	s.check(err)
	c.SetRate(usualRate, 1)
	s.check(c.View().AddViewer(body, reach))
	c.View().Own(body, true)
	s.clients = append(s.clients, c)
	return c
}

// settled joins a client, and waits until it has its view.
func (s *scene) settled() *client {
	c := s.join(false)
	s.settle()
	return c
}

// tick ends a tick at the server and at each client.
func (s *scene) tick() {
	s.serve()
	s.check(s.source.EndTick())
	for _, c := range s.clients {
		for _, p := range c.inbox {
			s.check(c.replica.Apply(p))
		}
		c.inbox = c.inbox[:0]
		c.world.EndTick()
		if ack := c.replica.AppendAck(nil); ack != nil {
			s.check(c.Acknowledge(ack))
		}
	}
}

// settle ticks until no client has been owed anything for a few ticks.
func (s *scene) settle() {
	for n, calm := 0, 0; calm < 3 && s.err == nil; n++ {
		s.tick()
		calm++
		if slices.ContainsFunc(s.clients, func(c *client) bool { return c.Stats().Owed > 0 }) {
			calm = 0
		}
		if n == maxSettleTicks {
			s.check(errors.New("a client is still owed entities"))
		}
	}
}

// everyTick returns a job of some ticks, each with a change.
func (s *scene) everyTick(change func(n int)) func() {
	return func() {
		for n := range ticks {
			change(n)
			s.tick()
		}
	}
}

// untilSettled returns a job that changes each of the entities, and brings the clients up to date.
func (s *scene) untilSettled(entities []ecs.Entity, change func(ecs.Entity)) func() {
	return func() {
		forEach(entities, change)()
		s.settle()
	}
}

func root() ecs.Entity { return ecs.Entity{} }

func times[T any](n int, item func(i int) T) []T {
	list := make([]T, n)
	for i := range list {
		list[i] = item(i)
	}
	return list
}

// forEach returns a job that calls f with each of the items.
func forEach[T any](items []T, f func(T)) func() {
	return func() {
		for _, item := range items {
			f(item)
		}
	}
}

// repeat returns a job that calls f n times.
func repeat(n int, f func(i int)) func() {
	return func() {
		for i := range n {
			f(i)
		}
	}
}

// drain runs an iterator to its end.
func drain[T any](seq func(func(T) bool)) { seq(func(T) bool { return true }) }

// drainPairs is drain for an iterator of pairs.
func drainPairs[K, V any](seq func(func(K, V) bool)) { seq(func(K, V) bool { return true }) }
