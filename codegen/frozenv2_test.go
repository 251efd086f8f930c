package codegen_test

import (
	"encoding/hex"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	v2 "github.com/tickwire/tickwire/codegen/testdata/v2"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

// These hold later releases to what the second one generated, in testdata/v2. If one
// fails, users' programs or replays would too: mend the change, and not the sample.

// thirdOfATurn is a rotation whose components each step in the sample can carry exactly.
var thirdOfATurn = ecs.Quat{X: 0.5, Y: -0.5, Z: 0.5, W: 0.5}

// secondReleaseGame returns a server of the frozen types, and a client that has a player.
func secondReleaseGame(t *testing.T) (*simtest.Sim, *simtest.Client) {
	sim, err := simtest.New(simtest.Config{}, v2.Register, tiles.Register)
	require.NoError(t, err)
	w := sim.Server().World()
	sim.Server().OnJoin(func(s *tickwire.Session) {
		player := w.Spawn()
		ecs.StoreOf[ecs.Transform](w).Set(player, ecs.Transform{})
		s.Attach(player)
	})
	client, err := sim.Join(tickwire.ClientConfig{})
	require.NoError(t, err)
	require.NoError(t, sim.Converge())
	return sim, client
}

func TestSecondFrozenOutputStillReplicates(t *testing.T) {
	sim, client := secondReleaseGame(t)
	w, there := sim.Server().World(), client.World()
	e, host := w.Spawn(), netip.MustParseAddr("192.0.2.1")
	drone := v2.Drone{
		Velocity: ecs.Vec3{X: 1, Y: -2, Z: 0.1}, Facing: ecs.Quat{Z: 0.6, W: 0.8},
		Arm: ecs.Transform3{Pos: ecs.Vec3{Z: 0.375}, Rot: thirdOfATurn}, Dish: v2.Heading(thirdOfATurn),
	}
	ecs.StoreOf[v2.Drone](w).Set(e, drone)
	ecs.StoreOf[v2.Gun](w).Set(e, v2.Gun{ReadyAt: 300, Burst: []ecs.Tick{1}})
	ecs.StoreOf[v2.Sign](w).Set(e, v2.Sign{Text: "é", Count: -1, Target: e, Host: host, Pin: 1234})
	ecs.StoreOf[v2.Beacon](w).Set(e, v2.Beacon{Range: 5})
	cell, tile := tiles.Cell{X: -3, Y: 4}, v2.Tile{Kind: 1, Variant: 2}
	require.NoError(t, tiles.Of[v2.Terrain](w).Layer(ecs.Entity{}, "floor").Set(cell, tile))
	require.NoError(t, sim.Converge())

	local := client.Replica().Local(e)
	assert.Equal(t, &drone, ecs.StoreOf[v2.Drone](there).Get(local))
	assert.Equal(t, &v2.Gun{ReadyAt: 300}, ecs.StoreOf[v2.Gun](there).Get(local))
	assert.Equal(t, &v2.Sign{Text: "é", Count: -1, Target: local, Host: host}, ecs.StoreOf[v2.Sign](there).Get(local))
	assert.Equal(t, &v2.Beacon{}, ecs.StoreOf[v2.Beacon](there).Get(local))
	assert.Equal(t, tile, tiles.Of[v2.Terrain](there).Layer(ecs.Entity{}, "floor").Get(cell))
}

func TestSecondFrozenOutputStillInterpolatesAlongTheShortestArc(t *testing.T) {
	sim, client := secondReleaseGame(t)
	drones, e := ecs.StoreOf[v2.Drone](sim.Server().World()), sim.Server().World().Spawn()
	rest := ecs.Quat{W: 1}
	drones.Set(e, v2.Drone{Facing: rest, Arm: ecs.Transform3{Rot: rest}, Dish: v2.Heading(rest)})
	interpolator := predict.NewInterpolator(client.World(), predict.InterpolatorConfig{})
	var between []v2.DroneState
	require.NoError(t, client.Draw(240, func(now time.Time) {
		drone, ok := predict.Lerp[v2.Drone](interpolator, client.Replica().Local(e), now)
		if ok && drone.Velocity.Z > 0 && drone.Velocity.Z < 1 {
			between = append(between, v2.DroneState(drone))
		}
	}))
	require.NoError(t, sim.Run(time.Second))
	quarter := ecs.Quat{Z: -math.Sqrt2 / 2, W: -math.Sqrt2 / 2} // a quarter turn, written as the long way round
	drones.Set(e, v2.Drone{
		Velocity: ecs.Vec3{Z: 1}, Facing: quarter, Arm: ecs.Transform3{Pos: ecs.Vec3{X: 2}, Rot: quarter}, Dish: v2.Heading(quarter),
	})
	require.NoError(t, sim.Run(time.Second))

	require.NotEmpty(t, between)
	for _, drone := range between {
		part := drone.Velocity.Z
		assert.InDelta(t, 2*part, drone.Arm.Pos.X, 1e-9)
		for _, q := range []ecs.Quat{drone.Facing, drone.Arm.Rot, ecs.Quat(drone.Dish)} {
			assert.InDelta(t, part*math.Pi/2, 2*math.Atan(q.Z/q.W), 0.02)
			assert.InDelta(t, 1, math.Hypot(q.Z, q.W), 0.01)
		}
	}
}

func TestSecondFrozenOutputStillCarriesInputsAndCommands(t *testing.T) {
	sim, client := secondReleaseGame(t)
	var (
		steer v2.Steer
		uses  []v2.Use
		jumps int
	)
	require.NoError(t, sim.Server().World().AddSystem(ecs.System{Name: "listen", Run: func(w *ecs.World) {
		for _, in := range predict.Inputs[v2.Steer](w) {
			steer = *in
		}
		for _, use := range predict.Commands[v2.Use](w) {
			uses = append(uses, *use)
		}
		for range predict.Commands[v2.Jump](w) {
			jumps++
		}
	}}))
	player, at := client.Session().Entity(), ecs.Vec3{X: 1, Y: 2, Z: 3.5}
	require.NoError(t, sim.Run(time.Second))
	require.NoError(t, predict.SetInput(client.World(), v2.Steer{Thrust: ecs.Vec3{Z: 0.26}, Look: thirdOfATurn}))
	require.NoError(t, predict.Issue(client.World(), v2.Use{Target: client.Replica().Local(player), At: at}))
	require.NoError(t, predict.Issue(client.World(), v2.Jump{}))
	require.NoError(t, sim.Run(time.Second))

	assert.Equal(t, v2.Steer{Thrust: ecs.Vec3{Z: 0.25}, Look: thirdOfATurn}, steer)
	assert.Equal(t, []v2.Use{{Target: player, At: at}}, uses)
	assert.Equal(t, 1, jumps)
}

func TestSecondFrozenOutputStillAsksAndAnswers(t *testing.T) {
	sim, client := secondReleaseGame(t)
	answer := func(_ events.SessionID, buy *v2.Buy) (v2.Receipt, error) {
		return v2.Receipt{Item: buy.Item, Note: strings.Repeat("x", buy.Count)}, nil
	}
	events.Answer(sim.Server().Bus(), answer)
	events.Answer(client.Bus(), answer)
	var receipts []v2.Receipt
	done := func(receipt *v2.Receipt, err error) {
		require.NoError(t, err)
		receipts = append(receipts, *receipt)
	}
	player := client.Session().Entity()
	local := client.Replica().Local(player)
	events.Ask(client.Bus(), v2.Buy{Item: local, Count: 1}, done)
	require.NoError(t, sim.Run(time.Second))
	events.AskClient(sim.Server().Bus(), client.Session().ID(), v2.Buy{Item: player, Count: 2}, done)
	require.NoError(t, sim.Run(time.Second))
	assert.Equal(t, []v2.Receipt{{Item: local, Note: "x"}, {Item: player, Note: "xx"}}, receipts)
}

func TestSecondFrozenOutputStillGivesAndTakesTheSameBytes(t *testing.T) {
	const frozen = "0291999301ca3fc00000cb3fb999999999999a9301fccd0190940000cb3fe3333333333333cb3fe999999999999a94ccfad1" +
		"ff06ccfaccfa9432d0ce323292930102039400000001929300000394cd0100d1ff00cd0100cd01009293040000930005009401000000"
	schema, err := replication.NewSchema(v2.Register)
	require.NoError(t, err)
	var sent string
	bus := events.BusOf(ecs.NewWorld())
	network := events.Connect(bus, schema.Events(), events.Link{
		Now: time.Now,
		Deliver: func(_ []events.SessionID, payload []byte, _ bool) error {
			sent = hex.EncodeToString(payload)
			return nil
		},
	})
	survey := v2.Survey{Space: v2.Space{
		Point: ecs.Vec3{X: 1, Y: 1.5, Z: 0.1}, Rounded: ecs.Vec3{X: 0.25, Y: -1, Z: 100},
		Turn: ecs.Quat{Z: 0.6, W: 0.8}, Coarse: thirdOfATurn, Heading: v2.Heading(thirdOfATurn),
		Place: ecs.Transform3{Pos: ecs.Vec3{X: 1, Y: 2, Z: 3}, Rot: ecs.Quat{W: 1}},
		Near:  ecs.Transform3{Pos: ecs.Vec3{Z: 1.5}, Rot: thirdOfATurn},
		Path:  []ecs.Vec3{{X: 4}, {Y: 5}}, Aim: &ecs.Quat{X: 1},
	}}
	require.NoError(t, events.SendToServer(bus, survey))
	require.Equal(t, frozen, sent)

	var got v2.Survey
	events.Receive(bus, func(_ events.SessionID, s *v2.Survey) { got = *s })
	payload, err := hex.DecodeString(frozen)
	require.NoError(t, err)
	_, err = network.Dispatch(events.Server, false, payload)
	require.NoError(t, err)
	assert.Equal(t, survey, got)
}
