package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/robust"
	"github.com/tickwire/tickwire/kit/tiles/tiled"
)

// A layout is a map that has been read, in any of the formats that -map takes.
type layout struct {
	name     string
	warnings []*prototype.Error
	// positions has that of each entity, as the file gives it.
	positions []ecs.Vec2
	load      func(*game.Station) error
}

// readLayout generates a station if there is no file.
func readLayout(file string, seed uint64) (*layout, error) {
	if file == "" {
		return generatedLayout(seed), nil
	}
	if extension := strings.ToLower(filepath.Ext(file)); extension == ".tmx" || extension == ".tmj" {
		return readTiled(file)
	}
	m, err := prototype.ReadMapFile(file)
	switch {
	case errors.Is(err, prototype.ErrRobust):
		return readRobust(file)
	case errors.Is(err, prototype.ErrTiled):
		return readTiled(file)
	case err != nil:
		return nil, err
	}
	return ownLayout(m), nil
}

func generatedLayout(seed uint64) *layout {
	l := ownLayout(game.GenerateMapWithHangar(seed))
	load := l.load
	l.load = func(s *game.Station) error {
		if err := load(s); err != nil {
			return err
		}
		return s.VaryFloors(seed)
	}
	return l
}

func ownLayout(m *prototype.Map) *layout {
	return &layout{m.Name, m.Warnings, positionsOf(m.Rows), func(s *game.Station) error {
		if err := s.LoadMap(m); err != nil {
			return err
		}
		return s.LayFloor()
	}}
}

func readRobust(file string) (*layout, error) {
	m, err := robust.ReadMapFile(file)
	if err != nil {
		return nil, err
	}
	return &layout{m.Name, nil, positionsOf(m.Rows), func(s *game.Station) error { return s.LoadRobustMap(m) }}, nil
}

// readTiled lets the map name files anywhere on its volume, since tilesets are often kept outside the folder of the maps.
func readTiled(file string) (*layout, error) {
	path, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	root := filepath.VolumeName(path) + string(filepath.Separator)
	m, err := tiled.ReadMap(os.DirFS(root), filepath.ToSlash(strings.TrimPrefix(path, root)))
	if err != nil {
		return nil, err
	}
	m.FlipY()
	l := &layout{name: file, warnings: m.Warnings, load: func(s *game.Station) error { return s.LoadTiledMap(m) }}
	for _, object := range m.Objects {
		l.positions = append(l.positions, object.Pos)
	}
	return l, nil
}

func positionsOf(rows []prototype.Row) []ecs.Vec2 {
	positions := make([]ecs.Vec2, len(rows))
	for i, row := range rows {
		positions[i] = row.Pos
	}
	return positions
}

// centroid is the mean of the positions.
func (l *layout) centroid() [2]float64 {
	var sum ecs.Vec2
	for _, pos := range l.positions {
		sum = sum.Add(pos)
	}
	n := float64(max(len(l.positions), 1))
	return [2]float64{sum.X / n, sum.Y / n}
}
