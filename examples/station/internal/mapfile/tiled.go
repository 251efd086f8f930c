package mapfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/host"
	"github.com/tickwire/tickwire/kit/tiles/tiled"
)

// readTiled lets the map name files anywhere on its volume, since tilesets are often kept outside the folder of the maps.
func readTiled(file string) (*host.Map, error) {
	path, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	root := filepath.VolumeName(path) + string(filepath.Separator)
	disk := volume(root)
	m, err := tiled.ReadMap(disk, filepath.ToSlash(strings.TrimPrefix(path, root)))
	if err != nil {
		return nil, disk.withFullPath(err)
	}
	m.FlipY()
	for _, warning := range m.Warnings {
		warning.File = disk.fullPath(warning.File)
	}
	result := &host.Map{Name: file, Warnings: m.Warnings, Load: func(s *game.Station) error {
		return disk.withFullPath(s.LoadWith(func(w *ecs.World) error { return spawnTiled(w, s, m) }))
	}}
	for _, object := range m.Objects {
		result.Positions = append(result.Positions, object.Pos)
	}
	return result, nil
}

// A volume is the file system below a root, such as "/". The names in an [fs.FS] leave
// the root out, so it has to be put back in every error that the user will read.
type volume string

func (v volume) Open(name string) (fs.File, error) {
	file, err := os.DirFS(string(v)).Open(name)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = v.fullPath(name)
	}
	return file, err
}

func (v volume) fullPath(name string) string {
	return filepath.Join(string(v), filepath.FromSlash(name))
}

// withFullPath completes the file's name in an error that has a file and a line, and returns the error.
func (v volume) withFullPath(err error) error {
	if fault, ok := errors.AsType[*prototype.Error](err); ok {
		fault.File = v.fullPath(fault.File)
	}
	return err
}
