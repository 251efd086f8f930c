// Package fov works out which cells of a square window can be seen from an area, and which can be walked to.
//
// Every answer errs on one side only: it may hold a cell too many, and never lacks one. A row of the window is
// one word, so a field of view takes a few microseconds and needs no cache.
package fov

import "math/bits"

// Side is the width and the height of a window, in cells.
const Side = 64

// A Bitmap is a set of the cells of a window. Bit x of row y stands for the cell (x, y).
type Bitmap [Side]uint64

// Has reports whether a cell is in the set. One outside the window never is.
func (b *Bitmap) Has(x, y int) bool { return b.Bit(x, y) != 0 }

// Bit is Has as 1 or 0.
func (b *Bitmap) Bit(x, y int) uint64 { return b.row(y) >> uint(x) & 1 }

// Add adds a cell of the window.
func (b *Bitmap) Add(x, y int) { b[y] |= 1 << uint(x) }

// Bounds is a rectangle of cells, with both corners included. That of an empty set has its minima above its maxima.
type Bounds struct{ MinX, MinY, MaxX, MaxY int }

// Bounds returns the smallest rectangle that holds the set.
func (b *Bitmap) Bounds() Bounds {
	first, last := b.rows()
	var columns uint64
	for y := first; y <= last; y++ {
		columns |= b[y]
	}
	return Bounds{bits.TrailingZeros64(columns), first, bits.Len64(columns) - 1, last}
}

// rows returns the first and the last row that hold a cell.
func (b *Bitmap) rows() (first, last int) {
	for first < Side && b[first] == 0 {
		first++
	}
	for last = Side - 1; last >= first && b[last] == 0; {
		last--
	}
	return first, last
}

// row returns a row, or nothing for one outside the window.
func (b *Bitmap) row(y int) uint64 {
	if uint(y) < Side {
		return b[y]
	}
	return 0
}

// Remove takes the cells of another set out of b.
func (b *Bitmap) Remove(other *Bitmap) {
	for y := range b {
		b[y] &^= other[y]
	}
}

// transpose swaps X and Y. It swaps the off-diagonal quarters of the whole, then of each quarter, and so on down.
func (b *Bitmap) transpose() {
	b.swapQuarters(32, 0x00000000FFFFFFFF)
	b.swapQuarters(16, 0x0000FFFF0000FFFF)
	b.swapQuarters(8, 0x00FF00FF00FF00FF)
	b.swapQuarters(4, 0x0F0F0F0F0F0F0F0F)
	b.swapQuarters(2, 0x3333333333333333)
	b.swapQuarters(1, 0x5555555555555555)
}

func (b *Bitmap) swapQuarters(size uint, lowColumns uint64) {
	for y := uint(0); y < Side; y = (y + size + 1) &^ size {
		low, high := &b[y%Side], &b[(y+size)%Side]
		differing := (*low>>size ^ *high) & lowColumns
		*low ^= differing << size
		*high ^= differing
	}
}

// widened returns a row with the cells on either side of its own added.
func widened(row uint64) uint64 { return row | row<<1 | row>>1 }

// Grow adds the eight neighbours of every cell.
func (b *Bitmap) Grow() {
	first, last := b.rows()
	var below uint64
	for y := max(first-1, 0); y <= min(last+1, Side-1); y++ {
		here := b[y]
		b[y], below = widened(below|here|b.row(y+1)), here
	}
}

// Step adds the cells that a path of length 1 can reach from a cell of the set. The path may end in a solid cell, but can't
// start in one, cross one, or squeeze between two that touch at a corner.
//
// Such a path spans at most two rows and two columns. So it ends in a neighbour, and reaches a diagonal one through another.
func (b *Bitmap) Step(solid *Bitmap) {
	first, last := b.rows()
	// These are the cells from which a path may start, in the row and in those beside it, and where it can get to along those.
	var below, here, alongBelow, alongHere uint64
	if first == 0 {
		here = b[0] &^ solid[0]
		alongHere = widened(here) &^ solid[0]
	}
	for y := max(first-1, 0); y <= min(last+1, Side-1); y++ {
		above := b.row(y+1) &^ solid.row(y+1)
		alongAbove := widened(above) &^ solid.row(y+1)
		b[y] |= widened(here|(below|above)&^solid[y]) | alongBelow | alongAbove
		below, here, alongBelow, alongHere = here, above, alongHere, alongAbove
	}
}
