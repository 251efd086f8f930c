package tiled

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/unicode/norm"

	"github.com/tickwire/tickwire/ecs/prototype"
)

// reader holds the state of one ReadMap.
type reader struct {
	fsys     fs.FS
	importer prototype.Importer
	err      error // the first fault
	warnings []*prototype.Error

	tilesets  map[string]*tileset // by the name of the file, which is read once
	templates map[string]*objectSource
	zstd      *zstd.Decoder // nil until it is needed

	// These count against the limits.
	files, textBytes, values, cells int
}

// admit counts values that are nested depth deep.
func (r *reader) admit(at prototype.Place, values, depth int) error {
	r.values += values
	switch {
	case r.values > maxValues:
		return at.Errorf("%w: the map and its files hold more than %d values", prototype.ErrLimit, maxValues)
	case depth > prototype.MaxNesting:
		return at.Errorf("%w: values nest more than %d deep", prototype.ErrLimit, prototype.MaxNesting)
	}
	return nil
}

// spend counts values that are made from a node.
func (n *node) spend(values int) {
	n.file.err = cmp.Or(n.file.err, n.file.admit(n.place(), values, 0))
}

// open parses a file that must hold a map, a tileset or a template, as want says. Its text decides between XML and JSON, and not its name.
func (r *reader) open(name, want string) (*node, error) {
	text, err := r.readText(name)
	if err != nil {
		return nil, err
	}
	f, whole := &file{reader: r, name: name}, prototype.Place{File: name}
	var root *node
	switch start := strings.TrimSpace(text); {
	case start == "":
		return nil, whole.Errorf("the file is empty")
	case start[0] == '<':
		root, err = f.parseXML(text)
	case start[0] == '{':
		f.isJSON = true
		root, err = f.parseJSON(text)
	default:
		firstLine, _, _ := strings.Cut(start, "\n")
		err = cmp.Or(otherProgram(name, text), whole.Errorf("this is not a %s of Tiled, which is XML or JSON: it starts with %.32q", want, firstLine))
	}
	if err != nil {
		return nil, err
	}
	if found := contentOf(root); found != want {
		return nil, cmp.Or(otherProgram(name, text), whole.Errorf("expected a %s of Tiled, found %.64q", want, found))
	}
	return root, nil
}

// contentOf says what a file holds. Old JSON files have no type.
func contentOf(root *node) string {
	switch {
	case !root.file.isJSON:
		return root.name
	case root.child("type") != nil:
		return root.string("type")
	case root.child("layers") != nil:
		return "map"
	case root.child("tilewidth") != nil:
		return "tileset"
	}
	return "other JSON"
}

// otherProgram returns the error for a file of Robust Toolbox or LDtk, and nil for any other.
func otherProgram(name, text string) error {
	if err := prototype.Recognise(name, text); !errors.Is(err, prototype.ErrTiled) {
		return err
	}
	return nil
}

func (r *reader) readText(name string) (string, error) {
	f, err := r.fsys.Open(name)
	if decomposed := norm.NFD.String(name); errors.Is(err, fs.ErrNotExist) && decomposed != name {
		// The accents of the name were composed with the rest of the map's text, and macOS may have saved it the other way.
		f, err = r.fsys.Open(decomposed)
	}
	if err != nil {
		return "", err
	}
	text, err := r.importer.ReadText(name, f)
	if err := errors.Join(err, f.Close()); err != nil {
		return "", err
	}
	r.files++
	r.textBytes += len(text)
	if r.files > MaxFiles || r.textBytes > maxTextBytes {
		return "", prototype.Place{File: name}.Errorf("%w: the map needs more than %d files, or more than %d MiB of them",
			prototype.ErrLimit, MaxFiles, maxTextBytes>>20)
	}
	return text, nil
}

// follow returns what the file that a node names under a key holds. It reads that file once, and returns nil after a fault.
func follow[T any](n *node, key, want string, known map[string]*T, read func(root *node) *T) *T {
	r, written := n.file.reader, n.string(key)
	name, err := resolve(n.file.name, written)
	if err == nil && r.err == nil && known[name] == nil {
		var root *node
		root, err = r.open(name, want)
		if err == nil {
			known[name] = read(root)
		}
	}
	if _, placed := errors.AsType[*prototype.Error](err); placed {
		r.err = cmp.Or(r.err, err)
	} else if err != nil {
		n.failf("can't read the %s %.200q: %w", want, written, err)
	}
	if r.err != nil {
		return nil
	}
	return known[name]
}

// resolve returns the name in the file system of a path that the file from holds.
func resolve(from, written string) (string, error) {
	written = strings.ReplaceAll(written, `\`, "/")
	name := path.Join(path.Dir(from), written)
	switch {
	case path.IsAbs(written) || strings.Contains(written, ":"):
		return "", fmt.Errorf("%w: the path is absolute; make it relative to the file that names it", fs.ErrInvalid)
	case !fs.ValidPath(name):
		return "", fmt.Errorf("%w: the path leads out of the file system; give ReadMap a folder that holds both files", fs.ErrInvalid)
	}
	return name, nil
}
