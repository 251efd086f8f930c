package tiles

import (
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

// MaxLayerName bounds the name of a layer, in bytes.
const MaxLayerName = 128

// ErrInvalid matches the error for a cell, a name or a setting that is out of range.
var ErrInvalid = errors.New("tiles: invalid")

// A Layer is a named plane of tiles on a map or a grid, with cells in that parent's frame.
// It is a small handle, which may be copied and kept. On a client it holds the tiles that are in view.
type Layer[T comparable] struct {
	store *Store[T]
	key   layerKey
}

// Parent returns the map or the grid that the layer is on.
func (l Layer[T]) Parent() ecs.Entity { return l.key.parent }

// Name returns the layer's name.
func (l Layer[T]) Name() string { return l.key.name }

// find returns the chunk that holds a cell, or nil.
func (l Layer[T]) find(cell Cell) (ecs.Entity, *Chunk[T]) {
	l.store.sync()
	e := l.store.find(l.key, cell.corner())
	return e, l.store.chunkOf(e)
}

// Get returns the tile in a cell, which is the zero tile if the cell is empty.
func (l Layer[T]) Get(cell Cell) (tile T) {
	if _, chunk := l.find(cell); chunk != nil {
		return chunk.get(cell.bit())
	}
	return tile
}

// Set puts a tile in a cell, or empties the cell if the tile is zero. In a shared system it is predicted.
//
// It fails with [ErrInvalid] past [MaxCoordinate] or [MaxLayerName], and with [ecs.ErrNotAlive] if the parent has been deleted.
func (l Layer[T]) Set(cell Cell, tile T) error {
	var empty T
	if err := l.store.checkSet(l.key, cell); err != nil {
		return err
	}
	e, chunk := l.find(cell)
	switch {
	case chunk == nil && tile != empty:
		e, err := l.store.spawnChunk(l.key.parent, cell.corner())
		if err != nil {
			return err
		}
		l.store.add(e, Chunk[T]{Layer: l.key.name, Corner: cell.corner(), Filled: cell.bit(), Tiles: []T{tile}})
	case chunk == nil || chunk.get(cell.bit()) == tile:
	case tile == empty && chunk.Filled == cell.bit():
		l.store.deleteChunk(l.key, cell.corner())
	default:
		chunk.set(cell.bit(), tile)
		l.store.dirty(e)
	}
	return nil
}

func (ix *index) checkSet(layer layerKey, cell Cell) error {
	switch {
	case !cell.inRange():
		return fmt.Errorf("%w cell %v; want an X and a Y within ±%d", ErrInvalid, cell, int(MaxCoordinate))
	case len(layer.name) > MaxLayerName:
		return fmt.Errorf("%w name of a layer: it has %d bytes, and may have %d", ErrInvalid, len(layer.name), MaxLayerName)
	case !layer.parent.IsZero() && !ix.world.Alive(layer.parent):
		return fmt.Errorf("tiles: the parent %v of layer %q: %w", layer.parent, layer.name, ecs.ErrNotAlive)
	}
	return nil
}

// spawnChunk makes the entity for a chunk, in the middle of its cells.
func (ix *index) spawnChunk(parent ecs.Entity, corner Cell) (e ecs.Entity, err error) {
	w := ix.world
	if predict.Predicting(w) {
		e = predict.Spawn(w, ecs.Entity{}) // on nobody's behalf, so the server's is a plain entity that takes its place
	} else {
		e = w.Spawn()
	}
	middle := ecs.Vec2{X: float64(corner.X + chunkSide/2), Y: float64(corner.Y + chunkSide/2)}
	ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{Pos: middle})
	if err := w.SetParent(e, parent); err != nil {
		w.Delete(e)
		return ecs.Entity{}, fmt.Errorf("tiles: can't put a chunk on %v: %w", parent, err)
	}
	return e, nil
}

// deleteChunk deletes a chunk, and those that it has covered, whose tiles would otherwise come back.
// What a client has predicted is left to prediction.
func (ix *index) deleteChunk(layer layerKey, corner Cell) {
	chunks := slices.Clone(ix.layers[layer][corner])
	if predict.Predicting(ix.world) {
		chunks = chunks[len(chunks)-1:]
	}
	for _, e := range chunks {
		ix.world.Delete(e)
	}
}

// In yields the tiles that are not empty, in the rectangle from lo to hi with its borders. They come chunk by chunk, in an order
// that depends only on their cells. The loop may change the layer; a cell that it fills may or may not be visited.
func (l Layer[T]) In(lo, hi Cell) iter.Seq2[Cell, T] {
	return func(yield func(Cell, T) bool) {
		var empty T
		for _, corner := range l.store.cornersIn(l.key, lo, hi) {
			e, chunk := l.find(corner)
			if chunk == nil {
				continue
			}
			for left := chunk.Filled; left != 0 && l.store.world.Alive(e); left &= left - 1 {
				cell, tile := corner.cellOfBit(bits.TrailingZeros64(left)), chunk.get(left&-left)
				if tile != empty && cell.within(lo, hi) && !yield(cell, tile) {
					return
				}
			}
		}
	}
}

// All is [Layer.In] for the whole layer.
func (l Layer[T]) All() iter.Seq2[Cell, T] {
	return l.In(Cell{-MaxCoordinate, -MaxCoordinate}, Cell{MaxCoordinate, MaxCoordinate})
}
