package pvs

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// A gridIndex finds the grids of one space that may be near a point. It is a hierarchical hash grid: a grid is
// filed by the centre of the sphere around it, in the level with the smallest cubes that are as wide as that sphere.
type gridIndex struct {
	levels []*gridLevel // those that have any grid
	count  int
	// changes counts the times that a grid has come, gone, moved or grown.
	changes uint64
}

// A gridLevel holds the grids of about one size.
type gridLevel struct {
	side  float64
	grids []*frame
	cubes cellMap[*frame] // the first of each cube's chain
	keys  *cellTree       // of cubes; nil in 2D
}

// A gridEntry is a grid's place in a gridIndex.
type gridEntry struct {
	// extent holds all that is on the grid, in the coordinates of its space.
	extent box

	level          *gridLevel // nil while it is not filed
	position       int        // in the level's grids
	cube           cell
	next, previous *frame
}

// minCubeChunks is the side of the smallest cubes, in chunks. A usual view then touches only a few.
const minCubeChunks = 8

func (l *gridLevel) cubeAt(p ecs.Vec3) cell {
	return cell{chunkNumber(p.X / l.side), chunkNumber(p.Y / l.side), chunkNumber(p.Z / l.side)}
}

// refileGrid takes in a change to a frame's pose, bounds or reach. It does nothing for a space.
func (ix *Index) refileGrid(f *frame) {
	if f.space == nil {
		return
	}
	entry, grids := &f.entry, &f.space.grids
	centre, radius := ix.measureGrid(f)
	grids.changes++

	side := minCubeChunks * max(ix.side.X, ix.side.Y, ix.side.Z)
	for side < 2*radius {
		side *= 2
	}
	if l := entry.level; l == nil || l.side != side {
		grids.remove(f)
		grids.add(f, side, centre)
	} else if l.cubeAt(centre) != entry.cube {
		l.unchain(f)
		l.chain(f, centre)
	}
}

// measureGrid sets a grid's extent, and returns a sphere that holds the grid however it turns about the centre.
func (ix *Index) measureGrid(f *frame) (centre ecs.Vec3, radius float64) {
	corner := func(c cell, past float64) ecs.Vec3 {
		return ecs.Vec3{X: (float64(c.x) + past) * ix.side.X, Y: (float64(c.y) + past) * ix.side.Y, Z: (float64(c.z) + past) * ix.side.Z}
	}
	chunks, margin := box{corner(f.bounds.min, 0), corner(f.bounds.max, 1)}, f.reach+2*ix.cfg.Hysteresis
	if f.volume == nil {
		centre, radius = in3D(f.pose.Apply(in2D(chunks.centre()))), in2D(chunks.half()).Len()+margin
		f.entry.extent = boxAround(centre, cube(radius))
		return centre, radius
	}
	turned := f.volume.toSpace(chunks.widened(ix.cfg.Hysteresis))
	f.entry.extent = turned.widened(f.reach)
	return turned.centre(), chunks.half().Len() + margin
}

func (g *gridIndex) add(f *frame, side float64, centre ecs.Vec3) {
	n := slices.IndexFunc(g.levels, func(l *gridLevel) bool { return l.side == side })
	if n < 0 {
		n, g.levels = len(g.levels), append(g.levels, &gridLevel{side: side})
		if f.volume != nil {
			g.levels[n].keys = &cellTree{}
		}
	}
	l := g.levels[n]
	f.entry.level, f.entry.position = l, len(l.grids)
	l.grids = append(l.grids, f)
	l.chain(f, centre)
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

func (l *gridLevel) chain(f *frame, centre ecs.Vec3) {
	entry := &f.entry
	entry.cube = l.cubeAt(centre)
	entry.next = l.cubes.get(entry.cube)
	if entry.next != nil {
		entry.next.entry.previous = f
	} else if l.keys != nil {
		l.keys.add(entry.cube, 0, 0)
	}
	l.cubes.set(entry.cube, f)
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
		l.cubes.set(entry.cube, entry.next)
	default:
		l.cubes.remove(entry.cube)
		if l.keys != nil {
			l.keys.remove(entry.cube)
		}
	}
	entry.next, entry.previous = nil, nil
}

// near returns the grids whose extents touch a box, oldest first, in the room of a scratch list.
// In 2D it costs, for each level, the lesser of the cubes that the box covers and the grids that there are. In 3D it costs what is near.
func (g *gridIndex) near(scratch []*frame, b *box) []*frame {
	found := scratch[:0]
	for _, l := range g.levels {
		found = l.appendNear(found, b)
	}
	if len(found) > 1 {
		slices.SortFunc(found, func(a, b *frame) int { return cmp.Compare(a.serial, b.serial) })
	}
	return found
}

// fewGrids is how many grids are tested sooner than they are looked up.
const fewGrids = 4

func (l *gridLevel) appendNear(dst []*frame, b *box) []*frame {
	if len(l.grids) <= fewGrids {
		return l.appendTouching(dst, b)
	}
	add := func(c cell) {
		for f := l.cubes.get(c); f != nil; f = f.entry.next {
			if f.entry.extent.touches(b) {
				dst = append(dst, f)
			}
		}
	}
	centres := b.widened(l.side / 2)
	cubes := block{l.cubeAt(centres.lo), l.cubeAt(centres.hi)}
	if l.keys != nil {
		l.keys.each(cubes, func(c cell, _ int32) { add(c) })
		return dst
	}
	cubes.min.z, cubes.max.z = 0, 0
	if cubes.count() > float64(len(l.grids)) {
		return l.appendTouching(dst, b)
	}
	for c := range cubes.cells() {
		add(c)
	}
	return dst
}

// appendTouching tests every grid of the level.
func (l *gridLevel) appendTouching(dst []*frame, b *box) []*frame {
	for _, f := range l.grids {
		if f.entry.extent.touches(b) {
			dst = append(dst, f)
		}
	}
	return dst
}
