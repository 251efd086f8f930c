package tickwire_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

// A realm is some servers of a predicted game, each of which gives every session a walker.
type realm struct {
	*simtest.Sim
	t *testing.T
	// home is the first server.
	home *simtest.Server
}

func newRealm(t *testing.T, cfg simtest.Config) realm {
	t.Helper()
	sim, err := simtest.New(cfg, testgame.Register, testshop.Register, testwalk.Register)
	require.NoError(t, err)
	r := realm{sim, t, sim.Servers()[0]}
	r.setUp(r.home)
	return r
}

// resuming is the configuration of a realm that keeps silent sessions.
func resuming(window time.Duration) simtest.Config {
	return simtest.Config{Server: tickwire.ServerConfig{ResumeWindow: window}}
}

func (r realm) setUp(s *simtest.Server) {
	w := s.World()
	require.NoError(r.t, testwalk.Setup(w))
	s.OnJoin(func(session *tickwire.Session) { session.Attach(testwalk.SpawnWalker(w)) })
	s.OnLeave(func(session *tickwire.Session, _ error) { w.Delete(session.Entity()) })
}

func (r realm) addServer(cfg tickwire.ServerConfig) *simtest.Server {
	s, err := r.AddServer(cfg)
	require.NoError(r.t, err)
	r.setUp(s)
	return s
}

// dial adds a client of the first server.
func (r realm) dial(cfg tickwire.ClientConfig) *simtest.Client {
	c, err := r.Join(cfg)
	require.NoError(r.t, err)
	require.NoError(r.t, testwalk.Setup(c.World()))
	return c
}

// enter adds a client with a round trip of 100 ms, and plays until it has settled.
func (r realm) enter() *simtest.Client {
	r.t.Helper()
	c := r.dial(tickwire.ClientConfig{Link: lag100})
	r.awaitArrival(c, r.home)
	r.run(time.Second)
	return c
}

func (r realm) awaitArrival(c *simtest.Client, s *simtest.Server) {
	r.t.Helper()
	r.await(func() bool { return c.Server() == s && c.Session() != nil && !c.Entity().IsZero() })
}

// await plays until a condition holds, and returns how long that took.
func (r realm) await(done func() bool) time.Duration {
	r.t.Helper()
	start := r.Now()
	require.NoError(r.t, r.Await(done))
	return r.Now().Sub(start)
}

func (r realm) awaitEnd(c *simtest.Client) error {
	r.t.Helper()
	r.await(func() bool { return c.Err() != nil })
	return c.Err()
}

func (r realm) run(d time.Duration) {
	r.t.Helper()
	require.NoError(r.t, r.Run(d))
}

func (r realm) converge() {
	r.t.Helper()
	require.NoError(r.t, r.Converge())
}

func (r realm) walk(c *simtest.Client, in testwalk.Walk) {
	require.NoError(r.t, predict.SetInput(c.World(), in))
}

func (r realm) redirect(c *simtest.Client, to *simtest.Server) {
	require.NoError(r.t, c.Session().Redirect(to.Addr().String(), keyOf(to), nil))
}

func keyOf(s *simtest.Server) netchan.PublicKey { return s.Transport().Key().Public() }

// spawnThing makes a named entity in view of the origin.
func spawnThing(w *ecs.World, name string) ecs.Entity {
	e := w.Spawn()
	ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{Pos: ecs.Vec2{X: float64(e.Index() % 10), Y: float64(e.Index() % 7)}})
	ecs.StoreOf[testgame.Body](w).Set(e, testgame.Body{Name: name})
	return e
}

// positionOf returns where the server has a client's walker.
func positionOf(c *simtest.Client) ecs.Vec2 {
	return c.Server().World().WorldTransform(c.Session().Entity()).Pos
}

var (
	lag100 = link.Conditions{Lag: 100 * time.Millisecond}

	east  = testwalk.Walk{Way: ecs.Vec2{X: 1.0 / 64}}
	north = testwalk.Walk{Way: ecs.Vec2{Y: 1.0 / 64}}
)

// timeToPlay has a client walk north and give an order. It returns how long the server takes to act on both, and the client to hear so.
func (r realm) timeToPlay(c *simtest.Client) time.Duration {
	r.t.Helper()
	w, walker, from := c.Server().World(), c.Session().Entity(), positionOf(c)
	order := ecs.StoreOf[testwalk.Walker](w).Get(walker).LastOrder + 1000
	r.walk(c, north)
	require.NoError(r.t, predict.Issue(c.World(), testwalk.Order{N: order}))
	var actedAt ecs.Tick
	return r.await(func() bool {
		if actedAt == 0 && positionOf(c).Y > from.Y && ecs.StoreOf[testwalk.Walker](w).Get(walker).LastOrder == order {
			actedAt = w.Tick() - 1
		}
		return actedAt != 0 && c.Replica().Version(c.Entity()) >= actedAt
	})
}

// requireSmoothPlay checks that a client predicts its walk rightly, with a lead that suits a round trip of 100 ms.
func (r realm) requireSmoothPlay(c *simtest.Client) {
	r.t.Helper()
	c.FailOnMisprediction(true)
	before := predict.StatsOf(c.World())
	for _, in := range []testwalk.Walk{east, north, {}} {
		r.walk(c, in)
		r.run(400 * time.Millisecond)
	}
	c.FailOnMisprediction(false)
	after := predict.StatsOf(c.World())
	require.InEpsilon(r.t, 1.2*float64(c.TickRate()), after.PredictedTicks-before.PredictedTicks, 0.15)
	require.Less(r.t, after.InputDelay, 350*time.Millisecond)
	r.converge()
}
