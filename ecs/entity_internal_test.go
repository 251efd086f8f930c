package ecs

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIndexIsRetiredBeforeItsGenerationWraps(t *testing.T) {
	w := NewWorld()
	first := w.Spawn()
	w.Delete(first)
	w.records[first.Index()].generation = math.MaxUint32

	last := w.Spawn()
	assert.Equal(t, EntityAt(first.Index(), math.MaxUint32), last)
	w.Delete(last)
	assert.NotEqual(t, first.Index(), w.Spawn().Index())
	assert.False(t, w.Alive(first))
	assert.False(t, w.Alive(last))
}
