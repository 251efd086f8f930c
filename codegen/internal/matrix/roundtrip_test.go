package matrix

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
)

const seeds = 150

func TestFullStatesAndDeltasRoundTrip(t *testing.T) {
	t.Run("scalars", scalars.roundTrips)
	t.Run("named", named.roundTrips)
	t.Run("collections", collections.roundTrips)
	t.Run("references", references.roundTrips)
	t.Run("recursive", recursive.roundTrips)
	t.Run("custom", custom.roundTrips)
}

// roundTrips changes a few fields on each tick and sends those whose bytes differ, as replication
// does. The states live through all the ticks, so stale memory in them would show.
func (c codec[T, S]) roundTrips(t *testing.T) {
	server := random[T](newFiller(seeds))
	var client T
	var sent, received S
	last := make([][]byte, c.fields())
	for seed := range uint64(seeds) {
		f := newFiller(seed)
		changed := make([]bool, c.fields())
		for i := range changed {
			field := reflect.ValueOf(server).Elem().Field(i)
			value := f.make(field.Type(), 1)
			if f.IntN(2) == 0 {
				changed[i] = !reflect.DeepEqual(field.Interface(), value.Interface())
				field.Set(value)
			}
		}

		c.get(server, &sent)
		fields := c.encode(t, &sent)
		for i, data := range fields {
			differs := !bytes.Equal(data, last[i])
			require.Equal(t, changed[i] || seed == 0, differs, "field %d, seed %d", i, seed)
			if differs {
				c.decode(t, &received, i, data)
			}
		}
		last = fields
		before := client
		c.handle(&client, &received)

		require.Equal(t, server, &client, "delta, seed %d", seed)
		require.Equal(t, fields, c.encode(t, &received), "encoded again, seed %d", seed)
		requireDisjoint(t, server, &sent, seed)
		requireDisjoint(t, &client, &received, seed)
		requireDisjoint(t, client, before, seed)

		var newcomer T
		c.send(t, server, &newcomer)
		require.Equal(t, server, &newcomer, "full state, seed %d", seed)
	}
}

func TestMsgpackDecodesTheSame(t *testing.T) {
	t.Run("scalars", scalars.agreesWithMsgpack)
	t.Run("collections", collections.agreesWithMsgpack)
}

func (c codec[T, S]) agreesWithMsgpack(t *testing.T) {
	for seed := range uint64(seeds) {
		server := random[T](newFiller(seed))
		var sent, received S
		c.get(server, &sent)
		for i, data := range c.encode(t, &sent) {
			field := reflect.ValueOf(&received).Elem().Field(i)
			require.NoError(t, msgpack.Unmarshal(data, field.Addr().Interface()), "field %d, seed %d", i, seed)
		}
		if s, ok := any(&received).(*ScalarsState); ok {
			s.Time = s.Time.UTC()
		}
		var client T
		c.handle(&client, &received)
		require.Equal(t, server, &client, "seed %d", seed)
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	t.Run("scalars", scalars.refusesPrefixes)
	t.Run("named", named.refusesPrefixes)
	t.Run("collections", collections.refusesPrefixes)
	t.Run("references", references.refusesPrefixes)
	t.Run("recursive", recursive.refusesPrefixes)
	t.Run("custom", custom.refusesPrefixes)
}

func (c codec[T, S]) refusesPrefixes(t *testing.T) {
	for seed := range uint64(4) {
		var state S
		var r wire.Reader
		c.get(random[T](newFiller(seed)), &state)
		for i, data := range c.encode(t, &state) {
			for n := range data {
				r.Reset(data[:n])
				c.read(&state, &r, i)
				require.ErrorIs(t, r.Err(), wire.ErrTruncated, "field %d cut at %d, seed %d", i, n, seed)
			}
		}
	}
}

func TestEntitiesAreMappedAtEveryDepth(t *testing.T) {
	t.Run("references", references.mapsEntities)
	t.Run("named", named.mapsEntities)
}

func (c codec[T, S]) mapsEntities(t *testing.T) {
	shift := func(by uint32) func(ecs.Entity) ecs.Entity {
		return func(e ecs.Entity) ecs.Entity {
			require.False(t, e.IsZero())
			return ecs.EntityAt(e.Index()+by, e.Generation())
		}
	}
	for seed := range uint64(seeds) {
		shifted := newFiller(seed)
		shifted.entity = shift(1010)
		var sent, received S
		c.get(random[T](newFiller(seed)), &sent)
		w, r := wire.Writer{MapEntity: shift(1000)}, wire.Reader{MapEntity: shift(10)}
		for i := range c.fields() {
			w.Reset()
			c.write(&sent, &w, i)
			r.Reset(w.Buf)
			c.read(&received, &r, i)
			require.NoError(t, r.Err())
		}
		var client T
		c.handle(&client, &received)
		require.Equal(t, random[T](shifted), &client, "seed %d", seed)
	}
}

func TestASteadyTickAllocatesNothing(t *testing.T) {
	t.Run("scalars", scalars.steady)
	t.Run("named", named.steady)
	t.Run("collections", collections.steady)
	t.Run("references", references.steady)
	t.Run("recursive", recursive.steady)
}

func (c codec[T, S]) steady(t *testing.T) {
	for seed := range uint64(10) {
		server := random[T](newFiller(seed))
		var sent, received S
		var w wire.Writer
		var r wire.Reader
		tick := func() {
			c.get(server, &sent)
			w.Reset()
			for i := range c.fields() {
				c.write(&sent, &w, i)
			}
			r.Reset(w.Buf)
			for i := range c.fields() {
				c.read(&received, &r, i)
			}
		}
		tick()
		assert.Zero(t, testing.AllocsPerRun(10, tick), "seed %d", seed)
		require.NoError(t, r.Err())
	}
}
