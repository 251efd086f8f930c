package prototype

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/scene"
)

// definition is a prototype as its file gives it.
type definition struct {
	*layer
	id       string
	line     int
	abstract bool
	parents  []*node
	// lineage is its ancestors and then itself, each once and after all that it
	// overrides. It is nil until traced.
	lineage []*definition
	// listedFor is the last definition whose lineage it was put in.
	listedFor *definition
}

func (d *definition) fault(err error) error { return within("prototype "+quote(d.id), err) }

// family is all the definitions of one Load.
type family struct {
	inOrder []*definition
	byID    map[string]*definition
	memory  scene.Budget
}

// definitionBytes is the memory of a definition and its prototype, apart from their components.
const definitionBytes = 320

func (all *family) read(s source, text string) error {
	err := s.readItems(text, "prototypes", &all.memory, func(item *node) error {
		if all.memory.Spend(definitionBytes) != nil {
			return s.tooLarge(item.line())
		}
		d, err := s.readDefinition(item)
		if err != nil {
			return err
		}
		if first := all.byID[d.id]; first != nil {
			return s.errorf(d.line, "%w id %s, first at %s:%d", ErrDuplicate, quote(d.id), first.source, first.line)
		}
		all.byID[d.id] = d
		all.inOrder = append(all.inOrder, d)
		return nil
	})
	if err != nil {
		return cmp.Or(Recognise(string(s), text), err)
	}
	return nil
}

func (s source) readDefinition(item *node) (*definition, error) {
	values, err := s.record(item, "id", "parent", "abstract", "components", "without")
	if err != nil {
		return nil, err
	}
	id := values["id"]
	if id == nil {
		return nil, s.errorf(item.line(), "the prototype has no id")
	}
	if id.kind != scalarNode {
		return nil, s.expected(id, "a name")
	}
	d := &definition{id: nameIn(id), line: id.line()}
	if err := checkName(d.id); err != nil {
		return nil, s.errorf(d.line, "%w", err)
	}
	if n := values["abstract"]; n != nil {
		if err := s.scalar(n, reflect.ValueOf(&d.abstract).Elem()); err != nil {
			return nil, d.fault(within("abstract", err))
		}
	}
	d.parents, err = s.names(values["parent"])
	if err != nil {
		return nil, d.fault(err)
	}
	d.layer, err = s.readLayer(values)
	if err != nil {
		return nil, d.fault(err)
	}
	return d, nil
}

func (all *family) build(w *ecs.World, d *definition, f *filler) (*ecs.Prototype, error) {
	if err := all.trace(d, nil); err != nil {
		return nil, err
	}
	var draft scene.Draft
	before := all.memory.Used()
	for _, ancestor := range d.lineage {
		if err := f.apply(w, ancestor.layer, &draft); err != nil {
			return nil, ancestor.fault(err)
		}
	}
	p, ok := newPrototype(d.id, &draft, &all.memory, before)
	if !ok {
		return nil, d.fault(d.tooLarge(d.line))
	}
	return p, nil
}

// newPrototype copies a draft into a prototype, if there is memory for that. The budget stood at before when the draft was begun.
func newPrototype(name string, draft *scene.Draft, memory *scene.Budget, before int64) (*ecs.Prototype, bool) {
	if memory.Spend(draft.AddedBytes()) != nil || memory.Borrow(memory.Used()-before) != nil {
		return nil, false
	}
	p := ecs.NewPrototype(name)
	for _, c := range draft.Edited() {
		c.Type.Provide(p, c.Value)
	}
	return p, true
}

// trace works out the lineage of d, which was reached through heirs.
func (all *family) trace(d *definition, heirs []*definition) error {
	if d.lineage != nil {
		return nil
	}
	if at := slices.Index(heirs, d); at >= 0 {
		return cycleOf(heirs[at:])
	}
	if len(heirs) > MaxAncestors {
		return tooManyAncestors(heirs[0])
	}

	for _, name := range slices.Backward(d.parents) {
		parent := all.byID[nameIn(name)]
		if parent == nil {
			known := slices.Sorted(maps.Keys(all.byID))
			known = slices.DeleteFunc(known, func(id string) bool { return id == d.id })
			return d.fault(d.errorf(name.line(), "%w", unknown("parent", name.value, known)))
		}
		if parent.lineage != nil {
			continue
		}
		if err := all.trace(parent, append(heirs, d)); err != nil {
			return err
		}
	}
	return all.mergeLineages(d)
}

// mergeLineages makes the lineage of d from those of its parents.
func (all *family) mergeLineages(d *definition) error {
	lineage := make([]*definition, 0, MaxAncestors+1)
	// The last parent goes in first, so that the earlier ones override it.
	for _, name := range slices.Backward(d.parents) {
		parent := all.byID[nameIn(name)]
		if parent.listedFor == d {
			continue
		}
		for _, ancestor := range parent.lineage {
			if ancestor.listedFor != d {
				ancestor.listedFor = d
				lineage = append(lineage, ancestor)
			}
		}
		if len(lineage) > MaxAncestors {
			return tooManyAncestors(d)
		}
	}
	d.lineage = slices.Clone(append(lineage, d))
	if all.memory.Spend(scene.ValueBytes(reflect.TypeFor[*definition](), cap(d.lineage))) != nil {
		return d.fault(d.tooLarge(d.line))
	}
	return nil
}

func cycleOf(loop []*definition) error {
	var path strings.Builder
	for _, d := range loop {
		path.WriteString(d.id + " -> ")
	}
	first := loop[0]
	return first.errorf(first.line, "%w of parents: %s%s", ErrCycle, path.String(), first.id)
}

func tooManyAncestors(d *definition) error {
	return d.fault(d.errorf(d.line, "%w: more than %d ancestors", ErrLimit, MaxAncestors))
}
