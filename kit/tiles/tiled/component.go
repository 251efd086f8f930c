package tiled

import (
	"reflect"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

// maxNameParts is how many of the parts between the dots of a property's name may belong to the name of its component.
const maxNameParts = 4

// binder turns the properties of one object into settings for its components.
type binder struct {
	world    *ecs.World
	importer *prototype.Importer
	class    string // the object's
}

// settings returns what the properties do. Removals come last, so that they always hold.
func (b binder) settings(properties Properties) ([]prototype.Setting, error) {
	var components branch
	var removals []prototype.Setting
	for _, p := range properties {
		path := b.pathOf(p)
		if len(path) == 1 && p.Type == boolType {
			var present bool
			if err := p.at.Scalar(p.Value).Decode(reflect.ValueOf(&present).Elem()); err != nil {
				return nil, err
			}
			if !present {
				removals = append(removals, prototype.Setting{Component: path[0], Value: prototype.Value{Place: p.at}, Mode: prototype.ModeRemove})
				continue
			}
			p.Type = classType // with no members
		}
		if err := b.add(&components, path, p); err != nil {
			return nil, err
		}
	}
	var settings []prototype.Setting
	for _, c := range components.children {
		whole := prototype.Value{Place: c.at}
		if c.leaf != nil {
			whole = c.leaf.value(c.at)
		}
		settings = append(settings, prototype.Setting{Component: c.name, Value: whole})
		for _, field := range c.children {
			settings = append(settings, prototype.Setting{Component: c.name, Field: field.name, Value: field.value(field.at)})
		}
	}
	return append(settings, removals...), nil
}

// pathOf returns the component that a property is for, and then the field, to any depth.
func (b binder) pathOf(p Property) []string {
	name := strings.TrimSpace(p.Name)
	path := strings.SplitN(name, ".", prototype.MaxNesting)
	// Only a bool or a class stands for a whole component, so a warp's Map is its field and not the built-in component.
	if _, found := b.field(b.class, name); found && p.Type != boolType && p.Type != classType {
		return []string{b.class, name}
	}
	for i := min(len(path), maxNameParts); i > 0; i-- {
		if component := strings.Join(path[:i], "."); b.registered(component) {
			return slices.Replace(path, 0, i, component)
		}
	}
	if _, found := b.field(b.class, path[0]); found {
		return slices.Insert(path, 0, b.class)
	}
	if p.Type == classType && b.registered(p.Class) {
		return []string{p.Class}
	}
	return path // to be listed as skipped
}

func (b binder) registered(component string) bool {
	_, found := b.world.ComponentType(component)
	return found
}

// field returns the game's own spelling of a component's field, or else name.
func (b binder) field(component, name string) (string, bool) {
	if t, registered := b.world.ComponentType(component); registered {
		if field, found := b.importer.Field(t, name); found {
			return field.Name, true
		}
	}
	return name, false
}

// A branch gathers the properties that are for one component, or for one field of it. Setting each by itself would
// not do: Bag.items.gold and Bag.items.iron fill one map, and each would replace it.
type branch struct {
	name     string
	at       prototype.Place
	leaf     *Property // the value, if it is not made of children
	children []*branch
	byName   map[string]*branch
}

func (br *branch) child(name string, at prototype.Place) *branch {
	if br.byName[name] == nil {
		if br.byName == nil {
			br.byName = map[string]*branch{}
		}
		br.byName[name] = &branch{name: name, at: at}
		br.children = append(br.children, br.byName[name])
	}
	return br.byName[name]
}

// add puts a property, or each member of a class, at its path. Of two for one field, the one that is inherited gives way.
func (b binder) add(root *branch, path []string, p Property) error {
	if len(path) > 1 {
		path[1], _ = b.field(path[0], path[1])
	}
	br, clash := root, false
	for _, name := range path {
		clash = clash || br.leaf != nil
		br = br.child(name, p.at)
	}
	switch isValue := p.Type != classType; {
	case !b.registered(path[0]):
	case clash, isValue && len(br.children) > 0, br.leaf != nil && (!isValue || br.leaf.inherited == p.inherited):
		return p.at.Errorf("%w value for %.64q: another property sets it too", prototype.ErrDuplicate, strings.Join(path, "."))
	case !isValue:
		for _, member := range p.Members {
			member.inherited = p.inherited
			if err := b.add(root, append(slices.Clip(path), member.Name), member); err != nil {
				return err
			}
		}
	case br.leaf == nil || p.inherited < br.leaf.inherited:
		br.leaf, br.at = &p, p.at
	}
	return nil
}

// value returns what the branch holds. A value is all from one file, so a part from another takes the place of the whole.
func (br *branch) value(outer prototype.Place) prototype.Value {
	at := br.at
	if at.File != outer.File {
		at = outer
	}
	if br.leaf != nil {
		return br.leaf.value(at)
	}
	entries := make([]prototype.Entry, len(br.children))
	for i, child := range br.children {
		entries[i] = prototype.Entry{Key: child.name, Value: child.value(at)}
	}
	return at.Mapping(entries...)
}

func (p Property) value(at prototype.Place) prototype.Value {
	switch p.Type {
	case classType: // in a list
		entries := make([]prototype.Entry, len(p.Members))
		for i, member := range p.Members {
			entries[i] = prototype.Entry{Key: member.Name, Value: member.value(at)}
		}
		return at.Mapping(entries...)
	case listType:
		items := make([]prototype.Value, len(p.Members))
		for i, item := range p.Members {
			items[i] = item.value(at)
		}
		return at.List(items...)
	}
	return at.Scalar(p.Value)
}
