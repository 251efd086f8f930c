package schema

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func valuesOf(value []byte) *Values {
	var v Values
	v.Set(Entry{ID: 1}, value)
	return &v
}

func TestOnlyEqualPrototypesAreShared(t *testing.T) {
	s, err := New(Types{PositionStep: DefaultPositionStep})
	require.NoError(t, err)
	receive := func(id uint32, name, value string, components ...*Component) *Prototype {
		return s.ReceivedPrototype(id, []byte(name), valuesOf([]byte(value)), components)
	}
	first := receive(1, "wall", "a")
	assert.Same(t, first, receive(1, "wall", "a"))
	assert.NotSame(t, receive(1, "wall", "a"), receive(2, "wall", "a"))
	assert.NotSame(t, receive(1, "wall", "a"), receive(1, "door", "a"))
	assert.NotSame(t, receive(1, "wall", "a"), receive(1, "wall", "a", &Component{}))
	assert.NotSame(t, receive(1, "wall", "a"), receive(1, "wall", "b"))
	assert.Equal(t, []byte("a"), first.Values.At(0), "a client keeps what its own server sent")
}

func TestSharedPrototypesAreBounded(t *testing.T) {
	s, err := New(Types{PositionStep: DefaultPositionStep})
	require.NoError(t, err)
	half := valuesOf(make([]byte, maxSharedPrototypeBytes/2))
	receive := func(id uint32) *Prototype { return s.ReceivedPrototype(id, []byte("large"), half, nil) }
	kept, own := receive(1), receive(2)
	assert.Same(t, kept, receive(1))
	assert.NotSame(t, own, receive(2))
	assert.Equal(t, half.Size(), own.Values.Size())
}
