package robust

import (
	"slices"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

// definition is an entity prototype.
type definition struct {
	id       string
	name     prototype.Value // the id, with its place
	abstract bool
	parents  []prototype.Value
	// settings are its own, and once it is resolved also those that it inherits. Its heirs share them.
	settings []*setting
	resolved bool
	depth    int // its longest line of ancestors, once it is resolved
}

// setting adds a component that the game has, or sets one of its fields.
type setting struct {
	prototype.Setting
	field  string // the game's name for the field, which a file may write in any letter case
	merges bool   // the field is tagged robust:"merge"
}

// A slot is a component, or a top-level field of one. It is the unit of inheritance.
type slot struct{ component, field string }

func (s *setting) slot() slot { return slot{s.Component, s.field} }

func (l *loader) build(d *definition) (*ecs.Prototype, error) {
	if err := l.resolve(d, nil); err != nil {
		return nil, err
	}
	settings := make([]prototype.Setting, len(d.settings))
	for i, s := range d.settings {
		settings[i] = s.Setting
		if s.merges {
			settings[i].Mode = prototype.ModeExtend
		}
	}
	return l.importer.Prototype(l.world, d.name, settings)
}

// resolve completes each parent of d, and then takes from each in turn what d still lacks. It reached d through heirs.
func (l *loader) resolve(d *definition, heirs []*definition) error {
	if d.resolved {
		return nil
	}
	if at := slices.Index(heirs, d); at >= 0 {
		return cycleOf(heirs[at:])
	}
	if len(heirs) > prototype.MaxAncestors {
		return tooDeep(heirs[0])
	}
	taken := map[slot]bool{}
	for _, s := range d.settings {
		taken[s.slot()] = true
	}
	for _, name := range d.parents {
		parent := l.byID[strings.TrimSpace(name.Text())]
		if parent == nil {
			return name.Errorf("prototype %.64q: %w parent %.64q", d.id, prototype.ErrUnknown, name.Text())
		}
		if err := l.resolve(parent, append(heirs, d)); err != nil {
			return err
		}
		if err := l.inherit(d, parent, taken); err != nil {
			return err
		}
	}
	d.resolved = true
	return nil
}

func (l *loader) inherit(d, parent *definition, taken map[slot]bool) error {
	d.depth = max(d.depth, parent.depth+1)
	if d.depth > prototype.MaxAncestors {
		return tooDeep(d)
	}
	l.inherited += len(parent.settings)
	if l.inherited > prototype.MaxValues || len(d.settings)+len(parent.settings) > maxSettings {
		return d.name.Errorf("prototype %.64q: %w: it inherits more than %d values, or all prototypes together more than %d",
			d.id, prototype.ErrLimit, maxSettings, prototype.MaxValues)
	}
	for _, s := range parent.settings {
		if s.merges || !taken[s.slot()] {
			taken[s.slot()] = true
			d.settings = append(d.settings, s)
		}
	}
	return nil
}

// maxSettings bounds the components and fields of one prototype. A field that merges counts once for each path to an ancestor that sets it.
const maxSettings = 1 << 16

func cycleOf(loop []*definition) error {
	var path strings.Builder
	for _, d := range loop {
		path.WriteString(d.id + " -> ")
	}
	return loop[0].name.Errorf("%w of parents: %.1024q", prototype.ErrCycle, path.String()+loop[0].id)
}

func tooDeep(d *definition) error {
	return d.name.Errorf("prototype %.64q: %w: more than %d generations of ancestors", d.id, prototype.ErrLimit, prototype.MaxAncestors)
}
