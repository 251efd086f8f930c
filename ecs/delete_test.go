package ecs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

func TestAFlushInsideAFlushLosesNoDeletion(t *testing.T) {
	w := ecs.NewWorld()
	first, second, late := w.Spawn(), w.Spawn(), w.Spawn()
	w.Observe(ecs.Hooks{Deleting: func(e ecs.Entity) {
		if e == second {
			w.Flush()
			w.QueueDelete(late)
		}
	}})
	w.QueueDelete(first)
	w.QueueDelete(second)
	w.Flush()
	require.Zero(t, w.Len())
}
