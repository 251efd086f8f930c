package browser_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/inspect"
	"github.com/tickwire/tickwire/kit/simtest"
)

const testToken = "a-token-for-the-tests"

// A rig is an inspector on a simulated server. Each client has an entity at the origin.
type rig struct {
	t         *testing.T
	sim       *simtest.Sim
	world     *ecs.World
	inspector *inspect.Inspector
}

func newRig(t *testing.T, cfg inspect.Config) *rig { return newRigOn(t, cfg, tickwire.ServerConfig{}) }

func newRigOn(t *testing.T, cfg inspect.Config, server tickwire.ServerConfig) *rig {
	sim, err := simtest.New(simtest.Config{NoAudit: true, Server: server}, testgame.Register)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sim.Server().Close("the test is over")) })
	r := &rig{t: t, sim: sim, world: sim.Server().World()}
	r.inspector, err = inspect.New(sim.Server(), cfg)
	require.NoError(t, err)
	player := ecs.NewPrototype("Player")
	sim.Server().OnJoin(func(s *tickwire.Session) { s.Attach(r.spawn(player, 0, 0)) })
	return r
}

func (r *rig) spawn(p *ecs.Prototype, x, y float64) ecs.Entity {
	e := r.world.SpawnFrom(p)
	r.move(e, x, y)
	return e
}

func (r *rig) move(e ecs.Entity, x, y float64) {
	ecs.StoreOf[ecs.Transform](r.world).Set(e, ecs.Transform{Pos: ecs.Vec2{X: x, Y: y}})
}

func (r *rig) join(name string) *simtest.Client {
	var cfg tickwire.ClientConfig
	cfg.Net.Name = name
	c, err := r.sim.Join(cfg)
	require.NoError(r.t, err)
	require.NoError(r.t, r.sim.Converge())
	return c
}

// do runs f in a tick of a rig that is playing.
func (r *rig) do(f func()) { require.NoError(r.t, r.sim.Server().Do(r.t.Context(), f)) }

// awaitTicks waits while a rig that is playing runs at least n ticks.
func (r *rig) awaitTicks(n ecs.Tick) {
	var start, now ecs.Tick
	r.do(func() { start = r.world.Tick() })
	for now < start+n {
		r.do(func() { now = r.world.Tick() })
	}
}

// A site serves one handler after another at the same address, as a server that restarts does.
type site struct {
	url     string
	handler atomic.Pointer[http.Handler]
}

func newSite(t *testing.T, handler http.Handler) *site {
	s := &site{}
	s.serve(handler)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load()).ServeHTTP(w, r) }))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.url = server.URL + "/"
	return s
}

func (s *site) serve(handler http.Handler) { s.handler.Store(&handler) }

// play ticks the server in real time, until the test ends.
func (r *rig) play() {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for r.t.Context().Err() == nil && assert.NoError(r.t, r.sim.Step()) {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	r.t.Cleanup(func() { <-stopped })
}
