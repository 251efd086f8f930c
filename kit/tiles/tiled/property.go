package tiled

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/ecs/prototype"
)

// A Property is one of the custom properties that the editor lets a user give to nearly anything.
type Property struct {
	Name string
	// Type is string, int, float, bool, color, file, object, class or list.
	// JSON does not give the types of a class's members, so those are string, float, bool, class or list there.
	Type string
	// Class is the name of the property's custom class or enum, if it has one.
	Class string
	// Value is the text of the value, as the file has it. For an object it is the id, and "0" is none.
	Value string
	// Members has the members of a class that differ from its defaults, or the items of a list.
	Members Properties

	at prototype.Place
	// inherited is greater for a property of an object's tile than for one of its template, and for that than for one of its own.
	inherited int
}

// Properties are sorted by name, except for the items of a list. They may be shared, so do not change them in place.
type Properties []Property

// Get returns the property with a name, or the zero Property.
func (list Properties) Get(name string) Property {
	for _, p := range list {
		if p.Name == name {
			return p
		}
	}
	return Property{}
}

// The types of property that the reader tells apart.
const (
	boolType  = "bool"
	classType = "class"
	listType  = "list"
)

// readProperties reads the properties of a map, a layer, a tile, an object or a class.
func readProperties(owner *node) (list Properties) {
	if !owner.file.isJSON {
		owner = owner.child("properties")
	}
	for _, n := range owner.records("property", "properties") {
		p := readProperty(n)
		if n.child("name") == nil {
			n.failf("the property has no name")
		}
		list = append(list, p)
	}
	return sortedByName(owner, list)
}

func sortedByName(owner *node, list Properties) Properties {
	slices.SortStableFunc(list, byName)
	for i := 1; i < len(list); i++ {
		if list[i].Name == list[i-1].Name {
			owner.file.err = cmp.Or(owner.file.err, list[i].at.Errorf("%w property %.64q", prototype.ErrDuplicate, list[i].Name))
		}
	}
	return list
}

func byName(a, b Property) int { return strings.Compare(a.Name, b.Name) }

func readProperty(n *node) Property {
	p := Property{Name: n.string("name"), Type: cmp.Or(n.string("type"), "string"), Class: n.string("propertytype"), at: n.place()}
	switch value := n.child("value"); {
	case p.Type == listType:
		for _, item := range n.records("item", "value") {
			p.Members = append(p.Members, readProperty(item))
		}
	case p.Type == classType && !n.file.isJSON:
		p.Members = readProperties(n)
	case p.Type == classType && value != nil:
		if value.kind != recordNode {
			value.failf("property %.64q: expected the members of a class", p.Name)
		}
		p.Members = readMember(value).Members
	case value != nil:
		p.Value = n.string("value")
	default:
		p.Value = n.text // XML has a text of several lines inside the element
	}
	if p.Value == "" {
		p.Value = map[string]string{"int": "0", "float": "0", "object": "0", boolType: "false"}[p.Type]
	}
	return p
}

// readMember reads the value of a class's member in JSON.
func readMember(n *node) Property {
	p := Property{Name: n.name, Type: "string", Value: n.text, at: n.place()}
	switch n.kind {
	case numberNode:
		p.Type = "float"
	case boolNode:
		p.Type = boolType
	case listNode:
		p.Type = listType
		for _, item := range n.items() {
			p.Members = append(p.Members, readProperty(item))
		}
	case recordNode:
		p.Type = classType
		for _, member := range n.children {
			p.Members = append(p.Members, readMember(member))
		}
		p.Members = sortedByName(n, p.Members)
	}
	return p
}

// over returns the properties together with those of a base that they don't replace.
func (list Properties) over(base Properties) Properties {
	if len(list) == 0 {
		return base
	}
	all := slices.Concat(list, base)
	furthest := slices.MaxFunc(list, func(a, b Property) int { return cmp.Compare(a.inherited, b.inherited) }).inherited
	for i := len(list); i < len(all); i++ {
		all[i].inherited += furthest + 1
	}
	slices.SortStableFunc(all, byName)
	return slices.CompactFunc(all, func(a, b Property) bool { return a.Name == b.Name })
}

// size counts the values that the properties stand for, a long text as several.
func (list Properties) size() int {
	size := len(list)
	for _, p := range list {
		size += p.Members.size() + strings.Count(p.Name, ".") + (len(p.Name)+len(p.Class)+len(p.Value))/64
	}
	return size
}
