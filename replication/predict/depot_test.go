package predict_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/depot"
	"github.com/tickwire/tickwire/replication/predict"
)

// depotSeeds is how many patterns of loss each scenario is played with.
const depotSeeds = 20

// doorX puts a door's edge between a walker's first and second steps. A client has a resting entity's
// position only to 1/64, so it can't tell whether a step that ends closer than that to the edge is blocked.
const doorX = depot.Size + 1.5*depot.Speed

// A depotRig is the game of package depot, on links of 150 ms and 5% loss.
type depotRig struct {
	*simtest.Sim
	t      *testing.T
	server *ecs.World
}

// A depotPlayer is a client with a walker.
type depotPlayer struct {
	*simtest.Client
	rig *depotRig
	// disagreements are those since the player joined.
	disagreements []predict.Misprediction
}

func forEachDepotSeed(t *testing.T, play func(t *testing.T, r *depotRig)) {
	for seed := range uint64(depotSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			sim, err := simtest.New(simtest.Config{Seed: seed, Server: tickwire.ServerConfig{ViewRange: 100}}, depot.Register)
			require.NoError(t, err)
			r := &depotRig{Sim: sim, t: t, server: sim.Server().World()}
			require.NoError(t, depot.Setup(r.server))
			play(t, r)
		})
	}
}

// spawnWith makes an entity with one component, near a place but never at a round position.
func spawnWith[C any](r *depotRig, x, y float64, component C) ecs.Entity {
	e := r.server.Spawn()
	ecs.StoreOf[ecs.Transform](r.server).Set(e, at(x+r.Rand().Float64()/20, y+r.Rand().Float64()/20))
	ecs.StoreOf[C](r.server).Set(e, component)
	return e
}

// join returns once the client is predicting, and its clock has settled.
func (r *depotRig) join(x, y float64) *depotPlayer {
	c, err := r.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: lag, Loss: 5}})
	require.NoError(r.t, err)
	require.NoError(r.t, depot.Setup(c.World()))
	require.NoError(r.t, r.Await(func() bool { return c.Session() != nil }))
	c.Session().Attach(spawnWith(r, x, y, depot.Walker{}))
	require.NoError(r.t, r.Await(func() bool { return predict.StatsOf(c.World()).PredictedTicks > 90 }))
	p := &depotPlayer{Client: c, rig: r}
	predict.OnMisprediction(c.World(), func(m predict.Misprediction) { p.disagreements = append(p.disagreements, m) })
	return p
}

func (r *depotRig) run(d time.Duration) { require.NoError(r.t, r.Run(d)) }

func (p *depotPlayer) walk(x, y float64) {
	require.NoError(p.rig.t, predict.SetInput(p.World(), depot.Walk{Way: ecs.Vec2{X: x, Y: y}}))
}

func (p *depotPlayer) local(e ecs.Entity) ecs.Entity { return p.Replica().Local(e) }

// countCorrections returns a function that says how many there have been since this call.
func (p *depotPlayer) countCorrections() func() int {
	before := predict.StatsOf(p.World()).MispredictedTicks
	return func() int { return int(predict.StatsOf(p.World()).MispredictedTicks - before) }
}

// click issues the command to open a door, and plays until the client has run one more tick of its systems.
func (p *depotPlayer) click(door ecs.Entity) {
	require.NoError(p.rig.t, predict.Issue(p.World(), depot.Open{Door: p.local(door)}))
	before := predict.StatsOf(p.World()).PredictedTicks
	require.NoError(p.rig.t, p.rig.Await(func() bool { return predict.StatsOf(p.World()).PredictedTicks > before }))
}

func isOpen(w *ecs.World, door ecs.Entity) bool { return ecs.StoreOf[depot.Door](w).Get(door).Open }

func TestADoorOpensOnTheTickOfTheClick(t *testing.T) {
	forEachDepotSeed(t, func(t *testing.T, r *depotRig) {
		door := spawnWith(r, doorX, 0, depot.Door{})
		p := r.join(0, 0)
		corrections := p.countCorrections()
		p.walk(1, 0)
		p.click(door)
		require.False(t, isOpen(r.server, door), "the server has yet to hear of it")
		for range 60 {
			require.True(t, isOpen(p.World(), p.local(door)))
			require.NoError(t, r.Step())
		}
		p.walk(0, 0)
		require.NoError(t, r.Converge())
		assert.Greater(t, posOf(r.server, p.Session().Entity()).X, 8.0, "the player has walked through")
		assert.Zero(t, corrections(), p.disagreements)
		assert.False(t, predict.IsPredicted(p.World(), p.local(door)))
	})
}

func TestABoltedDoorShutsAgainWithOneCorrection(t *testing.T) {
	forEachDepotSeed(t, func(t *testing.T, r *depotRig) {
		door := spawnWith(r, doorX, 0, depot.Door{Bolted: true})
		p := r.join(0, 0)
		corrections := p.countCorrections()
		p.walk(1, 0)
		p.click(door)
		require.True(t, isOpen(p.World(), p.local(door)))
		r.run(time.Second)
		assert.False(t, isOpen(p.World(), p.local(door)))
		assert.Less(t, posOf(p.World(), p.Entity()).X, 0.4, "the player is back in front of it")
		require.NoError(t, r.Converge())
		assert.Equal(t, 1, corrections(), p.disagreements)
	})
}

// The first word of the door comes for a later tick than the click's, by which the client has walked on.
func TestARefusalThatIsHeardLateIsUndoneFromItsOwnTick(t *testing.T) {
	forEachDepotSeed(t, func(t *testing.T, r *depotRig) {
		door := spawnWith(r, doorX, 0, depot.Door{Bolted: true})
		p := r.join(0, 0)
		require.NoError(t, p.Link.Set(link.Conditions{Lag: lag}))
		r.run(time.Second)
		corrections := p.countCorrections()
		p.walk(1, 0)
		p.click(door)
		clicked := predict.Tick(p.World())
		require.NoError(t, r.Await(func() bool { return r.server.Tick() == clicked }))
		require.NoError(t, p.Link.Set(link.Conditions{Lag: lag, Partition: true}))
		require.NoError(t, r.Step())
		require.NoError(t, p.Link.Set(link.Conditions{Lag: lag}))
		r.run(time.Second)
		assert.Equal(t, 1, corrections(), p.disagreements)
	})
}

func TestPushingACrateCausesAtMostTwoCorrections(t *testing.T) {
	forEachDepotSeed(t, func(t *testing.T, r *depotRig) {
		crate := spawnWith(r, 1.3, 0.55, depot.Crate{})
		p := r.join(0, 0)
		corrections := p.countCorrections()
		p.walk(0.92, 0.39)
		r.run(5 * time.Second)
		assert.Greater(t, posOf(p.World(), p.local(crate)).X, posOf(r.server, crate).X, "the client's crate is ahead")
		p.walk(0, 0)
		r.run(time.Second)
		require.NoError(t, r.Converge())
		assert.Greater(t, posOf(r.server, crate).Len(), 21.0)
		assert.LessOrEqual(t, corrections(), 2, p.disagreements)
	})
}

func TestBoardingAShuttleCausesAtMostTwoCorrections(t *testing.T) {
	for name, spin := range map[string]float64{"straight": 0, "turning": 0.0071} {
		t.Run(name, func(t *testing.T) {
			forEachDepotSeed(t, func(t *testing.T, r *depotRig) {
				p := r.join(0, 0)
				corrections := p.countCorrections()
				shuttle := spawnWith(r, 9, -2, depot.Shuttle{Velocity: ecs.Vec2{X: -0.0123, Y: 0.0371}, Spin: spin})
				ecs.StoreOf[ecs.Grid](r.server).Set(shuttle, ecs.Grid{})
				r.run(time.Second)
				p.walk(1, 0)
				require.NoError(t, r.Await(func() bool { return !p.World().Parent(p.Entity()).IsZero() }))
				require.Zero(t, r.server.Parent(p.Session().Entity()), "the server's player has yet to board")
				r.run(time.Second / 2)
				p.walk(0, 0)
				r.run(3 * time.Second)
				assert.Equal(t, shuttle, r.server.Parent(p.Session().Entity()))
				assert.LessOrEqual(t, corrections(), 2, p.disagreements)

				*ecs.StoreOf[depot.Shuttle](r.server).Mut(shuttle) = depot.Shuttle{}
				require.NoError(t, r.Converge())
			})
		})
	}
}

func TestFollowingAPlayerIsCorrectedOnlyWhenItTurns(t *testing.T) {
	forEachDepotSeed(t, func(t *testing.T, r *depotRig) {
		leader, follower := r.join(0.96, 0.28), r.join(0, 0)
		ahead := leader.Session().Entity()
		for _, way := range []ecs.Vec2{{X: 0.96, Y: 0.28}, {X: 0.71, Y: 0.69}, {X: 0.93, Y: 0.11}} {
			turning := follower.countCorrections()
			leader.walk(way.X, way.Y)
			follower.walk(way.X, way.Y)
			r.run(time.Second)
			assert.Positive(t, turning(), "nothing foretells a turn")

			// A leader that was not predicted would stand where it was a round trip ago, in the follower's way.
			steady := follower.countCorrections()
			r.run(4 * time.Second)
			assert.Zero(t, steady(), follower.disagreements)
			assert.True(t, predict.IsPredicted(follower.World(), follower.local(ahead)))
			assert.InDelta(t, 1, posOf(r.server, ahead).Sub(posOf(r.server, follower.Session().Entity())).Len(), 0.45)
		}
		leader.walk(0, 0)
		follower.walk(0, 0)
		r.run(time.Second)
		require.NoError(t, r.Converge())
	})
}
