package robust_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/robust"
	"github.com/tickwire/tickwire/kit/simtest"
)

func TestOnlyAnOverrideSendsAnEntityInNullspace(t *testing.T) {
	sim, err := simtest.New(simtest.Config{Seed: 1})
	require.NoError(t, err)
	m, err := robust.ReadMapFile("testdata/outpost.yml")
	require.NoError(t, err)
	w := sim.Server().World()
	spawned, err := m.Spawn(w, makeUp)
	require.NoError(t, err)
	client, err := sim.Join(tickwire.ClientConfig{})
	require.NoError(t, err)
	require.NoError(t, sim.Await(func() bool { return client.Session() != nil }))

	// The player stands in the default space, just where a root with no place of its own would be.
	player := w.Spawn()
	ecs.StoreOf[ecs.Transform](w).Set(player, ecs.Transform{})
	client.Session().Attach(player)
	require.NoError(t, sim.Converge())
	assert.Equal(t, 1, client.World().Len())

	client.Session().View().Override(spawned.Entities[5], true)
	require.NoError(t, sim.Converge())
	assert.Equal(t, 2, client.World().Len())
}
