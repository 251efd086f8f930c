package game

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
)

// A Floor is a tile to stand on. It is only for looks.
type Floor uint8

// The floors. Zero is open space.
const (
	Plating Floor = iota + 1
	Steel
	White
	Dark
	Wood
	Grass
	Sand
)

// Terrain holds the floors, in as many layers as the map has.
//
//tickwire:component save
type Terrain struct{ tiles.Chunk[Floor] }

// floorLayer is the layer of [Terrain] on a map that has no tiles of its own.
const floorLayer = "floor"

// A Wall is a tile that nobody can walk into.
type Wall uint8

// The walls. Zero is none.
const (
	ClearWall Wall = iota + 1
	OpaqueWall
)

// Structure holds the walls: in one layer those under [Solid] entities, and in another those that a map has as tiles.
//
//tickwire:component save
type Structure struct{ tiles.Chunk[Wall] }

// The layers of [Structure]. A name is sent with each chunk, so the usual one has none.
const (
	solidsLayer = ""
	// MapWallLayer holds the walls that a map gives as tiles.
	MapWallLayer = "map"
)

// A tile is a cell of a grid.
type tile struct {
	grid ecs.Entity
	tiles.Cell
}

func tileAt(grid ecs.Entity, pos ecs.Vec2) tile { return tile{grid, tiles.CellAt(pos)} }

func tileOf(w *ecs.World, e ecs.Entity) tile { return tileAt(w.Parent(e), positionOf(w, e)) }

// LayFloor is for a map that has no tiles. It puts a floor under and around whatever stands on a grid.
func (s *Station) LayFloor() error {
	terrain, solids := tiles.Of[Terrain](s.world), ecs.StoreOf[Solid](s.world)
	for _, e := range entitiesWith[Appearance](s.world) {
		at, around := tileOf(s.world, e), 1
		if !ecs.StoreOf[ecs.Grid](s.world).Has(at.grid) {
			continue
		}
		if solids.Has(e) {
			around = 0 // so that the floor ends at the hull
		}
		for y := at.Y - around; y <= at.Y+around; y++ {
			for x := at.X - around; x <= at.X+around; x++ {
				if err := terrain.Layer(at.grid, floorLayer).Set(tiles.Cell{X: x, Y: y}, Steel); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// freeFloors lists the tiles that have a floor and no wall.
func (s *Station) freeFloors() (free []tile) {
	for layer := range tiles.Of[Terrain](s.world).Layers() {
		for cell := range layer.All() {
			if !IsWall(s.world, layer.Parent(), cell.Centre()) {
				free = append(free, tile{layer.Parent(), cell})
			}
		}
	}
	return free
}

// CountTiles returns how many tiles of [Terrain] a world has, over all layers.
func CountTiles(w *ecs.World) (count int) {
	for layer := range tiles.Of[Terrain](w).Layers() {
		for range layer.All() {
			count++
		}
	}
	return count
}
