package game_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
)

func TestAShutDoorHidesAPlayerUntilSomeoneComesNearIt(t *testing.T) {
	r := newRig(t, drawn(
		"#################",
		"#       #       #",
		"# @     +       #",
		"#       #       #",
		"#################",
	))
	require.NoError(t, r.station.HideBehindWalls(r.server))
	ann, _ := r.join("Ann")
	_, bob := r.join("Bob")
	crew := ecs.StoreOf[game.Player](ann.World())
	assert.Equal(t, 2, crew.Len())

	ecs.StoreOf[ecs.Transform](r.world).Mut(bob).Pos.X += 12
	r.step(game.TickRate)
	assert.Equal(t, 1, crew.Len())
	assert.Equal(t, game.StartingItems, ecs.StoreOf[game.Item](ann.World()).Len())

	walk(r.world, bob, game.Input{X: -1}, 25)
	r.step(2)
	assert.Equal(t, 2, crew.Len())
}
