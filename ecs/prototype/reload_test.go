package prototype_test

import (
	"fmt"
	"log"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/replication"
)

func oneFile(text string) fstest.MapFS { return fstest.MapFS{"all.yml": {Data: []byte(text)}} }

func ExampleLibrary_Reload() {
	type Health struct{ Max, Current int }
	w := ecs.NewWorld()
	if err := ecs.Register[Health](w, "Health", ecs.TypeOptions{}); err != nil {
		log.Fatal(err)
	}
	files := fstest.MapFS{"doors.yml": {Data: []byte("- {id: Door, components: {Health: {max: 100, current: 100}}}")}}
	library, err := prototype.Load(w, files)
	if err != nil {
		log.Fatal(err)
	}
	door, _ := library.Lookup("Door")
	healths, dented := ecs.StoreOf[Health](w), w.SpawnFrom(door)
	healths.Mut(dented).Current = 40

	files["doors.yml"].Data = []byte("- {id: Door, components: {Health: {max: 250, current: 250}}}")
	fmt.Println(library.Reload(w, files))
	fmt.Println(*healths.Get(dented), *healths.Get(w.SpawnFrom(door)))
	// Output:
	// prototypes: 1 changed, 0 added, 0 missing; entities: 1 changed <nil>
	// {250 40} {250 250}
}

func TestReloadAddsPrototypesAndKeepsMissingOnes(t *testing.T) {
	w := ecs.NewWorld()
	library, err := prototype.Load(w, oneFile("[{id: A, abstract: true}, {id: Gone}, {id: Hidden}, {id: Same}]"))
	require.NoError(t, err)
	before := slices.Collect(library.All())

	reloaded, err := library.Reload(w, oneFile("[{id: A}, {id: Hidden, abstract: true}, {id: New}, {id: Same}]"))
	require.NoError(t, err)
	require.Equal(t, prototype.Reloaded{Added: []string{"A", "New"}, Missing: []string{"Gone", "Hidden"}}, reloaded)
	var names []string
	for p := range library.All() {
		names = append(names, p.Name())
	}
	require.Equal(t, []string{"A", "Gone", "Hidden", "New", "Same"}, names)

	reloaded, err = library.Reload(w, oneFile("[{id: Gone, components: {Grid: }}]"))
	require.NoError(t, err)
	require.Equal(t, []string{"Gone"}, reloaded.Changed)
	require.NotNil(t, ecs.Provided[ecs.Grid](before[0]))
}

func TestAReloadComparesValuesAndNotWhatTheMapWrote(t *testing.T) {
	w := newWorld(t)
	library, err := prototype.Load(w, oneFile("[{id: Door, components: {Health: {max: 100}}}, {id: Vault, parent: Door, components: {Health: {max: 100}}}]"))
	require.NoError(t, err)
	m, err := readMap("m.yml", `entities:
- {uid: 1, proto: Door, components: {Health: {max: 100}}}
- {uid: 2, proto: Door, components: {Health: {max: 101}}}
- {uid: 3, proto: Vault}`)
	require.NoError(t, err)
	entities, err := m.Spawn(w, library.Lookup)
	require.NoError(t, err)

	_, err = library.Reload(w, oneFile("[{id: Door, components: {Health: {max: 250}}}, {id: Vault, parent: Door, components: {Health: {max: 100}}}]"))
	require.NoError(t, err)
	maxOf := func(uid prototype.UID) int { return ecs.StoreOf[Health](w).Get(entities[uid]).Max }
	require.Equal(t, []int{250, 101, 100}, []int{maxOf(1), maxOf(2), maxOf(3)})

	entities, err = m.Spawn(w, library.Lookup)
	require.NoError(t, err)
	require.Equal(t, 100, maxOf(1), "the override counts again when the map is next spawned")
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// crowd returns a file of prototypes P0 and so on, which all inherit one health.
func crowd(prototypes, health int) fstest.MapFS {
	var text strings.Builder
	fmt.Fprintf(&text, "- {id: Base, abstract: true, components: {Transform: , Body: {name: thing, health: %d}, Bag: {items: [1, 2]}}}\n", health)
	for i := range prototypes {
		fmt.Fprintf(&text, "- {id: P%d, parent: Base}\n", i)
	}
	return oneFile(text.String())
}

func TestAThousandReloadsUseNothingUp(t *testing.T) {
	const reloads, prototypes = 1000, 70
	require.Greater(t, reloads*prototypes, replication.MaxPrototypes)
	sim, err := simtest.New(simtest.Config{NoAudit: true}, testgame.Register)
	require.NoError(t, err)
	_, err = sim.Join(tickwire.ClientConfig{})
	require.NoError(t, err)
	w := sim.Server().World()
	library, err := prototype.Load(w, crowd(prototypes, 0))
	require.NoError(t, err)

	var early int64
	var entities []ecs.Entity
	for n := 1; n <= reloads; n++ {
		for _, e := range entities {
			w.Delete(e)
		}
		entities = entities[:0]
		for p := range library.All() {
			entities = append(entities, w.SpawnFrom(p))
		}
		ecs.StoreOf[testgame.Body](w).Mut(entities[0]).Health = n // a change that the reload hides
		reloaded, err := library.Reload(w, crowd(prototypes, n))
		require.NoError(t, err)
		require.Equal(t, prototypes-1, reloaded.Entities)
		require.NoError(t, sim.Step()) // which fails if the server runs out of ids
		if n == reloads/4 {
			early = liveHeap()
		}
	}
	require.Less(t, liveHeap()-early, int64(64<<10))
	require.NoError(t, sim.Converge())
}

// BenchmarkRefresh has as many entities and prototypes as Space Station 14's Box, and changes all of them or one.
func BenchmarkRefresh(b *testing.B) {
	const entities, prototypes, inUse = 27_713, 7124, 1200
	for name, changed := range map[string]int{"all": prototypes, "one": 1} {
		b.Run(name, func(b *testing.B) {
			sim, err := simtest.New(simtest.Config{NoAudit: true}, testgame.Register)
			require.NoError(b, err)
			w := sim.Server().World()
			var libraries [3]*prototype.Library
			for i := range libraries {
				libraries[i], err = prototype.Load(w, crowd(prototypes, i))
				require.NoError(b, err)
			}
			all := slices.Collect(libraries[0].All())
			for i := range entities {
				w.SpawnFrom(all[i%inUse])
			}
			n := 0
			for b.Loop() {
				n++
				fresh := slices.Collect(libraries[1+n%2].All())
				copy(fresh[changed:], slices.Collect(libraries[1].All())[changed:])
				libraries[0].Update(slices.Values(fresh))
				require.NotZero(b, w.RefreshPrototypes())
			}
		})
	}
}
