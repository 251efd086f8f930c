package robust

import (
	"cmp"
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/ecs/prototype"
)

// The values of meta.format that are read. Format 3 has no groups of entities.
const (
	oldestFormat = 3
	newestFormat = 7
)

// A Map is a map, a grid or an entity as Robust saved it. It may be spawned any number of times.
type Map struct {
	Name string // the file's name, for errors
	// Rows has each entity's uid, prototype, parent and place. It may be changed before spawning.
	// The components that the file gives an entity go with its uid.
	Rows []prototype.Row
	// Layers has the tiles of each grid.
	Layers []*Layer

	settings map[prototype.UID][]prototype.Setting
}

// tileCount returns how many tiles are not empty, over all layers.
func (m *Map) tileCount() (count int) {
	for _, layer := range m.Layers {
		count += layer.count
	}
	return count
}

// ReadMap reads a map in one of the formats 3 to 7. It checks the uids, the hierarchy, the positions and the tiles.
// Prototypes and components are looked up when the map is spawned. A mistake in the file is reported as a
// [*prototype.Error].
func ReadMap(name string, r io.Reader) (*Map, error) {
	im := newImporter()
	text, err := im.ReadText(name, r)
	if err != nil {
		return nil, err
	}
	documents, err := im.ReadYAML(name, text)
	if err != nil {
		return nil, cmp.Or(otherProgram(name, text), err)
	}
	if len(documents) == 0 {
		return nil, prototype.Place{File: name}.Errorf("the file is empty")
	}
	if len(documents) > 1 {
		return nil, documents[1].Errorf("a map is one YAML document, and a second starts here")
	}
	var root record
	if documents[0].Kind() == prototype.KindMapping {
		root, err = readRecord(documents[0])
		if err != nil {
			return nil, err
		}
	}
	if !root.has("meta") {
		return nil, cmp.Or(prototype.Recognise(name, text), prototype.Place{File: name}.Errorf(
			"this is not a map of Robust Toolbox, which has the key meta; read Tickwire's own maps with package ecs/prototype"))
	}
	reader := &mapReader{Map: &Map{Name: name, settings: map[prototype.UID][]prototype.Setting{}}}
	if err := reader.read(root); err != nil {
		return nil, err
	}
	if err := im.Check(&prototype.Map{Name: name, Rows: reader.Rows}); err != nil {
		return nil, err
	}
	return reader.Map, nil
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

// mapReader holds the state of one ReadMap.
type mapReader struct {
	*Map
	tileNames map[int]string
	cells     int // in the chunks so far, against MaxCells
}

func (m *mapReader) read(root record) error {
	format, err := readFormat(root.get("meta"))
	if err != nil {
		return err
	}
	if err := root.only("meta", "tilemap", "entities", "maps", "grids", "orphans", "nullspace"); err != nil {
		return err
	}
	// The key grids lists uids. Before that it held the tiles, which must not be passed over.
	if _, err := names(root.get("grids")); err != nil {
		return root.get("grids").Errorf("%w: grids is not a list of uids; save the map again with a later Robust", prototype.ErrVersion)
	}
	if err := m.readTileNames(root.get("tilemap")); err != nil {
		return err
	}
	items, err := readRecords(root.get("entities"))
	if err != nil {
		return err
	}
	for _, item := range items {
		if format == oldestFormat {
			err = m.readEntity(item, item.get("type"))
		} else {
			err = m.readGroup(item)
		}
		if err != nil {
			return err
		}
	}
	if len(m.Rows) == 0 {
		return prototype.Place{File: m.Name}.Errorf("the map has no entities")
	}
	return m.readNullspace(root.get("nullspace"))
}

func readFormat(v prototype.Value) (format int, _ error) {
	meta, err := readRecord(v)
	if err != nil {
		return 0, err
	}
	if !meta.has("format") {
		return 0, meta.Errorf("meta has no format")
	}
	if err := decode(meta, "format", &format); err != nil {
		return 0, err
	}
	if format < oldestFormat || format > newestFormat {
		return 0, meta.get("format").Errorf("%w %d: this build reads Robust's formats %d to %d", prototype.ErrVersion, format, oldestFormat, newestFormat)
	}
	return format, nil
}

func (m *mapReader) readGroup(group record) error {
	if err := group.only("proto", "entities"); err != nil {
		return err
	}
	entities, err := readRecords(group.get("entities"))
	if err != nil {
		return err
	}
	for _, entity := range entities {
		if err := m.readEntity(entity, group.get("proto")); err != nil {
			return err
		}
	}
	return nil
}

func (m *mapReader) readEntity(r record, proto prototype.Value) error {
	if err := r.only("uid", "type", "components", "missingComponents", "mapInit", "paused"); err != nil {
		return err
	}
	if proto.Kind() > prototype.KindScalar {
		return proto.Expected("the name of a prototype")
	}
	uid, err := readUID(r.get("uid"))
	if err != nil {
		return err
	}
	if uid == 0 {
		return r.Errorf("the entity has no uid")
	}
	row := prototype.Row{UID: uid, Proto: strings.TrimSpace(proto.Text()), Line: r.Line}
	missing, err := names(r.get("missingComponents"))
	if err != nil {
		return err
	}
	var settings []prototype.Setting
	for _, name := range missing {
		settings = append(settings, prototype.Setting{Component: ourName(name.Text()), Value: name, Mode: prototype.ModeRemove})
	}
	components, err := readComponents(r.get("components"))
	if err != nil {
		return err
	}
	isMap := slices.ContainsFunc(components, func(c component) bool { return c.name == mapName })
	for _, c := range components {
		switch c.name {
		case transformName:
			placement, flags := c.splitTransform()
			settings = append(settings, flags...)
			err = place(&row, placement)
		case mapGridName:
			err = m.readGrid(uid, c.take("chunks", "chunkSize", "tileSize"))
			if !isMap { // a planet is both, and a map holds tiles as well as a grid does
				settings = c.appendSettings(settings)
			}
		default:
			settings = c.appendSettings(settings)
		}
		if err != nil {
			return err
		}
	}
	m.Rows = append(m.Rows, row)
	m.settings[uid] = settings
	return nil
}

// place reads the parent, pos and rot of a Transform.
func place(row *prototype.Row, transform record) (err error) {
	row.Parent, err = readUID(transform.get("parent"))
	if err == nil && transform.has("pos") {
		err = setVector(transform.get("pos"), reflect.ValueOf(&row.Pos).Elem())
	}
	if err == nil && transform.has("rot") {
		row.Angle, err = readAngle(transform.get("rot"))
	}
	return err
}

// readNullspace makes each root in nullspace a map of its own, where no viewer is, so that only an override sends it.
func (m *mapReader) readNullspace(list prototype.Value) error {
	items, err := list.Items()
	if err != nil {
		return err
	}
	for _, item := range items {
		uid, err := readUID(item)
		if err != nil {
			return err
		}
		settings, found := m.settings[uid]
		if !found {
			return item.Errorf("%w uid %.64q: the map has no such entity", prototype.ErrUnknown, item.Text())
		}
		m.settings[uid] = append(settings, prototype.Setting{Component: mapName, Value: prototype.Value{Place: item.Place}})
	}
	return nil
}
