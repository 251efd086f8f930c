package fov

import "math/bits"

// Light is swept across the window a row at a time, once for each of 32 narrow ranges of direction.
//
// Take the lines that go up, and to the right by between k/4 and (k+1)/4 of a cell for each row. The sweep holds, for the border
// between two rows, the quarters of cells at which such a line from an eye may cross it. A line that crosses at quarter q
// crosses the next border at quarter q+k or q+k+1, and in between touches only the cells of those two quarters. So moving
// every lit quarter both ways, unless one of those cells is opaque, loses no line. The other octants are mirror images.
//
// The sweep forgets which line lit a quarter. So it also lights what a path can reach that keeps changing between
// the two slopes. Those are at most 14.04° apart, and that is the most by which light bends round a corner.

// quarters is how many parts a cell's width is divided into, and so how many ranges of direction an octant has.
const quarters = 4

// Visible returns the cells that a straight line from any point of an eye's cell can enter, before it has touched an opaque one.
// The eyes' own cells count as clear. A line is not followed past the outermost cells of the window.
func Visible(eyes, opaque *Bitmap) (seen Bitmap) {
	var transparent Bitmap
	for y := range transparent {
		transparent[y] = ^opaque[y] | eyes[y]
	}
	// The lines that are nearer to the X axis are swept on the transposed window.
	turnedEyes, turnedTransparent := *eyes, transparent
	turnedEyes.transpose()
	turnedTransparent.transpose()
	sweepOctants(&seen, &turnedEyes, &turnedTransparent)
	seen.transpose()
	sweepOctants(&seen, eyes, &transparent)
	return seen
}

// sweepOctants adds to seen what is lit by the lines that are nearer to the Y axis.
func sweepOctants(seen, eyes, transparent *Bitmap) {
	first, last := eyes.rows()
	if first > last {
		return
	}
	for slope := range quarters {
		for _, dx := range [...]int{1, -1} {
			sweep(seen, eyes, transparent, first, last, dx, 1, slope)
			sweep(seen, eyes, transparent, last, first, dx, -1, slope)
		}
	}
}

// sweep follows one range of directions, from the first row that has an eye until it is past the last and all is dark.
// The lines go dy along Y for each row, and between slope and slope+1 quarters of dx along X.
func sweep(seen, eyes, transparent *Bitmap, first, last, dx, dy, slope int) {
	// A cell's neighbour is found by rotating its row, so nothing may cross into the column that the rotation wraps round to.
	wrapped := uint64(1)
	if dx < 0 {
		wrapped = 1 << (Side - 1)
	}
	var q0, q1, q2, q3 uint64 // the cells that are lit in each quarter, in the order in which the lines pass them
	for y := first; uint(y) < Side; y += dy {
		// A line may start anywhere in an eye's cell, so that lights all its quarters on both of its borders.
		eye, open := eyes[y], transparent[y]
		q0, q1, q2, q3 = q0&open|eye, q1&open|eye, q2&open|eye, q3&open|eye
		entered := q0 | q1 | q2 | q3
		if entered == 0 && (y-last)*dy > 0 {
			return
		}
		open &^= wrapped
		next := func(cells uint64) uint64 { return bits.RotateLeft64(cells, dx) & open }
		switch slope {
		case 0:
			q0, q1, q2, q3 = next(q3)|q0, q0|q1, q1|q2, q2|q3
		case 1:
			q0, q1, q2, q3 = next(q2|q3), next(q3)|q0, q0|q1, q1|q2
		case 2:
			q0, q1, q2, q3 = next(q1|q2), next(q2|q3), next(q3)|q0, q0|q1
		default:
			q0, q1, q2, q3 = next(q0|q1), next(q1|q2), next(q2|q3), next(q3)|q0
		}
		q0, q1, q2, q3 = q0|eye, q1|eye, q2|eye, q3|eye
		seen[y] |= entered | q0 | q1 | q2 | q3
	}
}
