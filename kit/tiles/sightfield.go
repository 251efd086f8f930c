package tiles

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/kit/tiles/internal/fov"
)

// Nothing visible is withheld, for these reasons. Within the look-ahead a viewer walks a path of some length, which steps
// of length 1 cover. So it stays in the cells that so many calls of Step reach, and [fov.Visible] lights all that can be seen
// from any point of those. A figure can be seen only if a point of it is in a lit cell. From that point, its radius leads to
// its centre, through walls or not, and its own path leads back to where it is now. A halo is the lit cells, spread by both.

// An eye is one viewer of one session.
type eye struct {
	place
	speed float64
	// reach is how far from it the view may be sent an entity.
	reach float64
	field field
}

// A field is what can be seen from all the cells that a viewer may walk to. It is kept until the viewer
// changes cell, its look-ahead comes to another number of steps, or a wall or a door in it changes.
type field struct {
	frame  *sightFrame // nil while there is none
	origin Cell        // of its window, which has the viewer in the middle
	steps  int
	age    int // in ticks
	// lo and hi bound the cells on which it and its halos depend.
	lo, hi Cell
	// doors are those that the light has reached. So many of the first have stopped it.
	doors     []*door
	shutDoors int
	halos     []halo
	lit       fov.Bitmap
}

// A spread is how many cells a figure's radius covers, and how many more it may walk.
type spread struct{ size, steps int }

// A halo is the cells from which a figure with some spread may come to be seen.
type halo struct {
	spread
	// A figure outside the rectangle from lo to hi may be seen by way of cells beyond the window, of which nothing is known.
	lo, hi Cell
	cells  fov.Bitmap
}

// middle is the viewer's place in its window, on both axes.
const middle = fov.Side / 2

// refreshField brings an eye's field up to date. It reports false if the viewer may get too far for walls to hide anything.
func (s *Sight) refreshField(w *watcher, e *eye) bool {
	f, lookAhead := &e.field, w.lookAhead
	distance := e.speed * lookAhead
	if !(distance <= MaxSightSteps) {
		f.frame = nil
		return false
	}
	cell, steps := CellAt(e.pos), int(math.Ceil(distance))
	origin := Cell{cell.X - middle, cell.Y - middle}
	f.age++
	if f.frame != e.frame || f.origin != origin || f.steps != steps || s.isStale(f, lookAhead, f.age%w.linger == 0) {
		f.frame, f.origin, f.steps, f.age = e.frame, origin, steps, 0
		s.light(f, lookAhead)
	}
	return true
}

// isStale reports whether a wall or a door that a field depends on has changed.
// A door that has shut only makes the field too large, so that counts only if thorough is set.
func (s *Sight) isStale(f *field, lookAhead float64, thorough bool) bool {
	isShut := func(d *door) bool { return s.shutFor(d, f.frame) > lookAhead }
	for _, d := range f.doors[:f.shutDoors] {
		if !isShut(d) {
			return true
		}
	}
	return s.scenery.changedWithin(f.frame.entity, f.lo, f.hi) || thorough && slices.ContainsFunc(f.doors[f.shutDoors:], isShut)
}

// light works out a field afresh.
func (s *Sight) light(f *field, lookAhead float64) {
	window := s.scenery.windowAt(f.frame.entity, f.origin)
	opaque, solid := window.walls(opaqueOf), window.walls(solidOf)
	doorways := s.doorwaysIn(&window, f.frame)
	for _, d := range doorways {
		opaque[d.cell.Y-f.origin.Y] |= uint64(oneIf(d.shutFor > lookAhead)) << uint(d.cell.X-f.origin.X)
	}

	// A viewer that has been put inside a wall can walk out of it.
	var eyes fov.Bitmap
	eyes.Add(middle, middle)
	solid.Remove(&eyes)
	for range f.steps {
		eyes.Step(&solid)
	}
	eyes.Remove(&solid)
	f.lit = fov.Visible(&eyes, &opaque)

	reached := f.lit
	reached.Grow()
	f.lo, f.hi = Cell{f.origin.X + middle, f.origin.Y + middle}, Cell{f.origin.X + middle, f.origin.Y + middle}
	f.dependOn(reached.Bounds())
	f.halos = f.halos[:0]

	// The doors that blocked are listed from the front, and the others from the back.
	doors := slices.Grow(f.doors[:0], len(doorways)+1)[:len(doorways)+1]
	front, back := 0, len(doorways)
	for _, d := range doorways {
		wasReached, blocked := int(reached.Bit(d.cell.X-f.origin.X, d.cell.Y-f.origin.Y)), oneIf(d.shutFor > lookAhead)
		doors[front], doors[back] = d.door, d.door
		front, back = front+wasReached&blocked, back-wasReached&^blocked
	}
	f.doors, f.shutDoors = append(doors[:front], doors[back+1:]...), front
}

// oneIf compiles to no branch. It is for the loops whose tests can't be predicted.
func oneIf(condition bool) (one int) {
	if condition {
		one = 1
	}
	return one
}

// dependOn notes that a field depends on the walls in a rectangle of its window.
func (f *field) dependOn(b fov.Bounds) {
	f.lo = Cell{min(f.lo.X, f.origin.X+b.MinX), min(f.lo.Y, f.origin.Y+b.MinY)}
	f.hi = Cell{max(f.hi.X, f.origin.X+b.MaxX), max(f.hi.Y, f.origin.Y+b.MaxY)}
}

// addShown adds to a set those of some figures of the field's frame that might be seen within the look-ahead.
func (f *field) addShown(shown slotSet, figures []int32, lookAhead float64, sc *scenery) {
	// Most figures are alike, so the last one's halo is kept.
	var h *halo
	radius, speed := -1.0, -1.0
	for _, n := range figures {
		target := &f.frame.figures[n]
		if target.slot == noSlot {
			continue
		}
		if target.radius != radius || target.speed != speed {
			h, radius, speed = f.haloFor(target, lookAhead, sc), target.radius, target.speed
		}
		// The answer can't be predicted, so it is added without a branch.
		shown[uint(target.slot)/64] |= f.bitOf(target, h) << (uint(target.slot) % 64)
	}
}

// haloFor returns the halo for a figure's radius and speed, or nil if it may get too far. The pointer lasts until the next call.
func (f *field) haloFor(target *figure, lookAhead float64, sc *scenery) *halo {
	distance := target.radius + target.speed*lookAhead
	if !(distance <= MaxSightSteps) {
		return nil
	}
	size := max(int(math.Ceil(target.radius)), 1)
	return f.haloOf(spread{size, max(int(math.Ceil(distance))-size, 0)}, sc)
}

// bitOf returns 1 if a figure with a halo might be seen, and otherwise 0.
func (f *field) bitOf(target *figure, h *halo) uint64 {
	if h == nil || !target.cell.within(h.lo, h.hi) {
		return 1
	}
	return h.cells.Bit(target.cell.X-f.origin.X, target.cell.Y-f.origin.Y)
}

// haloOf finds or makes a halo. The pointer lasts until the next call.
func (f *field) haloOf(by spread, sc *scenery) *halo {
	for n := range f.halos {
		if f.halos[n].spread == by {
			return &f.halos[n]
		}
	}
	f.halos = append(f.halos, halo{spread: by, cells: f.lit})
	h := &f.halos[len(f.halos)-1]
	for range by.size {
		h.cells.Grow()
	}
	window := sc.windowAt(f.frame.entity, f.origin)
	solid := window.walls(solidOf)
	for range by.steps {
		h.cells.Step(&solid)
	}

	// A line or a path that leaves the window crosses one of its sides, and the figure is then near that side or beyond it.
	bounds, cells := h.cells.Bounds(), by.size+by.steps
	f.dependOn(bounds)
	h.lo.X, h.hi.X = knownSpan(f.origin.X, bounds.MinX, bounds.MaxX, cells)
	h.lo.Y, h.hi.Y = knownSpan(f.origin.Y, bounds.MinY, bounds.MaxY, cells)
	return h
}

// knownSpan returns, along one axis, the cells for which a halo tells the whole truth. It lies from least to most in a window
// that starts at origin. Where it touches a side, that leaves out all that is beyond the side or within a margin of it.
func knownSpan(origin, least, most, margin int) (lo, hi int) {
	lo, hi = math.MinInt, math.MaxInt
	if least == 0 {
		lo = origin + margin + 1
	}
	if most == fov.Side-1 {
		hi = origin + most - margin - 1
	}
	return lo, hi
}
