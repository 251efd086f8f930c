package predict_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

const (
	interval = time.Second / 30
	lag      = 150 * time.Millisecond
)

// A rig is a server with one player.
type rig struct {
	*simtest.Sim
	t              testing.TB
	client         *simtest.Client
	server, world  *ecs.World
	ship, ownsShip ecs.Entity // on the server, and on the client
}

// newRig returns once the client is predicting, and its clock has settled.
func newRig(t testing.TB, seed uint64, conditions link.Conditions) *rig {
	return newRigWith(t, seed, conditions, replication.SourceConfig{})
}

func newRigWith(t testing.TB, seed uint64, conditions link.Conditions, cfg replication.SourceConfig) *rig {
	sim, err := simtest.New(simtest.Config{Seed: seed, Server: tickwire.ServerConfig{ViewRange: 500, Replication: cfg}}, duel.Register)
	require.NoError(t, err)
	r := &rig{Sim: sim, t: t, server: sim.Server().World()}
	require.NoError(t, duel.Setup(r.server))
	sim.Server().OnJoin(func(s *tickwire.Session) { s.Attach(duel.SpawnShip(r.server)) })
	r.client = r.join(tickwire.ClientConfig{Link: conditions})
	r.world = r.client.World()
	require.NoError(t, sim.Await(func() bool { return r.stats().PredictedTicks > 60 }))
	r.ship, r.ownsShip = r.client.Session().Entity(), r.client.Entity()
	return r
}

func (r *rig) join(cfg tickwire.ClientConfig) *simtest.Client {
	c, err := r.Join(cfg)
	require.NoError(r.t, err)
	require.NoError(r.t, duel.Setup(c.World()))
	return c
}

func (r *rig) stats() predict.Stats { return predict.StatsOf(r.world) }

func (r *rig) steps(n int) {
	r.t.Helper()
	for range n {
		require.NoError(r.t, r.Step())
	}
}

func (r *rig) control(in duel.Control) { require.NoError(r.t, predict.SetInput(r.world, in)) }

func (r *rig) system(w *ecs.World, side ecs.Side, name string, run func()) {
	require.NoError(r.t, w.AddSystem(ecs.System{Name: name, Side: side, Run: func(*ecs.World) { run() }}))
}

// place spawns or moves an entity of the server's.
func (r *rig) place(e ecs.Entity, t ecs.Transform) ecs.Entity {
	if e.IsZero() {
		e = r.server.Spawn()
	}
	ecs.StoreOf[ecs.Transform](r.server).Set(e, t)
	return e
}

// mover spawns an entity that goes along X by *speed on each tick.
func (r *rig) mover(speed *float64) ecs.Entity {
	e := r.place(ecs.Entity{}, ecs.Transform{})
	r.system(r.server, ecs.ServerSide, "mover "+e.String(), func() { ecs.StoreOf[ecs.Transform](r.server).Mut(e).Pos.X += *speed })
	return e
}

func (r *rig) local(e ecs.Entity) ecs.Entity { return r.client.Replica().Local(e) }

func at(x, y float64) ecs.Transform { return ecs.Transform{Pos: ecs.Vec2{X: x, Y: y}} }

func posOf(w *ecs.World, e ecs.Entity) ecs.Vec2 { return w.WorldTransform(e).Pos }

func all[T any](w *ecs.World) []ecs.Entity {
	var list []ecs.Entity
	for e := range ecs.StoreOf[T](w).All() {
		list = append(list, e)
	}
	return list
}

var east = duel.Control{Thrust: ecs.Vec2{X: 0.1}}
