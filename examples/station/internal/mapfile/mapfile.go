// Package mapfile reads the file that -map names: a CSV or YAML map of Tickwire's own, a map of Robust Toolbox, or one of the Tiled editor.
package mapfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/host"
	"github.com/tickwire/tickwire/kit/robust"
	"github.com/tickwire/tickwire/kit/tiles/tiled"
)

// Read reads a map in any of the formats. It tells them apart by the file's extension and its contents.
func Read(file string) (*host.Map, error) {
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
	return host.NewMap(m), nil
}

func readRobust(file string) (*host.Map, error) {
	m, err := robust.ReadMapFile(file)
	if err != nil {
		return nil, err
	}
	return &host.Map{Name: m.Name, Positions: host.Positions(m.Rows), Load: func(s *game.Station) error { return s.LoadRobustMap(m) }}, nil
}

// readTiled lets the map name files anywhere on its volume, since tilesets are often kept outside the folder of the maps.
func readTiled(file string) (*host.Map, error) {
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
	result := &host.Map{Name: file, Warnings: m.Warnings, Load: func(s *game.Station) error { return s.LoadTiledMap(m) }}
	for _, object := range m.Objects {
		result.Positions = append(result.Positions, object.Pos)
	}
	return result, nil
}
