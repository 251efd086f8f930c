package prototype

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"reflect"
	"strings"

	"github.com/tickwire/tickwire/internal/scene"
)

// ReadMap reads a map: as YAML if name ends in .yml or .yaml, and otherwise as CSV. It checks the uids, the hierarchy
// and the positions. Prototypes and components are looked up by [Map.Spawn]. A mistake in the file is reported as an
// [*Error].
func ReadMap(name string, r io.Reader) (*Map, error) {
	s := source(name)
	text, err := s.readText(r)
	if err != nil {
		return nil, err
	}
	m := &Map{Name: name}
	switch {
	case isRobustMap(text): // it is long, and would be parsed whole before it was refused
		return nil, Recognise(name, text)
	case strings.TrimSpace(text) == "":
		return nil, s.errorf(0, "the file is empty")
	case isYAML(name):
		m.Rows, err = s.readYAMLRows(text)
	default:
		m.Rows, m.Warnings, err = s.readCSVRows(text)
	}
	if err != nil {
		return nil, cmp.Or(Recognise(name, text), err)
	}
	if len(m.Rows) == 0 {
		return nil, s.errorf(0, "the map has no entities")
	}
	if _, err := m.link(); err != nil {
		return nil, err
	}
	return m, nil
}

// ReadMapFile is ReadMap on the named file.
func ReadMapFile(name string) (*Map, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	m, err := ReadMap(name, f)
	if closeErr := f.Close(); closeErr != nil {
		return nil, errors.Join(err, closeErr)
	}
	return m, err
}

func isYAML(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".yml" || extension == ".yaml"
}

func (s source) readYAMLRows(text string) ([]Row, error) {
	f := &filler{source: s, memory: &scene.Budget{}}
	var rows []Row
	err := s.readItems(text, "entities", f.memory, func(item *node) error {
		// The nodes of the item are charged already, and take more than its row does.
		rows = append(rows, Row{})
		return f.row(item, &rows[len(rows)-1])
	})
	return rows, err
}

func (f *filler) row(item *node, row *Row) error {
	values, err := f.record(item, "uid", "proto", "parent", "pos", "angle", "rot", "components", "without")
	if err != nil {
		return err
	}
	if values["uid"] == nil {
		return f.errorf(item.line(), "the entity has no uid")
	}
	row.Line = item.line()
	err = f.fillKeys(values,
		keyed{"uid", reflect.ValueOf(&row.UID)}, keyed{"proto", reflect.ValueOf(&row.Proto)}, keyed{"parent", reflect.ValueOf(&row.Parent)})
	if err != nil {
		return err
	}
	if err := f.placement(values, row); err != nil {
		return err
	}
	row.Proto = strings.TrimSpace(row.Proto)
	if values["components"] != nil || values["without"] != nil {
		row.layer, err = f.readLayer(values)
	}
	return err
}

// keyed is a key of a record, and a pointer to where its value goes.
type keyed struct {
	key string
	to  reflect.Value
}

// fillKeys fills the targets whose keys a record has.
func (f *filler) fillKeys(values map[string]*node, targets ...keyed) error {
	for _, target := range targets {
		if n := values[target.key]; n != nil {
			if err := f.fill(n, target.to.Elem()); err != nil {
				return within(target.key, err)
			}
		}
	}
	return nil
}
