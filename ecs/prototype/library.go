package prototype

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tickwire/tickwire/ecs"
)

// Library is a set of prototypes. It belongs to no world, changes only when it
// is reloaded, and is safe for concurrent use.
type Library struct {
	mu sync.RWMutex
	// A reload replaces these two, and never writes to what they hold.
	byName map[string]*ecs.Prototype // nil for an abstract one
	names  []string                  // sorted, without the abstract ones
}

// Load reads prototypes from fsys. Each path is a file, or a directory that is searched for .yml and .yaml files at any
// depth, skipping names that start with a dot. With no paths it searches all of fsys. A prototype may inherit from one
// in any of the files.
//
// Components are looked up among the registered types of w, which Load does not change. A mistake in a file is reported
// as an [*Error].
func Load(w *ecs.World, fsys fs.FS, paths ...string) (*Library, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	files, err := findFiles(fsys, paths)
	if err != nil {
		return nil, err
	}
	all := family{byID: map[string]*definition{}}
	for _, name := range files {
		text, err := readFile(fsys, name)
		if err != nil {
			return nil, err
		}
		if err := all.read(source(name), text); err != nil {
			return nil, err
		}
	}
	if len(all.inOrder) == 0 {
		return nil, source(strings.Join(paths, ", ")).errorf(0, "found no prototypes")
	}

	library := &Library{byName: map[string]*ecs.Prototype{}}
	f := filler{memory: &all.memory}
	for _, d := range all.inOrder {
		// An abstract prototype is built too, to find its faults while it has no heirs.
		p, err := all.build(w, d, &f)
		if err != nil {
			return nil, err
		}
		if d.abstract {
			library.byName[d.id] = nil
			continue
		}
		library.byName[d.id] = p
		library.names = append(library.names, d.id)
	}
	slices.Sort(library.names)
	return library, nil
}

func findFiles(fsys fs.FS, paths []string) ([]string, error) {
	var files []string
	for _, root := range paths {
		root = path.Clean(root)
		err := fs.WalkDir(fsys, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			hidden := name != root && strings.HasPrefix(entry.Name(), ".")
			if hidden && entry.IsDir() {
				return fs.SkipDir
			}
			if !hidden && !entry.IsDir() && (name == root || isYAML(name)) {
				files = append(files, name)
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("looking for prototypes: %w", err)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func readFile(fsys fs.FS, name string) (string, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	text, err := source(name).readText(f)
	return text, errors.Join(err, f.Close())
}

// Lookup returns the prototype with a name. The error for one that does not exist matches ErrUnknown and suggests a
// near name; an abstract one is an error too. The method can be passed to [Map.Spawn] and the options of package save.
func (l *Library) Lookup(name string) (*ecs.Prototype, error) {
	byName, names := l.contents()
	p, ok := byName[name]
	if !ok {
		return nil, &missingError{name: name, known: names}
	}
	if p == nil {
		return nil, fmt.Errorf("prototype %s is abstract, so it can only be inherited from", quote(name))
	}
	return p, nil
}

// All yields the prototypes that are not abstract, sorted by name.
func (l *Library) All() iter.Seq[*ecs.Prototype] {
	return func(yield func(*ecs.Prototype) bool) {
		byName, names := l.contents()
		for _, name := range names {
			if !yield(byName[name]) {
				return
			}
		}
	}
}

func (l *Library) contents() (byName map[string]*ecs.Prototype, names []string) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.byName, l.names
}

// missingError puts off the search for a near name until the message is
// wanted, since a caller that makes up prototypes may miss thousands of times.
type missingError struct {
	name  string
	known []string
}

func (e *missingError) Error() string { return unknown("prototype", e.name, e.known).Error() }

func (e *missingError) Unwrap() error { return ErrUnknown }
