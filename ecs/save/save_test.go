package save_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
)

func randomWorld(t testing.TB, seed uint64, n int, p *ecs.Prototype) *ecs.World {
	random := rand.New(rand.NewPCG(seed, 0))
	w := newWorld(t)
	var all []ecs.Entity
	for range n {
		all = append(all, w.Spawn(), w.SpawnFrom(p))
	}
	pick := func() ecs.Entity { return all[random.IntN(len(all))] }
	for range 2 * n {
		e := pick()
		switch random.IntN(20) {
		case 0:
			w.Delete(e)
		case 1:
			ecs.StoreOf[Lamp](w).Remove(e)
		case 2:
			ecs.StoreOf[ecs.Transform](w).Remove(e)
		case 3:
			ecs.StoreOf[ecs.Grid](w).Set(e, ecs.Grid{})
		case 4, 5, 6, 7:
			ecs.StoreOf[Locker](w).Set(e, Locker{Keeper: pick()})
		case 8, 9, 10:
			ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{Pos: ecs.Vec2{X: random.Float64()}, Angle: random.Float64()})
		default:
			_ = w.SetParent(e, pick()) // a refusal just leaves e where it was
		}
	}
	return w
}

func TestRandomWorldsLoadBackEqual(t *testing.T) {
	p := lockerPrototype()
	for seed := range uint64(30) {
		from := randomWorld(t, seed, 100, p)
		data := saveWorld(t, from)
		to := newWorld(t)
		loaded := load(t, to, data, always(p))
		require.Equal(t, from.Len(), to.Len(), "seed %d", seed)
		require.Equal(t, data, saveWorld(t, to), "seed %d", seed)

		twin := map[ecs.Entity]ecs.Entity{}
		var pair func(old, loaded []ecs.Entity)
		pair = func(old, loaded []ecs.Entity) {
			require.Len(t, loaded, len(old), "seed %d", seed)
			for i, e := range old {
				twin[e] = loaded[i]
				pair(slices.Collect(from.Children(e)), slices.Collect(to.Children(loaded[i])))
			}
		}
		pair(slices.DeleteFunc(slices.Collect(from.Entities()), func(e ecs.Entity) bool { return !from.Parent(e).IsZero() }), loaded.Roots)
		for a, b := range twin {
			require.Equal(t, from.PrototypeOf(a), to.PrototypeOf(b), "seed %d", seed)
			require.Equal(t, ecs.StoreOf[ecs.Transform](from).Get(a), ecs.StoreOf[ecs.Transform](to).Get(b), "seed %d", seed)
			require.Equal(t, ecs.StoreOf[ecs.Grid](from).Has(a), ecs.StoreOf[ecs.Grid](to).Has(b), "seed %d", seed)
			require.Equal(t, ecs.StoreOf[Lamp](from).Get(a), ecs.StoreOf[Lamp](to).Get(b), "seed %d", seed)
			require.Equal(t, ecs.StoreOf[Sprite](from).Get(a), ecs.StoreOf[Sprite](to).Get(b), "seed %d", seed)
			if locker := ecs.StoreOf[Locker](from).Get(a); locker != nil {
				require.Equal(t, twin[locker.Keeper], ecs.StoreOf[Locker](to).Get(b).Keeper, "seed %d", seed)
			}
		}
	}
}

func TestSubtree(t *testing.T) {
	w := newWorld(t)
	room, player, bag, eaten := w.Spawn(), w.Spawn(), w.Spawn(), w.Spawn()
	require.NoError(t, errors.Join(w.SetParent(player, room), w.SetParent(bag, player), w.SetParent(eaten, bag)))
	samples := ecs.StoreOf[Sample](w)
	samples.Set(player, Sample{Owner: room, Friends: map[ecs.Entity][]ecs.Entity{
		bag: {player, room, eaten}, room: {bag}, eaten: nil, {}: {bag},
	}})
	w.QueueDelete(eaten)
	w.QueueDelete(player)
	data, err := save.Subtree(w, player)
	require.NoError(t, err)

	loaded := load(t, w, data, save.Options{})
	require.Len(t, loaded.Entities, 2)
	player2, bag2 := loaded.Entities[0], loaded.Entities[1]
	require.Equal(t, []ecs.Entity{player2}, loaded.Roots)
	require.Zero(t, w.Parent(player2))
	require.Equal(t, player2, w.Parent(bag2))
	require.Equal(t, &Sample{Friends: map[ecs.Entity][]ecs.Entity{bag2: {player2, {}, {}}, {}: {bag2}}}, samples.Get(player2))

	w.Flush()
	_, err = save.Subtree(w, player)
	require.ErrorIs(t, err, ecs.ErrNotAlive)
}

func TestWhatComesFromThePrototype(t *testing.T) {
	type Unnamed struct{ N int }
	from := newWorld(t)
	e := from.SpawnFrom(lockerPrototype())
	ecs.StoreOf[Locker](from).Set(e, Locker{Display: "busy", secret: 1})
	ecs.StoreOf[Sprite](from).Remove(e)
	ecs.StoreOf[Lamp](from).Remove(e)
	data := saveWorld(t, from)

	for _, withUnnamed := range []bool{false, true} {
		later := lockerPrototype()
		ecs.Provide(later, Sample{Text: "added since"})
		if withUnnamed {
			ecs.Provide(later, Unnamed{3})
		}
		w := newWorld(t)
		e := load(t, w, data, always(later)).Roots[0]
		require.Same(t, later, w.PrototypeOf(e))
		require.Equal(t, &Locker{Display: "idle", secret: 7}, ecs.StoreOf[Locker](w).Get(e))
		require.Equal(t, "added since", ecs.StoreOf[Sample](w).Get(e).Text)
		require.False(t, ecs.StoreOf[Lamp](w).Has(e))
		require.Equal(t, withUnnamed, ecs.StoreOf[Unnamed](w).Has(e))

		ecs.StoreOf[Sprite](w).Get(e).Layers[0] = "dented"
		require.Equal(t, []string{"steel"}, ecs.Provided[Sprite](later).Layers)
	}

	w := newWorld(t)
	e = load(t, w, data, save.Options{}).Roots[0]
	require.Equal(t, "Locker", w.PrototypeOf(e).Name())
	require.False(t, ecs.StoreOf[Sprite](w).Has(e))
}

func TestFieldsMayChange(t *testing.T) {
	type oldPart struct{ Kept, Gone int }
	type before struct {
		Name  string
		Count int8
		Pin   int
		Gone  map[string]int
		Parts []oldPart
	}
	type newPart struct{ Kept float32 }
	type after struct {
		Parts []newPart
		Added bool
		Code  uint16 `net:"name=Pin"`
		Count int64
		Name  *string
	}
	data := saveOf(t, before{Name: "a", Count: -3, Pin: 1234, Parts: []oldPart{{1, 2}, {3, 4}}})
	got, loaded, err := loadAs[after](t, data, save.Options{})
	require.NoError(t, err)
	require.Equal(t, &after{Parts: []newPart{{1}, {3}}, Code: 1234, Count: -3, Name: new("a")}, got)
	require.Equal(t, []save.Skipped{{Path: "C.Gone", Count: 1}, {Path: "C.Parts.Gone", Count: 2}}, loaded.Skipped)

	_, _, err = loadAs[after](t, data, save.Options{Strict: true})
	require.ErrorIs(t, err, save.ErrMismatch)
	require.ErrorContains(t, err, "C.Gone")

	require.Equal(t, []save.Skipped{{Path: "C", Count: 1}}, load(t, ecs.NewWorld(), data, save.Options{}).Skipped)
}

func TestFailedLoadLeavesTheWorldAlone(t *testing.T) {
	from := newWorld(t)
	from.SpawnFrom(lockerPrototype())
	register[struct{ V string }](t, from, "C").Set(from.Spawn(), struct{ V string }{"text"})
	data := saveWorld(t, from)

	w := newWorld(t)
	register[struct{ V int }](t, w, "C")
	w.Observe(ecs.Hooks{Spawned: func(ecs.Entity) { t.Error("an entity was spawned") }})
	_, err := save.Load(w, data, save.Options{})
	require.EqualError(t, err, `loading entity 2: C.V: save does not match this build: the saved value "text" does not fit int`)

	gone := errors.New("gone")
	_, err = save.Load(w, data, save.Options{Prototypes: func(string) (*ecs.Prototype, error) { return nil, gone }})
	require.ErrorIs(t, err, gone)
	_, err = save.Load(w, data, always(nil))
	require.ErrorContains(t, err, "there is no prototype Locker")
}

func TestHookMayDeleteWhatIsLoading(t *testing.T) {
	from := newWorld(t)
	parent, child := from.SpawnFrom(lockerPrototype()), from.Spawn()
	require.NoError(t, from.SetParent(child, parent))
	from.Spawn()

	w := newWorld(t)
	w.Observe(ecs.Hooks{Added: func(e ecs.Entity, c ecs.ComponentID) {
		if c == ecs.StoreOf[Lamp](w).ID() {
			w.Delete(e)
		}
	}})
	loaded := load(t, w, saveWorld(t, from), save.Options{})
	require.Equal(t, loaded.Roots[1:], slices.Collect(w.Entities()))
}

func BenchmarkStation(b *testing.B) {
	p := lockerPrototype()
	w := randomWorld(b, 1, 15000, p)
	data := saveWorld(b, w)
	b.Run("save", func(b *testing.B) {
		for b.Loop() {
			saveWorld(b, w)
		}
	})
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			load(b, newWorld(b), data, always(p))
		}
	})
}
