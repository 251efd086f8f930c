package pvs

import (
	"iter"
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// cell names a chunk within a frame.
type cell struct{ x, y, z int32 }

// wholeAxis is the number of the one chunk that a space has along an unbounded axis.
const wholeAxis = math.MinInt32

// block is a box of chunks, both corners included.
type block struct{ min, max cell }

var noBlock = block{max: cell{-1, -1, -1}}

func (b block) empty() bool { return b.min.x > b.max.x || b.min.y > b.max.y || b.min.z > b.max.z }

func (b block) has(c cell) bool {
	return c.x >= b.min.x && c.x <= b.max.x && c.y >= b.min.y && c.y <= b.max.y && c.z >= b.min.z && c.z <= b.max.z
}

// overlaps reports whether two blocks, neither of them empty, have a chunk in common.
func (b *block) overlaps(o *block) bool {
	return b.min.x <= o.max.x && b.max.x >= o.min.x && b.min.y <= o.max.y && b.max.y >= o.min.y && b.min.z <= o.max.z && b.max.z >= o.min.z
}

func (b block) intersect(o block) block {
	b = block{
		cell{max(b.min.x, o.min.x), max(b.min.y, o.min.y), max(b.min.z, o.min.z)},
		cell{min(b.max.x, o.max.x), min(b.max.y, o.max.y), min(b.max.z, o.max.z)},
	}
	if b.empty() {
		return noBlock
	}
	return b
}

// hull returns the smallest block that holds both. Only o may be empty.
func (b block) hull(o block) block {
	if o.empty() {
		return b
	}
	return block{
		cell{min(b.min.x, o.min.x), min(b.min.y, o.min.y), min(b.min.z, o.min.z)},
		cell{max(b.max.x, o.max.x), max(b.max.y, o.max.y), max(b.max.z, o.max.z)},
	}
}

// count returns how many cells a block has, which may be more than an integer holds.
func (b block) count() float64 {
	along := func(lo, hi int32) float64 { return float64(max(int64(hi)-int64(lo)+1, 0)) }
	return along(b.min.x, b.max.x) * along(b.min.y, b.max.y) * along(b.min.z, b.max.z)
}

// cells yields a block's cells, row by row.
func (b block) cells() iter.Seq[cell] {
	return func(yield func(cell) bool) {
		for z := b.min.z; z <= b.max.z; z++ {
			for y := b.min.y; y <= b.max.y; y++ {
				for x := b.min.x; x <= b.max.x; x++ {
					if !yield(cell{x, y, z}) {
						return
					}
				}
			}
		}
	}
}

// stripKeys returns the keys of the strips that hold a block's chunks.
func (b block) stripKeys() block { return block{stripKey(b.min), stripKey(b.max)} }

// maskIn returns a bit for each of the block's chunks in one of those strips.
func (b block) maskIn(key cell) uint16 {
	start := key.x << interest.StripShift
	first, last := max(b.min.x, start)-start, min(b.max.x, start+interest.StripLen-1)-start
	return uint16(1<<(last+1) - 1<<first)
}

// chunkNumber rounds a coordinate, in chunks, down. It saturates short of the ends of int32, so that loops over a block end.
func chunkNumber(v float64) int32 {
	const limit = math.MaxInt32 - 2*interest.StripLen
	switch {
	case v >= limit:
		return limit
	case v > -limit:
		return int32(math.Floor(v))
	}
	return -limit
}

// cellAt returns the chunk of a frame that holds a point.
func (ix *Index) cellAt(f *frame, p ecs.Vec3) cell {
	c := cell{chunkNumber(p.X / ix.side.X), chunkNumber(p.Y / ix.side.Y), chunkNumber(p.Z / ix.side.Z)}
	if ix.hasUnbounded && f.space == nil {
		if ix.unbounded.X > 0 {
			c.x = wholeAxis
		}
		if ix.unbounded.Y > 0 {
			c.y = wholeAxis
		}
		if ix.unbounded.Z > 0 {
			c.z = wholeAxis
		}
	}
	return c
}

// chunksIn returns the chunks of a frame that touch a box.
func (ix *Index) chunksIn(f *frame, b box) block {
	return block{ix.cellAt(f, b.lo), ix.cellAt(f, b.hi)}
}

// mayStay reports whether an entity that is filed in c may stay there when at p.
func (ix *Index) mayStay(c cell, p ecs.Vec3) bool {
	slack := ix.cfg.Hysteresis
	along := func(chunk int32, p, side float64) bool {
		d := p - float64(chunk)*side
		return chunk == wholeAxis || d >= -slack && d < side+slack
	}
	return along(c.x, p.X, ix.side.X) && along(c.y, p.Y, ix.side.Y) && along(c.z, p.Z, ix.side.Z)
}

// surelyStays is a quicker mayStay for an entity whose Z has not changed. It reports false if X or Y is unbounded.
func (ix *Index) surelyStays(c *cell, p ecs.Vec2) bool {
	slack := ix.cfg.Hysteresis
	dx, dy := p.X-float64(c.x)*ix.side.X, p.Y-float64(c.y)*ix.side.Y
	return dx >= -slack && dx < ix.side.X+slack && dy >= -slack && dy < ix.side.Y+slack
}

// A cellMap is a map whose keys are cells. The zero value is empty.
// The layer at Z = 0, which is all that a 2D world has, is kept apart, since Go's maps are quicker with keys of 8 bytes.
type cellMap[V any] struct {
	plane  map[[2]int32]V
	others map[cell]V
}

// get returns a key's value, or zero.
func (m *cellMap[V]) get(c cell) V {
	if c.z == 0 {
		return m.plane[[2]int32{c.x, c.y}]
	}
	return m.others[c]
}

func (m *cellMap[V]) set(c cell, value V) {
	if c.z == 0 {
		if m.plane == nil {
			m.plane = map[[2]int32]V{}
		}
		m.plane[[2]int32{c.x, c.y}] = value
		return
	}
	if m.others == nil {
		m.others = map[cell]V{}
	}
	m.others[c] = value
}

func (m *cellMap[V]) remove(c cell) {
	if c.z == 0 {
		delete(m.plane, [2]int32{c.x, c.y})
	} else {
		delete(m.others, c)
	}
}

func (m *cellMap[V]) len() int { return len(m.plane) + len(m.others) }

// all yields the keys and values in no fixed order.
func (m *cellMap[V]) all(yield func(cell, V) bool) {
	for key, value := range m.plane {
		if !yield(cell{key[0], key[1], 0}, value) {
			return
		}
	}
	for key, value := range m.others {
		if !yield(key, value) {
			return
		}
	}
}
