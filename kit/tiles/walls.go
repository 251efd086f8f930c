package tiles

import "github.com/tickwire/tickwire/ecs"

// Walls is a set of cells that block movement for a [Collision], or block the view for a [Sight]. It stays up to date
// as the tiles change.
type Walls struct {
	index *index
	// masks has a bit for each wall, and no entry for a chunk that has none.
	masks map[chunkKey]uint64
	// watchers are told of each place whose mask has changed.
	watchers []func(chunkKey)
}

// Walls returns the cells that hold, in any layer, a tile for which isWall is true. It never calls isWall for an empty
// tile, and the answer must depend on its arguments alone. The result lasts as long as the world, so make it once.
func (s *Store[T]) Walls(isWall func(layer string, tile T) bool) *Walls {
	return newWalls(&s.index, func(e ecs.Entity) uint64 {
		if chunk := s.chunkOf(e); chunk != nil {
			return chunk.mask(isWall)
		}
		return 0
	})
}

func newWalls(ix *index, maskOf func(chunk ecs.Entity) uint64) *Walls {
	ix.sync()
	walls := &Walls{index: ix, masks: map[chunkKey]uint64{}}
	update := func(key chunkKey) {
		var mask uint64
		for _, name := range ix.stacks[key] {
			mask |= maskOf(ix.find(layerKey{key.parent, name}, key.corner))
		}
		walls.setMask(key, mask)
	}
	for key := range ix.stacks {
		update(key)
	}
	ix.watchers = append(ix.watchers, update)
	return walls
}

func (w *Walls) setMask(key chunkKey, mask uint64) {
	switch mask {
	case w.masks[key]:
		return
	case 0:
		delete(w.masks, key)
	default:
		w.masks[key] = mask
	}
	for _, watch := range w.watchers {
		watch(key)
	}
}

// Has reports whether a cell of a map or a grid is a wall.
func (w *Walls) Has(parent ecs.Entity, cell Cell) bool {
	w.index.sync()
	return w.masks[chunkKey{parent, cell.corner()}]&cell.bit() != 0
}
