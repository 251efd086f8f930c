package tiled

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tickwire/tickwire/ecs/prototype"
)

// node is an XML element or attribute, or a JSON value. The two formats use nearly the same names, so one reader walks both.
// A nil node is one that is missing.
type node struct {
	file     *file
	name     string // the tag, or the name of the attribute or key
	text     string
	children []*node // attributes and elements, members, or items
	line     int32
	kind     kind
}

type kind uint8

const (
	textNode   kind = iota // an attribute, or a JSON string
	numberNode             // only in JSON, as are the next three
	boolNode
	listNode
	cellsNode  // a list of tiles, which is kept as its text
	recordNode // an element, or a JSON object
)

// file is what the nodes of one file share.
type file struct {
	*reader
	name   string
	isJSON bool
}

func (n *node) place() prototype.Place { return prototype.Place{File: n.file.name, Line: int(n.line)} }

// failf notes a fault at the node. The reader keeps the first one and goes on with zero values, so only its loops need to check.
func (n *node) failf(format string, args ...any) {
	if n.file.err == nil {
		n.file.err = n.place().Errorf(format, args...)
	}
}

func (n *node) warnf(format string, args ...any) {
	n.file.warnings = append(n.file.warnings, &prototype.Error{File: n.file.name, Line: int(n.line), Err: fmt.Errorf(format, args...)})
}

// child returns the one attribute, element or member with a name, or nil.
func (n *node) child(name string) (found *node) {
	if n == nil {
		return nil
	}
	for _, c := range n.children {
		if c.name != name {
			continue
		}
		if found != nil {
			c.failf("%w %s", prototype.ErrDuplicate, name)
		}
		found = c
	}
	return found
}

// records returns the elements with a tag in XML, and the items of the list under a key in JSON. An empty tag stands for any.
func (n *node) records(tag, key string) (found []*node) {
	if n == nil {
		return nil
	}
	if n.file.isJSON {
		return n.child(key).items()
	}
	for _, c := range n.children {
		if c.kind == recordNode && (c.name == tag || tag == "") {
			found = append(found, c)
		}
	}
	return found
}

// items returns the items of a JSON list of objects.
func (n *node) items() []*node {
	if n == nil {
		return nil
	}
	if n.kind == recordNode && len(n.children) > 0 && (n.name == "properties" || n.name == "tiles") {
		n.failf("%w: %s is written as before Tiled 1.2; save the file again with a later Tiled", prototype.ErrVersion, n.name)
		return nil
	}
	if n.kind != listNode && (n.kind != recordNode || len(n.children) > 0) {
		n.failf("%s: expected a list", n.name)
		return nil
	}
	for _, item := range n.children {
		if item.kind != recordNode {
			item.failf("%s: expected a list of objects, found %.64q in it", n.name, item.text)
			return nil
		}
	}
	return n.children
}

// scalar returns the attribute or member with a name, or nil.
func (n *node) scalar(name string) *node {
	c := n.child(name)
	if c != nil && c.kind >= listNode {
		c.failf("%s: expected a single value", name)
		return nil
	}
	return c
}

func (n *node) string(name string) string {
	if c := n.scalar(name); c != nil {
		return c.text
	}
	return ""
}

// class returns the class of an object or a tile, which Tiled 1.9 writes as class and other versions as type.
func (n *node) class() string {
	return strings.TrimSpace(cmp.Or(n.string("class"), n.string("type")))
}

// number returns a finite number, or missing if there is none.
func (n *node) number(name string, missing float64) float64 {
	c := n.scalar(name)
	if c == nil {
		return missing
	}
	return c.parseNumber(c.text)
}

// parseNumber reads a number that is the node's text, or part of it. None is larger than a tile's id with its flags.
func (n *node) parseNumber(text string) float64 {
	text = strings.TrimSpace(text)
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || strings.Trim(text, "0123456789+-.eE") != "" || strings.Contains(text, "_"):
		n.failf("%s: expected a number such as 1234.5, found %.64q", n.name, text)
	case math.Abs(f) > math.MaxUint32:
		n.failf("%w: %s is %v, further than %d from zero", prototype.ErrLimit, n.name, f, int64(math.MaxUint32))
	default:
		return f
	}
	return 0
}

// integer returns a whole number from least to most, or 0 if there is none and least allows that.
func (n *node) integer(name string, least, most int64) int64 {
	f := n.number(name, 0)
	switch c := n.child(name); {
	case f == math.Trunc(f) && f >= float64(least) && f <= float64(most):
		return int64(f)
	case c == nil:
		n.failf("%s is missing", name)
	default:
		c.failf("%s: expected a whole number from %d to %d, found %.64q", name, least, most, c.text)
	}
	return max(least, 0)
}

// int is integer for a number that fits 32 bits.
func (n *node) int(name string, least int64) int { return int(n.integer(name, least, math.MaxInt32)) }

func (n *node) bool(name string, missing bool) bool {
	c := n.scalar(name)
	if c == nil {
		return missing
	}
	b, err := strconv.ParseBool(strings.TrimSpace(c.text))
	if err != nil {
		c.failf("%s: expected true, false, 1 or 0, found %.64q", name, c.text)
	}
	return b
}
