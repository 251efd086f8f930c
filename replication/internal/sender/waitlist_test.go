package sender

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

// The model is a plain list, scored in full each time. The ticks are those of a server that has run for years.
func TestWaitListYieldsTheHighestScore(t *testing.T) {
	dice, now := rand.New(rand.NewPCG(1, 2)), ecs.Tick(4e9)
	var list waitList
	var model []pendingSend
	for index := range uint32(5000) {
		now += ecs.Tick(dice.IntN(2))
		send := pendingSend{index: index, queued: now - ecs.Tick(dice.IntN(50)), priority: float32(1+3*dice.IntN(2)) / float32(1+dice.IntN(17))}
		list.add(send)
		model = append(model, send)

		bar, highest := dice.Float32()*500, float32(0)
		for _, s := range model {
			highest = max(highest, s.priority*float32(now-s.queued+1))
		}
		got, ok := list.takeAbove(bar, now)
		require.Equal(t, highest > bar, ok, "step %d", index)
		if ok {
			require.InDelta(t, highest, got.score, 0, "step %d", index)
			model = slices.DeleteFunc(model, func(s pendingSend) bool { return s.index == got.index })
		}
		require.Len(t, model, list.len)
	}
}
