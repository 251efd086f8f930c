package ecs_test

import (
	"iter"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

type (
	Position struct{ X, Y float64 }
	Velocity struct{ X, Y float64 }
	Health   struct{ Points int }
)

func spawnMany(w *ecs.World, n int) []ecs.Entity {
	entities := make([]ecs.Entity, n)
	for i := range entities {
		entities[i] = w.Spawn()
	}
	return entities
}

func spawnUnder(t *testing.T, w *ecs.World, parent ecs.Entity) ecs.Entity {
	t.Helper()
	e := w.Spawn()
	require.NoError(t, w.SetParent(e, parent))
	return e
}

func entitiesOf[V any](seq iter.Seq2[ecs.Entity, V]) []ecs.Entity {
	var entities []ecs.Entity
	for e := range seq {
		entities = append(entities, e)
	}
	return entities
}
