package ecs_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

type link struct{ Next *link }

type backpack struct {
	Slots   [1]map[string][]int
	Extra   any
	Ring    *link
	Made    time.Time
	Refill  *ecs.Prototype
	private []int
}

func TestSpawnFromCopiesDeeply(t *testing.T) {
	refill := ecs.NewPrototype("refill")
	build := func() backpack {
		ring := &link{}
		ring.Next = ring
		return backpack{[1]map[string][]int{{"a": {1}}}, []int{1}, ring, time.Unix(5, 0), refill, []int{1}}
	}
	p, original := ecs.NewPrototype("backpack"), build()
	ecs.Provide(p, original)
	w := ecs.NewWorld()
	e := w.SpawnFrom(p)
	got := ecs.StoreOf[backpack](w).Get(e)
	assert.Equal(t, build(), *got)
	assert.Same(t, got.Ring, got.Ring.Next)
	assert.Same(t, refill, got.Refill)
	assert.Same(t, time.Local, got.Made.Location())

	for _, b := range []*backpack{got, &original} {
		b.Slots[0]["a"][0], b.Extra.([]int)[0], b.Ring.Next, b.private[0] = 2, 2, nil, 2
	}
	assert.Equal(t, build(), *ecs.Provided[backpack](p))
	assert.Nil(t, ecs.Provided[Health](p))
	assert.Panics(t, func() { ecs.Provide(p, Health{}) })

	assert.Same(t, p, w.PrototypeOf(e))
	w.Delete(e)
	assert.Nil(t, w.PrototypeOf(w.Spawn()))
}

func TestLoadersWorkByName(t *testing.T) {
	w := ecs.NewWorld()
	require.NoError(t, ecs.Register[Health](w, "Health", ecs.TypeOptions{Save: true}))
	require.NoError(t, ecs.Register[Health](w, "Health", ecs.TypeOptions{}))
	require.ErrorIs(t, ecs.Register[Position](w, "Health", ecs.TypeOptions{}), ecs.ErrDuplicate)
	require.ErrorIs(t, ecs.Register[Health](w, "Life", ecs.TypeOptions{}), ecs.ErrDuplicate)
	var names []string
	for componentType := range w.ComponentTypes() {
		names = append(names, componentType.Name())
	}
	assert.Equal(t, []string{"Grid", "Health", "Map", "Paused", "Transform", "Transform3"}, names)

	health, ok := w.ComponentType("Health")
	require.True(t, ok)
	assert.True(t, health.Saved())
	e := w.Spawn()
	assert.False(t, health.Get(e).IsValid())
	require.True(t, health.Set(e, reflect.ValueOf(Health{3})))
	health.Get(e).Field(0).SetInt(4)
	ecs.StoreOf[Position](w).Set(e, Position{})
	assert.Equal(t, []*ecs.ComponentType{health}, slices.Collect(w.ComponentsOf(e)))
	assert.Panics(t, func() { health.Set(e, reflect.ValueOf(Position{})) })

	p, other := ecs.NewPrototype("mouse"), ecs.NewWorld()
	health.Provide(p, health.Get(e))
	assert.Equal(t, &Health{4}, ecs.StoreOf[Health](other).Get(other.SpawnFrom(p)))
}
