package tiles

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// A chunkKey is the place of a chunk, which the chunks of other layers share.
type chunkKey struct {
	parent ecs.Entity
	corner Cell
}

// A layerKey names a layer.
type layerKey struct {
	parent ecs.Entity
	name   string
}

// An index finds a world's chunks by their places. It follows the world and not the calls of [Layer.Set], so it is as right
// about the chunks that a server sent, a save held or a correction put back. It holds what doesn't depend on the type of tile.
type index struct {
	world     *ecs.World
	component ecs.ComponentID
	// sync files the chunks that have changed since its last call. Whatever reads the index calls it first.
	sync func()

	// layers holds the chunks of each layer. A client has two for a cell while the one that it predicted
	// waits to be replaced by the server's, and so has a server that has just loaded a save over its tiles. The last counts.
	layers map[layerKey]map[Cell][]ecs.Entity
	// doubled has the places that have more than one chunk.
	doubled map[filing]bool
	// stacks names the layers that have a chunk at each place.
	stacks map[chunkKey][]string
	filed  map[ecs.Entity]filing
	// watchers are told of each place whose tiles may have changed.
	watchers []func(chunkKey)
}

type filing struct {
	layer  layerKey
	corner Cell
}

func (f filing) key() chunkKey { return chunkKey{f.layer.parent, f.corner} }

func (ix *index) init(w *ecs.World, component ecs.ComponentID, sync func()) {
	*ix = index{
		world: w, component: component, sync: sync, doubled: map[filing]bool{},
		layers: map[layerKey]map[Cell][]ecs.Entity{}, stacks: map[chunkKey][]string{}, filed: map[ecs.Entity]filing{},
	}
	w.Observe(ecs.Hooks{
		Removing: func(e ecs.Entity, id ecs.ComponentID) {
			if id == component {
				sync()
				ix.unfile(e)
			}
		},
		Reparented: func(e, _, _ ecs.Entity) {
			if f, ok := ix.filed[e]; ok {
				ix.file(e, f.layer.name, f.corner)
			}
		},
		TickEnding: sync,
	})
	// It is a system so that no client runs it, where the server's word and prediction decide which chunks there are.
	name := fmt.Sprint("tiles.covered.", component)
	if err := w.AddSystem(ecs.System{Name: name, Side: ecs.ServerSide, Run: ix.deleteCovered}); err != nil {
		panic("tiles: the game has a system named " + name + ", which is a name that this package needs")
	}
}

// deleteCovered deletes each chunk that a later one has taken the place of, as one from a save or a map file does.
func (ix *index) deleteCovered(w *ecs.World) {
	ix.sync()
	var covered []ecs.Entity
	for f := range ix.doubled {
		chunks := ix.layers[f.layer][f.corner]
		covered = append(covered, chunks[:len(chunks)-1]...)
	}
	slices.SortFunc(covered, func(a, b ecs.Entity) int { return cmp.Compare(a.Index(), b.Index()) }) // so that a run replays from its seed
	for _, e := range covered {
		w.Delete(e)
	}
}

// find returns a layer's chunk with a corner, or the zero entity.
func (ix *index) find(layer layerKey, corner Cell) ecs.Entity {
	if chunks := ix.layers[layer][corner]; len(chunks) > 0 {
		return chunks[len(chunks)-1]
	}
	return ecs.Entity{}
}

// file takes in a chunk that is new or has changed. One whose corner no call of Set could have given it is left out.
func (ix *index) file(e ecs.Entity, name string, corner Cell) {
	f := filing{layerKey{ix.world.Parent(e), name}, corner}
	if was, ok := ix.filed[e]; ok && was == f {
		ix.notify(f.key())
		return
	}
	ix.unfile(e)
	if corner != corner.corner() || !corner.inRange() {
		return
	}
	chunks := ix.layers[f.layer]
	if chunks == nil {
		chunks = map[Cell][]ecs.Entity{}
		ix.layers[f.layer] = chunks
	}
	if len(chunks[corner]) == 0 {
		ix.stacks[f.key()] = append(ix.stacks[f.key()], name)
	} else {
		ix.doubled[f] = true
	}
	chunks[corner], ix.filed[e] = append(chunks[corner], e), f
	ix.notify(f.key())
}

func (ix *index) unfile(e ecs.Entity) {
	f, ok := ix.filed[e]
	if !ok {
		return
	}
	delete(ix.filed, e)
	chunks := ix.layers[f.layer]
	if removeFrom(chunks, f.corner, e) {
		removeFrom(ix.stacks, f.key(), f.layer.name)
	}
	if len(chunks[f.corner]) <= 1 {
		delete(ix.doubled, f)
	}
	if len(chunks) == 0 {
		delete(ix.layers, f.layer)
	}
	ix.notify(f.key())
}

// removeFrom takes a value out of a list in a map. If that was its last, it deletes the list and reports true.
func removeFrom[K, V comparable](lists map[K][]V, key K, value V) bool {
	list := slices.DeleteFunc(lists[key], func(v V) bool { return v == value })
	if len(list) == 0 {
		delete(lists, key)
		return true
	}
	lists[key] = list
	return false
}

func (ix *index) notify(key chunkKey) {
	for _, watch := range ix.watchers {
		watch(key)
	}
}

// layerKeys returns the layers that have a chunk, by parent and then by name.
func (ix *index) layerKeys() []layerKey {
	ix.sync()
	keys := make([]layerKey, 0, len(ix.layers))
	for key := range ix.layers {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b layerKey) int {
		return cmp.Or(cmp.Compare(a.parent.Index(), b.parent.Index()), cmp.Compare(a.name, b.name))
	})
	return keys
}

// cornersIn returns the corners of a layer's chunks that touch a rectangle of cells, by Y and then by X.
// It costs the lesser of the rectangle and the layer.
func (ix *index) cornersIn(layer layerKey, lo, hi Cell) (corners []Cell) {
	ix.sync()
	chunks := ix.layers[layer]
	lo = Cell{max(lo.X, -MaxCoordinate), max(lo.Y, -MaxCoordinate)}.corner()
	hi = Cell{min(hi.X, MaxCoordinate), min(hi.Y, MaxCoordinate)}
	if hi.X < lo.X || hi.Y < lo.Y {
		return nil
	}
	if float64((hi.X-lo.X)/chunkSide+1)*float64((hi.Y-lo.Y)/chunkSide+1) <= float64(len(chunks)) {
		for y := lo.Y; y <= hi.Y; y += chunkSide {
			for x := lo.X; x <= hi.X; x += chunkSide {
				if chunks[Cell{x, y}] != nil {
					corners = append(corners, Cell{x, y})
				}
			}
		}
		return corners
	}
	for corner := range chunks {
		if corner.within(lo, hi) {
			corners = append(corners, corner)
		}
	}
	slices.SortFunc(corners, func(a, b Cell) int { return cmp.Or(cmp.Compare(a.Y, b.Y), cmp.Compare(a.X, b.X)) })
	return corners
}
