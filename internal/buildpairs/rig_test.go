package buildpairs

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/buildpairs/one"
	"github.com/tickwire/tickwire/internal/buildpairs/two"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

// A release is one of the generated builds.
type release struct {
	register func(*replication.Registry)
	setup    func(*ecs.World) error
	equip    func(*ecs.World, ecs.Entity)
	walk     func(w *ecs.World, dir ecs.Vec2) error
}

func first() release {
	return release{
		one.Register, one.Setup,
		func(w *ecs.World, e ecs.Entity) { ecs.StoreOf[one.Walker](w).Set(e, one.Walker{PIN: 1234}) },
		func(w *ecs.World, dir ecs.Vec2) error { return predict.SetInput(w, one.Walk{Dir: dir}) },
	}
}

func second() release {
	return release{
		two.Register, two.Setup,
		func(w *ecs.World, e ecs.Entity) { ecs.StoreOf[two.Hero](w).Set(e, two.Hero{PIN: 1234}) },
		func(w *ecs.World, dir ecs.Vec2) error {
			return predict.SetInput(w, two.Walk{Dir: dir, Sprint: dir.X > 0})
		},
	}
}

// with returns the release with further registrations.
func (r release) with(more func(*replication.Registry)) release {
	register := r.register
	r.register = func(registry *replication.Registry) {
		register(registry)
		more(registry)
	}
	return r
}

func (r release) schema(t testing.TB) *replication.Schema { return schemaOf(t, r.register) }

func schemaOf(t testing.TB, register ...func(*replication.Registry)) *replication.Schema {
	schema, err := replication.NewSchema(register...)
	require.NoError(t, err)
	return schema
}

// host sets the game up on a server.
func (r release) host(t testing.TB, server *tickwire.Server) {
	w := server.World()
	require.NoError(t, r.setup(w))
	server.OnJoin(func(s *tickwire.Session) {
		e := w.Spawn()
		ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{})
		r.equip(w, e)
		s.Attach(e)
	})
}

func allowing() tickwire.ServerConfig { return tickwire.ServerConfig{AllowOtherBuilds: true} }

func newSim(t testing.TB, cfg tickwire.ServerConfig, register ...func(*replication.Registry)) *simtest.Sim {
	sim, err := simtest.New(simtest.Config{Seed: 1, Server: cfg}, register...)
	require.NoError(t, err)
	return sim
}

func (r release) serve(t testing.TB, cfg tickwire.ServerConfig) *simtest.Sim {
	sim := newSim(t, cfg, r.register)
	r.host(t, sim.Server())
	return sim
}

// A bot is a client that walks about.
type bot struct {
	*simtest.Client
	release release
}

func (r release) join(t testing.TB, server *simtest.Server, cfg tickwire.ClientConfig) bot {
	if cfg.Schema == nil {
		cfg.Schema = r.schema(t)
	}
	client, err := server.Join(cfg)
	require.NoError(t, err)
	require.NoError(t, r.setup(client.World()))
	return bot{client, r}
}

// enter is join, and waits until the bot has its entity and its clock.
func (r release) enter(t testing.TB, sim *simtest.Sim, cfg tickwire.ClientConfig) bot {
	b := r.join(t, sim.Servers()[0], cfg)
	require.NoError(t, sim.Await(func() bool { return !b.Entity().IsZero() }))
	require.NoError(t, sim.Run(time.Second))
	return b
}

// wander has the bots walk for some ticks, and then stop.
func wander(t testing.TB, sim *simtest.Sim, ticks int, bots ...bot) {
	for range ticks {
		steer(t, sim.Rand(), bots)
		require.NoError(t, sim.Step())
	}
	for _, b := range bots {
		require.NoError(t, b.release.walk(b.World(), ecs.Vec2{}))
	}
	require.NoError(t, sim.Run(time.Second))
}

func steer(t testing.TB, random *rand.Rand, bots []bot) {
	for _, b := range bots {
		if random.IntN(5) == 0 {
			require.NoError(t, b.release.walk(b.World(), ecs.Vec2{X: random.Float64()*2 - 1, Y: random.Float64()*2 - 1}))
		}
	}
}
