package tiles

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles/internal/fov"
)

// scenery holds the walls and the doors in blocks as large as a field of view, so that one is copied out of four of them.
type scenery struct {
	opaque, solid *Walls
	// blocks has no entry for a block with nothing in it. A key's corner is that of the block.
	blocks map[chunkKey]*block
	// syncDoors has a function for each kind of door, which takes in the tick's changes.
	syncDoors []func()

	// changed lists the chunks whose walls have changed in this tick, or that have gained or lost a door.
	changed []chunkKey
	// changedAll is set in its place when they are more than maxChangedChunks.
	changedAll bool
}

// maxChangedChunks is the number of changes past which it is quicker to work out every field afresh than to test it against each.
const maxChangedChunks = 256

type block struct {
	opaque, solid fov.Bitmap
	doors         []*door
	// doorways has an item for each door, as of the tick measured.
	doorways []doorway
	measured ecs.Tick
}

func blockKey(parent ecs.Entity, cell Cell) chunkKey {
	return chunkKey{parent, Cell{cell.X &^ (fov.Side - 1), cell.Y &^ (fov.Side - 1)}}
}

func (sc *scenery) init(opaque, solid *Walls) {
	*sc = scenery{opaque: opaque, solid: solid, blocks: map[chunkKey]*block{}}
	for _, walls := range slices.Compact([]*Walls{opaque, solid}) {
		for key := range walls.masks {
			sc.copyWalls(key)
		}
		walls.watchers = append(walls.watchers, sc.copyWalls)
	}
}

// sync takes in what this tick has done to the walls and the doors.
func (sc *scenery) sync() {
	sc.opaque.index.sync()
	sc.solid.index.sync()
	for _, sync := range sc.syncDoors {
		sync()
	}
}

func (sc *scenery) endTick() { sc.changed, sc.changedAll = sc.changed[:0], false }

// edit changes the block that holds a chunk.
func (sc *scenery) edit(chunk chunkKey, change func(*block)) {
	key := blockKey(chunk.parent, chunk.corner)
	b := sc.blocks[key]
	if b == nil {
		b = &block{}
		sc.blocks[key] = b
	}
	change(b)
	if len(b.doors) == 0 && b.opaque == (fov.Bitmap{}) && b.solid == (fov.Bitmap{}) {
		delete(sc.blocks, key)
	}
	if len(sc.changed) < maxChangedChunks {
		sc.changed = append(sc.changed, chunk)
	} else {
		sc.changedAll = true
	}
}

// copyWalls copies one chunk's walls into their block, with the doors that count as walls.
func (sc *scenery) copyWalls(key chunkKey) {
	const chunkRow = 1<<chunkSide - 1
	x, y := key.corner.X&(fov.Side-1), key.corner.Y&(fov.Side-1)
	put := func(rows *fov.Bitmap, mask uint64) {
		for n := range chunkSide {
			rows[y+n] = rows[y+n]&^(chunkRow<<x) | mask>>(n*chunkSide)&chunkRow<<x
		}
	}
	sc.edit(key, func(b *block) {
		var doors uint64
		for _, d := range b.doors {
			if d.isWall && d.chunk() == key {
				doors |= 1 << ((d.cell.Y-key.corner.Y)*chunkSide + d.cell.X - key.corner.X)
			}
		}
		put(&b.opaque, sc.opaque.masks[key]|doors)
		put(&b.solid, sc.solid.masks[key]|doors)
	})
}

// changedWithin reports whether this tick has changed the walls or the doors in a rectangle of cells.
func (sc *scenery) changedWithin(parent ecs.Entity, lo, hi Cell) bool {
	return sc.changedAll || slices.ContainsFunc(sc.changed, func(key chunkKey) bool {
		return key.parent == parent && key.corner.within(lo.corner(), hi)
	})
}

// A window is a square of cells as large as a block, by the blocks that it overlaps. Those that hold nothing are nil.
type window struct {
	origin Cell
	blocks [4]*block // by Y, and then by X
}

func (sc *scenery) windowAt(parent ecs.Entity, origin Cell) window {
	w := window{origin: origin}
	for n := range w.blocks {
		w.blocks[n] = sc.blocks[blockKey(parent, Cell{origin.X + n%2*fov.Side, origin.Y + n/2*fov.Side})]
	}
	return w
}

func opaqueOf(b *block) *fov.Bitmap { return &b.opaque }
func solidOf(b *block) *fov.Bitmap  { return &b.solid }

// walls returns the window's opaque cells, or its solid ones.
func (w *window) walls(kind func(*block) *fov.Bitmap) (walls fov.Bitmap) {
	x, y := uint(w.origin.X&(fov.Side-1)), w.origin.Y&(fov.Side-1)
	join := func(to []uint64, pair []*block, from int) {
		if pair[0] != nil {
			for n, row := range kind(pair[0])[from:][:len(to)] {
				to[n] = row >> x
			}
		}
		if pair[1] != nil {
			for n, row := range kind(pair[1])[from:][:len(to)] {
				to[n] |= row << (fov.Side - x)
			}
		}
	}
	join(walls[:fov.Side-y], w.blocks[:2], y)
	join(walls[fov.Side-y:], w.blocks[2:], 0)
	return walls
}
