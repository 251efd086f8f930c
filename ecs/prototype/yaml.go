package prototype

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readItems parses a YAML file and returns the items of the list under key,
// from all of its documents. A document may also be that list alone.
func (s source) readItems(text, key string) ([]*yaml.Node, error) {
	var items []*yaml.Node
	flat := flattener{source: s, done: map[*yaml.Node]extent{}}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return items, nil
		} else if err != nil {
			return nil, s.syntaxError(text, err)
		}
		if _, err := flat.flatten(&document, 0); err != nil {
			return nil, err
		}
		for _, root := range document.Content {
			list, err := s.listUnder(root, key)
			if err != nil {
				return nil, err
			}
			items = append(items, list...)
		}
	}
}

// syntaxError recovers the line from the parser's message, the only place
// where the parser gives it.
func (s source) syntaxError(text string, err error) error {
	line, cause := 0, strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(cause, "line "); ok {
		digits, after, _ := strings.Cut(rest, ": ")
		if n, err := strconv.Atoi(digits); err == nil {
			line, cause = n, after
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

func (s source) listUnder(root *yaml.Node, key string) ([]*yaml.Node, error) {
	list := root
	if root.Kind == yaml.MappingNode {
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
	if list.Kind != yaml.SequenceNode {
		return nil, s.expected(list, "a list of "+key)
	}
	return list.Content, nil
}

func (s source) checkVersion(root *yaml.Node) error {
	for i := 0; i < len(root.Content); i += 2 {
		key, value := root.Content[i], root.Content[i+1]
		if strings.EqualFold(key.Value, "version") && wholeDigits(value.Value) != strconv.Itoa(formatVersion) {
			return s.errorf(value.Line, "%w %s: this build reads version %d", ErrVersion, quote(value.Value), formatVersion)
		}
	}
	return nil
}

// record reads a mapping that may have only the given keys, in any letter
// case. It leaves out those whose value is empty.
func (s source) record(n *yaml.Node, keys ...string) (map[string]*yaml.Node, error) {
	if n.Kind != yaml.MappingNode {
		return nil, s.expected(n, "a mapping with "+strings.Join(keys, ", "))
	}
	values := make(map[string]*yaml.Node, len(keys))
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		name := strings.ToLower(strings.TrimSpace(key.Value))
		if !slices.Contains(keys, name) {
			return nil, s.errorf(key.Line, "%w", unknown("key", key.Value, keys))
		}
		if values[name] != nil {
			return nil, s.errorf(key.Line, "%w key %s", ErrDuplicate, quote(key.Value))
		}
		values[name] = n.Content[i+1]
	}
	for name, value := range values {
		if isNull(value) {
			delete(values, name)
		}
	}
	return values, nil
}

// names reads one name or a list of them. n may be nil.
func (s source) names(n *yaml.Node) ([]*yaml.Node, error) {
	if n == nil {
		return nil, nil
	}
	list := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		list = n.Content
	}
	for _, item := range list {
		if item.Kind != yaml.ScalarNode || isNull(item) {
			return nil, s.expected(item, "a name")
		}
	}
	return list, nil
}

func (s source) expected(n *yaml.Node, what string) error {
	found := quote(n.Value)
	switch {
	case n.Kind == yaml.MappingNode:
		found = "a mapping"
	case n.Kind == yaml.SequenceNode:
		found = "a list"
	case isNull(n):
		found = "nothing"
	}
	return s.errorf(n.Line, "expected %s, found %s", what, found)
}

func isNull(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

// flattener replaces aliases by their targets and merge keys by what they
// merge, so that the rest of the package sees plain trees of bounded size.
// Targets are shared, not copied, and measured once, which is what keeps an
// alias bomb cheap to refuse.
type flattener struct {
	source
	done    map[*yaml.Node]extent // the anchored nodes that are complete
	aliased int
}

// extent is the size of a node with its aliases written out.
type extent struct{ values, height int }

// weight is how many values a node counts for against a limit: a long text is
// as much work as many short ones.
func weight(n *yaml.Node) int { return 1 + len(n.Value)/64 }

func (f *flattener) flatten(n *yaml.Node, depth int) (extent, error) {
	size := extent{values: weight(n)}
	if depth > MaxNesting {
		return size, f.tooDeep(n)
	}
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		return size, f.errorf(n.Line, "%w tag %s; quote a value that starts with !", ErrUnknown, quote(n.Tag))
	}
	for i, child := range n.Content {
		var part extent
		var err error
		if child.Kind == yaml.AliasNode {
			part, err = f.follow(child, depth+1)
			n.Content[i] = child.Alias
		} else {
			part, err = f.flatten(child, depth+1)
		}
		if err != nil {
			return size, err
		}
		size.values += part.values
		size.height = max(size.height, part.height+1)
	}
	if n.Anchor != "" {
		f.done[n] = size
	}
	if n.Kind == yaml.MappingNode {
		return size, f.merge(n)
	}
	return size, nil
}

func (f *flattener) follow(alias *yaml.Node, depth int) (extent, error) {
	size, complete := f.done[alias.Alias]
	if !complete {
		return size, f.errorf(alias.Line, "%w: the alias %s is inside its own anchor", ErrCycle, quote(alias.Value))
	}
	if f.aliased += size.values; f.aliased > MaxAliasValues {
		return size, f.errorf(alias.Line, "%w: the file's aliases stand for more than %d values", ErrLimit, MaxAliasValues)
	}
	if depth+size.height > MaxNesting {
		return size, f.tooDeep(alias)
	}
	return size, nil
}

func (f *flattener) tooDeep(n *yaml.Node) error {
	return f.errorf(n.Line, "%w: values nest more than %d deep", ErrLimit, MaxNesting)
}

// merge expands "<<". The mapping's own keys win, then the earlier source.
func (f *flattener) merge(n *yaml.Node) error {
	isMerge := func(key *yaml.Node) bool { return key.Tag == "!!merge" }
	if !slices.ContainsFunc(n.Content, isMerge) {
		return nil
	}
	var content, sources []*yaml.Node
	taken := map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		switch key, value := n.Content[i], n.Content[i+1]; {
		case !isMerge(key):
			content = append(content, key, value)
			taken[key.Value] = true
		case value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		default:
			sources = append(sources, value)
		}
	}
	for _, from := range sources {
		if from.Kind != yaml.MappingNode {
			return f.expected(from, "a mapping to merge")
		}
		for i := 0; i < len(from.Content); i += 2 {
			if key := from.Content[i]; key.Kind != yaml.ScalarNode || !taken[key.Value] {
				content = append(content, key, from.Content[i+1])
			}
		}
		for i := 0; i < len(from.Content); i += 2 {
			taken[from.Content[i].Value] = true
		}
	}
	n.Content = content
	return nil
}
