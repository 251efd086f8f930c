package tiles

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles/internal/fov"
)

// AddDoors makes a door of each entity with the component C, which must be dirtied when it changes. It must be a direct child of its
// map or grid. A shut door blocks sight through the one cell that it stands in, while nobody could open it within the look-ahead.
// A door that is both shut and locked counts as a wall, whoever stands beside it: nobody can open it or pass it.
func AddDoors[C any](s *Sight, state func(*C) (shut, locked bool)) {
	w := s.server.World()
	components, transforms := ecs.StoreOf[C](w), ecs.StoreOf[ecs.Transform](w)
	doors := doorSet{&s.scenery, map[ecs.Entity]*door{}}
	var stale []ecs.Entity
	for e := range components.All() {
		stale = append(stale, e)
	}
	noteIfDoor := func(e ecs.Entity) {
		if components.Has(e) {
			stale = append(stale, e)
		}
	}
	w.Observe(ecs.Hooks{
		Removing: func(e ecs.Entity, id ecs.ComponentID) {
			if id == components.ID() || id == transforms.ID() {
				noteIfDoor(e)
			}
		},
		Reparented: func(e, _, _ ecs.Entity) { noteIfDoor(e) },
	})
	s.scenery.syncDoors = append(s.scenery.syncDoors, func() {
		for e := range components.Changed() {
			stale = append(stale, e)
		}
		for e := range transforms.Changed() {
			noteIfDoor(e)
		}
		for _, e := range stale {
			if c, t := components.Get(e), transforms.Get(e); c != nil && t != nil && inWorld(t.Pos) {
				shut, locked := state(c)
				doors.setState(doors.put(e, w.Parent(e), t.Pos), shut, locked)
			} else {
				doors.remove(e)
			}
		}
		stale = stale[:0]
	})
}

type door struct {
	cell Cell
	// A door that is shut and locked is a wall, and is among those of its block.
	shut, isWall bool
	// shutFor is how long it is sure to stay shut, in seconds, as of the tick measured.
	measured ecs.Tick
	shutFor  float64

	parent ecs.Entity
	pos    ecs.Vec2
}

func (d *door) chunk() chunkKey { return chunkKey{d.parent, d.cell.corner()} }

// A doorSet is the doors of one kind.
type doorSet struct {
	scenery  *scenery
	byEntity map[ecs.Entity]*door
}

// put files a door where it is now, and returns it.
func (ds doorSet) put(e, parent ecs.Entity, pos ecs.Vec2) *door {
	d := ds.byEntity[e]
	if d == nil || d.parent != parent || d.cell != CellAt(pos) {
		ds.remove(e)
		d = &door{parent: parent, cell: CellAt(pos)}
		ds.byEntity[e] = d
		ds.scenery.edit(d.chunk(), func(b *block) { b.doors = append(b.doors, d) })
	}
	d.pos = pos
	return d
}

func (ds doorSet) setState(d *door, shut, locked bool) {
	d.shut = shut
	if isWall := shut && locked; isWall != d.isWall {
		d.isWall = isWall
		ds.scenery.copyWalls(d.chunk())
	}
}

func (ds doorSet) remove(e ecs.Entity) {
	if d := ds.byEntity[e]; d != nil {
		ds.setState(d, d.shut, false)
		delete(ds.byEntity, e)
		ds.scenery.edit(d.chunk(), func(b *block) {
			b.doors = slices.DeleteFunc(b.doors, func(o *door) bool { return o == d })
		})
	}
}

// shutFor returns how long a door of a frame is sure to stay shut, in seconds. That is not above zero if it may be open now.
func (s *Sight) shutFor(d *door, frame *sightFrame) float64 {
	if d.measured != frame.tick {
		d.measured, d.shutFor = frame.tick, 0
		if d.isWall {
			d.shutFor = math.Inf(1)
		} else if d.shut {
			d.shutFor = s.soonestOpening(d, frame)
		}
	}
	return d.shutFor
}

// A doorway is a copy of what a new field reads of a door. A block's lie side by side, since it reads them all.
type doorway struct {
	door    *door
	cell    Cell
	shutFor float64
}

// doorwaysIn returns the doorways of a window of a frame. The result lasts until the next call.
func (s *Sight) doorwaysIn(w *window, frame *sightFrame) []doorway {
	found, count := s.doorways, 0
	for _, b := range w.blocks {
		if b == nil {
			continue
		}
		if b.measured != frame.tick {
			b.measured, b.doorways = frame.tick, b.doorways[:0]
			for _, d := range b.doors {
				b.doorways = append(b.doorways, doorway{d, d.cell, s.shutFor(d, frame)})
			}
		}
		found = slices.Grow(found[:count], len(b.doorways))[:count+len(b.doorways)]
		for _, d := range b.doorways {
			found[count] = d
			count += oneIf(uint((d.cell.X-w.origin.X)|(d.cell.Y-w.origin.Y)) < fov.Side)
		}
	}
	s.doorways = found
	return found[:count]
}

// soonestOpening returns the least time in which a figure could come within reach of a door, if there were no walls.
// It looks no further than the longest look-ahead.
func (s *Sight) soonestOpening(d *door, frame *sightFrame) float64 {
	soonest := math.Inf(1)
	for _, n := range frame.near(d.pos, s.cfg.DoorReach+frame.fastest*s.longestLookAhead) {
		if f := &frame.figures[n]; f.opensDoors {
			gap := f.pos.Sub(d.pos)
			soonest = min(soonest, (math.Sqrt(gap.X*gap.X+gap.Y*gap.Y)-s.cfg.DoorReach)/f.speed)
		}
	}
	return soonest
}
