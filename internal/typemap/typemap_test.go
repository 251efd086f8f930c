package typemap_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/typemap"
)

func TestATypeAndItsValuesHaveOneKey(t *testing.T) {
	type count int
	assert.True(t, typemap.KeyOf(reflect.TypeFor[*count]()) == typemap.KeyOfValue((*count)(nil)))
	assert.True(t, typemap.KeyOf(reflect.TypeFor[count]()) == typemap.KeyOfValue(count(7)))
	assert.False(t, typemap.KeyOfValue(7) == typemap.KeyOfValue(count(7)))
}

func TestAMapKeepsItsValuesAsItGrows(t *testing.T) {
	const types = 1000
	key := func(i int) typemap.Key { return typemap.KeyOf(reflect.ArrayOf(i, reflect.TypeFor[byte]())) }
	var m typemap.Map[int]
	for i := range types {
		require.Zero(t, m.Get(key(i)))
		m.Add(key(i), i+1)
	}
	m.Grow(types)
	for i := range types {
		require.Equal(t, i+1, m.Get(key(i)))
	}
}
