package pvs

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// cell names a chunk within a frame.
type cell struct{ x, y int32 }

// rect is a block of chunks, both corners included.
type rect struct{ min, max cell }

var noRect = rect{max: cell{-1, -1}}

func (r rect) empty() bool { return r.min.x > r.max.x || r.min.y > r.max.y }

func (r rect) has(c cell) bool {
	return c.x >= r.min.x && c.x <= r.max.x && c.y >= r.min.y && c.y <= r.max.y
}

func (r rect) intersect(o rect) rect {
	r = rect{
		cell{max(r.min.x, o.min.x), max(r.min.y, o.min.y)},
		cell{min(r.max.x, o.max.x), min(r.max.y, o.max.y)},
	}
	if r.empty() {
		return noRect
	}
	return r
}

// hull returns the smallest rect that holds both. Only o may be empty.
func (r rect) hull(o rect) rect {
	if o.empty() {
		return r
	}
	return rect{
		cell{min(r.min.x, o.min.x), min(r.min.y, o.min.y)},
		cell{max(r.max.x, o.max.x), max(r.max.y, o.max.y)},
	}
}

func (ix *Index) cellAt(p ecs.Vec2) cell {
	return cell{chunkNumber(p.X / ix.cfg.ChunkSize), chunkNumber(p.Y / ix.cfg.ChunkSize)}
}

// chunkNumber rounds a coordinate, in chunks, down. It saturates short of the ends of int32, so that loops over a rect end.
func chunkNumber(v float64) int32 {
	const limit = math.MaxInt32 - 2*interest.StripLen
	return int32(math.Floor(min(max(v, -limit), limit)))
}

// square returns the chunks that touch the square of this half-width around p.
func (ix *Index) square(p ecs.Vec2, half float64) rect {
	return rect{ix.cellAt(ecs.Vec2{X: p.X - half, Y: p.Y - half}), ix.cellAt(ecs.Vec2{X: p.X + half, Y: p.Y + half})}
}

// A frame is a coordinate system with chunks of its own: a space (a map or the
// default one), or a grid in a space.
type frame struct {
	entity ecs.Entity       // zero for the default space
	serial uint64           // in the order of making
	self   stripID          // its first bucket holds the frame's own entity
	strips map[cell]stripID // by stripKey
	// reach bounds how far any descendant has been from the entity that it is
	// filed under. Area queries look that much further.
	reach    float64
	measured ecs.Tick // when reach was last worked out afresh

	grids gridIndex // of a space

	space   *frame        // of a grid; nil for a space
	pose    ecs.Transform // of a grid, in its space
	stretch float64       // how much wider a square of the space is along the grid's axes
	bounds  rect          // the grid's origin and every chunk that it has used
	entry   gridEntry     // of a grid, among its space's
}

// setPose moves a frame, unless the transform is unusable. The caller must refile it.
func (f *frame) setPose(t ecs.Transform) {
	if !interest.ValidPosition(t.Pos) || math.IsNaN(t.Angle) || math.IsInf(t.Angle, 0) {
		return
	}
	sin, cos := math.Sincos(t.Angle)
	f.pose, f.stretch = t, math.Abs(sin)+math.Abs(cos)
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
	f := &frame{entity: e, serial: ix.made, strips: map[cell]stripID{}, stretch: 1}
	f.self = ix.newStrip(f, cell{})
	ix.strips[f.self].refs++
	return f
}

// A strip is StripLen chunks side by side, whose buckets are consecutive, so
// that a row of a view is one or two runs however sparse the world is.
type strip struct {
	frame *frame // nil when free
	key   cell
	refs  int // members, and views that cover any of it
	// These are the first links of each bucket's chains.
	members, leaders [interest.StripLen]uint32
}

type stripID int32

func (s stripID) first() interest.Bucket { return interest.Bucket(s) * interest.StripLen }
func stripOf(b interest.Bucket) stripID  { return stripID(b >> interest.StripShift) }
func stripKey(c cell) cell               { return cell{c.x >> interest.StripShift, c.y} }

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
	id, ok := f.strips[key]
	if !ok {
		id = ix.newStrip(f, key)
		f.strips[key] = id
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
			delete(s.frame.strips, s.key)
		}
		s.frame = nil
		ix.freeStrips = append(ix.freeStrips, id)
	}
	ix.idleStrips = ix.idleStrips[:0]
}

// frameOf returns the frame whose chunk holds n, or that n is; nil if n has no place.
func (ix *Index) frameOf(n *node) *frame { return ix.strips[stripOf(n.home)].frame }
