package tiles

import (
	"math/bits"
	"slices"
)

// chunkSide is that of a PVS chunk by default, so that a view holds the tiles under the entities that it sees.
const chunkSide = 8

// A Chunk holds the tiles of one layer in a square of 8 by 8 cells. A game embeds it in a component of its own.
//
// The fields are exported for the generator, for saves and for clients in other languages. Use a [Layer] to read and write them.
type Chunk[T comparable] struct {
	Layer string `net:"sync,max=128"`
	// Corner is the chunk's lowest cell. Its X and Y are multiples of 8.
	Corner Cell `net:"sync"`
	// Filled has bit 8y+x set if the cell at Corner plus (x, y) holds a tile.
	Filled uint64 `net:"sync"`
	// Tiles has a tile for each of those bits, from the lowest.
	Tiles []T `net:"sync,max=64"`
}

// A game's component inherits these two, by which [Of] learns its type of tile and reaches its chunk.
func (Chunk[T]) empty() (tile T)     { return tile }
func (c *Chunk[T]) chunk() *Chunk[T] { return c } //nolint:unused // Of calls it through a type parameter

// rank returns the place in Tiles of the tile that a bit stands for.
func (c *Chunk[T]) rank(bit uint64) int { return bits.OnesCount64(c.Filled & (bit - 1)) }

// get returns the tile that a bit stands for. A chunk from a file or a peer may have fewer tiles than bits.
func (c *Chunk[T]) get(bit uint64) (tile T) {
	if i := c.rank(bit); c.Filled&bit != 0 && i < len(c.Tiles) {
		return c.Tiles[i]
	}
	return tile
}

// set replaces a tile with one that differs from it.
func (c *Chunk[T]) set(bit uint64, tile T) {
	var empty T
	for len(c.Tiles) < bits.OnesCount64(c.Filled) {
		c.Tiles = append(c.Tiles, empty)
	}
	c.Tiles = c.Tiles[:bits.OnesCount64(c.Filled)]

	switch i := c.rank(bit); {
	case tile == empty:
		c.Filled, c.Tiles = c.Filled&^bit, slices.Delete(c.Tiles, i, i+1)
	case c.Filled&bit == 0:
		c.Filled, c.Tiles = c.Filled|bit, slices.Insert(c.Tiles, i, tile)
	default:
		c.Tiles[i] = tile
	}
}

// mask returns the bits of the tiles that are not empty, and for which keep is true.
func (c *Chunk[T]) mask(keep func(layer string, tile T) bool) (mask uint64) {
	var empty T
	left := c.Filled
	for _, tile := range c.Tiles {
		bit := left & -left
		left &^= bit
		if tile != empty && keep(c.Layer, tile) {
			mask |= bit
		}
	}
	return mask
}
