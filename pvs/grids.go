package pvs

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// A gridIndex finds the grids of one space that may be near a point. It is a hierarchical hash grid: a grid is
// filed by the centre of the circle around it, in the level with the smallest squares that are as wide as that circle.
type gridIndex struct {
	levels []*gridLevel // those that have any grid
	count  int
	// changes counts the times that a grid has come, gone, moved or grown.
	changes uint64
}

// A gridLevel holds the grids of about one size.
type gridLevel struct {
	side    float64
	grids   []*frame
	squares map[cell]*frame // the first of each square's chain
}

// A gridEntry is a grid's place in a gridIndex.
type gridEntry struct {
	centre ecs.Vec2
	radius float64

	level          *gridLevel // nil while it is not filed
	position       int        // in the level's grids
	square         cell
	next, previous *frame
}

// minSquareChunks is the side of the smallest squares, in chunks. A usual view then touches only a few.
const minSquareChunks = 8

func (l *gridLevel) squareAt(x, y float64) cell {
	return cell{chunkNumber(x / l.side), chunkNumber(y / l.side)}
}

// refileGrid takes in a change to a frame's pose, bounds or reach. It does nothing for a space.
func (ix *Index) refileGrid(f *frame) {
	if f.space == nil {
		return
	}
	size, entry, grids := ix.cfg.ChunkSize, &f.entry, &f.space.grids
	lo := ecs.Vec2{X: float64(f.bounds.min.x), Y: float64(f.bounds.min.y)}.Scale(size)
	hi := ecs.Vec2{X: float64(f.bounds.max.x) + 1, Y: float64(f.bounds.max.y) + 1}.Scale(size)
	entry.centre = f.pose.Apply(lo.Add(hi).Scale(0.5))
	entry.radius = hi.Sub(lo).Len()/2 + f.reach + 2*ix.cfg.Hysteresis
	grids.changes++

	side := minSquareChunks * size
	for side < 2*entry.radius {
		side *= 2
	}
	if l := entry.level; l == nil || l.side != side {
		grids.remove(f)
		grids.add(f, side)
	} else if l.squareAt(entry.centre.X, entry.centre.Y) != entry.square {
		l.unchain(f)
		l.chain(f)
	}
}

func (g *gridIndex) add(f *frame, side float64) {
	n := slices.IndexFunc(g.levels, func(l *gridLevel) bool { return l.side == side })
	if n < 0 {
		n, g.levels = len(g.levels), append(g.levels, &gridLevel{side: side, squares: map[cell]*frame{}})
	}
	l := g.levels[n]
	f.entry.level, f.entry.position = l, len(l.grids)
	l.grids = append(l.grids, f)
	l.chain(f)
	g.count++
}

// remove takes a grid out of the index, if it is filed.
func (g *gridIndex) remove(f *frame) {
	l := f.entry.level
	if l == nil {
		return
	}
	l.unchain(f)
	last := len(l.grids) - 1
	l.grids[last].entry.position = f.entry.position
	l.grids[f.entry.position] = l.grids[last]
	l.grids = slices.Delete(l.grids, last, last+1)
	if last == 0 {
		g.levels = slices.DeleteFunc(g.levels, func(other *gridLevel) bool { return other == l })
	}
	f.entry.level = nil
	g.count--
	g.changes++
}

func (l *gridLevel) chain(f *frame) {
	entry := &f.entry
	entry.square = l.squareAt(entry.centre.X, entry.centre.Y)
	entry.next = l.squares[entry.square]
	if entry.next != nil {
		entry.next.entry.previous = f
	}
	l.squares[entry.square] = f
}

func (l *gridLevel) unchain(f *frame) {
	entry := &f.entry
	if entry.next != nil {
		entry.next.entry.previous = entry.previous
	}
	switch {
	case entry.previous != nil:
		entry.previous.entry.next = entry.next
	case entry.next != nil:
		l.squares[entry.square] = entry.next
	default:
		delete(l.squares, entry.square)
	}
	entry.next, entry.previous = nil, nil
}

// near returns the grids whose circles may touch a box, oldest first, in the room of a scratch list.
// For each level it costs the lesser of the squares that the box covers and the grids that there are.
func (g *gridIndex) near(scratch []*frame, lo, hi ecs.Vec2) []*frame {
	found := scratch[:0]
	for _, l := range g.levels {
		found = l.appendNear(found, lo, hi)
	}
	if len(found) > 1 {
		slices.SortFunc(found, func(a, b *frame) int { return cmp.Compare(a.serial, b.serial) })
	}
	return found
}

// fewGrids is how many grids are tested sooner than they are looked up.
const fewGrids = 4

func (l *gridLevel) appendNear(dst []*frame, lo, hi ecs.Vec2) []*frame {
	squares, area := noRect, math.Inf(1)
	if len(l.grids) > fewGrids {
		squares = rect{l.squareAt(lo.X-l.side/2, lo.Y-l.side/2), l.squareAt(hi.X+l.side/2, hi.Y+l.side/2)}
		area = (float64(squares.max.x) - float64(squares.min.x) + 1) * (float64(squares.max.y) - float64(squares.min.y) + 1)
	}
	if area > float64(len(l.grids)) {
		for _, f := range l.grids {
			if f.entry.touches(lo, hi) {
				dst = append(dst, f)
			}
		}
		return dst
	}
	for y := squares.min.y; y <= squares.max.y; y++ {
		for x := squares.min.x; x <= squares.max.x; x++ {
			for f := l.squares[cell{x, y}]; f != nil; f = f.entry.next {
				if f.entry.touches(lo, hi) {
					dst = append(dst, f)
				}
			}
		}
	}
	return dst
}

// touches reports whether the square around the grid's circle touches a box.
func (e *gridEntry) touches(lo, hi ecs.Vec2) bool {
	return e.centre.X+e.radius >= lo.X && e.centre.X-e.radius <= hi.X && e.centre.Y+e.radius >= lo.Y && e.centre.Y-e.radius <= hi.Y
}
