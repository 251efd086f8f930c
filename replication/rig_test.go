package replication_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/replication"
)

// A rig joins a source to replicas by wires that a test controls, with no transport between.
type rig struct {
	t       testing.TB
	schema  *replication.Schema
	world   *ecs.World
	source  *replication.Source
	rand    *rand.Rand
	clients []*client
	joined  events.SessionID
	// deliver, if it is set, gives each packet that arrives to its client's replica.
	deliver func(c *client, packet []byte) error
}

type client struct {
	id      events.SessionID
	peer    *replication.Peer
	world   *ecs.World
	replica *replication.Replica

	down, up pipe
	// sent is the last tick's packets, whatever became of them.
	sent [][]byte
	// spied is for reading them.
	spied cache
	// onSend sees each packet as it leaves, and afterApply runs once one is applied.
	onSend     func(packet []byte)
	afterApply func()
	// log lists the entries and leaves, by the server's entity.
	log []passage
}

type passage struct {
	what   string // enter, spawn, leave or delete
	entity ecs.Entity
}

// A pipe delays by whole ticks.
type pipe struct {
	loss, duplicate float64
	delay, jitter   int
	queue           []flying
}

type flying struct {
	data []byte
	due  ecs.Tick
}

func (p *pipe) put(r *rand.Rand, now ecs.Tick, data []byte) {
	for again := r.Float64() >= p.loss; again; again = r.Float64() < p.duplicate {
		p.queue = append(p.queue, flying{data, now + ecs.Tick(p.delay+r.IntN(p.jitter+1))})
	}
}

func (p *pipe) take(now ecs.Tick) (due [][]byte) {
	p.queue = slices.DeleteFunc(p.queue, func(f flying) bool {
		if f.due <= now {
			due = append(due, f.data)
		}
		return f.due <= now
	})
	return due
}

func newRig(t testing.TB, cfg replication.SourceConfig) *rig {
	t.Helper()
	schema, err := replication.NewSchema(testgame.Register)
	require.NoError(t, err)
	r := &rig{t: t, schema: schema, world: ecs.NewWorld(), rand: rand.New(rand.NewPCG(1, 2))}
	r.source, err = replication.NewSource(r.world, schema, cfg)
	require.NoError(t, err)
	return r
}

// audited is the rig of most tests: chunks of 8, and the audit on.
func audited(t testing.TB) *rig { return newRig(t, replication.SourceConfig{Audit: true}) }

func (r *rig) join() *client { return r.joinWith(replication.PeerConfig{}) }

func (r *rig) joinWith(cfg replication.PeerConfig) *client {
	r.joined++
	c := &client{id: r.joined, world: ecs.NewWorld(), spied: cache{}}
	var err error
	c.replica, err = replication.NewReplica(c.world, r.schema)
	require.NoError(r.t, err)
	cfg.Session = c.id
	cfg.Send = func(_ int, packets [][]byte) {
		c.sent = nil
		for _, p := range packets {
			c.sent = append(c.sent, slices.Clone(p))
		}
	}
	c.peer, err = r.source.Join(cfg)
	require.NoError(r.t, err)

	bus := events.BusOf(c.world)
	events.Subscribe(bus, func(e *replication.Entered) {
		c.log = append(c.log, passage{map[bool]string{false: "enter", true: "spawn"}[e.Spawned], c.replica.Remote(e.Entity)})
	})
	events.Subscribe(bus, func(e *replication.Left) {
		c.log = append(c.log, passage{map[bool]string{false: "leave", true: "delete"}[e.Deleted], c.replica.Remote(e.Entity)})
	})
	r.clients = append(r.clients, c)
	return c
}

// player joins a client that owns a new entity, and sees 10 units around it.
func (r *rig) player(x, y float64) (*client, ecs.Entity) {
	c, e := r.join(), r.spawn(x, y)
	require.NoError(r.t, c.peer.View().AddViewer(e, 10))
	c.peer.View().Own(e, true)
	return c, e
}

func (r *rig) spawn(x, y float64) ecs.Entity {
	e := r.world.Spawn()
	r.place(e, x, y)
	return e
}

func (r *rig) spawnUnder(parent ecs.Entity, x, y float64) ecs.Entity {
	e := r.spawn(x, y)
	require.NoError(r.t, r.world.SetParent(e, parent))
	return e
}

func (r *rig) place(e ecs.Entity, x, y float64) {
	set(r.world, e, ecs.Transform{Pos: ecs.Vec2{X: x, Y: y}})
}

func set[T any](w *ecs.World, e ecs.Entity, value T) { ecs.StoreOf[T](w).Set(e, value) }
func mut[T any](w *ecs.World, e ecs.Entity) *T       { return ecs.StoreOf[T](w).Mut(e) }

// seen returns the client's component of one of the server's entities, or nil.
func seen[T any](c *client, remote ecs.Entity) *T {
	return ecs.StoreOf[T](c.world).Get(c.replica.Local(remote))
}

func (c *client) holds(remote ecs.Entity) bool { return c.world.Alive(c.replica.Local(remote)) }

// payload is the bytes of the last tick's records.
func (c *client) payload() int {
	const header = 7
	n := 0
	for _, p := range c.sent {
		n += len(p) - header
	}
	return n
}

// tryStep ends a tick, moves what is due along the pipes, and returns the source's complaints.
func (r *rig) tryStep() error {
	now := r.world.Tick()
	problems := r.source.EndTick()
	for _, c := range r.clients {
		for _, p := range c.sent {
			if len(p) > replication.MaxPacketBytes {
				r.t.Fatalf("a packet of %d bytes", len(p))
			}
			if c.onSend != nil {
				c.onSend(p)
			}
			c.down.put(r.rand, now, p)
		}
		for _, p := range c.down.take(now) {
			if err := r.apply(c, p); err != nil {
				r.t.Fatalf("client %d: %v", c.id, err)
			}
			if c.afterApply != nil {
				c.afterApply()
			}
		}
		c.world.EndTick()
		if ack := c.replica.AppendAck(nil); ack != nil {
			c.up.put(r.rand, now, ack)
		}
		for _, ack := range c.up.take(now) {
			if err := c.peer.Acknowledge(ack); err != nil {
				r.t.Fatalf("client %d: %v", c.id, err)
			}
		}
	}
	return problems
}

func (r *rig) apply(c *client, packet []byte) error {
	if r.deliver != nil {
		return r.deliver(c, packet)
	}
	return c.replica.Apply(packet)
}

func (r *rig) step(n int) {
	r.t.Helper()
	for range n {
		if err := r.tryStep(); err != nil {
			r.t.Fatal(err)
		}
	}
}

func (r *rig) compare() error {
	for _, c := range r.clients {
		if err := c.peer.Compare(c.replica); err != nil {
			return err
		}
	}
	return nil
}

// converge steps until every client equals its view, and returns how many ticks that took.
func (r *rig) converge() int {
	r.t.Helper()
	const patience = 3000
	for n := 1; ; n++ {
		r.step(1)
		if err := r.compare(); err == nil {
			return n
		} else if n == patience {
			r.t.Fatalf("no convergence in %d ticks: %v", patience, err)
		}
	}
}

// quiesce converges, and then waits until the last changes are too old to be repeated.
func (r *rig) quiesce() {
	r.t.Helper()
	r.converge()
	r.step(12)
	for _, c := range r.clients {
		c.log = nil
	}
}
