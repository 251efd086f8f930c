// Package mapfile reads the file that -map names: a CSV or YAML map of Tickwire's own, a map of Robust Toolbox, or one of the Tiled editor.
package mapfile

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/host"
	"github.com/tickwire/tickwire/kit/robust"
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
	return &host.Map{Name: m.Name, Positions: host.Positions(m.Rows), Load: func(s *game.Station) error {
		return s.LoadWith(func(w *ecs.World) error { return spawnRobust(w, s, m) })
	}}, nil
}
