package game_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/replication/predict"
)

func TestAPredictedWalkStopsAtAWall(t *testing.T) {
	r := newRig(t, drawn("@ #"))
	client, player := r.join("walker")
	w := client.World()
	require.NoError(t, game.Predict(w))
	game.SendInput(w, game.Input{X: 1})
	r.step(1)
	assert.Greater(t, position(w, client.Entity()).X, position(r.world, player).X)
	r.step(game.TickRate)
	assert.Equal(t, -0.5+slack, position(w, client.Entity()).X)
	assert.Zero(t, predict.StatsOf(w).MispredictedTicks)
}

func TestAClientKnowsWhenTheWorldIsHeldStill(t *testing.T) {
	r := newRig(t, drawn("@"))
	client, player := r.join("walker")
	require.NoError(t, game.Predict(client.World()))
	game.SendInput(client.World(), game.Input{X: 1})
	r.station.HoldStill(true)
	r.step(10)
	require.NoError(t, r.server.Session(client.ID()).Compare(client))

	held := position(r.world, player)
	r.station.HoldStill(false)
	r.step(10)
	assert.Greater(t, position(r.world, player).X, held.X)
}
