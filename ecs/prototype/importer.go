package prototype

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/fields"
	"github.com/tickwire/tickwire/internal/scene"
)

// An Importer is for writing a reader of another program's files. The reader turns what it finds into [Setting]s, and the
// Importer makes prototypes and rows of a [Map] from them, with this package's decoding, limits and errors.
// Components and fields that the game lacks are skipped and listed.
//
// The zero value is ready to use. It serves one load or one spawn, on one goroutine.
type Importer struct {
	// TagPrefix starts the YAML tags that ReadYAML accepts, such as "!type:".
	TagPrefix string
	// Convert, if it is not nil, is called for each value before it is decoded into the Go value to. The tag is that of
	// the nearest struct field. It returns the value to decode, which may be v. If Convert stores the result in to by
	// itself, it returns the zero Value.
	Convert func(v Value, to reflect.Value, tag reflect.StructTag) (Value, error)

	memory  scene.Budget
	filler  filler
	skipped map[[2]string]Place // by component and field
}

// Skipped is a component, or a field of one, that a file names and the game lacks.
type Skipped struct {
	Component string
	Field     string // with dots between nested fields; empty if the whole component was skipped
	First     Place  // where it was first met
}

// String returns, for example, "doors.yml:7: Door.bumpOpen".
func (s Skipped) String() string {
	name := strings.Trim(s.Component+"."+s.Field, ".")
	if quoted := quote(name); quoted != `"`+name+`"` {
		name = quoted
	}
	return fmt.Sprintf("%s:%d: %s", s.First.File, s.First.Line, name)
}

// Skip adds a component, or a field of one, to the list of what was skipped.
func (im *Importer) Skip(at Place, component, field string) {
	key := [2]string{component, field}
	if _, listed := im.skipped[key]; listed {
		return
	}
	if im.skipped == nil {
		im.skipped = map[[2]string]Place{}
	}
	im.skipped[key] = at
}

// Skipped lists what has been skipped so far, each once, sorted by component and field.
func (im *Importer) Skipped() []Skipped {
	var list []Skipped
	for key, at := range im.skipped {
		list = append(list, Skipped{key[0], key[1], at})
	}
	slices.SortFunc(list, func(a, b Skipped) int {
		return cmp.Or(strings.Compare(a.Component, b.Component), strings.Compare(a.Field, b.Field))
	})
	return list
}

// FindYAML returns the files that [Load] would read for the same arguments.
func (*Importer) FindYAML(fsys fs.FS, paths ...string) ([]string, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	return findFiles(fsys, paths)
}

// ReadText reads a file of at most [MaxFileBytes], and returns it as UTF-8 with "\n" line ends and composed accents.
func (*Importer) ReadText(name string, r io.Reader) (string, error) { return source(name).readText(r) }

// ReadYAML returns the documents in the text of a file, with their aliases and merge keys resolved.
func (im *Importer) ReadYAML(name, text string) ([]Value, error) {
	s := source(name)
	var roots []Value
	_, err := s.readDocuments(text, wholeDocuments(text), im.TagPrefix, &im.memory, func(root *node) error {
		if !isNull(root) {
			roots = append(roots, s.value(root))
		}
		return nil
	})
	return roots, err
}

// Field returns the component's field that a name in a file refers to. The result's Name is the name that Tickwire's
// own files use for the field.
func (im *Importer) Field(t *ecs.ComponentType, name string) (reflect.StructField, bool) {
	list := fieldsOf(&im.filler.fields, t.Type())
	at, err := matchField(list, name)
	if err != nil || at < 0 {
		return reflect.StructField{}, false
	}
	field := t.Type().FieldByIndex(list[at].Index)
	field.Name = list[at].Name
	return field, true
}

// fieldsOf returns the fields of a component, which has none if it is not a struct.
func fieldsOf(cache *fields.Cache, t reflect.Type) []fields.Field {
	if t.Kind() != reflect.Struct {
		return nil
	}
	return cache.Of(t)
}

// Prototype makes a prototype from settings, which it applies in order. The name is a scalar. Components are looked up
// among the registered types of w, which it does not change.
func (im *Importer) Prototype(w *ecs.World, name Value, settings []Setting) (*ecs.Prototype, error) {
	id := strings.TrimSpace(name.Text())
	if err := checkName(id); err != nil {
		return nil, name.Errorf("%w", err)
	}
	var draft scene.Draft
	before := im.memory.Used()
	im.filler.memory = &im.memory
	if err := im.filler.applySettings(w, im, settings, &draft); err != nil {
		return nil, within("prototype "+quote(id), err)
	}
	p, ok := newPrototype(id, &draft, &im.memory, before)
	if !ok || im.memory.Spend(definitionBytes) != nil {
		return nil, source(name.File).tooLarge(name.Line)
	}
	return p, nil
}

// Library returns a library of prototypes by their names. A name whose prototype is nil is abstract.
func (*Importer) Library(byName map[string]*ecs.Prototype) *Library {
	library := &Library{byName: maps.Clone(byName)}
	for name, p := range byName {
		if p != nil {
			library.names = append(library.names, name)
		}
	}
	slices.Sort(library.names)
	return library
}

// Attach replaces a row's components with the settings. [Map.Spawn] applies them in order, over the row's prototype.
func (im *Importer) Attach(row *Row, settings []Setting) {
	row.layer = &layer{importer: im, settings: settings}
}

// Check validates a map's uids, hierarchy and positions, as [ReadMap] does.
func (*Importer) Check(m *Map) error {
	_, err := m.link()
	return err
}
