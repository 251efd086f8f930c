package replication_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/replication"
)

// tallied is a source with clients that see everything, and lose nothing.
type tallied struct {
	t      *testing.T
	world  *ecs.World
	source *replication.Source
	peers  map[*replication.Peer]*replication.Replica
}

func newTallied(t *testing.T, clients int) *tallied {
	schema, err := replication.NewSchema(testgame.Register)
	require.NoError(t, err)
	g := &tallied{t: t, world: ecs.NewWorld(), peers: map[*replication.Peer]*replication.Replica{}}
	g.source, err = replication.NewSource(g.world, schema, replication.SourceConfig{Workers: 2})
	require.NoError(t, err)
	for range clients {
		replica, err := replication.NewReplica(ecs.NewWorld(), schema)
		require.NoError(t, err)
		peer, err := g.source.Join(replication.PeerConfig{Send: func(_ int, packets [][]byte) {
			for _, packet := range packets {
				assert.NoError(t, replica.Apply(packet))
			}
		}})
		require.NoError(t, err)
		peer.View().SeeAll(true)
		g.peers[peer] = replica
	}
	return g
}

func (g *tallied) sent() (bytes uint64) {
	for peer := range g.peers {
		bytes += peer.Stats().Bytes
	}
	return bytes
}

// cost returns the components that a change spends bytes on, until the clients have it.
func (g *tallied) cost(change func()) map[string]uint64 {
	tally, before := g.source.NewTally(), g.sent()
	defer tally.Close()
	change()
	for range 10 {
		require.NoError(g.t, g.source.EndTick())
		for peer, replica := range g.peers {
			require.NoError(g.t, peer.Acknowledge(replica.AppendAck(nil)))
		}
	}
	spent, sum := maps.Collect(tally.Components()), tally.Framing()
	for _, bytes := range spent {
		sum += bytes
	}
	assert.Equal(g.t, g.sent()-before, sum)
	maps.DeleteFunc(spent, func(_ string, bytes uint64) bool { return bytes == 0 })
	return spent
}

func TestTallySortsBytesByComponent(t *testing.T) {
	const clients = 3
	g := newTallied(t, clients)
	bodies, transforms := ecs.StoreOf[testgame.Body](g.world), ecs.StoreOf[ecs.Transform](g.world)
	crate := ecs.NewPrototype("Crate")
	ecs.Provide(crate, testgame.Glowing{})
	e, other := g.world.SpawnFrom(crate), g.world.Spawn()

	// A presence is an id and a bool. A short string has one byte before its text.
	assert.Equal(t, map[string]uint64{"Transform": clients * 2, "Glowing": clients * 2, "Body": clients * (2 + 2 + 10)}, g.cost(func() {
		transforms.Set(e, ecs.Transform{})
		bodies.Set(other, testgame.Body{Name: strings.Repeat("a", 10), Secret: "sent to nobody"})
	}), "entering")
	assert.Equal(t, map[string]uint64{"Transform": clients * 4}, g.cost(func() { transforms.Mut(e).Pos.X = 0.25 }), "a step")
	assert.Equal(t, map[string]uint64{"Transform": clients * 6}, g.cost(func() { transforms.Mut(e).Angle = 1 }), "a turn")
	assert.Empty(t, g.cost(func() { g.world.Delete(other) }), "a deletion")

	spent := g.cost(func() {
		transforms.Mut(e).Pos.X = 1000
		bodies.Set(e, testgame.Body{Health: 7})
	})
	assert.Equal(t, map[string]uint64{"Transform": clients * (3 + 1 + 2), "Body": clients * 4}, spent, "a jump and a new component")
}

func TestTallyLooksInsidePiecesAndEdits(t *testing.T) {
	g := newTallied(t, 1)
	e, blobs := g.world.Spawn(), ecs.StoreOf[testgame.Blob](g.world)
	assert.Equal(t, map[string]uint64{"Blob": 2 + 4 + 20_000, "Orders": 2 + 4 + 3000}, g.cost(func() {
		blobs.Set(e, testgame.Blob{Data: make([]byte, 20_000)})
		ecs.StoreOf[testgame.Orders](g.world).Set(e, testgame.Orders{Text: strings.Repeat("x", 3000)})
	}))
	spent := g.cost(func() { blobs.Mut(e).Data[9000] = 1 })
	assert.Len(t, spent, 1)
	assert.InDelta(t, 20, spent["Blob"], 19)
}

func TestTallyLeavesOutRecordersAndStopsWhenClosed(t *testing.T) {
	g := newTallied(t, 1)
	_, err := g.source.Join(replication.PeerConfig{Lossless: true, Send: func(int, [][]byte) {}})
	require.NoError(t, err)
	closed := g.source.NewTally()
	closed.Close()
	assert.Equal(t, map[string]uint64{"Glowing": 2}, g.cost(func() {
		ecs.StoreOf[testgame.Glowing](g.world).Set(g.world.Spawn(), testgame.Glowing{})
	}))
	assert.Zero(t, closed.Framing())
}
