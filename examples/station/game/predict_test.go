package game_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

// A visit is one predicting player on a link of 150 ms. Any misprediction fails the test.
type visit struct {
	*simtest.Sim
	t             *testing.T
	station       *game.Station
	client        *simtest.Client
	server, world *ecs.World
	player, me    ecs.Entity // on the server, and on the client
}

func newVisit(t *testing.T, m *prototype.Map) *visit {
	sim, err := simtest.New(simtest.Config{Server: tickwire.ServerConfig{ViewRange: game.ViewRange}}, game.Register)
	require.NoError(t, err)
	v := &visit{Sim: sim, t: t, server: sim.Server().World()}
	v.station, err = game.New(v.server, 1)
	require.NoError(t, err)
	require.NoError(t, v.station.LoadMap(m))
	v.station.WelcomeGuests(sim.Server())
	v.client, err = sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 150 * time.Millisecond}})
	require.NoError(t, err)
	v.world = v.client.World()
	require.NoError(t, game.Predict(v.world))
	require.NoError(t, sim.Run(2*time.Second))
	v.player, v.me = v.client.Session().Entity(), v.client.Entity()
	v.client.FailOnMisprediction(true)
	return v
}

// walk goes one way for a time, and waits for the server to catch up.
func (v *visit) walk(in game.Input, d time.Duration) {
	game.SendInput(v.world, in)
	require.NoError(v.t, v.Run(d))
	game.SendInput(v.world, game.Input{})
	require.NoError(v.t, v.Run(time.Second/2))
}

func issue[C any](v *visit, command C) {
	require.NoError(v.t, predict.Issue(v.world, command))
	require.NoError(v.t, v.Step())
}

func TestDoorsAndItemsAnswerCommandsAtOnce(t *testing.T) {
	v := newVisit(t, drawn("X@+", " * "))
	door, bolted, item := named(v.world, "Airlock")[0], named(v.world, "BoltedDoor")[0], named(v.world, "Item")[0]
	doors := ecs.StoreOf[game.Door](v.world)
	issue(v, game.Use{Target: door})
	assert.True(t, doors.Get(door).Open)
	issue(v, game.Use{Target: bolted})
	assert.False(t, doors.Get(bolted).Open)
	issue(v, game.Use{Target: item})
	assert.Equal(t, v.me, v.world.Parent(item))

	v.walk(game.Input{X: 1}, time.Second)
	assert.Equal(t, game.StartingItems+1, game.CountChildren(v.server, v.player))
	issue(v, game.Drop{Item: item})
	assert.Equal(t, v.world.Parent(v.me), v.world.Parent(item))
	assert.InDelta(t, 4, position(v.world, item).X, 0.2)

	require.NoError(t, v.Run(6*time.Second))
	assert.False(t, doors.Get(door).Open, "the server has closed it")
	assert.NoError(t, v.Converge())
}

func TestACrateIsPushedUntilSomethingStopsIt(t *testing.T) {
	for picture, wantX := range map[string]float64{"@H  #": 1.5 + slack, "@H  +": 1.5 + slack, "@H  H": 1.5 + 2*slack} {
		v := newVisit(t, drawn(picture))
		crate := named(v.server, "CargoCrate")[0]
		for _, door := range named(v.server, "Airlock") {
			ecs.StoreOf[game.Door](v.server).Mut(door).Open = true
		}
		v.walk(game.Input{X: 1}, 3*time.Second)
		assert.Equal(t, ecs.Vec2{X: wantX, Y: -1.5}, position(v.server, crate), picture)
		assert.Equal(t, ecs.Vec2{X: wantX - 1 + 2*slack, Y: -1.5}, position(v.server, v.player), picture)
		assert.NoError(t, v.Converge())
	}
}

func TestTwoWhoPushACrateAgainstEachOtherAreNotCorrected(t *testing.T) {
	v := newVisit(t, drawn("@ H"))
	crate := named(v.server, "CargoCrate")[0]
	rival, err := v.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 150 * time.Millisecond}})
	require.NoError(t, err)
	require.NoError(t, game.Predict(rival.World()))
	require.NoError(t, v.Run(2*time.Second))
	ecs.StoreOf[ecs.Transform](v.server).Mut(rival.Session().Entity()).Pos.X = 3
	require.NoError(t, v.Run(time.Second))

	v.client.FailOnMisprediction(false) // neither can foresee the other's arrival
	game.SendInput(v.world, game.Input{X: 1})
	game.SendInput(rival.World(), game.Input{X: -1})
	require.NoError(t, v.Run(2*time.Second))
	v.client.FailOnMisprediction(true)
	rival.FailOnMisprediction(true)
	require.NoError(t, v.Run(2*time.Second))
	assert.Equal(t, 1-2*slack, position(v.server, crate).X-position(v.server, v.player).X)
	assert.Equal(t, 1-2*slack, position(v.server, rival.Session().Entity()).X-position(v.server, crate).X)
}

func TestACrateIsPushedEveryWay(t *testing.T) {
	for _, in := range []game.Input{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}} {
		v := newVisit(t, drawn(" H ", "H@H", " H "))
		v.walk(in, 2*time.Second)
		way, furthest := ecs.Vec2{X: float64(in.X), Y: float64(in.Y)}, 0.0
		for _, crate := range named(v.server, "CargoCrate") {
			furthest = max(furthest, position(v.server, crate).Sub(position(v.server, v.player)).Dot(way))
		}
		assert.Equal(t, 1-2*slack, furthest, "a crate is still in front")
		assert.InDelta(t, 4, position(v.server, v.player).Sub(ecs.Vec2{X: -0.5, Y: -0.5}).Dot(way), 0.2)
	}
}

func TestTheShuttleCarriesAPlayerUntilTheyWalkOff(t *testing.T) {
	v := newVisit(t, drawn("@     S"))
	shuttle, grid := named(v.server, "Shuttle")[0], v.server.Parent(v.player)
	ground := func() ecs.Vec2 {
		_, pos := game.Ground(v.server, v.player)
		return pos
	}
	require.NoError(t, v.Await(func() bool { return v.server.Parent(v.player) == shuttle }))
	assert.InDelta(t, 0, ground().Sub(ecs.Vec2{X: -1.5, Y: -1.5}).Len(), 0.001, "boarding moves nobody")
	require.NoError(t, v.Run(5*time.Second))
	boarded := ground()
	assert.InDelta(t, 0, boarded.Sub(ecs.Vec2{X: 4.5, Y: -7.5}).Len(), 0.3, "a quarter of a lap further on")

	v.walk(game.Input{Y: -1}, time.Second)
	assert.Equal(t, grid, v.server.Parent(v.player))
	assert.Less(t, ground().Y, boarded.Y-3, "the key keeps its direction on the turning deck")

	v.client.FailOnMisprediction(false)
	v.station.HoldStill(true)
	assert.NoError(t, v.Converge())
}

func TestTheHangarMapIsAsLargeAsThePlainOneAndHasRoomToFly(t *testing.T) {
	m := game.GenerateMapWithHangar(1)
	assert.InEpsilon(t, len(game.GenerateMap(1).Rows), len(m.Rows), 0.02)
	r := newRig(t, m)
	assert.Greater(t, len(named(r.world, "CargoCrate")), 90)
	require.Len(t, named(r.world, "Shuttle"), 1)
	shuttle := ecs.StoreOf[game.Shuttle](r.world).Get(named(r.world, "Shuttle")[0])
	sweep := ecs.Vec2{X: shuttle.Radius + shuttle.Width/2, Y: shuttle.Length / 2}.Len()
	for solid := range ecs.StoreOf[game.Solid](r.world).All() {
		require.Greater(t, position(r.world, solid).Sub(shuttle.Centre).Len(), sweep+1)
	}
}
