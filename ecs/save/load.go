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
	// each name gets an empty prototype, and entities have only what was saved.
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

// Load adds the entities of a save to w, under new handles. If it fails, w is
// as it was.
func Load(w *ecs.World, data []byte, o Options) (Loaded, error) {
	body, err := unseal(data)
	if err != nil {
		return Loaded{}, err
	}
	records, err := readRecords(body)
	if err != nil {
		return Loaded{}, err
	}
	nodes, err := resolve(records, o.Prototypes)
	if err != nil {
		return Loaded{}, err
	}

	d := decoder{cursor: newCursor(), skipped: map[string]int{}}
	entities, err := scene.Spawn(w, nodes, func(i int, entities []ecs.Entity, draft *scene.Draft) error {
		if i == 0 { // a round begins
			d.entities, d.room = entities, freeGrowthBytes+maxGrowth*int64(len(data))
			clear(d.skipped)
		}
		if err := d.record(w, records[i], draft); err != nil {
			return fmt.Errorf("loading entity %d: %s: %w", i+1, &d.path, err)
		}
		if o.Strict && len(d.skipped) > 0 {
			return fmt.Errorf("loading entity %d: %w: %s is unknown or not saved here", i+1, ErrMismatch, d.report()[0].Path)
		}
		return nil
	})
	if errors.Is(err, scene.ErrFull) {
		return Loaded{}, fmt.Errorf("%w: %w", ErrLimit, err)
	} else if err != nil {
		return Loaded{}, err
	}

	loaded := Loaded{Entities: entities, Skipped: d.report()}
	for i, node := range nodes {
		if node.Parent == 0 {
			loaded.Roots = append(loaded.Roots, entities[i])
		}
	}
	return loaded, nil
}

func resolve(records []record, prototypes func(string) (*ecs.Prototype, error)) ([]scene.Node, error) {
	if prototypes == nil {
		prototypes = func(name string) (*ecs.Prototype, error) { return ecs.NewPrototype(name), nil }
	}
	nodes := make([]scene.Node, len(records))
	found := map[string]*ecs.Prototype{}
	for i, r := range records {
		if r.hasPrototype && found[r.prototype] == nil {
			p, err := prototypes(r.prototype)
			if err != nil {
				return nil, fmt.Errorf("loading entity %d: %w", i+1, err)
			}
			if p == nil {
				return nil, fmt.Errorf("loading entity %d: %w: there is no prototype %s", i+1, ErrMismatch, printable(r.prototype))
			}
			found[r.prototype] = p
		}
		nodes[i].Parent = r.parent
		if r.hasPrototype {
			nodes[i].Prototype = found[r.prototype]
		}
	}
	return nodes, nil
}

func (d *decoder) record(w *ecs.World, r record, draft *scene.Draft) error {
	for _, name := range r.without {
		if t, ok := w.ComponentType(name); ok && t.Saved() {
			draft.Remove(t)
		}
	}
	for _, c := range r.components {
		t, ok := w.ComponentType(c.name)
		if !ok || !t.Saved() {
			d.skipped[printable(c.name)]++
			continue
		}
		d.path.push(c.name)
		d.reset(c.value)
		if err := d.allow(t.Type(), 1); err != nil {
			return err
		}
		if err := d.value(draft.Edit(t), 0); err != nil {
			return err
		}
		d.path.pop()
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
func printable(name string) string {
	const most = 100
	if len(name) > most {
		name = name[:most] + "..."
	}
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}
