package save

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/scene"
)

// Options says how to load a save. The zero value works.
type Options struct {
	// Prototypes finds a prototype by name, as prototype.Library's Lookup does.
	// It is called once for each name, before anything is spawned. If it is nil,
	// each name gets an empty prototype, which all loads into the world share, and
	// entities have only what was saved.
	Prototypes func(name string) (*ecs.Prototype, error)
	// Strict fails the load with ErrMismatch instead of skipping anything.
	Strict bool
}

// Loaded is what a Load added to the world, and what it left out.
type Loaded struct {
	Entities []ecs.Entity // all of them, parents first
	Roots    []ecs.Entity // those without a parent; for a subtree, exactly one
	Skipped  []Skipped    // sorted by path
}

// Skipped is a component or field in a save that this build does not have, or
// no longer saves.
type Skipped struct {
	Path  string // such as "Locker" or "Locker.Lock.Code"; safe to print
	Count int    // how many values were dropped
}

// Load adds the entities of a save to w, under new handles. If it fails, w is unchanged. The error for a bad save
// matches [ErrDamaged], [ErrVersion], [ErrMismatch] or [ErrLimit].
func Load(w *ecs.World, data []byte, o Options) (Loaded, error) {
	if o.Prototypes == nil {
		o.Prototypes = ecs.Singleton[standIns](w).lookup
	}
	l, err := newLoader(w, data, o)
	if err != nil {
		return Loaded{}, asLimit(err)
	}
	entities, err := scene.Spawn(w, l.nodes, l.memory, l.fill)
	if err != nil {
		return Loaded{}, asLimit(err)
	}

	loaded := Loaded{Entities: entities, Skipped: l.report()}
	for i, node := range l.nodes {
		if node.Parent == 0 {
			loaded.Roots = append(loaded.Roots, entities[i])
		}
	}
	return loaded, nil
}

// asLimit makes the limits of package scene match ErrLimit.
func asLimit(err error) error {
	if errors.Is(err, scene.ErrFull) || errors.Is(err, scene.ErrMemory) {
		return fmt.Errorf("%w: %w", ErrLimit, err)
	}
	return err
}

// loader reads the entities of one save.
type loader struct {
	decoder
	w      *ecs.World
	index  *index
	nodes  []scene.Node
	size   int64 // of the save
	strict bool
}

func newLoader(w *ecs.World, data []byte, o Options) (*loader, error) {
	body, err := unseal(data)
	if err != nil {
		return nil, err
	}
	l := &loader{w: w, size: int64(len(data)), strict: o.Strict}
	l.decoder = decoder{cursor: newCursor(), now: w.Tick(), memory: &scene.Budget{}, skipped: map[string]int{}}
	if err := l.memory.Spend(l.size); err != nil {
		return nil, err
	}
	l.index, err = readIndex(body, l.memory)
	if err != nil {
		return nil, err
	}
	return l, l.resolve(o.Prototypes)
}

// resolve finds each entity's prototype.
func (l *loader) resolve(prototypes func(string) (*ecs.Prototype, error)) error {
	l.nodes = make([]scene.Node, len(l.index.entities))
	found := make([]*ecs.Prototype, 1, 1+len(l.index.names))
	for i, e := range l.index.entities {
		if int(e.prototype) == len(found) {
			name := l.index.names[e.prototype-1]
			p, err := prototypes(name)
			if err != nil {
				return fmt.Errorf("loading entity %d: %w", i+1, err)
			}
			if p == nil {
				return fmt.Errorf("loading entity %d: %w: there is no prototype %s", i+1, ErrMismatch, printable(name))
			}
			found = append(found, p)
			l.memory.Pace()
		}
		l.nodes[i] = scene.Node{Prototype: found[e.prototype], Parent: int(e.parent)}
	}
	return nil
}

// fill is a scene.Filler.
func (l *loader) fill(i int, entities []ecs.Entity, draft *scene.Draft) error {
	if i == 0 { // a round begins
		l.entities, l.room = entities, freeGrowthBytes+maxGrowth*l.size
		clear(l.skipped)
	}
	if err := l.entity(i, draft); err != nil {
		return fmt.Errorf("loading entity %d: %s: %w", i+1, &l.path, err)
	}
	if l.strict && len(l.skipped) > 0 {
		return fmt.Errorf("loading entity %d: %w: %s is unknown or not saved here", i+1, ErrMismatch, l.report()[0].Path)
	}
	return nil
}

func (l *loader) entity(i int, draft *scene.Draft) error {
	r, err := l.index.record(l.cursor, i)
	if err != nil {
		return err
	}
	if r.without != nil {
		l.reset(r.without)
		err := l.names(func(name []byte) {
			if t := l.savedType(name); t != nil {
				draft.Remove(t)
			}
		})
		if err != nil {
			return err
		}
	}
	if r.components == nil {
		return nil
	}
	l.reset(r.components)
	return l.entries(func(name []byte) error { return l.component(name, draft) })
}

func (l *loader) component(name []byte, draft *scene.Draft) error {
	t := l.savedType(name)
	if t == nil {
		return l.skip(name)
	}
	l.path.push(t.Name())
	if scene.IsTransform(t) {
		if other := draft.EditedTransform(); other != nil && other != t {
			return fmt.Errorf("%w: %w", ErrMismatch, scene.ErrBothTransforms)
		}
	}
	if err := l.grow(scene.ValueBytes(t.Type(), 1)); err != nil {
		return err
	}
	if err := l.value(draft.Edit(t), 0); err != nil {
		return err
	}
	l.path.pop()
	return nil
}

// savedType returns the component of that name, or nil if this build saves none.
func (l *loader) savedType(name []byte) *ecs.ComponentType {
	l.memory.Pace()
	if t, ok := l.w.ComponentType(string(name)); ok && t.Saved() {
		return t
	}
	return nil
}

func (d *decoder) report() []Skipped {
	var list []Skipped
	for _, path := range slices.Sorted(maps.Keys(d.skipped)) {
		list = append(list, Skipped{Path: path, Count: d.skipped[path]})
	}
	return list
}

// printable makes a name from a save short, and safe for a log or a terminal.
func printable[Text string | []byte](name Text) string {
	const most = 100
	short := string(name[:min(len(name), most)])
	if len(name) > most {
		short += "..."
	}
	quoted := strconv.Quote(short)
	return quoted[1 : len(quoted)-1]
}
