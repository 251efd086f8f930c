package pvs

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// An entityMap is a map whose keys are also listed, in an order that depends only on the calls made,
// so that a run replays from its seed. The zero value is empty.
type entityMap[V any] struct {
	keys      []ecs.Entity
	values    []V
	positions map[ecs.Entity]int
}

// find returns e's value, or nil. The pointer lasts until a key is added or removed.
func (m *entityMap[V]) find(e ecs.Entity) *V {
	if n, ok := m.positions[e]; ok {
		return &m.values[n]
	}
	return nil
}

// findOrAdd returns e's value, which starts as zero.
func (m *entityMap[V]) findOrAdd(e ecs.Entity) *V {
	if value := m.find(e); value != nil {
		return value
	}
	if m.positions == nil {
		m.positions = map[ecs.Entity]int{}
	}
	m.positions[e] = len(m.keys)
	m.keys, m.values = append(m.keys, e), append(m.values, *new(V))
	return &m.values[len(m.values)-1]
}

// remove drops e, which must be a key.
func (m *entityMap[V]) remove(e ecs.Entity) {
	n, last := m.positions[e], len(m.keys)-1
	m.keys[n], m.values[n], m.positions[m.keys[last]] = m.keys[last], m.values[last], n
	m.keys, m.values = m.keys[:last], slices.Delete(m.values, last, last+1)
	delete(m.positions, e)
}

// A viewSet lists views in the order in which they were opened.
type viewSet []*View

func compareViews(a, b *View) int { return cmp.Compare(a.serial, b.serial) }

func (s viewSet) has(v *View) bool {
	_, found := slices.BinarySearchFunc(s, v, compareViews)
	return found
}

// set adds or removes a view.
func (s *viewSet) set(v *View, on bool) {
	switch n, found := slices.BinarySearchFunc(*s, v, compareViews); {
	case on && !found:
		*s = slices.Insert(*s, n, v)
	case found && !on:
		*s = slices.Delete(*s, n, n+1)
	}
}

// setUnion makes s hold the views of two other sets.
func (s *viewSet) setUnion(a, b viewSet) {
	*s = append(append((*s)[:0], a...), b...)
	if len(a) > 0 && len(b) > 0 {
		slices.SortFunc(*s, compareViews)
		*s = slices.Compact(*s)
	}
}
