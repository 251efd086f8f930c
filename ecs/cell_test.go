package ecs_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

// payload is too large for the runtime to share its allocation with another.
type payload [4]int

func (p *payload) String() string { return strconv.Itoa(p[0]) }

// everyPointer has each kind of field that holds a pointer, among some that do not.
type everyPointer struct {
	flag     bool
	pointer  *payload
	small    uint16
	text     string
	slice    []int
	table    map[int]int
	channel  chan int
	function func() int
	empty    any
	stringer fmt.Stringer
	nested   [2]struct {
		tag   byte
		inner [2]*payload
	}
}

func newEveryPointer(n int) everyPointer {
	v := everyPointer{
		flag: true, pointer: &payload{n}, small: uint16(n), text: fmt.Sprintf("%32d", n), slice: []int{n, n, n},
		table: map[int]int{0: n}, channel: make(chan int, 1), function: func() int { return n },
		empty: &payload{n}, stringer: &payload{n},
	}
	v.channel <- n
	v.nested[1].inner[1] = &payload{n}
	return v
}

func (v *everyPointer) holds(n int) bool {
	sent := <-v.channel
	v.channel <- sent
	return v.flag && v.pointer[0] == n && v.small == uint16(n) && v.text == fmt.Sprintf("%32d", n) && v.slice[2] == n &&
		v.table[0] == n && sent == n && v.function() == n && v.empty.(*payload)[0] == n &&
		v.stringer.String() == strconv.Itoa(n) && v.nested[1].inner[1][0] == n
}

// churnValues shuffles a store that is large enough to be tidied, so that its
// values are moved in every way, and checks each through a store and a query.
func churnValues[T any](t *testing.T, create func(n int) T, holds func(v *T, n int) bool) {
	t.Run(reflect.TypeFor[T]().String(), func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 0))
		w := ecs.NewWorld()
		values, numbers := ecs.StoreOf[T](w), ecs.StoreOf[Health](w)
		entities := spawnMany(w, 4200)
		give := func(e ecs.Entity) {
			n := random.IntN(1 << 30)
			values.Set(e, create(n))
			numbers.Set(e, Health{n})
		}
		for _, i := range random.Perm(len(entities)) {
			give(entities[i])
		}
		for range 40 {
			for range 100 {
				e := entities[random.IntN(len(entities))]
				values.Remove(e)
				give(e)
			}
			w.EndTick()
		}
		runtime.GC()
		visited := 0
		for e, row := range ecs.NewQuery2[T, Health](w).All() {
			visited++
			aligned := reflect.ValueOf(row.A()).Pointer()%uintptr(reflect.TypeFor[T]().Align()) == 0
			if !aligned || row.MutA() != values.Get(e) || !holds(row.A(), row.B().Points) {
				require.FailNow(t, "a value was damaged", "entity %v", e)
			}
		}
		assert.Equal(t, len(entities), visited)
		assert.Len(t, entitiesOf(values.Changed()), len(entities))
	})
}

func churnComparable[T comparable](t *testing.T, create func(n int) T) {
	churnValues(t, create, func(v *T, n int) bool { return *v == create(n) })
}

func TestValuesOfAnySizeSurviveChurn(t *testing.T) {
	type padded struct {
		small byte
		large int64
		_     struct{}
	}
	churnComparable(t, func(int) struct{} { return struct{}{} })
	churnComparable(t, func(int) [0]*int { return [0]*int{} })
	churnComparable(t, func(n int) byte { return byte(n) })
	churnComparable(t, func(n int) [9]byte { return [9]byte{0: byte(n), 8: byte(n >> 8)} })
	churnComparable(t, func(n int) padded { return padded{small: byte(n), large: -int64(n)} })
	churnComparable(t, func(n int) [1001]uint16 { return [1001]uint16{0: uint16(n), 1000: uint16(n >> 8)} })
	churnValues(t, func(int) atomic.Int64 { return atomic.Int64{} }, func(v *atomic.Int64, _ int) bool { return v.Add(1) == 1 })
}

// collectMeanwhile keeps the garbage collector running until the test ends.
func collectMeanwhile(t *testing.T) {
	var collector sync.WaitGroup
	collector.Go(func() {
		for t.Context().Err() == nil {
			runtime.GC()
		}
	})
	t.Cleanup(collector.Wait)
}

func TestPointersSurviveChurnDuringCollections(t *testing.T) {
	collectMeanwhile(t)
	churnValues(t, newEveryPointer, (*everyPointer).holds)
	churnValues(t, func(n int) *payload { return &payload{n} }, func(v **payload, n int) bool { return (*v)[0] == n })
	churnValues(t, func(n int) fmt.Stringer { return &payload{n} }, func(v *fmt.Stringer, n int) bool {
		return (*v).String() == strconv.Itoa(n)
	})
}

func TestRemovedValuesAreLeftToTheCollector(t *testing.T) {
	w := ecs.NewWorld()
	store := ecs.StoreOf[*payload](w)
	entities := spawnMany(w, 5000)
	payloads := map[ecs.Entity]weak.Pointer[payload]{}
	for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(len(entities)) {
		payloads[entities[i]] = weak.Make(*store.Set(entities[i], new(payload)))
	}
	w.EndTick() // which swaps cells to put them in order
	for _, keepEvery := range []int{3, len(entities) + 1} {
		for i, e := range entities {
			if (i+1)%keepEvery != 0 {
				w.Delete(e)
			}
		}
		w.EndTick()
		runtime.GC()
		for e, p := range payloads {
			require.Equal(t, store.Has(e), p.Value() != nil, "whether the value of %v is still in memory", e)
		}
	}
	runtime.KeepAlive(w)
}

func TestAQueryFollowsAnIndexThatGrowsUnderIt(t *testing.T) {
	w := ecs.NewWorld()
	positions, velocities := ecs.StoreOf[Position](w), ecs.StoreOf[Velocity](w)
	entities := spawnMany(w, 3)
	for _, e := range entities {
		positions.Set(e, Position{})
		velocities.Set(e, Velocity{})
	}
	var visited []ecs.Entity
	for e := range ecs.NewQuery2[Position, Velocity](w).All() {
		visited = append(visited, e)
		for _, other := range spawnMany(w, 100) {
			velocities.Set(other, Velocity{})
		}
		velocities.Remove(entities[1])
	}
	assert.Equal(t, []ecs.Entity{entities[0], entities[2]}, visited)
}

func TestAnyStoreCanLeadAQuery(t *testing.T) {
	for lead := range kinds {
		w := ecs.NewWorld()
		r, g, b, o := ecs.StoreOf[red](w), ecs.StoreOf[green](w), ecs.StoreOf[blue](w), ecs.StoreOf[gold](w)
		removers := []func(ecs.Entity) bool{r.Remove, g.Remove, b.Remove, o.Remove}
		for i, e := range spawnMany(w, 3000) {
			r.Set(e, 0)
			g.Set(e, 0)
			b.Set(e, 0)
			o.Set(e, 0)
			if i%2 == 0 {
				removers[lead](e)
			}
		}
		w.EndTick()
		right := 0
		for e, row := range ecs.NewQuery4[red, green, blue, gold](w).All() {
			if row.A() == r.Get(e) && row.B() == g.Get(e) && row.C() == b.Get(e) && row.D() == o.Get(e) {
				right++
			}
		}
		assert.Equal(t, 1500, right, "with store %d as the smallest", lead)
	}
}

func TestComponentTypeTakesWhatATypeAssertionWould(t *testing.T) {
	w := ecs.NewWorld()
	e, p := w.Spawn(), ecs.NewPrototype("p")
	require.NoError(t, ecs.Register[fmt.Stringer](w, "Stringer", ecs.TypeOptions{}))
	require.NoError(t, ecs.Register[Health](w, "Health", ecs.TypeOptions{}))
	stringer, _ := w.ComponentType("Stringer")
	health, _ := w.ComponentType("Health")

	assert.False(t, stringer.Get(e).IsValid())
	require.True(t, stringer.Set(e, reflect.ValueOf(&payload{7})))
	assert.Equal(t, "7", (*ecs.StoreOf[fmt.Stringer](w).Get(e)).String())
	stringer.Provide(p, stringer.Get(e))
	assert.Equal(t, "7", (*ecs.Provided[fmt.Stringer](p)).String())

	assert.PanicsWithValue(t, "ecs: a value of type struct { Points int } was given for a component of type ecs_test.Health",
		func() { health.Set(e, reflect.ValueOf(struct{ Points int }{})) })
	assert.Panics(t, func() { health.Set(e, reflect.ValueOf(struct{ hidden Health }{}).Field(0)) })
	assert.False(t, ecs.StoreOf[Health](w).Has(e), "a refused value added a component")
}
