package predict_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

// An order is a command whose meaning each test decides. A counterorder is one of another type, with low limits.
// A letter is a large one, and a sighting is an event in either direction.
type (
	order struct {
		number int
		target ecs.Entity
	}
	counterorder struct{ text string }
	letter       struct{ text string }
	sighting     struct{ entity ecs.Entity }
)

const counterordersPerSecond = 20

func registerOrders(r *replication.Registry) {
	replication.RegisterCommand(r, replication.Command[order]{
		Name: "order",
		Write: func(o *order, w *wire.Writer) {
			w.Array(2)
			w.Int(int64(o.number))
			w.Entity(o.target)
		},
		Read: func(o *order, r *wire.Reader) {
			r.Array(2)
			o.number, o.target = int(r.Int()), r.Entity()
		},
	})
	replication.RegisterCommand(r, replication.Command[counterorder]{
		Name: "counterorder", MaxBytes: 16, PerSecond: counterordersPerSecond,
		Write: func(c *counterorder, w *wire.Writer) { w.String(c.text) },
		Read:  func(c *counterorder, r *wire.Reader) { wire.ReadString(r, &c.text) },
	})
	replication.RegisterCommand(r, replication.Command[letter]{
		Name:  "letter",
		Write: func(l *letter, w *wire.Writer) { w.String(l.text) },
		Read:  func(l *letter, r *wire.Reader) { wire.ReadString(r, &l.text) },
	})
	replication.RegisterEvent(r, events.Codec[sighting]{
		Name: "sighting", ToServer: true, ToClient: true,
		Write: func(s *sighting, w *wire.Writer) { w.Entity(s.entity) },
		Read:  func(s *sighting, r *wire.Reader) { s.entity = r.Entity() },
	})
}

// newOrderRig is newRig for a game in which a shared system obeys each order. It fails the test on a resync.
func newOrderRig(t testing.TB, conditions link.Conditions, obey func(w *ecs.World, player ecs.Entity, o *order)) *rig {
	return newOrderRigFor(t, tickwire.ClientConfig{Link: conditions}, obey)
}

func newOrderRigFor(t testing.TB, cfg tickwire.ClientConfig, obey func(w *ecs.World, player ecs.Entity, o *order)) *rig {
	sim, err := simtest.New(simtest.Config{Seed: 1, Server: tickwire.ServerConfig{ViewRange: 500}}, duel.Register, registerOrders)
	require.NoError(t, err)
	r := &rig{Sim: sim, t: t, server: sim.Server().World()}
	require.NoError(t, duel.Setup(r.server))
	sim.Server().OnJoin(func(s *tickwire.Session) { s.Attach(duel.SpawnShip(r.server)) })
	r.client = r.join(cfg)
	r.world = r.client.World()
	for _, w := range []*ecs.World{r.server, r.world} {
		r.system(w, ecs.Shared, "orders", func() {
			for player, o := range predict.Commands[order](w) {
				obey(w, player, o)
			}
		})
	}
	require.NoError(t, sim.Await(func() bool { return r.stats().PredictedTicks > 60 }))
	r.ship, r.ownsShip = r.client.Session().Entity(), r.client.Entity()
	peer := r.client.Session().Peer()
	t.Cleanup(func() { require.Zero(t, peer.Stats().Resyncs) })
	return r
}

// issue issues an order about one of the client's entities, and runs the tick that predicts it.
func (r *rig) issue(number int, target ecs.Entity) {
	r.t.Helper()
	require.NoError(r.t, predict.Issue(r.world, order{number, target}))
	r.steps(1)
}

// prop spawns an entity on the server, and returns it with the client's handle once that has it.
func (r *rig) prop(parent ecs.Entity) (remote, local ecs.Entity) {
	remote = r.place(ecs.Entity{}, at(1, 0))
	ecs.StoreOf[duel.Gauge](r.server).Set(remote, duel.Gauge{})
	require.NoError(r.t, r.server.SetParent(remote, parent))
	require.NoError(r.t, r.Converge())
	for e := range r.world.Entities() {
		if r.client.Replica().Remote(e) == remote {
			local = e // Replica.Local would make the client keep the handle
		}
	}
	return remote, local
}

// refuse makes the server's systems pass over an entity, as unlessRefused reports. The client is not told.
func (r *rig) refuse(e ecs.Entity) { ecs.StoreOf[duel.Jammed](r.server).Set(e, duel.Jammed{}) }

func unlessRefused(w *ecs.World, e ecs.Entity) bool {
	return w.Alive(e) && !ecs.StoreOf[duel.Jammed](w).Has(e)
}

func (r *rig) partition(cut bool) {
	require.NoError(r.t, r.client.Link.Set(link.Conditions{Lag: lag, Partition: cut}))
}
