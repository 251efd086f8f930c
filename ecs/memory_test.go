package ecs

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
)

func liveBytes() int64 {
	runtime.GC()
	runtime.GC() // what a sync.Pool holds outlasts one collection
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// worldBytes measures a world whose entities each have five of the registered
// types, drawn at random, which is the worst case for an index.
//
// It does what Register does, with one Go type standing in for them all.
func worldBytes(entities, types int) int64 {
	// Package reflect keeps every type that it makes, so they are made before the measurement.
	standIns := make([]reflect.Type, types)
	for i := range standIns {
		standIns[i] = reflect.ArrayOf(i, reflect.TypeFor[bool]())
	}
	defer runtime.KeepAlive(standIns)
	before := liveBytes()
	w := NewWorld()
	stores := make([]*Store[Vec2], types)
	for i := range stores {
		stores[i] = (*Store[Vec2])(address(w.storageOf(standIns[i])))
		stores[i].core.goType = reflect.TypeFor[Vec2]()
		w.catalogue.add(&stores[i].core, fmt.Sprint("Type", i), false)
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range entities {
		e := w.Spawn()
		for i := range 5 {
			j := i + random.IntN(types-i)
			stores[i], stores[j] = stores[j], stores[i]
			stores[i].Set(e, Vec2{})
		}
	}
	w.EndTick()
	defer runtime.KeepAlive(w)
	return liveBytes() - before
}

func TestMemoryHardlyGrowsWithTheNumberOfTypes(t *testing.T) {
	few, many := worldBytes(100_000, 10), worldBytes(100_000, 1000)
	t.Logf("10 types: %d bytes; 1,000 types: %d bytes", few, many)
	assert.Less(t, many, 2*few)
}

func TestSmallWorldsAreSmall(t *testing.T) {
	empty, client := worldBytes(0, 10), worldBytes(2000, 10)
	t.Logf("empty: %d bytes; 2,000 entities: %d bytes", empty, client)
	assert.Less(t, empty, int64(32<<10))
	assert.Less(t, client, int64(1<<20))
}

func TestAnUnusedTypeIsTiny(t *testing.T) {
	each := (worldBytes(0, 1010) - worldBytes(0, 10)) / 1000
	t.Logf("%d bytes for each registered type", each)
	assert.Less(t, each, int64(400))
}

func TestEndTickVisitsOnlyTheStoresThatChanged(t *testing.T) {
	w := NewWorld()
	busy := func() (ids []ComponentID) {
		for next := w.firstBusy; next != 0; next = w.stores[next-1].nextBusy {
			ids = append(ids, w.stores[next-1].id)
		}
		return ids
	}
	e, points, grids := w.Spawn(), StoreOf[Vec2](w), StoreOf[Grid](w)
	points.Set(e, Vec2{})
	grids.Set(e, Grid{})
	w.EndTick()
	assert.Empty(t, busy())

	points.Dirty(e)
	points.Remove(e)
	assert.Equal(t, []ComponentID{points.ID()}, busy())
	w.EndTick()
	w.Delete(e)
	assert.Equal(t, []ComponentID{grids.ID()}, busy())
}
