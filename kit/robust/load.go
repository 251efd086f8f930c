package robust

import (
	"cmp"
	"errors"
	"io/fs"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

// Load reads the entity prototypes in fsys, and skips prototypes of other kinds. It finds files as [prototype.Load]
// does. With the library it returns the components and fields that the files name and that are not registered in w. It
// does not change w.
func Load(w *ecs.World, fsys fs.FS, paths ...string) (*prototype.Library, []prototype.Skipped, error) {
	l := &loader{world: w, importer: newImporter(), byID: map[string]*definition{}}
	files, err := l.importer.FindYAML(fsys, paths...)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range files {
		if err := l.readFile(fsys, name); err != nil {
			return nil, nil, err
		}
	}
	if len(l.inOrder) == 0 {
		return nil, nil, prototype.Place{File: cmp.Or(strings.Join(paths, ", "), ".")}.Errorf("found no entity prototypes")
	}
	byName := map[string]*ecs.Prototype{}
	for _, d := range l.inOrder {
		// An abstract prototype is built too, to find its faults while it has no heirs.
		p, err := l.build(d)
		if err != nil {
			return nil, nil, err
		}
		if d.abstract {
			p = nil
		}
		byName[d.id] = p
	}
	return l.importer.Library(byName), l.importer.Skipped(), nil
}

// loader holds the state of one Load.
type loader struct {
	world     *ecs.World
	importer  *prototype.Importer
	inOrder   []*definition
	byID      map[string]*definition
	inherited int // how many settings have been offered to heirs, against prototype.MaxValues
}

func (l *loader) readFile(fsys fs.FS, name string) error {
	f, err := fsys.Open(name)
	if err != nil {
		return err
	}
	text, err := l.importer.ReadText(name, f)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	documents, err := l.importer.ReadYAML(name, text)
	if err != nil {
		return cmp.Or(otherProgram(name, text), err)
	}
	for _, root := range documents {
		if root.Kind() != prototype.KindList {
			return cmp.Or(prototype.Recognise(name, text), root.Expected("a list of Robust's prototypes"))
		}
		if err := l.readList(root); err != nil {
			return err
		}
	}
	return nil
}

// otherProgram returns the error for a file of Tiled or LDtk, and nil for any other.
func otherProgram(name, text string) error {
	if err := prototype.Recognise(name, text); !errors.Is(err, prototype.ErrRobust) {
		return err
	}
	return nil
}

func (l *loader) readList(list prototype.Value) error {
	records, err := readRecords(list)
	if err != nil {
		return err
	}
	for _, r := range records {
		if !r.has("type") {
			return r.Errorf("the prototype has no type, which each of Robust's has; read Tickwire's own files with package ecs/prototype")
		}
		kind, err := r.name("type")
		if err != nil {
			return err
		}
		if !strings.EqualFold(kind, "entity") {
			continue
		}
		d, err := l.readDefinition(r)
		if err != nil {
			return err
		}
		if first := l.byID[d.id]; first != nil {
			return d.name.Errorf("%w id %.64q, first at %s:%d", prototype.ErrDuplicate, d.id, first.name.File, first.name.Line)
		}
		l.byID[d.id] = d
		l.inOrder = append(l.inOrder, d)
	}
	return nil
}

func (l *loader) readDefinition(r record) (*definition, error) {
	err := r.only("type", "id", "parent", "abstract", "components", "name", "description",
		"suffix", "categories", "placement", "save", "loc", "localizationId", "noSpawn")
	if err != nil {
		return nil, err
	}
	d := &definition{name: r.get("id")}
	if tag := d.name.Tag(); tag != "" {
		return nil, d.name.Errorf("the id is a !type:%.64s, which this package does not read; write each prototype out", tag)
	}
	d.id, err = r.name("id")
	if err != nil {
		return nil, err
	}
	if err := decode(r, "abstract", &d.abstract); err != nil {
		return nil, err
	}
	d.parents, err = names(r.get("parent"))
	if err != nil {
		return nil, err
	}
	components, err := readComponents(r.get("components"))
	if err != nil {
		return nil, err
	}
	var settings []prototype.Setting
	for _, c := range components {
		settings, err = appendPrototypeSettings(settings, c)
		if err != nil {
			return nil, err
		}
	}
	if err := l.keepKnown(d, settings); err != nil {
		return nil, err
	}
	l.addMetaData(d, "name", r.get("name"))
	l.addMetaData(d, "desc", r.get("description"))
	return d, nil
}

func appendPrototypeSettings(settings []prototype.Setting, c component) ([]prototype.Setting, error) {
	if c.name != transformName {
		return c.appendSettings(settings), nil
	}
	placement, flags := c.splitTransform()
	ours := component{record{Place: c.Place}, transformName}
	if placement.has("pos") {
		ours.entries = append(ours.entries, prototype.Entry{Key: "pos", Value: placement.get("pos")})
	}
	if rot := placement.get("rot"); rot.Kind() != prototype.KindNull {
		radians, err := readAngle(rot)
		if err != nil {
			return nil, err
		}
		ours.entries = append(ours.entries, prototype.Entry{Key: "angle", Value: rot.Scalar(strconv.FormatFloat(radians, 'g', -1, 64))})
	}
	return append(ours.appendSettings(settings), flags...), nil
}

// keepKnown gives a definition those of its settings that the game has a place for, and lists the others as skipped.
func (l *loader) keepKnown(d *definition, settings []prototype.Setting) error {
	seen := map[slot]bool{}
	for _, s := range settings {
		t, registered := l.world.ComponentType(s.Component)
		if !registered {
			l.importer.Skip(s.Value.Place, s.Component, "")
			continue
		}
		own := &setting{Setting: s}
		if s.Field != "" {
			field, found := l.importer.Field(t, s.Field)
			if !found {
				l.importer.Skip(s.Value.Place, s.Component, s.Field)
				continue
			}
			own.field, own.merges = field.Name, hasOption(field.Tag, "merge")
			if kind := field.Type.Kind(); own.merges && kind != reflect.Slice && kind != reflect.Map {
				return s.Value.Errorf(`%s.%s is tagged robust:"merge", which only a slice or a map can be`, s.Component, field.Name)
			}
			if seen[own.slot()] {
				return s.Value.Errorf("%s: %w field %.64q", s.Component, prototype.ErrDuplicate, s.Field)
			}
			seen[own.slot()] = true
		}
		d.settings = append(d.settings, own)
	}
	return nil
}

// addMetaData makes a prototype's name or description a field of the game's MetaData, where Robust keeps them, if it has that field.
func (l *loader) addMetaData(d *definition, name string, v prototype.Value) {
	t, registered := l.world.ComponentType(metaDataName)
	if !registered || v.Kind() == prototype.KindNull {
		return
	}
	field, found := l.importer.Field(t, name)
	s := &setting{Setting: prototype.Setting{Component: metaDataName, Field: name, Value: v, Mode: prototype.ModeReplace}, field: field.Name}
	if found && !slices.ContainsFunc(d.settings, func(own *setting) bool { return own.slot() == s.slot() }) {
		d.settings = append(d.settings, s)
	}
}
