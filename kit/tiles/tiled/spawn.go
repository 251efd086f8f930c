package tiled

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/tiles"
)

// Spawned is what spawning a map made, and what it left out.
type Spawned struct {
	// Root stands for the map, and is the parent of its objects and layers. It has an ecs.Map, and any components that
	// the map's own properties set.
	Root ecs.Entity
	// Entities has the entity of each object, by its id.
	Entities map[prototype.UID]ecs.Entity
	// Skipped lists the properties that name no component or field of the game's.
	Skipped []prototype.Skipped
}

// rootUID is larger than the id of any object in a file.
const rootUID prototype.UID = 1 << 40

// entities returns a row for the root and then one for each object, without components.
func (m *Map) entities() *prototype.Map {
	rows := append(make([]prototype.Row, 0, 1+len(m.Objects)), prototype.Row{UID: rootUID, Line: 1})
	for _, o := range m.Objects {
		rows = append(rows, prototype.Row{UID: o.ID, Proto: o.Class, Parent: rootUID, Pos: o.Pos, Angle: o.Angle, Line: o.line})
	}
	return &prototype.Map{Name: m.Name, Rows: rows}
}

// Spawn adds an entity for the map and one for each object to w, without the tiles, as [prototype.Map.Spawn] does. If
// it fails, w is as it was.
//
// It calls prototypes once for each distinct class. That is usually [prototype.Library.Lookup], but it may also create
// prototypes on demand.
func (m *Map) Spawn(w *ecs.World, prototypes func(class string) (*ecs.Prototype, error)) (*Spawned, error) {
	im := &prototype.Importer{Convert: convert}
	ours := m.entities()
	settings, err := binder{w, im, ""}.settings(m.Properties)
	if err != nil {
		return nil, err
	}
	im.Attach(&ours.Rows[0], append([]prototype.Setting{{Component: "Map"}}, settings...))
	for i, o := range m.Objects {
		settings, err := binder{w, im, o.Class}.settings(o.Properties)
		if err != nil {
			return nil, err
		}
		im.Attach(&ours.Rows[1+i], settings)
	}
	entities, err := ours.Spawn(w, prototypes)
	if err != nil {
		return nil, withoutRootUID(err)
	}
	root := entities[rootUID]
	delete(entities, rootUID)
	return &Spawned{Root: root, Entities: entities, Skipped: im.Skipped()}, nil
}

// withoutRootUID rewords an error in the map's own properties, which would otherwise name a uid that no file has.
func withoutRootUID(err error) error {
	fault, ok := errors.AsType[*prototype.Error](err)
	if !ok || !strings.HasPrefix(fault.Err.Error(), fmt.Sprintf("uid %d: ", rootUID)) {
		return err
	}
	return prototype.Place{File: fault.File, Line: fault.Line}.Errorf("the map's properties: %w", errors.Unwrap(fault.Err))
}

// SpawnWithTiles is [Map.Spawn], and also puts the tiles of each layer in a layer of that name on the root. If it fails, w is as it was.
//
// It calls tile once for each tile that is not empty, before it spawns anything. A zero result leaves the cell empty.
func SpawnWithTiles[T comparable](w *ecs.World, m *Map, prototypes func(class string) (*ecs.Prototype, error),
	store *tiles.Store[T], tile func(Tile) (T, error),
) (*Spawned, error) {
	file := prototype.Place{File: m.Name}
	converted := make([]T, 0, m.tileCount())
	for _, layer := range m.Layers {
		for t := range layer.Tiles() {
			ours, err := tile(t)
			if err != nil {
				return nil, file.Errorf("tile %d of %.64q at %d,%d in the layer %.64q: %w", t.ID, t.Tileset, t.Cell.X, t.Cell.Y, t.Layer, err)
			}
			converted = append(converted, ours)
		}
	}
	spawned, err := m.Spawn(w, prototypes)
	if err != nil {
		return nil, err
	}
	var empty T
	for _, layer := range m.Layers {
		into := store.Layer(spawned.Root, layer.Name)
		for t := range layer.Tiles() {
			ours := converted[0]
			converted = converted[1:]
			if ours == empty { // it must not erase the tile of an earlier layer that was given the same name
				continue
			}
			if err := into.Set(t.Cell, ours); err != nil {
				w.Delete(spawned.Root)
				return nil, file.Errorf("%w", err)
			}
		}
	}
	return spawned, nil
}
