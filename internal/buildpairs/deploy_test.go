package buildpairs

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/buildpairs/one"
	"github.com/tickwire/tickwire/internal/buildpairs/two"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

func joinMany(t testing.TB, r release, server *simtest.Server, count int, cfg tickwire.ClientConfig) (bots []bot) {
	cfg.Schema = r.schema(t)
	for range count {
		bots = append(bots, r.join(t, server, cfg))
	}
	return bots
}

func awaitPlaying(t testing.TB, sim *simtest.Sim, server *simtest.Server, bots []bot) {
	require.NoError(t, sim.Await(func() bool {
		return !slices.ContainsFunc(bots, func(b bot) bool { return b.Server() != server || b.Session() == nil || b.Entity().IsZero() })
	}))
	require.NoError(t, sim.Run(2*time.Second))
}

func TestARollingDeploy(t *testing.T) {
	deployed := first()
	sim := newSim(t, allowing(), func(r *replication.Registry) { deployed.register(r) })
	blue, network := sim.Servers()[0], tickwire.ClientConfig{Link: link.Conditions{Lag: 60 * time.Millisecond, Loss: 2}}
	deployed.host(t, blue.Server)
	veterans := joinMany(t, first(), blue, 50, network)
	awaitPlaying(t, sim, blue, veterans)
	wander(t, sim, 30, veterans...)

	deployed = second()
	green, err := sim.AddServer(allowing())
	require.NoError(t, err)
	deployed.host(t, green.Server)
	drained := blue.StartDrain()
	for session := range blue.Sessions() {
		require.NoError(t, session.Redirect(green.Addr().String(), netchan.PublicKey{}, nil))
	}
	all := slices.Concat(veterans, joinMany(t, second(), green, 20, network))
	awaitPlaying(t, sim, green, all)
	require.NoError(t, sim.Await(func() bool {
		select {
		case <-drained:
			return true
		default:
			return false
		}
	}))
	require.NoError(t, blue.Close("deployed"))

	said, cheers := 0, 0
	for _, b := range all {
		b.FailOnMisprediction(true)
		events.Receive(b.Bus(), func(events.SessionID, *one.Say) { said++ })
		events.Receive(b.Bus(), func(events.SessionID, *two.Say) { said++ })
		events.Receive(b.Bus(), func(events.SessionID, *two.Cheer) { cheers++ })
	}
	require.NoError(t, events.Send(green.Bus(), events.Everyone(), two.Say{Text: "welcome"}))
	require.NoError(t, events.Send(green.Bus(), events.Everyone(), two.Cheer{}))
	wander(t, sim, 60, all...)
	for _, b := range veterans {
		b.FailOnMisprediction(false) // a command that is lost is late
		require.NoError(t, predict.Issue(b.World(), one.Pay{Coins: 7}))
	}
	require.NoError(t, sim.Run(time.Second))
	require.NoError(t, sim.Converge())

	assert.Equal(t, []int{70, 70, 20}, []int{green.Stats().Sessions, said, cheers})
	for _, b := range veterans {
		hero := ecs.StoreOf[two.Hero](green.World()).Get(b.Session().Entity())
		assert.EqualValues(t, 7, hero.Gold)
		assert.NotZero(t, hero.Steps)
		assert.Equal(t, 70, ecs.StoreOf[one.Walker](b.World()).Len())
		for e, walker := range ecs.StoreOf[one.Walker](b.World()).All() {
			assert.Equal(t, e == b.Entity(), walker.PIN != 0, "the PIN is private now, whatever the old build says")
		}
	}
}

func TestAClientOfTheSameBuildPaysNothing(t *testing.T) {
	measure := func(cfg tickwire.ServerConfig) []any {
		sim := second().serve(t, cfg)
		b := second().join(t, sim.Servers()[0], tickwire.ClientConfig{Link: link.Conditions{Lag: 100 * time.Millisecond}})
		require.NoError(t, sim.Await(func() bool { return !b.Entity().IsZero() }))
		joined := sim.Server().Stats().Ticks
		wander(t, sim, 30, b)
		return []any{joined, b.Transport().Stats().BytesSent, b.Session().Conn().Stats().BytesSent}
	}
	assert.Equal(t, measure(tickwire.ServerConfig{}), measure(allowing()))
}

// third is a build after the second.
func third() release {
	type ping struct{}
	return second().with(func(r *replication.Registry) {
		replication.PositionStep(0.01)(r)
		replication.RegisterEvent(r, events.Codec[ping]{
			Name: "Aloha", Shape: "{}", ToServer: true,
			Write: func(_ *ping, w *wire.Writer) { w.Array(0) }, Read: func(_ *ping, r *wire.Reader) { r.Array(0) },
		})
	})
}

// BenchmarkServerTick has 90 players walk in sight of each other, with a broadcast on every tick.
// The two servers take turns, tick by tick, and the metrics are the median time of each one's own tick.
func BenchmarkServerTick(b *testing.B) {
	type game struct {
		sim   *simtest.Sim
		bots  []bot
		ticks []time.Duration
	}
	var games []*game
	for _, builds := range [][]release{{second(), second(), second()}, {first(), second(), third()}} {
		cfg := tickwire.ServerConfig{AllowOtherBuilds: true, ViewRange: 200}
		sim, err := simtest.New(simtest.Config{Seed: 1, Server: cfg, NoAudit: true}, two.Register)
		require.NoError(b, err)
		second().host(b, sim.Server())
		g := &game{sim: sim}
		for _, r := range builds {
			g.bots = append(g.bots, joinMany(b, r, sim.Servers()[0], 30, tickwire.ClientConfig{Light: true})...)
		}
		require.NoError(b, sim.Await(func() bool { return sim.Server().Stats().Sessions == len(g.bots) }))
		require.NoError(b, sim.Run(2*time.Second))
		games = append(games, g)
	}
	for b.Loop() {
		for _, g := range games {
			server := g.sim.Server()
			steer(b, g.sim.Rand(), g.bots)
			start := time.Now()
			require.NoError(b, events.Send(server.Bus(), events.Everyone(), two.Say{Text: "hello"}))
			sending := time.Since(start)
			require.NoError(b, g.sim.Step())
			stats := server.Stats()
			g.ticks = append(g.ticks, sending+stats.Receive+stats.Simulate+stats.Send)
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, unit := range []string{"µs/tick-one-build", "µs/tick-three-builds"} {
		slices.Sort(games[i].ticks)
		b.ReportMetric(float64(games[i].ticks[len(games[i].ticks)/2])/1e3, unit)
	}
}
