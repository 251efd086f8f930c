package prototype

import (
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// Reloaded says what a reload did. Its lists hold the names of prototypes, sorted.
type Reloaded struct {
	Changed, Added []string
	// Missing lists the prototypes that are no longer in the files, or are abstract now. The library keeps them as they
	// were, since entities, saves and the game's code may still name them.
	Missing []string
	// Entities is how many live entities changed. [Library.Update] leaves it at zero.
	Entities int
}

// String gives the counts in a sentence, for a log or a console.
func (r Reloaded) String() string {
	return fmt.Sprintf("prototypes: %d changed, %d added, %d missing; entities: %d changed",
		len(r.Changed), len(r.Added), len(r.Missing), r.Entities)
}

// Reload reads the files again, as [Load] does, and brings the library and the entities of w up
// to date. If it fails, nothing has changed. Call it on the world's goroutine.
//
// It is Load, [Library.Update] and [ecs.World.RefreshPrototypes] in one. Call those yourself to read
// the files outside the tick, or for a library that several worlds share.
func (l *Library) Reload(w *ecs.World, fsys fs.FS, paths ...string) (Reloaded, error) {
	fresh, err := Load(w, fsys, paths...)
	if err != nil {
		return Reloaded{}, err
	}
	r := l.Update(fresh.All())
	r.Entities = w.RefreshPrototypes()
	return r, nil
}

// Update redefines each of the library's prototypes to match the prototype of the same name in fresh, and adds any that
// are new. Pointers that Lookup has returned stay valid, and spawn with the new values. Go on using this library, and
// not the one that the fresh prototypes came from.
func (l *Library) Update(fresh iter.Seq[*ecs.Prototype]) Reloaded {
	freshByName := map[string]*ecs.Prototype{}
	for p := range fresh {
		freshByName[p.Name()] = p
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	var r Reloaded
	for _, name := range l.names {
		if freshByName[name] == nil {
			r.Missing = append(r.Missing, name)
		}
	}
	byName := make(map[string]*ecs.Prototype, len(l.byName))
	maps.Copy(byName, l.byName)
	for _, name := range slices.Sorted(maps.Keys(freshByName)) {
		if byName[name] == nil {
			byName[name] = freshByName[name]
			r.Added = append(r.Added, name)
		} else if changed := byName[name].Redefine(freshByName[name]); changed {
			r.Changed = append(r.Changed, name)
		}
	}
	l.byName, l.names = byName, slices.Concat(l.names, r.Added)
	slices.Sort(l.names)
	return r
}
