package ecs

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These check the shortcuts that keep an operation's cost down, each against the long way round.

func TestHeightBoundsRefuseJustWhatIsTooDeep(t *testing.T) {
	dice, w := rand.New(rand.NewPCG(1, 2)), NewWorld()
	var height func(Entity) int
	height = func(e Entity) (levels int) {
		for child := range w.Children(e) {
			levels = max(levels, 1+height(child))
		}
		return levels
	}
	all, refused := []Entity{w.Spawn()}, 0
	for range 3000 {
		// Chains grow at the newest entity, and are then moved about.
		e, parent := w.Spawn(), all[len(all)-1]
		if dice.IntN(4) == 0 {
			w.Delete(e)
			e, parent = all[dice.IntN(len(all))], all[dice.IntN(len(all))]
		} else {
			all = append(all, e)
		}
		tooDeep := w.depth(parent)+1+height(e) > MaxDepth
		switch err := w.SetParent(e, parent); {
		case tooDeep:
			require.Error(t, err)
			refused++
		case err != nil:
			require.ErrorIs(t, err, ErrCycle)
		}
	}
	assert.Greater(t, refused, 50)
}

func TestShallowSubtreeIsNotMeasured(t *testing.T) {
	w := NewWorld()
	ship, crate := w.Spawn(), w.Spawn()
	require.NoError(t, w.SetParent(crate, ship))
	require.NoError(t, w.SetParent(w.Spawn(), crate))
	*w.heights.At(ship.Index()) = 10 // measuring would make it 2
	require.NoError(t, w.SetParent(ship, w.Spawn()))
	assert.Equal(t, 10, w.heightBound(ship.Index()))
}

func TestSystemsAddedOneByOneAreOrderedAsIfAllAtOnce(t *testing.T) {
	names := func(systems []System) (list []string) {
		for _, s := range systems {
			list = append(list, s.Name)
		}
		return list
	}
	for seed := range uint64(100) {
		dice, w := rand.New(rand.NewPCG(seed, 0)), NewWorld()
		some := func() []string { return []string{strconv.Itoa(dice.IntN(12))}[:dice.IntN(3)/2] }
		var added []System
		for i := range 12 {
			s := System{Name: strconv.Itoa(i), Before: some(), After: some(), Run: func(*World) {}}
			want, cycle := orderSystems(append(slices.Clone(added), s))
			require.Equal(t, cycle, w.AddSystem(s), "seed %d", seed)
			if cycle == nil {
				added = append(added, s)
				require.Equal(t, names(want), names(w.schedule.ordered), "seed %d", seed)
			}
		}
	}
}

func TestTimersOfOneEntityStopInAnyOrder(t *testing.T) {
	w := NewWorld()
	e := w.Spawn()
	timers := make([]*Timer, 50)
	for i := range timers {
		timers[i] = w.StartTimer(TimerConfig{Entity: e, Run: func(*World) {}})
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(timers), func(i, j int) { timers[i], timers[j] = timers[j], timers[i] })
	for i, timer := range timers {
		require.True(t, timer.Stop())
		require.ElementsMatch(t, timers[i+1:], w.timers.byEntity[e])
	}
	assert.Empty(t, w.timers.byEntity)
}
