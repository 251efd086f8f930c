package mapfile

import (
	"slices"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/robust"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/tiled"
)

// spawnRobust adds the entities and tiles of a map of Robust Toolbox to the world.
func spawnRobust(w *ecs.World, s *game.Station, m *robust.Map) error {
	spawned, err := robust.SpawnWithTiles(w, m, s.Prototype, tiles.Of[game.Terrain](w), func(t robust.Tile) (game.Floor, error) {
		return floorCalled(t.Name), nil
	})
	if err != nil {
		return err
	}
	// Space Station 14 has a component called Shuttle too, which it puts on every grid.
	for _, e := range spawned.Entities {
		if ecs.StoreOf[ecs.Grid](w).Has(e) {
			ecs.StoreOf[game.Shuttle](w).Remove(e)
		}
	}
	return nil
}

// spawnTiled adds the entities and tiles of a map of the Tiled editor to the world. All of its tiles are floors, and some are walls too.
func spawnTiled(w *ecs.World, s *game.Station, m *tiled.Map) error {
	var walls []tiles.Cell
	spawned, err := tiled.SpawnWithTiles(w, m, s.Prototype, tiles.Of[game.Terrain](w), func(t tiled.Tile) (game.Floor, error) {
		if hasAnyOf(t.Class+" "+t.Layer, "wall", "collision") || t.Properties.Get("solid").Value == "true" || t.Properties.Get("collides").Value == "true" {
			walls = append(walls, t.Cell)
		}
		return floorCalled(t.Class + " " + t.Tileset), nil
	})
	if err != nil {
		return err
	}
	// The game expects everything to stand on a grid.
	ecs.StoreOf[ecs.Map](w).Remove(spawned.Root)
	ecs.StoreOf[ecs.Grid](w).Set(spawned.Root, ecs.Grid{})
	for _, cell := range walls {
		if err := tiles.Of[game.Structure](w).Layer(spawned.Root, game.MapWallLayer).Set(cell, game.OpaqueWall); err != nil {
			return err
		}
	}
	for _, object := range m.Objects {
		if shuttle := ecs.StoreOf[game.Shuttle](w).Mut(spawned.Entities[object.ID]); shuttle != nil {
			shuttle.Centre = object.Pos
		}
	}
	return nil
}

// floorCalled picks the floor that looks most like a name from another game.
func floorCalled(name string) game.Floor {
	switch {
	case hasAnyOf(name, "plating", "lattice", "maint"):
		return game.Plating
	case hasAnyOf(name, "white", "freezer", "kitchen", "showroom", "snow"):
		return game.White
	case hasAnyOf(name, "dark", "reinforced", "circuit", "sewer"):
		return game.Dark
	case hasAnyOf(name, "wood", "bar", "carpet"):
		return game.Wood
	case hasAnyOf(name, "grass", "hydro", "outdoor"):
		return game.Grass
	case hasAnyOf(name, "sand", "asteroid", "desert", "beach", "dirt"):
		return game.Sand
	}
	return game.Steel
}

func hasAnyOf(name string, words ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
