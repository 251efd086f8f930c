package ecs

import (
	"maps"
	"reflect"
	"slices"
)

// Redefine replaces p's components with those of another prototype, and reports whether they differ. p keeps its name,
// and entities that are spawned from it afterwards, in any world, have the new values. Existing entities are updated
// when their world calls [World.RefreshPrototypes].
//
// Any goroutine may call it. Both prototypes then count as used, so [Provide] panics for them.
func (p *Prototype) Redefine(from *Prototype) (changed bool) {
	old, next := p.use().defaults, from.use().defaults
	if len(differences(old, next)) == 0 {
		return false
	}
	p.current.Store(&definition{p, next})
	return true
}

// RefreshPrototypes updates the entities whose prototypes have been redefined, and returns how many entities changed.
// It looks at every entity, so call it after a reload, and not on every tick.
//
// A field that still has its old prototype's value takes the new one. An entity gains the components that were added to
// its prototype. It loses those that were removed, unless the game has changed their values. It keeps its transform.
// Components are dirtied, and hooks run, as for any other change. docs/prototypes.md has the rules in full.
func (w *World) RefreshPrototypes() (changed int) {
	maps.DeleteFunc(w.hiddenChanges, func(e Entity, _ []changedPart) bool { return !w.Alive(e) })
	known := map[[2]*definition][]difference{}
	for e := range w.Entities() {
		old := w.definitionOf(e)
		if old == nil {
			continue
		}
		next := old.prototype.use()
		if next == old {
			continue
		}
		list, ok := known[[2]*definition{old, next}]
		if !ok {
			list = differences(old.defaults, next.defaults)
			known[[2]*definition{old, next}] = list
		}
		w.label(e, next)
		if w.refresh(e, list) {
			changed++
		}
	}
	return changed
}

// A difference is a component that two definitions disagree on. It is nil in one that lacks it.
type difference struct {
	goType    reflect.Type
	old, next *componentDefault
}

// differences lists the changed components, then the lost ones, and then those gained. So the
// hooks of a new component find the others up to date.
func differences(old, next componentDefaults) []difference {
	var changed, lost, gained []difference
	for _, n := range next {
		switch o := old.find(n.goType); {
		case o == nil:
			gained = append(gained, difference{n.goType, nil, n})
		case !sameValue(o.pointer.Elem(), n.pointer.Elem()):
			changed = append(changed, difference{n.goType, o, n})
		}
	}
	for _, o := range slices.Backward(old) {
		if next.find(o.goType) == nil {
			lost = append(lost, difference{o.goType, o, nil})
		}
	}
	return slices.Concat(changed, lost, gained)
}

// A changedPart is a field that an entity has changed, or a component that it has added or removed.
//
// A change shows as a difference from the prototype, so most need no record. But a reload hides one
// if it gives the prototype the same value, and undoing that reload would then undo the change too.
// World.hiddenChanges lists those.
type changedPart struct {
	component reflect.Type
	path      string // as a merger numbers fields, or presence
}

// presence is the path that stands for having the component or not.
const presence = "?"

func (w *World) refresh(e Entity, list []difference) (changed bool) {
	m := merger{hidden: w.hiddenChanges[e]}
	for _, d := range list {
		m.component = d.goType
		took := w.refreshComponent(e, d, &m)
		changed = changed || took
	}
	if len(m.hidden) == 0 {
		delete(w.hiddenChanges, e)
		return changed
	}
	if w.hiddenChanges == nil {
		w.hiddenChanges = map[Entity][]changedPart{}
	}
	w.hiddenChanges[e] = m.hidden
	return changed
}

func (w *World) refreshComponent(e Entity, d difference, m *merger) (changed bool) {
	if isTransform(d.goType) && (d.old != nil || w.transforms.Has(e) || w.transforms3.Has(e)) {
		return false // where an entity stands is its own affair, even if it has never moved
	}
	s := w.storageOf(d.goType)
	value := s.get(e)
	switch {
	case d.old == nil:
		wasRemoved := m.reveal(presence)
		if value != nil {
			m.hide(presence)
		}
		if value != nil || wasRemoved {
			return false
		}
		d.next.addTo(w, e)
		return true
	case d.next == nil:
		wasChanged := m.revealComponent()
		if value == nil {
			m.hide(presence)
			return false
		}
		return !wasChanged && sameValue(reflected(d.goType, value), d.old.pointer.Elem()) && s.remove(e)
	case value == nil:
		return false
	}
	if !m.merge(reflected(d.goType, value), d.old.pointer.Elem(), d.next.pointer.Elem(), "") {
		return false
	}
	s.dirty(value)
	return true
}
