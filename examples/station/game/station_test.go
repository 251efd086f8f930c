package game_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/ecs/save"
	"github.com/tickwire/tickwire/examples/station/game"
)

// describe lists every entity with its prototype, ancestry and components, without naming any handle.
func describe(w *ecs.World) []string {
	var lines []string
	var visit func(e ecs.Entity, path string)
	visit = func(e ecs.Entity, path string) {
		if p := w.PrototypeOf(e); p != nil {
			path += p.Name()
		}
		for component := range w.ComponentsOf(e) {
			if component.Saved() || w.PrototypeOf(e) != nil && provides(w.PrototypeOf(e), component) {
				path += fmt.Sprintf(" %s%+v", component.Name(), component.Get(e))
			}
		}
		lines = append(lines, path)
		for child := range w.Children(e) {
			visit(child, path+" / ")
		}
	}
	for e := range w.Entities() {
		if w.Parent(e).IsZero() {
			visit(e, "")
		}
	}
	slices.Sort(lines)
	return lines
}

func provides(p *ecs.Prototype, component *ecs.ComponentType) bool {
	for value := range p.Values() {
		if value.Type() == component.Type() {
			return true
		}
	}
	return false
}

func TestASavedStationLoadsBackEqual(t *testing.T) {
	for name, layout := range map[string]func(*testing.T) *prototype.Map{
		"generated": func(*testing.T) *prototype.Map { return game.GenerateMap(1) },
		"Box":       box,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, layout(t))
			client, player := r.join("saver")
			door := named(r.world, "Airlock")[0]
			ecs.StoreOf[ecs.Transform](r.world).Mut(player).Pos = position(r.world, door).Add(ecs.Vec2{X: 1})
			r.step(10)
			ask(r, client, game.Use{Target: client.Replica().Local(door)})
			require.True(t, ecs.StoreOf[game.Door](r.world).Get(door).Open)

			data, err := save.World(r.world)
			require.NoError(t, err)
			file := filepath.Join(t.TempDir(), "station.save")
			require.NoError(t, save.WriteFile(file, data))
			data, err = save.ReadFile(file)
			require.NoError(t, err)
			loaded := newRig(t, nil)
			require.NoError(t, loaded.station.LoadSave(data))

			want, got := describe(r.world), describe(loaded.world)
			require.Len(t, got, r.world.Len())
			for i := range want {
				require.Equal(t, want[i], got[i])
			}
			assert.False(t, loaded.world.Parent(loaded.station.SpawnPlayer("next")).IsZero(), "new players arrive on the loaded grid")
		})
	}
}

func TestBoxGetsItsMapGridsAndPrototypes(t *testing.T) {
	r := newRig(t, box(t))
	assert.Equal(t, 27713, r.world.Len()-ecs.StoreOf[game.Structure](r.world).Len())
	assert.Equal(t, 1, ecs.StoreOf[ecs.Map](r.world).Len())
	assert.Equal(t, 2, ecs.StoreOf[ecs.Grid](r.world).Len())
	assert.Greater(t, ecs.StoreOf[game.Bed](r.world).Len(), 30)
	assert.Greater(t, ecs.StoreOf[game.Door](r.world).Len(), 400)
}

func TestUnknownNamesGetTheNearestPrototype(t *testing.T) {
	r := newRig(t, nil)
	for name, glyph := range map[string]string{
		"WallReinforced": "#", "WallmountTelevision": "'", "ReinforcedWindow": "=", "WindowReinforcedDirectional": "'",
		"AirlockMaintLocked": "+", "AirlockExternalGlass": "X", "BlastDoorOpen": "'", "MedicalBed": "b", "BedsheetHOP": "[",
		"CableApcStack": "*", "CableApcExtension": ".", "APCBasic": "&", "TableWood": "n", "Structure": "'", "a/[b": "'",
	} {
		p, err := r.station.Prototype(name)
		require.NoError(t, err)
		assert.Equal(t, name, p.Name())
		assert.Equal(t, glyph, ecs.Provided[game.Appearance](p).Glyph, name)
	}
}

func TestTheGeneratedMapFollowsItsSeedAndIsAsLargeAsBox(t *testing.T) {
	assert.InEpsilon(t, 27713, len(game.GenerateMap(1).Rows), 0.01)
	assert.Equal(t, game.GenerateMap(1), game.GenerateMap(1))
	assert.NotEqual(t, game.GenerateMap(1).Rows, game.GenerateMap(2).Rows)
}

func TestPlayersSpawnClearOfWallsOnAnyMap(t *testing.T) {
	for _, m := range []*prototype.Map{drawn("###"), drawn(), {Rows: []prototype.Row{{UID: 1, Proto: "Wall"}}}} {
		r := newRig(t, m)
		client, player := r.join("first")
		for _, wall := range named(r.world, "Wall") {
			assert.GreaterOrEqual(t, position(r.world, wall).Sub(position(r.world, player)).Len(), 1.0)
		}
		assert.NoError(t, r.server.Session(client.ID()).Compare(client))
	}
}

func TestSevenMachinesChangeEachTickUnlessHeldStill(t *testing.T) {
	r := newRig(t, game.GenerateMap(1))
	changed := func() int {
		r.step(1)
		require.NoError(t, r.world.RunSystems(ecs.ServerSide))
		n := 0
		for range ecs.StoreOf[game.Machine](r.world).Changed() {
			n++
		}
		return n
	}
	assert.Equal(t, 7, changed())
	r.station.HoldStill(true)
	assert.Zero(t, changed())
}

func TestTheFirstPlayersAreGatheredAndTheRestSpreadOut(t *testing.T) {
	r := newRig(t, game.GenerateMapWithHangar(1))
	r.station.Gather()
	hangar, near := position(r.world, named(r.world, "Shuttle")[0]), 0
	for i := range 200 {
		if position(r.world, r.station.SpawnPlayer("crew")).Sub(hangar).Len() <= game.ViewRange {
			near++
		}
		if i == 39 {
			assert.Equal(t, 40, near)
		}
	}
	assert.Less(t, near, 100)
}
