package robust

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/tiles"
)

// Spawned is what spawning a map made, and what it left out.
type Spawned struct {
	Entities map[prototype.UID]ecs.Entity
	// Skipped lists the components and fields that the map names and the game lacks.
	Skipped []prototype.Skipped
}

// Spawn adds the map's entities to w, without its tiles, as [prototype.Map.Spawn] does. If it fails, w is as it was.
//
// It calls prototypes once for each distinct name. That is usually [prototype.Library.Lookup], but it may also create
// prototypes on demand.
func (m *Map) Spawn(w *ecs.World, prototypes func(name string) (*ecs.Prototype, error)) (*Spawned, error) {
	im := newImporter()
	ours := prototype.Map{Name: m.Name, Rows: slices.Clone(m.Rows)}
	for i := range ours.Rows {
		if settings := m.settings[ours.Rows[i].UID]; settings != nil {
			im.Attach(&ours.Rows[i], settings)
		}
	}
	entities, err := ours.Spawn(w, prototypes)
	if err != nil {
		return nil, err
	}
	return &Spawned{Entities: entities, Skipped: im.Skipped()}, nil
}

// SpawnWithTiles is [Map.Spawn], and also puts each grid's tiles in a layer on that grid. If it fails, w is as it was.
//
// It calls tile once for each tile that is not Space, before it spawns anything. A zero result leaves the cell empty.
func SpawnWithTiles[T comparable](w *ecs.World, m *Map, prototypes func(name string) (*ecs.Prototype, error),
	store *tiles.Store[T], tile func(Tile) (T, error),
) (*Spawned, error) {
	file := prototype.Place{File: m.Name}
	uids := make(map[prototype.UID]bool, len(m.Rows))
	for _, row := range m.Rows {
		uids[row.UID] = true
	}
	converted := make([]T, 0, m.tileCount())
	for _, layer := range m.Layers {
		if !uids[layer.Parent] {
			return nil, file.Errorf("%w uid %d, the parent of a layer: the map has no such entity", prototype.ErrUnknown, layer.Parent)
		}
		for t := range layer.Tiles() {
			ours, err := tile(t)
			if err != nil {
				return nil, file.Errorf("tile %.64q at %d,%d of uid %d: %w", t.Name, t.Cell.X, t.Cell.Y, layer.Parent, err)
			}
			converted = append(converted, ours)
		}
	}
	spawned, err := m.Spawn(w, prototypes)
	if err != nil {
		return nil, err
	}
	for _, layer := range m.Layers {
		into := store.Layer(spawned.Entities[layer.Parent], layer.Name)
		for t := range layer.Tiles() {
			if err := into.Set(t.Cell, converted[0]); err != nil {
				for _, row := range m.Rows {
					w.Delete(spawned.Entities[row.UID])
				}
				return nil, file.Errorf("uid %d: %w", layer.Parent, err)
			}
			converted = converted[1:]
		}
	}
	return spawned, nil
}
