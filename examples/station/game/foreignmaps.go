package game

import (
	"slices"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/robust"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/tiled"
)

// LoadRobustMap is [Station.LoadMap] for a map of Robust Toolbox, with its tiles.
func (s *Station) LoadRobustMap(m *robust.Map) error {
	spawned, err := robust.SpawnWithTiles(s.world, m, s.Prototype, tiles.Of[Terrain](s.world), func(t robust.Tile) (Floor, error) {
		return floorCalled(t.Name), nil
	})
	if err != nil {
		return err
	}
	// Space Station 14 has a component called Shuttle too, which it puts on every grid.
	for _, e := range spawned.Entities {
		if ecs.StoreOf[ecs.Grid](s.world).Has(e) {
			ecs.StoreOf[Shuttle](s.world).Remove(e)
		}
	}
	s.survey()
	return nil
}

// LoadTiledMap is [Station.LoadMap] for a map of the Tiled editor. All of its tiles are floors, and some are walls too.
func (s *Station) LoadTiledMap(m *tiled.Map) error {
	var walls []tiles.Cell
	spawned, err := tiled.SpawnWithTiles(s.world, m, s.Prototype, tiles.Of[Terrain](s.world), func(t tiled.Tile) (Floor, error) {
		if hasAnyOf(t.Class+" "+t.Layer, "wall", "collision") || t.Properties.Get("solid").Value == "true" || t.Properties.Get("collides").Value == "true" {
			walls = append(walls, t.Cell)
		}
		return floorCalled(t.Class + " " + t.Tileset), nil
	})
	if err != nil {
		return err
	}
	// The game expects everything to stand on a grid.
	ecs.StoreOf[ecs.Map](s.world).Remove(spawned.Root)
	ecs.StoreOf[ecs.Grid](s.world).Set(spawned.Root, ecs.Grid{})
	for _, cell := range walls {
		if err := tiles.Of[Structure](s.world).Layer(spawned.Root, mapWallLayer).Set(cell, OpaqueWall); err != nil {
			return err
		}
	}
	for _, object := range m.Objects {
		if shuttle := ecs.StoreOf[Shuttle](s.world).Mut(spawned.Entities[object.ID]); shuttle != nil {
			shuttle.Centre = object.Pos
		}
	}
	s.survey()
	return nil
}

// floorCalled picks the floor that looks most like a name from another game.
func floorCalled(name string) Floor {
	switch {
	case hasAnyOf(name, "plating", "lattice", "maint"):
		return Plating
	case hasAnyOf(name, "white", "freezer", "kitchen", "showroom", "snow"):
		return White
	case hasAnyOf(name, "dark", "reinforced", "circuit", "sewer"):
		return Dark
	case hasAnyOf(name, "wood", "bar", "carpet"):
		return Wood
	case hasAnyOf(name, "grass", "hydro", "outdoor"):
		return Grass
	case hasAnyOf(name, "sand", "asteroid", "desert", "beach", "dirt"):
		return Sand
	}
	return Steel
}

func hasAnyOf(name string, words ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
