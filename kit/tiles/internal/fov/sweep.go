package fov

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
// The eyes' own cells count as clear. A line is not followed out of the window.
func Visible(eyes, opaque *Bitmap) (seen Bitmap) {
	// The lines that are nearer to the X axis are swept on the transposed window.
	turnedEyes, turnedOpaque := *eyes, *opaque
	turnedEyes.transpose()
	turnedOpaque.transpose()
	sweepOctants(&seen, &turnedEyes, &turnedOpaque)
	seen.transpose()
	sweepOctants(&seen, eyes, opaque)
	return seen
}

// A sweptRow is all that a sweep reads and writes of one row.
type sweptRow struct{ eyes, transparent, seen uint64 }

// sweepOctants adds to seen what is lit by the lines that are nearer to the Y axis.
func sweepOctants(seen, eyes, opaque *Bitmap) {
	first, last := eyes.rows()
	if first > last {
		return
	}
	var buffer [Side]sweptRow
	for _, way := range [...]struct{ from, count, dy int }{{first, Side - first, 1}, {last, last + 1, -1}} {
		rows := buffer[:way.count]
		for n := range rows {
			y := uint(way.from+n*way.dy) % Side
			rows[n] = sweptRow{eyes[y], ^opaque[y] | eyes[y], seen[y]}
		}
		for slope := range quarters {
			sweep(rows, last-first, slope)
		}
		for n := range rows {
			seen[uint(way.from+n*way.dy)%Side] = rows[n].seen
		}
	}
}

// sweep follows the lines that go between slope and slope+1 quarters to either side for each row, until it is past the last eye and all is dark.
func sweep(rows []sweptRow, lastEye, slope int) {
	// These are the cells that are lit in each quarter, for the lines that go right and left. The quarters are in the order in which a line passes them.
	var r0, r1, r2, r3, l0, l1, l2, l3 uint64
	for n := range rows {
		row := &rows[n]
		open := row.transparent
		r0, r1, r2, r3, l0, l1, l2, l3 = r0&open, r1&open, r2&open, r3&open, l0&open, l1&open, l2&open, l3&open
		// A line may start anywhere in an eye's cell, so that lights all its quarters on both of its borders.
		if eyes := row.eyes; n <= lastEye {
			r0, r1, r2, r3, l0, l1, l2, l3 = r0|eyes, r1|eyes, r2|eyes, r3|eyes, l0|eyes, l1|eyes, l2|eyes, l3|eyes
		}
		entered := r0 | r1 | r2 | r3 | l0 | l1 | l2 | l3
		if entered == 0 && n > lastEye {
			return
		}
		row.seen |= entered
		// Each case also marks as seen the cells that lines pass into from the side.
		switch slope {
		case 0:
			r0, r1, r2, r3 = r3<<1&open|r0, r0|r1, r1|r2, r2|r3
			l0, l1, l2, l3 = l3>>1&open|l0, l0|l1, l1|l2, l2|l3
			row.seen |= r0 | l0
		case 1:
			r0, r1, r2, r3 = (r2|r3)<<1&open, r3<<1&open|r0, r0|r1, r1|r2
			l0, l1, l2, l3 = (l2|l3)>>1&open, l3>>1&open|l0, l0|l1, l1|l2
			row.seen |= r0 | l0
		case 2:
			r0, r1, r2, r3 = (r1|r2)<<1&open, (r2|r3)<<1&open, r3<<1&open|r0, r0|r1
			l0, l1, l2, l3 = (l1|l2)>>1&open, (l2|l3)>>1&open, l3>>1&open|l0, l0|l1
			row.seen |= r0 | r1 | l0 | l1
		default:
			r0, r1, r2, r3 = (r0|r1)<<1&open, (r1|r2)<<1&open, (r2|r3)<<1&open, r3<<1&open|r0
			l0, l1, l2, l3 = (l0|l1)>>1&open, (l1|l2)>>1&open, (l2|l3)>>1&open, l3>>1&open|l0
			row.seen |= r0 | r2 | l0 | l2
		}
		if eyes := row.eyes; n <= lastEye {
			r0, r1, r2, r3, l0, l1, l2, l3 = r0|eyes, r1|eyes, r2|eyes, r3|eyes, l0|eyes, l1|eyes, l2|eyes, l3|eyes
		}
	}
}
