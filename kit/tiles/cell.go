package tiles

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

// MaxCoordinate bounds the X and Y of a cell that holds a tile, either side of zero.
const MaxCoordinate = pvs.MaxCoordinate - chunkSide

// A Cell is the place of one tile: the unit square from (X, Y) up to, but not including, (X+1, Y+1).
type Cell struct{ X, Y int }

// CellAt returns the cell that holds a position.
func CellAt(pos ecs.Vec2) Cell { return Cell{floor(pos.X), floor(pos.Y)} }

// floor rounds down. What is too large for a tile, or is not a number, gives a coordinate that no tile has.
func floor(x float64) int {
	const beyond = pvs.MaxCoordinate
	switch {
	case x < -beyond:
		return -beyond
	case x < beyond:
		return int(math.Floor(x))
	}
	return beyond
}

// Centre returns the position in the middle of the cell.
func (c Cell) Centre() ecs.Vec2 { return ecs.Vec2{X: float64(c.X) + 0.5, Y: float64(c.Y) + 0.5} }

func (c Cell) inRange() bool {
	return min(c.X, c.Y) >= -MaxCoordinate && max(c.X, c.Y) <= MaxCoordinate
}

func (c Cell) within(lo, hi Cell) bool {
	return c.X >= lo.X && c.X <= hi.X && c.Y >= lo.Y && c.Y <= hi.Y
}

// corner returns the lowest cell of the chunk that holds c.
func (c Cell) corner() Cell { return Cell{c.X &^ (chunkSide - 1), c.Y &^ (chunkSide - 1)} }

// bit returns the bit that stands for c in a mask of its chunk. The bits go along X first.
func (c Cell) bit() uint64 { return 1 << (c.Y&(chunkSide-1)*chunkSide + c.X&(chunkSide-1)) }

// cellOfBit returns the cell that bit n stands for, in the chunk whose corner is c.
func (c Cell) cellOfBit(n int) Cell { return Cell{c.X + n%chunkSide, c.Y + n/chunkSide} }

// maskOf returns the bits of the cells from lo to hi, in the chunk whose corner is c. The two must overlap.
func (c Cell) maskOf(lo, hi Cell) uint64 {
	const everyRow = 0x0101010101010101
	left, right := max(lo.X-c.X, 0), min(hi.X-c.X, chunkSide-1)
	bottom, top := max(lo.Y-c.Y, 0), min(hi.Y-c.Y, chunkSide-1)
	columns := (uint64(2)<<right - 1<<left) * everyRow
	return columns & (math.MaxUint64 << (bottom * chunkSide)) & (math.MaxUint64 >> ((chunkSide - 1 - top) * chunkSide))
}
