package prototype

import (
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tickwire/tickwire/internal/scene"
)

// readItems parses a YAML file and calls each for the items of the list under key,
// from all of its documents. A document may also be that list alone.
func (s source) readItems(text, key string, memory *scene.Budget, each func(item *node) error) error {
	read := 0
	badCut, err := s.readParts(text, parts(text, key), key, memory, func(item *node) error {
		read++
		return each(item)
	})
	if !badCut {
		return err
	}
	// Only a parse of whole documents shows whether the fault is the file's.
	_, wholeErr := s.readParts(text, wholeDocuments(text), key, memory, func(item *node) error {
		read--
		if read >= 0 {
			return nil
		}
		return each(item)
	})
	if errors.Is(wholeErr, ErrLimit) {
		return err
	}
	return wholeErr
}

// readParts is readItems for one way to cut the text. It reports whether a cut may have caused its error.
func (s source) readParts(text string, all iter.Seq[part], key string, memory *scene.Budget, each func(item *node) error) (badCut bool, _ error) {
	return s.readDocuments(text, all, "", memory, func(root *node) error {
		items, err := s.listUnder(root, key)
		if err != nil {
			return err
		}
		for _, item := range items {
			if err := each(item); err != nil {
				return err
			}
		}
		return nil
	})
}

// readDocuments calls each for the root of every part. Tags that start with tagPrefix are kept, if that is not empty.
func (s source) readDocuments(text string, all iter.Seq[part], tagPrefix string, memory *scene.Budget, each func(root *node) error) (badCut bool, _ error) {
	in, stop := newFeed(s, all, memory)
	defer stop()
	flat := flattener{source: s, memory: memory, tagPrefix: tagPrefix, lineOf: in.lineOf, done: map[*yaml.Node]flatNode{}}
	decoder := yaml.NewDecoder(in)
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case in.err != nil:
			return false, in.err
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return len(in.joints) > 0, s.syntaxError(text, err, in.lineOf)
		}
		root, err := flat.flatten(document.Content[0], 1)
		if err != nil {
			return false, err
		}
		if err := each(root.node); err != nil {
			return false, err
		}
	}
}

// syntaxError recovers the line from the parser's message, the only place
// where the parser gives it.
func (s source) syntaxError(text string, err error, lineOf func(parsed int) int) error {
	line, cause := 0, strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(cause, "line "); ok {
		digits, after, _ := strings.Cut(rest, ": ")
		if n, err := strconv.Atoi(digits); err == nil {
			line, cause = lineOf(n), after
		}
	}
	// The parser's words do not explain what cannot be seen, and it may name the line before.
	number := 0
	for content := range strings.Lines(text) {
		number++
		near := number >= line-1 && number <= line+1
		body := strings.TrimLeft(content, " ")
		switch {
		case number == 1 && strings.HasPrefix(content, "```"):
			return s.errorf(number, "invalid YAML: remove the Markdown code fence")
		case near && strings.HasPrefix(body, "\t"):
			return s.errorf(number, "invalid YAML: the line is indented with a tab; use spaces")
		case near && (strings.HasPrefix(body, "\u00a0") || strings.Contains(body, ":\u00a0") || strings.Contains(body, "-\u00a0")):
			return s.errorf(number, "invalid YAML: the line has a no-break space (U+00A0); use a plain one")
		}
	}
	return s.errorf(line, "invalid YAML: %s", cause)
}

func (s source) listUnder(root *node, key string) ([]*node, error) {
	list := root
	if root.kind == mappingNode {
		// The version comes first, since a later one may have keys that this one lacks.
		if err := s.checkVersion(root); err != nil {
			return nil, err
		}
		top, err := s.record(root, "version", key)
		if err != nil {
			return nil, err
		}
		list = top[key]
	}
	if list == nil || isNull(list) {
		return nil, nil
	}
	if list.kind != listNode {
		return nil, s.expected(list, "a list of "+key)
	}
	return list.content, nil
}

func (s source) checkVersion(root *node) error {
	for i := 0; i < len(root.content); i += 2 {
		key, value := root.content[i], root.content[i+1]
		if strings.EqualFold(key.value, "version") && wholeDigits(value.value) != strconv.Itoa(formatVersion) {
			return s.errorf(value.line(), "%w %s: this build reads version %d", ErrVersion, quote(value.value), formatVersion)
		}
	}
	return nil
}

// record reads a mapping that may have only the given keys, in any letter
// case. It leaves out those whose value is empty.
func (s source) record(n *node, keys ...string) (map[string]*node, error) {
	if n.kind != mappingNode {
		return nil, s.expected(n, "a mapping with "+strings.Join(keys, ", "))
	}
	values := make(map[string]*node, len(keys))
	for i := 0; i < len(n.content); i += 2 {
		key := n.content[i]
		name := strings.ToLower(strings.TrimSpace(key.value))
		if !slices.Contains(keys, name) {
			return nil, s.errorf(key.line(), "%w", unknown("key", key.value, keys))
		}
		if values[name] != nil {
			return nil, s.errorf(key.line(), "%w key %s", ErrDuplicate, quote(key.value))
		}
		values[name] = n.content[i+1]
	}
	for name, value := range values {
		if isNull(value) {
			delete(values, name)
		}
	}
	return values, nil
}

// names reads one name or a list of them. n may be nil.
func (s source) names(n *node) ([]*node, error) {
	if n == nil {
		return nil, nil
	}
	list := []*node{n}
	if n.kind == listNode {
		list = n.content
	}
	for _, item := range list {
		if item.kind != scalarNode || isNull(item) {
			return nil, s.expected(item, "a name")
		}
	}
	return list, nil
}

func (s source) expected(n *node, what string) error {
	found := quote(n.value)
	switch {
	case n.kind == mappingNode:
		found = "a mapping"
	case n.kind == listNode:
		found = "a list"
	case isNull(n):
		found = "nothing"
	}
	return s.errorf(n.line(), "expected %s, found %s", what, found)
}
