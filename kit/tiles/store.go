package tiles

import (
	"iter"

	"github.com/tickwire/tickwire/ecs"
)

// A Store holds a world's layers of one type of tile. It may be kept for the life of the world.
type Store[T comparable] struct {
	index
	// These reach the chunk inside the game's component. chunkOf returns nil for an entity that has none.
	chunkOf func(ecs.Entity) *Chunk[T]
	dirty   func(ecs.Entity)
	add     func(ecs.Entity, Chunk[T])
}

// storeOf is the singleton that holds the store for the component C.
type storeOf[C any, T comparable] struct{ Store[T] }

// Of returns the tiles that a world keeps in the component C, which embeds a [Chunk]. Name only C: the other types follow from it.
func Of[C interface{ empty() T }, T comparable, P interface {
	*C
	chunk() *Chunk[T]
}](w *ecs.World) *Store[T] {
	s := &ecs.Singleton[storeOf[C, T]](w).Store
	if s.world != nil {
		return s
	}
	components := ecs.StoreOf[C](w)
	s.chunkOf = func(e ecs.Entity) *Chunk[T] {
		if c := components.Get(e); c != nil {
			return P(c).chunk()
		}
		return nil
	}
	s.dirty = components.Dirty
	s.add = func(e ecs.Entity, chunk Chunk[T]) {
		var c C
		*P(&c).chunk() = chunk
		components.Set(e, c)
	}
	var cursor ecs.Cursor
	s.init(w, components.ID(), func() {
		for e, c := range components.Drain(&cursor) {
			s.file(e, P(c).chunk().Layer, P(c).chunk().Corner)
		}
	})
	for e, c := range components.All() {
		s.file(e, P(c).chunk().Layer, P(c).chunk().Corner)
	}
	return s
}

// Layer returns the layer with a name on a map or a grid. The zero parent is the default space.
// Every layer exists, and starts empty.
func (s *Store[T]) Layer(parent ecs.Entity, name string) Layer[T] {
	return Layer[T]{s, layerKey{parent, name}}
}

// Layers yields the layers that hold a tile. Those of one parent come together, by name.
func (s *Store[T]) Layers() iter.Seq[Layer[T]] {
	return func(yield func(Layer[T]) bool) {
		for _, key := range s.layerKeys() {
			if !yield(Layer[T]{s, key}) {
				return
			}
		}
	}
}
