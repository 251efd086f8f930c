package replay_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/replay"
)

func TestAClientsRecordingMayStartAtAnyMoment(t *testing.T) {
	slow := link.Conditions{Lag: 200 * time.Millisecond}
	large := duel.Gauge{Log: []string{strings.Repeat("x", 30_000)}}
	for name, change := range map[string]func(m *match, parent, child ecs.Entity){
		"half way through a large record": func(m *match, parent, _ ecs.Entity) {
			ecs.StoreOf[duel.Gauge](m.world).Set(parent, large)
		},
		"after a large record was abandoned": func(m *match, parent, _ ecs.Entity) {
			ecs.StoreOf[duel.Gauge](m.world).Set(parent, large)
			m.step()
			m.world.Delete(parent)
		},
		"while a deleted parent waits for its child's lost record, and another has its index": func(m *match, parent, child ecs.Entity) {
			require.NoError(t, m.client.Link.Set(link.Conditions{Lag: slow.Lag, Partition: true}))
			require.NoError(t, m.world.SetParent(child, ecs.Entity{}))
			m.step()
			require.NoError(t, m.client.Link.Set(slow))
			m.world.Delete(parent)
			require.Equal(t, parent.Index(), duel.SpawnShip(m.world).Index())
		},
	} {
		t.Run(name, func(t *testing.T) {
			for wait := range 12 {
				m := newMatch(t, 1, slow)
				parent, child := duel.SpawnShip(m.world), duel.SpawnShip(m.world)
				require.NoError(t, m.world.SetParent(child, parent))
				require.NoError(t, m.Run(2*time.Second))
				change(m, parent, child)
				for range wait {
					m.step()
				}

				var file bytes.Buffer
				recording, err := m.client.Record(&file)
				require.NoError(t, err)
				started := m.client.Replica().Tick()
				require.NoError(t, m.Run(2*time.Second))
				require.NoError(t, recording.Close(t.Context()))

				player, err := replay.Open(bytes.NewReader(file.Bytes()), duel.Register)
				require.NoError(t, err)
				require.LessOrEqual(t, player.Info().First, started+2, "after %d ticks", wait)
				require.NoError(t, player.Seek(player.Info().Last))
				require.NoError(t, m.client.Session().Peer().Compare(player.Replica()), "after %d ticks", wait)
			}
		})
	}
}

func TestAClientsRecordingHasTheBundlesThatItHadCached(t *testing.T) {
	m := newMatch(t, 1, link.Conditions{})
	transforms := ecs.StoreOf[ecs.Transform](m.world)
	for i := range 20 {
		transforms.Set(m.world.SpawnFrom(m.kinds[i]), ecs.Transform{Pos: ecs.Vec2{X: 1000, Y: float64(i % 4)}})
	}
	require.NoError(t, m.Converge())
	visit := func(x float64) {
		transforms.Set(m.client.Session().Entity(), ecs.Transform{Pos: ecs.Vec2{X: x}})
		require.NoError(t, m.Run(time.Second))
	}
	visit(1000)
	visit(0)

	var file bytes.Buffer
	recording, err := m.client.Record(&file)
	require.NoError(t, err)
	visit(1000)
	require.NoError(t, recording.Close(t.Context()))
	player, err := replay.Open(bytes.NewReader(file.Bytes()), duel.Register)
	require.NoError(t, err)
	require.NoError(t, player.Seek(player.Info().Last))
	require.NoError(t, m.client.Session().Peer().Compare(player.Replica()))
	require.Equal(t, 21, player.World().Len())
}
