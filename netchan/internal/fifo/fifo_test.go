package fifo_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan/internal/fifo"
)

func TestAQueueAgreesWithASlice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var queue fifo.Queue[int]
	var model []int
	for i := range 10_000 {
		items := slices.Repeat([]int{i}, random.IntN(5))
		queue.Push(items...)
		model = append(model, items...)
		n := random.IntN(min(len(model), 5) + 1)
		queue.Drop(n)
		queue.Release(4)
		model = model[n:]
		require.True(t, slices.Equal(model, queue.Items()), "step %d", i)
	}
}

func TestASteadyLengthAllocatesNothing(t *testing.T) {
	var queue fifo.Queue[int]
	queue.Push(1, 2, 3, 4, 5)
	require.Zero(t, testing.AllocsPerRun(1, func() {
		for range 1000 {
			queue.Push(0)
			queue.Drop(1)
		}
	}))
}
