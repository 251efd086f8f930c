package save_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
)

func TestMixedTreesAreSavedExactly(t *testing.T) {
	for seed := range uint64(50) {
		r, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t)
		n, p := r.NormFloat64, ecs.NewPrototype("P")
		if seed%2 == 0 {
			ecs.Provide(p, ecs.Transform{Angle: 1})
		} else {
			ecs.Provide(p, ecs.Transform3{Rot: ecs.Quat{X: 1}})
		}
		var chain []ecs.Entity
		for i := range 8 {
			chain = append(chain, w.SpawnFrom(p))
			if i > 0 {
				require.NoError(t, w.SetParent(chain[i], chain[i-1]))
			}
		}
		flat, solid := ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[ecs.Transform3](w)
		for _, e := range chain {
			switch r.IntN(4) {
			case 0:
				flat.Set(e, ecs.Transform{Angle: n()})
			case 1:
				solid.Set(e, ecs.Transform3{Pos: ecs.Vec3{X: n(), Y: n(), Z: n()}, Rot: ecs.Quat{X: n(), Y: n(), Z: n(), W: n()}})
			case 2:
				solid.Set(e, ecs.Transform3{})
			default:
				flat.Remove(e)
				solid.Remove(e)
			}
		}

		data, other := saveWorld(t, w), newWorld(t)
		for i, e := range load(t, other, data, always(p)).Entities {
			require.Equal(t, flat.Get(chain[i]), ecs.StoreOf[ecs.Transform](other).Get(e), "seed %d", seed)
			require.Equal(t, solid.Get(chain[i]), ecs.StoreOf[ecs.Transform3](other).Get(e), "seed %d", seed)
		}
		require.Equal(t, data, saveWorld(t, other), "seed %d", seed)
	}
}

func TestASavedTransformOutlastsItsPrototypesChangeOfKind(t *testing.T) {
	before, after := ecs.NewPrototype("P"), ecs.NewPrototype("P")
	ecs.Provide(before, ecs.Transform{Angle: 1})
	ecs.Provide(after, ecs.Transform3{})
	w := newWorld(t)
	w.SpawnFrom(before)
	e := load(t, w, saveWorld(t, w), always(after)).Roots[0]
	assert.Equal(t, &ecs.Transform{Angle: 1}, ecs.StoreOf[ecs.Transform](w).Get(e))
	assert.False(t, ecs.StoreOf[ecs.Transform3](w).Has(e))
}

func TestAGamesOwnTransform3KeepsItsSaves(t *testing.T) {
	// This is what such a game wrote before the name was built in.
	old := frame(1, "\x91\x81\xaacomponents\x82\xa9Transform\x80\xaaTransform3\x81\xa5Watts\x07")
	_, err := save.Load(ecs.NewWorld(), old, save.Options{})
	require.ErrorIs(t, err, save.ErrMismatch)
	require.ErrorContains(t, err, "a Transform or a Transform3, and not both")

	w := ecs.NewWorld()
	own := register[Lamp](t, w, "Transform3")
	e := load(t, w, old, save.Options{Strict: true}).Roots[0]
	assert.Equal(t, &Lamp{Watts: 7}, own.Get(e))
	assert.True(t, ecs.StoreOf[ecs.Transform](w).Has(e))

	// The game moves to the built-in type, and later drops its own.
	high := ecs.Transform3{Pos: ecs.Vec3{Z: 7}}
	ecs.StoreOf[ecs.Transform3](w).Set(e, high)
	own.Remove(e)
	later := ecs.NewWorld()
	e = load(t, later, saveWorld(t, w), save.Options{Strict: true}).Roots[0]
	assert.Equal(t, &high, ecs.StoreOf[ecs.Transform3](later).Get(e))
}
