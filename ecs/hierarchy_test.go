package ecs_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

func TestGridCarriesItsContentsForOneChange(t *testing.T) {
	w := ecs.NewWorld()
	transforms := ecs.StoreOf[ecs.Transform](w)
	ship := w.Spawn()
	crate := spawnUnder(t, w, ship)
	coin := spawnUnder(t, w, crate)
	transforms.Set(crate, ecs.Transform{Pos: ecs.Vec2{X: 2}, Angle: math.Pi / 2})
	transforms.Set(coin, ecs.Transform{Pos: ecs.Vec2{X: 1}})
	w.EndTick()

	transforms.Set(ship, ecs.Transform{Pos: ecs.Vec2{X: 10, Y: 20}, Angle: math.Pi / 2})
	assert.Equal(t, []ecs.Entity{ship}, entitiesOf(transforms.Changed()))
	at := w.WorldTransform(coin)
	assert.InDelta(t, 0, at.Pos.Sub(ecs.Vec2{X: 9, Y: 22}).Len(), 1e-12)
	assert.InDelta(t, math.Pi, at.Angle, 1e-12)

	require.NoError(t, w.SetParent(coin, ship))
	assert.Equal(t, ecs.Vec2{X: 1}, transforms.Get(coin).Pos)
	require.True(t, w.SetWorldTransform(coin, at))
	assert.InDelta(t, 0, transforms.Get(coin).Pos.Sub(ecs.Vec2{X: 2, Y: 1}).Len(), 1e-12)
}

func TestDepthCountsTheSubtreeThatMoves(t *testing.T) {
	w := ecs.NewWorld()
	chain := []ecs.Entity{w.Spawn()}
	for range ecs.MaxDepth {
		chain = append(chain, spawnUnder(t, w, chain[len(chain)-1]))
	}
	bag := w.Spawn()
	require.ErrorIs(t, w.SetParent(bag, chain[ecs.MaxDepth]), ecs.ErrTooDeep)
	assert.False(t, ecs.StoreOf[ecs.Transform](w).Has(bag), "a refusal changes nothing")
	spawnUnder(t, w, bag)
	require.ErrorIs(t, w.SetParent(bag, chain[ecs.MaxDepth-1]), ecs.ErrTooDeep)
	require.NoError(t, w.SetParent(bag, chain[ecs.MaxDepth-2]))
}

func TestChildrenSurvivesChangesToTheList(t *testing.T) {
	// Each subset of the children moves to the back while the second is visited.
	for subset := range 1 << 5 {
		w := ecs.NewWorld()
		parent := w.Spawn()
		var children, want, got []ecs.Entity
		for i := range 5 {
			children = append(children, spawnUnder(t, w, parent))
			if i <= 1 || subset>>i&1 == 0 {
				want = append(want, children[i])
			}
		}
		for child := range w.Children(parent) {
			got = append(got, child)
			for i := range children {
				if child == children[1] && subset>>i&1 == 1 {
					w.Delete(children[i])
					spawnUnder(t, w, parent)
				}
			}
		}
		assert.Equal(t, want, got, "subset %05b", subset)
	}
}

func TestOrderOfHooks(t *testing.T) {
	w := ecs.NewWorld()
	var log []string
	note := func(parts ...any) { log = append(log, fmt.Sprint(parts...)) }
	w.Observe(ecs.Hooks{
		Spawned:    func(e ecs.Entity) { note("spawned ", e) },
		Deleting:   func(e ecs.Entity) { note("deleting ", e, w.Parent(e)) },
		Added:      func(e ecs.Entity, _ ecs.ComponentID) { note("added ", e) },
		Removing:   func(e ecs.Entity, _ ecs.ComponentID) { note("removing ", e, ecs.StoreOf[ecs.Transform](w).Has(e)) },
		Reparented: func(e, from, to ecs.Entity) { note("reparented ", e, from, to) },
	})
	parent := w.Spawn()
	spawnUnder(t, w, parent)
	w.Delete(parent)
	assert.Equal(t, []string{
		"spawned 1v1", "spawned 2v1", "added 1v1", "added 2v1", "reparented 2v1 none 1v1",
		"deleting 2v1 1v1", "removing 2v1 true", "deleting 1v1 none", "removing 1v1 true",
	}, log)
}

func TestHooksMayUndoWhatCalledThem(t *testing.T) {
	w := ecs.NewWorld()
	healths := ecs.StoreOf[Health](w)
	parent := w.Spawn()
	child, sibling := spawnUnder(t, w, parent), spawnUnder(t, w, parent)
	healths.Set(child, Health{})
	var deleted []ecs.Entity
	removals := 0
	w.Observe(ecs.Hooks{
		Deleting: func(e ecs.Entity) {
			deleted = append(deleted, e)
			assert.False(t, w.Delete(e))
			assert.ErrorIs(t, w.SetParent(w.Reserve(), e), ecs.ErrNotAlive)
			w.Delete(parent)
		},
		Removing: func(e ecs.Entity, c ecs.ComponentID) {
			if c == healths.ID() {
				removals++
				assert.False(t, healths.Remove(e))
				w.Delete(e)
			} else {
				assert.Nil(t, healths.Set(e, Health{}))
			}
		},
	})
	assert.True(t, healths.Remove(child))
	assert.Equal(t, []ecs.Entity{child, sibling, parent}, deleted)
	assert.Equal(t, 1, removals)
	assert.Empty(t, slices.Collect(w.Entities()))
	assert.Zero(t, ecs.StoreOf[ecs.Transform](w).Len())
}

func TestDeletionCanBeRepeatedAfterAHookPanics(t *testing.T) {
	w := ecs.NewWorld()
	e := spawnUnder(t, w, w.Spawn())
	broken := true
	w.Observe(ecs.Hooks{Removing: func(ecs.Entity, ecs.ComponentID) {
		if broken {
			panic("boom")
		}
	}})
	require.Panics(t, func() { w.Delete(e) })
	broken = false
	assert.True(t, w.Delete(e))
}
