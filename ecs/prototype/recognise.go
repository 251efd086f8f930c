package prototype

import (
	"errors"
	"regexp"
	"strings"
)

// These errors match the error for a file that another program wrote.
var (
	// ErrRobust is a map or a prototype file of Robust Toolbox, which package kit/robust reads.
	ErrRobust = errors.New("a file of Robust Toolbox")
	// ErrTiled is a map, a tileset or a template of the Tiled editor, which package kit/tiles/tiled reads.
	ErrTiled = errors.New("a file of the Tiled editor")
	// ErrLDtk is a project or a level of the LDtk editor.
	ErrLDtk = errors.New("a file of the LDtk editor")
)

// headBytes is how much of a file is searched for the marks that a format has near its start.
const headBytes = 16 << 10

// Recognise returns an [*Error] that says which program wrote a file and what reads it, or nil if the file is not
// Robust's, Tiled's or LDtk's. It looks only at the text. A reader calls it to explain a file that it can't read.
func Recognise(name, text string) error {
	s := source(name)
	head := strings.TrimSpace(text[:min(len(text), headBytes)])
	hasKey := func(key string) bool { return strings.HasPrefix(head, "{") && strings.Contains(text, `"`+key+`"`) }
	switch {
	case isRobustMap(text):
		return s.errorf(0, "this is %w, a map; read it with ReadMap of package kit/robust", ErrRobust)
	case matches(`(?m)^ {0,2}- +type: +\w+.*\n(?:(?: .*|#.*)?\n)*? {2,4}id: `, head):
		return s.errorf(0, "this is %w, with prototypes; read it with Load of package kit/robust", ErrRobust)
	case hasKey("__header__") && hasKey("app"), hasKey("layerInstances"), hasKey("jsonVersion") && hasKey("levels"):
		return s.errorf(0, "this is %w, which Tickwire does not read; have LDtk save Tiled files too, and read those with package kit/tiles/tiled", ErrLDtk)
	case strings.HasPrefix(head, "<") && matches(`<(?:map|tileset)\s[^>]*\btilewidth\s*=|<template>`, head),
		hasKey("tiledversion"), hasKey("tilewidth") && hasKey("tileheight"), hasKey("template") && hasKey("object"):
		return s.errorf(0, "this is %w; read a map of it with ReadMap of package kit/tiles/tiled", ErrTiled)
	}
	return nil
}

func isRobustMap(text string) bool {
	head := text[:min(len(text), headBytes)]
	return strings.Contains(head, "meta:") && matches(`(?m)^meta:.*\n(?: .*\n)*? +format: *\d`, head)
}

// matches compiles its pattern on each call, so that a program pays for it only when a file is refused.
func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
