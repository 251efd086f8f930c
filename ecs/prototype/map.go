package prototype

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/scene"
)

// UID names an entity within one map. Zero means none.
type UID uint64

// Row is one entity of a map. A row that was read from YAML also carries the
// components that the file gave it.
type Row struct {
	UID    UID
	Proto  string   // the prototype's name, or empty for none
	Parent UID      // zero for a root
	Pos    ecs.Vec2 // relative to the parent
	Angle  float64  // in radians, relative to the parent
	Line   int      // in the file, for errors; zero for a row made in code
	// Transform3 places the entity in three dimensions, and Pos and Angle must then be zero. If it
	// is nil, they become a Transform, or a Transform3 if that is what the prototype has.
	Transform3 *ecs.Transform3

	layer *layer
	// loneZ is the row's z in a CSV file that has no columns for a rotation. It is NaN if that is no number.
	loneZ float64
}

// Map is a list of entities to spawn. It may be read from a file or built in
// code, and spawned any number of times.
type Map struct {
	Name string // the file's name, for errors
	Rows []Row  // in any order
	// Warnings lists problems to show the user: columns of a CSV file that ReadMap did not use, and angles whose unit
	// it had to assume.
	Warnings []*Error
}

// Spawn adds the map's entities to w, parents first and otherwise in the order
// of the rows, and returns the entity for each uid. If it fails, w is as it was.
//
// It calls prototypes once for each distinct name, before it spawns anything.
// That is usually [Library.Lookup], and may be nil if no row has a prototype.
func (m *Map) Spawn(w *ecs.World, prototypes func(name string) (*ecs.Prototype, error)) (map[UID]ecs.Entity, error) {
	memory, err := m.budget()
	if err != nil {
		return nil, err
	}
	t, err := m.link()
	if err != nil {
		return nil, err
	}
	nodes, err := m.resolve(t, prototypes)
	if err != nil {
		return nil, err
	}

	types := scene.TypesOf(w)
	flat, solid := types[reflect.TypeFor[ecs.Transform]()], types[reflect.TypeFor[ecs.Transform3]()]
	f := filler{memory: memory}
	entities, err := scene.Spawn(w, nodes, memory, func(i int, entities []ecs.Entity, d *scene.Draft) error {
		if i == 0 { // a round begins
			f.spent = 0
			f.entity = func(uid UID) (ecs.Entity, bool) {
				row, ok := t.rowOf[uid]
				return entities[t.place[row]-1], ok
			}
		}
		row := &m.Rows[t.order[i]]
		if row.layer != nil {
			if err := f.apply(w, row.layer, d); err != nil {
				return within(fmt.Sprintf("uid %d", row.UID), err)
			}
		}
		if err := row.place(d, flat, solid); err != nil {
			return m.fault(t.order[i], err)
		}
		return nil
	})
	if !errors.Is(err, ErrLimit) && (errors.Is(err, scene.ErrFull) || errors.Is(err, scene.ErrMemory)) {
		return nil, m.source().errorf(0, "%w: %w", ErrLimit, err)
	} else if err != nil {
		return nil, err
	}

	byUID := make(map[UID]ecs.Entity, len(entities))
	for i, e := range entities {
		byUID[m.Rows[t.order[i]].UID] = e
	}
	return byUID, nil
}

// rowBytes is the memory of a row, with its place in the tree and in the result of Spawn.
const rowBytes = 192

// budget returns what Spawn may use, after the map itself. A map built in code has no limit.
func (m *Map) budget() (*scene.Budget, error) {
	if !slices.ContainsFunc(m.Rows, func(row Row) bool { return row.Line != 0 }) {
		return nil, nil
	}
	bytes := int64(len(m.Rows)) * rowBytes
	for _, row := range m.Rows {
		if row.Transform3 != nil {
			bytes += scene.ValueBytes(reflect.TypeFor[ecs.Transform3](), 1)
		}
		if l := row.layer; l != nil {
			bytes += nodeBytes + treeBytes(l.without) + treeBytes(l.components) + scene.ValueBytes(reflect.TypeFor[Setting](), len(l.settings))
		}
	}
	memory := &scene.Budget{}
	if memory.Spend(bytes) != nil {
		return nil, m.source().tooLarge(0)
	}
	return memory, nil
}

func (m *Map) resolve(t *tree, prototypes func(string) (*ecs.Prototype, error)) ([]scene.Node, error) {
	nodes := make([]scene.Node, len(m.Rows))
	found := map[string]*ecs.Prototype{}
	for i, row := range m.Rows {
		p := found[row.Proto]
		if p == nil && row.Proto != "" {
			if prototypes != nil {
				var err error
				p, err = prototypes(row.Proto)
				if err != nil {
					return nil, m.fault(i, err)
				}
			}
			if p == nil {
				return nil, m.fault(i, unknown("prototype", row.Proto, nil))
			}
			found[row.Proto] = p
		}
		node := &nodes[t.place[i]-1]
		node.Prototype = p
		if row.Parent != 0 {
			node.Parent = t.place[t.rowOf[row.Parent]]
		}
	}
	return nodes, nil
}

func (m *Map) source() source {
	if m.Name == "" {
		return "map"
	}
	return source(m.Name)
}

// fault places an error at row i.
func (m *Map) fault(i int, err error) error {
	if line := m.Rows[i].Line; line != 0 {
		return m.source().errorf(line, "%w", err)
	}
	return m.source().errorf(0, "row %d: %w", i+1, err)
}

// tree is a map's rows, checked and put in an order with parents first.
type tree struct {
	rowOf map[UID]int
	order []int // of rows
	place []int // each row's index in order, plus one
	depth []int // each row's number of ancestors
}

func (m *Map) link() (*tree, error) {
	n := len(m.Rows)
	t := &tree{rowOf: make(map[UID]int, n), order: make([]int, 0, n), place: make([]int, n), depth: make([]int, n)}
	for i := range m.Rows {
		if err := m.checkRow(&m.Rows[i], t); err != nil {
			return nil, m.fault(i, err)
		}
		t.rowOf[m.Rows[i].UID] = i
	}
	for i := range m.Rows {
		if err := m.placeRow(i, t); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (m *Map) checkRow(row *Row, t *tree) error {
	if row.UID == 0 {
		return errors.New("uid 0 means no entity; number them from 1")
	}
	if first, again := t.rowOf[row.UID]; again {
		if line := m.Rows[first].Line; line != 0 {
			return fmt.Errorf("%w uid %d, first on line %d", ErrDuplicate, row.UID, line)
		}
		return fmt.Errorf("%w uid %d, first in row %d", ErrDuplicate, row.UID, first+1)
	}
	if row.Proto != "" {
		if err := checkName(row.Proto); err != nil {
			return err
		}
	}
	return row.checkPlacement()
}

// placeRow adds row i to the order, after any of its ancestors that are not there yet.
func (m *Map) placeRow(i int, t *tree) error {
	const climbing = -1 // the place of a row that waits for its parent's
	var waiting []int
	depth := 0
	for at := i; ; {
		if t.place[at] == climbing {
			return m.fault(at, fmt.Errorf("%w: uid %d is its own ancestor", ErrCycle, m.Rows[at].UID))
		}
		if t.place[at] != 0 {
			depth = t.depth[at] + 1
			break
		}
		t.place[at] = climbing
		waiting = append(waiting, at)
		parent := m.Rows[at].Parent
		if parent == 0 {
			break
		}
		next, ok := t.rowOf[parent]
		if !ok {
			return m.fault(at, fmt.Errorf("%w parent %d: the map has no such uid", ErrUnknown, parent))
		}
		at = next
	}
	for _, at := range slices.Backward(waiting) {
		if depth > ecs.MaxDepth {
			return m.fault(at, fmt.Errorf("%w: uid %d has more than %d ancestors", ErrLimit, m.Rows[at].UID, ecs.MaxDepth))
		}
		t.order = append(t.order, at)
		t.place[at], t.depth[at] = len(t.order), depth
		depth++
	}
	return nil
}
