// Package tilegame declares the types of a small game on tiles, for tests.
package tilegame

//go:generate go run ../../../../cmd/tickwire-gen

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
)

// The kinds of tile. Zero is empty.
const (
	Floor = iota + 1
	Wall
	Window
)

// A Tile is what a cell holds.
type Tile struct{ Kind, Variant uint8 }

// Terrain holds the tiles.
//
//tickwire:component save
type Terrain struct{ tiles.Chunk[Tile] }

// Walk is how far a player wants to go on each tick.
//
//tickwire:input
type Walk struct{ By ecs.Vec2 }

// Build asks to put a tile in a cell of the player's own map or grid.
//
//tickwire:command
type Build struct {
	Layer string
	Cell  tiles.Cell
	Tile  Tile
}
