package pvs

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// A frame is a coordinate system with chunks of its own: a space (a map or the
// default one), or a grid in a space.
type frame struct {
	entity ecs.Entity       // zero for the default space
	serial uint64           // in the order of making
	self   stripID          // its first bucket holds the frame's own entity
	strips cellMap[stripID] // by stripKey
	// reach bounds how far any descendant has been from the entity that it is
	// filed under. Area queries look that much further.
	reach    float64
	measured ecs.Tick // when reach was last worked out afresh

	grids  gridIndex // of a space
	volume *volume   // nil in 2D

	space   *frame        // of a grid; nil for a space
	pose    ecs.Transform // of a grid, in its space; only in 2D
	stretch float64       // how much wider a square of the space is along the grid's axes; only in 2D
	bounds  block         // the grid's origin and every chunk that it has used
	entry   gridEntry     // of a grid, among its space's
}

// setPose moves a frame, unless the transform is unusable. The caller must refile it.
func (f *frame) setPose(t ecs.Transform) {
	if f.volume != nil {
		f.volume.setPose(t.In3D())
		return
	}
	if !interest.ValidPosition(t.Pos) || math.IsNaN(t.Angle) || math.IsInf(t.Angle, 0) {
		return
	}
	sin, cos := math.Sincos(t.Angle)
	f.pose, f.stretch = t, math.Abs(sin)+math.Abs(cos)
}

// takePose gives a frame its entity's transform, of either kind. The caller must refile it.
func (ix *Index) takePose(f *frame) {
	if t := ix.transforms.Get(f.entity); t != nil {
		f.setPose(*t)
	} else if t := ix.transforms3.Get(f.entity); t != nil {
		f.volume.setPose(*t)
	}
}

// origin returns where a grid is in its space.
func (f *frame) origin() ecs.Vec3 {
	if f.volume != nil {
		return f.volume.pose.Pos
	}
	return in3D(f.pose.Pos)
}

// moveTo makes f a grid in space, or takes it out of its space if that is nil. The caller must refile it.
func (f *frame) moveTo(space *frame) {
	if f.space != nil && f.space != space {
		f.space.grids.remove(f)
	}
	f.space = space
}

// reachTo notes that a descendant is this far from the entity that it is filed under.
func (ix *Index) reachTo(f *frame, offset float64) {
	if offset > f.reach {
		f.reach = offset
		ix.refileGrid(f)
	}
}

func (ix *Index) newFrame(e ecs.Entity) *frame {
	ix.made++
	f := &frame{entity: e, serial: ix.made, stretch: 1}
	if ix.is3D {
		f.volume = newVolume(ecs.Transform3{})
	}
	f.self = ix.newStrip(f, cell{})
	ix.strips[f.self].refs++
	return f
}

// A strip is StripLen chunks side by side along X, whose buckets are consecutive, so
// that a row of a view is one or two runs however sparse the world is.
type strip struct {
	frame     *frame // nil when free
	key       cell
	refs      int32 // members, and views that cover any of it
	occupants int32 // members
	// These are the first links of each bucket's chains.
	members, leaders [interest.StripLen]uint32
}

type stripID int32

func (s stripID) first() interest.Bucket { return interest.Bucket(s) * interest.StripLen }
func stripOf(b interest.Bucket) stripID  { return stripID(b >> interest.StripShift) }
func stripKey(c cell) cell               { return cell{c.x >> interest.StripShift, c.y, c.z} }

func (ix *Index) newStrip(f *frame, key cell) stripID {
	id := stripID(len(ix.strips))
	if n := len(ix.freeStrips); n > 0 {
		id, ix.freeStrips = ix.freeStrips[n-1], ix.freeStrips[:n-1]
	} else {
		ix.strips = append(ix.strips, &strip{})
	}
	ix.strips[id].frame, ix.strips[id].key = f, key
	return id
}

// stripAt finds or makes a strip. The caller must take a reference to it.
func (ix *Index) stripAt(f *frame, key cell) stripID {
	id := f.strips.get(key)
	if id == 0 {
		id = ix.newStrip(f, key)
		f.strips.set(key, id)
	}
	return id
}

// release drops a reference to a strip.
func (ix *Index) release(id stripID) {
	s := ix.strips[id]
	s.refs--
	if s.refs == 0 {
		ix.idleStrips = append(ix.idleStrips, id)
	}
}

// freeIdleStrips frees the strips that nothing refers to. It runs at the end of the tick, since until then replication may name their buckets.
func (ix *Index) freeIdleStrips() {
	for _, id := range ix.idleStrips {
		s := ix.strips[id]
		if s.refs > 0 || s.frame == nil {
			continue
		}
		if id != s.frame.self {
			s.frame.strips.remove(s.key)
		}
		s.frame = nil
		ix.freeStrips = append(ix.freeStrips, id)
	}
	ix.idleStrips = ix.idleStrips[:0]
}

// frameOf returns the frame whose chunk holds n, or that n is; nil if n has no place.
func (ix *Index) frameOf(n *node) *frame { return ix.strips[stripOf(n.home)].frame }
