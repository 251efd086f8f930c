package game_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
)

// slack is how far from the centre of a tile a player can get towards a wall beside it.
const slack = 0.5 - 20.0/64

func TestPlayersWalkAtOneSpeedInEveryDirection(t *testing.T) {
	r := newRig(t, drawn("@"))
	player := r.station.SpawnPlayer("walker")
	for _, in := range []game.Input{{X: 1}, {Y: -1}, {X: -1, Y: 1}, {X: 127, Y: -128}} {
		from := position(r.world, player)
		assert.InDelta(t, 4.5, walk(r.world, player, in, game.TickRate).Sub(from).Len(), 1e-9, "%+v", in)
	}
	assert.Equal(t, position(r.world, player), walk(r.world, player, game.Input{}, 5))
}

func TestWallsStopPlayersOnEverySide(t *testing.T) {
	r := newRig(t, drawn("###", "#@#", "###"))
	player := r.station.SpawnPlayer("walker")
	assert.Equal(t, ecs.Vec2{X: -0.5 + slack, Y: -0.5}, walk(r.world, player, game.Input{X: 1}, 20))
	assert.Equal(t, ecs.Vec2{X: -0.5 - slack, Y: -0.5 - slack}, walk(r.world, player, game.Input{X: -1, Y: -1}, 20))
	assert.Equal(t, ecs.Vec2{X: -0.5 - slack, Y: -0.5 + slack}, walk(r.world, player, game.Input{Y: 1}, 20))
}

func TestPlayersSlideAlongWallsAndPassDeletedOnes(t *testing.T) {
	r := newRig(t, drawn("######", "@    #"))
	player := r.station.SpawnPlayer("walker")
	assert.Equal(t, ecs.Vec2{X: 2.5 + slack, Y: -0.5 - slack}, walk(r.world, player, game.Input{X: 1, Y: -1}, 60))
	for _, wall := range named(r.world, "Wall") {
		r.world.Delete(wall)
	}
	r.step(1)
	assert.Greater(t, walk(r.world, player, game.Input{X: 1}, 20).X, 5.0)
}

func TestARandomWalkNeverEntersAWallAndIsTheSameOnTheClient(t *testing.T) {
	picture := []string{"#######", "#@ #  #", "#    ##", "# # + #", "#######"}
	r := newRig(t, drawn(picture...))
	client, player := r.join("walker")
	const seed = 7
	random := rand.New(rand.NewPCG(seed, 0))
	for range 2000 {
		in, ticks := game.Input{X: int8(random.IntN(3) - 1), Y: int8(random.IntN(3) - 1)}, random.IntN(10)
		at := walk(r.world, player, in, ticks)
		require.Equal(t, at, walk(client.World(), client.Entity(), in, ticks), "seed %d", seed)
		for _, corner := range []ecs.Vec2{{X: 1, Y: 1}, {X: 1, Y: -1}, {X: -1, Y: 1}, {X: -1, Y: -1}} {
			p := at.Add(corner.Scale(0.31))
			require.Contains(t, " @", string(picture[int(math.Floor(p.Y))+2][int(math.Floor(p.X))+2]), "at %v, seed %d", at, seed)
		}
	}
}
