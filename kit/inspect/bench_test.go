package inspect

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
)

// BenchmarkAnswer times what a request takes from a tick, in a world of 30,000 entities.
func BenchmarkAnswer(b *testing.B) {
	sim, err := simtest.New(simtest.Config{NoAudit: true})
	require.NoError(b, err)
	defer func() { require.NoError(b, sim.Server().Close("the benchmark is over")) }()
	world, floor := sim.Server().World(), ecs.NewPrototype("Floor")
	transforms := ecs.StoreOf[ecs.Transform](world)
	var all []ecs.Entity
	for i := range 30_000 {
		all = append(all, world.SpawnFrom(floor))
		transforms.Set(all[i], ecs.Transform{Pos: ecs.Vec2{X: float64(i % 200), Y: float64(i / 200)}})
	}
	require.NoError(b, sim.Step())
	w := newWatch(sim.Server(), nil)

	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			w.answer(question{})
			w.spell.profile.close()
			w.spell = nil
		}
	})
	b.Run("1000 moved", func(b *testing.B) {
		w.answer(question{})
		last := w.answer(question{})
		for b.Loop() {
			b.StopTimer()
			for _, e := range all[:1000] {
				transforms.Mut(e).Pos.X += 0.01
			}
			require.NoError(b, sim.Step())
			b.StartTimer()
			last = w.answer(question{spell: last.Spell, version: last.Version})
		}
		require.Len(b, last.Marks, 1000*markLen)
	})
}
