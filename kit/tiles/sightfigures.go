package tiles

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/tickwire/tickwire/ecs"
)

// A figure is a concealed entity or a viewer, as it is on this tick.
type figure struct {
	place
	cell          Cell
	radius, speed float64
	// opensDoors is false for what never moves by itself, unless it is a viewer.
	opensDoors bool
	entity     ecs.Entity
	// slot numbers the concealed entities from 0. A viewer that is not concealed has noSlot.
	slot int
}

const noSlot = -1

// A place is a position on a map or a grid. Its frame is nil for an entity that has no position, or a 3D one.
type place struct {
	frame *sightFrame
	pos   ecs.Vec2
}

// A sightFrame is a map, a grid or the default space, with the figures on it.
type sightFrame struct {
	entity ecs.Entity
	serial int // in the order of first use
	// tick is the last on which it was used. The rest is as of then.
	tick ecs.Tick

	// space is its map, or zero, and pose is where it lies in that. flat is false if it has no pose in the plane.
	space ecs.Entity
	pose  pose
	flat  bool

	figures   []figure   // by X
	positions []ecs.Vec2 // of those, side by side for searching
	found     []int32    // scratch space, as long as they are
	// bounds holds all of those, in its space.
	bounds          box
	widest, fastest float64
}

// figures follows the concealed entities. It reads them all on every tick, since most of them move.
type figures struct {
	world       *ecs.World
	concealed   *ecs.Store[Concealed]
	transforms  *ecs.Store[ecs.Transform]
	transforms3 *ecs.Store[ecs.Transform3]
	maps        *ecs.Store[ecs.Map]
	grids       *ecs.Store[ecs.Grid]
	usualSpeed  float64

	// all is in order of frame and then of X, once it is sorted. It keeps that order from tick to tick.
	all []figure
	// added lists the entities that have been given the component since the last tick.
	added []ecs.Entity

	slots     map[ecs.Entity]int
	bySlot    []ecs.Entity
	freeSlots []int
	// placed has the concealed entities that have a place, and that no other one carries. Only these are judged.
	placed slotSet

	frames     map[ecs.Entity]*sightFrame
	lastFrame  *sightFrame // saves most entities the search of frames
	framesMade int
	// occupied lists the frames that have a figure.
	occupied []*sightFrame
}

func (fs *figures) init(w *ecs.World, usualSpeed float64) {
	*fs = figures{
		world: w, concealed: ecs.StoreOf[Concealed](w), usualSpeed: usualSpeed,
		transforms: ecs.StoreOf[ecs.Transform](w), transforms3: ecs.StoreOf[ecs.Transform3](w),
		maps: ecs.StoreOf[ecs.Map](w), grids: ecs.StoreOf[ecs.Grid](w),
		slots: map[ecs.Entity]int{}, frames: map[ecs.Entity]*sightFrame{},
	}
	for e := range fs.concealed.All() {
		fs.added = append(fs.added, e)
	}
	w.Observe(ecs.Hooks{Added: func(e ecs.Entity, id ecs.ComponentID) {
		if id == fs.concealed.ID() {
			fs.added = append(fs.added, e)
		}
	}})
}

// slotOf returns a concealed entity's slot, or false for any other.
func (fs *figures) slotOf(e ecs.Entity) (int, bool) {
	if !fs.concealed.Has(e) {
		return noSlot, false
	}
	slot, ok := fs.slots[e]
	return slot, ok
}

// refresh reads the concealed entities as they are now. It calls release for each that has ceased to be one.
func (fs *figures) refresh(release func(e ecs.Entity, slot int)) {
	for _, e := range fs.added {
		if _, known := fs.slots[e]; !known && fs.concealed.Has(e) {
			fs.all = append(fs.all, figure{entity: e, slot: fs.takeSlot(e)})
		}
	}
	fs.added = fs.added[:0]

	clear(fs.placed)
	fs.placed.lengthen(len(fs.bySlot)/64 + 1) // the watchers size their sets by it
	kept := fs.all[:0]
	for _, f := range fs.all {
		switch c := fs.concealed.Get(f.entity); {
		case f.slot == noSlot:
		case c == nil:
			release(f.entity, f.slot)
			delete(fs.slots, f.entity)
			fs.freeSlots = append(fs.freeSlots, f.slot)
		default:
			if isJudged := fs.read(&f, c); isJudged {
				fs.placed.add(f.slot)
			}
			kept = append(kept, f)
		}
	}
	fs.all = kept
}

// read fills in a concealed entity's figure. It reports false for one that has no place, or that goes with a concealed carrier.
func (fs *figures) read(f *figure, c *Concealed) (isJudged bool) {
	var by carriers
	f.place, by = fs.locate(f.entity)
	f.cell, f.radius, f.speed, f.opensDoors = CellAt(f.pos), max(c.Radius, 0), max(fs.speedOf(c), by.speed), c.Speed >= 0
	if math.IsNaN(f.radius + f.speed) {
		f.frame = nil
	}
	return f.frame != nil && !by.concealed
}

func (fs *figures) takeSlot(e ecs.Entity) (slot int) {
	if last := len(fs.freeSlots) - 1; last >= 0 {
		slot, fs.freeSlots = fs.freeSlots[last], fs.freeSlots[:last]
	} else {
		slot, fs.bySlot = len(fs.bySlot), append(fs.bySlot, e)
	}
	fs.slots[e], fs.bySlot[slot] = slot, e
	return slot
}

// speedOf returns the speed of an entity with a component, which may be nil.
func (fs *figures) speedOf(c *Concealed) float64 {
	if c == nil || c.Speed == 0 {
		return fs.usualSpeed
	}
	return max(c.Speed, 0)
}

// addViewer returns a viewer's place and speed, and makes it a figure for this tick unless it is one that opens doors already.
func (fs *figures) addViewer(e ecs.Entity) (place, float64) {
	at, by := fs.locate(e)
	c := fs.concealed.Get(e)
	speed := max(fs.speedOf(c), by.speed)
	if c == nil || c.Speed < 0 {
		fs.all = append(fs.all, figure{place: at, speed: max(speed, math.SmallestNonzeroFloat64), opensDoors: true, entity: e, slot: noSlot})
	}
	return at, speed
}

// carriers describes the ancestors that lie between an entity and its map or grid.
type carriers struct {
	// speed is that of the fastest, and concealed says whether any of them is.
	speed     float64
	concealed bool
}

// locate returns where an entity is on the nearest map or grid that it is in, and what carries it there.
func (fs *figures) locate(e ecs.Entity) (_ place, by carriers) {
	var pos ecs.Vec2
	for first := true; ; first = false {
		t, parent := fs.transforms.Get(e), fs.world.Parent(e)
		switch {
		case t != nil && first:
			pos = t.Pos
		case t != nil:
			pos = t.Apply(pos)
		case parent.IsZero() || fs.transforms3.Has(e):
			return place{}, by
		}
		if frame := fs.frameOf(parent); frame != nil {
			if !frame.flat || !inWorld(pos) {
				return place{}, by
			}
			return place{frame, pos}, by
		}
		c := fs.concealed.Get(parent)
		by = carriers{max(by.speed, fs.speedOf(c)), by.concealed || c != nil}
		e = parent
	}
}

// frameOf returns the frame that an entity is, or nil. The zero entity is the default space.
func (fs *figures) frameOf(e ecs.Entity) *sightFrame {
	now := fs.world.Tick()
	if last := fs.lastFrame; last != nil && last.entity == e && last.tick == now {
		return last
	}
	parent := fs.world.Parent(e)
	isSpace := e.IsZero() || parent.IsZero() && fs.maps.Has(e)
	isGrid := fs.grids.Has(e) && (parent.IsZero() || fs.maps.Has(parent) && fs.world.Parent(parent).IsZero())
	if !isSpace && !isGrid {
		return nil
	}
	frame := fs.frames[e]
	if frame == nil {
		fs.framesMade++
		frame = &sightFrame{entity: e, serial: fs.framesMade}
		fs.frames[e] = frame
	}
	if frame.tick != now {
		frame.tick, frame.space, frame.pose, frame.flat = now, e, identity(), true
		if !isSpace {
			frame.space = parent
			frame.pose, frame.flat = fs.poseOf(e)
		}
	}
	fs.lastFrame = frame
	return frame
}

// poseOf returns where a grid lies in its space, or false if it does not lie in the plane.
func (fs *figures) poseOf(grid ecs.Entity) (pose, bool) {
	t := fs.transforms.Get(grid)
	if t == nil {
		return identity(), !fs.transforms3.Has(grid)
	}
	sin, cos := math.Sincos(t.Angle)
	return pose{t.Pos, ecs.Vec2{X: cos, Y: sin}}, inWorld(t.Pos) && !math.IsNaN(sin)
}

// compareFigures puts those that have no place first, and the rest in order of frame and then of X.
func compareFigures(a, b *figure) int {
	switch {
	case a.frame == b.frame:
		return cmp.Compare(a.pos.X, b.pos.X)
	case a.frame == nil:
		return -1
	case b.frame == nil:
		return 1
	}
	return a.frame.serial - b.frame.serial
}

// sort puts the figures in order, shares them out among their frames, and forgets the frames that this tick has not used.
func (fs *figures) sort() {
	fs.restoreOrder()
	fs.occupied = fs.occupied[:0]
	for rest := fs.all; len(rest) > 0; {
		frame, n := rest[0].frame, 1
		for n < len(rest) && rest[n].frame == frame {
			n++
		}
		if frame != nil {
			frame.take(rest[:n])
			fs.occupied = append(fs.occupied, frame)
		}
		rest = rest[n:]
	}
	for e, frame := range fs.frames {
		if frame.tick != fs.world.Tick() {
			delete(fs.frames, e)
		}
	}
}

// restoreOrder sorts by insertion, since few figures pass another in a tick. If many have, it sorts in the usual way.
func (fs *figures) restoreOrder() {
	all, swapsLeft := fs.all, 4*len(fs.all)
	for n := 1; n < len(all); n++ {
		for k := n; k > 0 && compareFigures(&all[k-1], &all[k]) > 0; k-- {
			all[k-1], all[k] = all[k], all[k-1]
			swapsLeft--
		}
		if swapsLeft < 0 {
			slices.SortFunc(all, func(a, b figure) int { return compareFigures(&a, &b) })
			return
		}
	}
}

// take gives a frame its figures, of which there is at least one.
func (fr *sightFrame) take(figures []figure) {
	fr.figures, fr.widest, fr.fastest = figures, 0, 0
	fr.positions, fr.found = fr.positions[:0], slices.Grow(fr.found[:0], len(figures))[:len(figures)]
	local := box{figures[0].pos, figures[0].pos}
	for n := range figures {
		f := &figures[n]
		fr.positions, local = append(fr.positions, f.pos), local.union(box{f.pos, f.pos})
		fr.widest, fr.fastest = max(fr.widest, f.radius), max(fr.fastest, f.speed)
	}
	fr.bounds = fr.pose.bound(local).grown(ecs.Vec2{X: math.Sqrt2 * fr.widest, Y: math.Sqrt2 * fr.widest})
}

// near returns the numbers of the figures whose positions are within a distance of a point of the frame, along both of
// the frame's axes. The result lasts until the next call.
func (fr *sightFrame) near(centre ecs.Vec2, distance float64) []int32 {
	positions, found, count := fr.positions, fr.found, 0
	n := sort.Search(len(positions), func(n int) bool { return positions[n].X >= centre.X-distance })
	for ; n < len(positions) && positions[n].X <= centre.X+distance; n++ {
		found[count] = int32(n)
		count += oneIf(math.Abs(positions[n].Y-centre.Y) <= distance)
	}
	return found[:count]
}

// covering returns a distance for [sightFrame.near] that finds every figure which reaches into a square along the axes of the space.
func (fr *sightFrame) covering(reach float64) float64 {
	return reach*(math.Abs(fr.pose.xAxis.X)+math.Abs(fr.pose.xAxis.Y)) + fr.widest
}
