package ecs_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

func TestHandles(t *testing.T) {
	w := ecs.NewWorld()
	assert.Equal(t, ecs.Tick(1), w.Tick())
	old := w.Spawn()
	w.Delete(old)
	reused := w.Spawn()
	assert.Equal(t, "1v1", old.String())
	assert.Equal(t, "1v2", reused.String())
	assert.Equal(t, "none", ecs.Entity{}.String())
	assert.Equal(t, reused, ecs.EntityAt(reused.Index(), reused.Generation()))
}

func TestReservedHandleOutlivesItsEntity(t *testing.T) {
	w := ecs.NewWorld()
	healths := ecs.StoreOf[Health](w)
	e := w.Reserve()
	assert.Nil(t, healths.Set(e, Health{1}))

	w.Revive(e)
	healths.Set(e, Health{1})
	child := spawnUnder(t, w, e)
	w.Suspend(e)
	assert.NotEqual(t, e.Index(), w.Spawn().Index())

	w.Revive(e)
	w.Revive(child)
	assert.True(t, w.Alive(e))
	assert.False(t, w.Alive(child))
	assert.False(t, healths.Has(e))
}

func TestEachCursorSeesEveryChange(t *testing.T) {
	w := ecs.NewWorld()
	healths := ecs.StoreOf[Health](w)
	a, b := w.Spawn(), w.Spawn()
	healths.Set(a, Health{})
	healths.Set(b, Health{})
	healths.Dirty(a)
	assert.Equal(t, []ecs.Entity{a, b}, entitiesOf(healths.Changed()))

	var eager, lazy ecs.Cursor
	for range healths.Drain(&eager) {
		break
	}
	healths.Dirty(a)
	healths.Dirty(b)
	assert.Equal(t, []ecs.Entity{b, a}, entitiesOf(healths.Drain(&eager)))
	assert.Empty(t, entitiesOf(healths.Drain(&eager)))
	assert.Equal(t, []ecs.Entity{a, b, a}, entitiesOf(healths.Drain(&lazy)))
	healths.Dirty(b)
	assert.Equal(t, []ecs.Entity{b}, entitiesOf(healths.Drain(&eager)))

	w.EndTick()
	healths.Dirty(a)
	assert.Equal(t, []ecs.Entity{a}, entitiesOf(healths.Drain(&lazy)))
}

// churnedWorld shuffles a store that is large enough to be tidied, and checks
// after every tick that each component is still with its own entity.
func churnedWorld(t *testing.T, seed uint64) (*ecs.World, *ecs.Store[ecs.Entity]) {
	random := rand.New(rand.NewPCG(seed, 0))
	w := ecs.NewWorld()
	selves := ecs.StoreOf[ecs.Entity](w)
	entities := spawnMany(w, 6000)
	for _, i := range random.Perm(len(entities)) {
		selves.Set(entities[i], entities[i])
	}
	for range 60 {
		for range random.IntN(200) {
			i := random.IntN(len(entities))
			w.Delete(entities[i])
			entities[i] = w.Spawn()
			selves.Set(entities[i], entities[i])
		}
		w.EndTick()
		require.Len(t, entitiesOf(selves.All()), len(entities), "seed %d", seed)
		for _, e := range entities {
			if p := selves.Get(e); p == nil || *p != e {
				require.FailNow(t, "a component was lost", "seed %d, entity %v", seed, e)
			}
		}
	}
	return w, selves
}

func TestOrderIsDeterministic(t *testing.T) {
	_, first := churnedWorld(t, 1)
	_, second := churnedWorld(t, 1)
	assert.Equal(t, entitiesOf(first.All()), entitiesOf(second.All()))
}

func TestStoresDriftBackToEntityOrder(t *testing.T) {
	w, selves := churnedWorld(t, 2)
	for range 100 {
		w.EndTick()
	}
	order := entitiesOf(selves.All())
	sorted := slices.SortedFunc(slices.Values(order), func(a, b ecs.Entity) int { return cmp.Compare(a.Index(), b.Index()) })
	near := 0
	for i := range order {
		if distance := int(order[i].Index()) - int(sorted[i].Index()); max(distance, -distance) < 300 {
			near++
		}
	}
	assert.Greater(t, near, len(order)*3/4)
}

func TestSteadyTickAllocatesNothing(t *testing.T) {
	w := ecs.NewWorld()
	positions, velocities := ecs.StoreOf[Position](w), ecs.StoreOf[Velocity](w)
	ship := w.Spawn()
	entities := spawnMany(w, 5000)
	q := ecs.NewQuery2[Position, Velocity](w, ecs.Without[Health]())
	w.Observe(ecs.Hooks{Removing: func(ecs.Entity, ecs.ComponentID) {}})
	w.StartTimer(ecs.TimerConfig{Every: 1, Run: func(*ecs.World) {}})
	random := rand.New(rand.NewPCG(1, 0))
	var cursor ecs.Cursor
	var failure error
	visits := 0
	respawn := func(i int) {
		w.QueueDelete(entities[i])
		entities[i] = w.Spawn()
		positions.Set(entities[i], Position{})
		velocities.Set(entities[i], Velocity{1, 1})
		failure = cmp.Or(failure, w.SetParent(entities[i], ship))
	}
	for i := range entities {
		respawn(i)
	}
	require.NoError(t, w.AddSystem(ecs.System{Name: "all of it", Run: func(w *ecs.World) {
		for range 100 {
			respawn(random.IntN(len(entities)))
		}
		for _, row := range q.All() {
			row.MutA().X += row.B().X
		}
		for range positions.Drain(&cursor) {
			visits++
		}
		for range ecs.StoreOf[Position](w).Changed() {
			visits++
		}
		for range w.Children(ship) {
			visits++
		}
	}}))
	// AllocsPerRun rounds down, so count over many ticks, after as many to warm up.
	ticks := func() {
		for range 30 {
			failure = cmp.Or(failure, w.RunSystems(ecs.ServerSide))
			w.EndTick()
		}
	}
	// The count covers the whole process, so a stray allocation elsewhere must not decide it.
	allocations := min(testing.AllocsPerRun(1, ticks), testing.AllocsPerRun(1, ticks))
	require.NoError(t, failure)
	assert.Zero(t, allocations)
	assert.Greater(t, visits, 60*3*5000)
}

func TestManyGoroutinesMayRead(t *testing.T) {
	w := ecs.NewWorld()
	healths := ecs.StoreOf[Health](w)
	for _, e := range spawnMany(w, 500) {
		healths.Set(e, Health{1})
	}
	q := ecs.NewQuery1[Health](w)
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			total := 0
			for e, row := range q.All() {
				total += row.A().Points + healths.Get(e).Points
			}
			assert.Equal(t, 1000, total)
		})
	}
	readers.Wait()
}

func TestSingletonsArePerWorldAndType(t *testing.T) {
	w := ecs.NewWorld()
	ecs.Singleton[Health](w).Points = 7
	w.EndTick()
	assert.Equal(t, 7, ecs.Singleton[Health](w).Points)
	assert.Zero(t, *ecs.Singleton[Position](w))
	assert.Zero(t, *ecs.Singleton[Health](ecs.NewWorld()))
}

func TestEachMutDirtiesItsOwnComponent(t *testing.T) {
	w := ecs.NewWorld()
	e := w.Spawn()
	reds, greens, blues, golds := ecs.StoreOf[red](w), ecs.StoreOf[green](w), ecs.StoreOf[blue](w), ecs.StoreOf[gold](w)
	reds.Set(e, 0)
	greens.Set(e, 0)
	blues.Set(e, 0)
	golds.Set(e, 0)
	check := func(position int) {
		var want [4][]ecs.Entity
		want[position] = []ecs.Entity{e}
		assert.Equal(t, want, [4][]ecs.Entity{
			entitiesOf(reds.Changed()), entitiesOf(greens.Changed()), entitiesOf(blues.Changed()), entitiesOf(golds.Changed()),
		})
		w.EndTick()
	}
	w.EndTick()
	for position := range 4 {
		for _, row := range ecs.NewQuery4[red, green, blue, gold](w).All() {
			[]func(){func() { row.MutA() }, func() { row.MutB() }, func() { row.MutC() }, func() { row.MutD() }}[position]()
		}
		check(position)
	}
	for position := range 3 {
		for _, row := range ecs.NewQuery3[red, green, blue](w).All() {
			[]func(){func() { row.MutA() }, func() { row.MutB() }, func() { row.MutC() }}[position]()
		}
		check(position)
	}
}

func TestQueriesOverEmptyStores(t *testing.T) {
	w := ecs.NewWorld()
	e := w.Spawn()
	ecs.StoreOf[Position](w).Set(e, Position{})
	assert.Empty(t, entitiesOf(ecs.NewQuery2[Position, Velocity](w).All()))
	assert.Equal(t, []ecs.Entity{e}, entitiesOf(ecs.NewQuery2[Health, Position](w, ecs.Optional[Health]()).All()))
}

func TestQueryForPausedFindsThem(t *testing.T) {
	w := ecs.NewWorld()
	e := w.Spawn()
	ecs.StoreOf[ecs.Paused](w).Set(e, ecs.Paused{})
	assert.Equal(t, []ecs.Entity{e}, entitiesOf(ecs.NewQuery1[ecs.Paused](w).All()))
}

func TestMisbuiltQueriesPanic(t *testing.T) {
	w := ecs.NewWorld()
	assert.PanicsWithValue(t, "ecs: Optional[ecs_test.Health] names none of the query's components",
		func() { ecs.NewQuery1[Position](w, ecs.Optional[Health]()) })
	assert.PanicsWithValue(t, "ecs: a query needs a component that is not Optional",
		func() { ecs.NewQuery1[Position](w, ecs.Optional[Position]()) })
}

// BenchmarkMutThenChanged is the pattern of replication, at two sizes of world.
func BenchmarkMutThenChanged(b *testing.B) {
	for name, size := range map[string]int{"50k": 50_000, "1M": 1_000_000} {
		b.Run(name, func(b *testing.B) {
			w := ecs.NewWorld()
			transforms := ecs.StoreOf[ecs.Transform](w)
			entities := spawnMany(w, size)
			for _, e := range entities {
				transforms.Set(e, ecs.Transform{})
			}
			w.EndTick()
			rand.New(rand.NewPCG(1, 0)).Shuffle(size, func(i, j int) { entities[i], entities[j] = entities[j], entities[i] })
			for start := 0; b.Loop(); start = (start + 5000) % size {
				step(w, transforms, entities[start:start+5000])
			}
		})
	}
}

func step(w *ecs.World, transforms *ecs.Store[ecs.Transform], movers []ecs.Entity) {
	for _, e := range movers {
		transforms.Mut(e).Pos.X++
	}
	for _, transform := range transforms.Changed() {
		transform.Angle++
	}
	w.EndTick()
}
