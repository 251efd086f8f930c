package prototype

import (
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/scene"
)

// layer is what one prototype, or one entity of a map, says about components.
// It stays as YAML because it is applied once for each heir or spawn.
type layer struct {
	source
	without    []*node
	components []*node // names and fields, in turn
	// An entity of another program's map has settings instead, and the importer that reads them.
	importer *Importer
	settings []Setting
}

func (s source) readLayer(values map[string]*node) (*layer, error) {
	without, err := s.names(values["without"])
	if err != nil {
		return nil, err
	}
	l := &layer{source: s, without: without}
	n := values["components"]
	if n == nil || n.kind == listNode && len(n.content) == 0 {
		return l, nil
	}
	if n.kind != mappingNode {
		return nil, s.expected(n, "a mapping of component names to their fields")
	}
	seen := map[string]bool{}
	for i := 0; i < len(n.content); i += 2 {
		key := n.content[i]
		if seen[nameIn(key)] {
			return nil, s.errorf(key.line(), "%w component %s", ErrDuplicate, quote(key.value))
		}
		seen[nameIn(key)] = true
	}
	l.components = n.content
	return l, nil
}

func nameIn(n *node) string { return strings.TrimSpace(n.value) }

// apply makes a layer's changes to a draft.
func (f *filler) apply(w *ecs.World, l *layer, d *scene.Draft) error {
	if l.importer != nil {
		return f.applySettings(w, l.importer, l.settings, d)
	}
	f.source = l.source
	for _, name := range l.without {
		t, err := f.componentType(w, name)
		if err != nil {
			return err
		}
		d.Remove(t)
	}
	hasTransform := false
	for i := 0; i < len(l.components); i += 2 {
		name, given := l.components[i], l.components[i+1]
		t, err := f.componentType(w, name)
		if err != nil {
			return err
		}
		if scene.IsTransform(t) {
			if hasTransform {
				return f.errorf(name.line(), "%w transform: %w", ErrDuplicate, scene.ErrBothTransforms)
			}
			hasTransform = true
		}
		value := d.Edit(t)
		if isNull(given) {
			continue
		}
		if err := f.fill(given, value); err != nil {
			return within(t.Name(), err)
		}
		if err := checkIfTransform(value); err != nil {
			return f.errorf(given.line(), "%s: %w", t.Name(), err)
		}
	}
	return nil
}

func (f *filler) componentType(w *ecs.World, name *node) (*ecs.ComponentType, error) {
	if err := f.spend(name); err != nil {
		return nil, err
	}
	if t, ok := w.ComponentType(nameIn(name)); ok {
		return t, nil
	}
	var known []string
	for t := range w.ComponentTypes() {
		known = append(known, t.Name())
	}
	return nil, f.errorf(name.line(), "%w", unknown("component", name.value, known))
}
