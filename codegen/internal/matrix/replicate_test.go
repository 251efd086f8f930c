package matrix

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication"
)

// pair is a server and a client, joined in memory by the generated Register.
type pair struct {
	server, client *ecs.World
	source         *replication.Source
	replica        *replication.Replica
	applied        error
}

func newPair(t *testing.T) *pair {
	schema, err := replication.NewSchema(Register)
	require.NoError(t, err)
	p := &pair{server: ecs.NewWorld(), client: ecs.NewWorld()}
	p.source, err = replication.NewSource(p.server, schema, replication.SourceConfig{Workers: 1})
	require.NoError(t, err)
	p.replica, err = replication.NewReplica(p.client, schema)
	require.NoError(t, err)
	_, err = p.source.Join(replication.PeerConfig{Lossless: true, Send: func(_ int, packets [][]byte) {
		for _, packet := range packets {
			if err := p.replica.Apply(packet); err != nil {
				p.applied = err
			}
		}
	}})
	require.NoError(t, err)
	return p
}

func (p *pair) tick(t *testing.T) {
	require.NoError(t, p.source.EndTick())
	require.NoError(t, p.applied)
	p.client.EndTick()
}

func TestReplicationCarriesStatesAndDeltas(t *testing.T) {
	t.Run("scalars", replicates[Scalars])
	t.Run("collections", replicates[Collections])
	t.Run("recursive", replicates[Recursive])
	t.Run("custom", replicates[Custom])
}

func replicates[T any](t *testing.T) {
	p := newPair(t)
	e := p.server.Spawn()
	store := ecs.StoreOf[T](p.server)
	store.Set(e, *seeded[T](seeds))
	for seed := range uint64(seeds) {
		p.tick(t)
		require.Equal(t, store.Get(e), ecs.StoreOf[T](p.client).Get(p.replica.Local(e)), "seed %d", seed)

		f := newFiller(seed)
		component := reflect.ValueOf(store.Mut(e)).Elem()
		field := component.Field(f.IntN(component.NumField()))
		field.Set(f.make(field.Type(), 1))
	}
}

func TestDirectivesDecideWhatAnOnlookerIsSent(t *testing.T) {
	p := newPair(t)
	e := p.server.Spawn()
	ecs.StoreOf[Marker](p.server).Set(e, Marker{})
	ecs.StoreOf[Tracked](p.server).Set(e, Tracked{})
	ecs.StoreOf[Present](p.server).Set(e, Present{})
	ecs.StoreOf[Brain](p.server).Set(e, Brain{})
	ecs.StoreOf[Options](p.server).Set(e, Options{Secret: 1234, Charge: 0.5})
	p.tick(t)

	local := p.replica.Local(e)
	assert.True(t, ecs.StoreOf[Marker](p.client).Has(local))
	assert.False(t, ecs.StoreOf[Tracked](p.client).Has(local))
	assert.False(t, ecs.StoreOf[Present](p.client).Has(local))
	assert.False(t, ecs.StoreOf[Brain](p.client).Has(local))
	received := ecs.StoreOf[Options](p.client).Get(local)
	require.NotNil(t, received)
	assert.Equal(t, float32(0.5), received.Charge)
	assert.Zero(t, received.Secret)
}
