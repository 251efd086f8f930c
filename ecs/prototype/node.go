package prototype

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tickwire/tickwire/internal/scene"
)

// node is a YAML value with no aliases or merge keys in it. It is a third of the size of a
// yaml.Node, which matters because prototypes and maps keep their components in this form.
type node struct {
	value   string  // the text of a scalar; for a list or a mapping, the tag that an Importer kept
	content []*node // the items of a list, or the keys and values of a mapping in turn
	at      int32   // the line
	kind    kind
	tag     tag
}

// nodeBytes is the memory of a node, with the pointer to it and a short text.
const nodeBytes = 64

type kind uint8

const (
	scalarNode kind = iota
	listNode
	mappingNode
)

// tag is the type that YAML's own rules give a value.
type tag uint8

const (
	textTag tag = iota // and any tag that is not listed
	nullTag
	binaryTag
	mergeTag
	boolTag
	intTag
	floatTag
	timeTag
	tagCount
)

func (t tag) String() string {
	return [tagCount]string{"!!str", "!!null", "!!binary", "!!merge", "!!bool", "!!int", "!!float", "!!timestamp"}[t]
}

func tagOf(n *yaml.Node) tag {
	for t := range tagCount {
		if n.Tag == t.String() {
			return t
		}
	}
	return textTag
}

func (n *node) line() int { return int(n.at) }

func isNull(n *node) bool { return n.kind == scalarNode && n.tag == nullTag }

// treeBytes is the memory of some nodes and all below them.
func treeBytes(nodes []*node) (bytes int64) {
	for _, n := range nodes {
		bytes += nodeBytes + int64(len(n.value)) + treeBytes(n.content)
	}
	return bytes
}

// flattener turns the parser's nodes into ours. It replaces aliases by their targets and merge
// keys by what they merge, so that the rest of the package sees plain trees of bounded size.
// Targets are shared, not copied, and measured once, which is what keeps an alias bomb cheap to
// refuse.
type flattener struct {
	source
	memory  *scene.Budget
	lineOf  func(parsed int) int    // gives the line in the file
	done    map[*yaml.Node]flatNode // the anchored nodes that are complete
	aliased int
	// tagPrefix starts the tags of another program that are kept. If it is empty, all such tags are refused.
	tagPrefix string
}

// flatNode is a node with the size that it has with its aliases written out.
type flatNode struct {
	*node
	values, height int
}

// weight is how many values a node counts for against a limit: a long text is
// as much work as many short ones.
func weight(n *node) int { return 1 + len(n.value)/64 }

// flatten converts a node, and empties it so that the parser's tree is freed as ours grows.
func (f *flattener) flatten(parsed *yaml.Node, depth int) (flatNode, error) {
	if parsed.Kind == yaml.AliasNode {
		return f.follow(parsed, depth)
	}
	n := &node{value: parsed.Value, at: int32(f.lineOf(parsed.Line)), tag: tagOf(parsed)}
	flat := flatNode{node: n, values: weight(n)}
	if depth > MaxNesting {
		return flat, f.tooDeep(n.line())
	}
	if parsed.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(parsed.Tag, "!!") {
		if err := f.keepTag(parsed, n); err != nil {
			return flat, err
		}
	}
	if err := f.memory.Spend(nodeBytes + int64(len(n.value)&^7)); err != nil {
		return flat, f.tooLarge(n.line())
	}
	n.content = make([]*node, len(parsed.Content))
	for i, child := range parsed.Content {
		part, err := f.flatten(child, depth+1)
		if err != nil {
			return flat, err
		}
		n.content[i], parsed.Content[i] = part.node, nil
		flat.values += part.values
		flat.height = max(flat.height, part.height+1)
	}
	parsed.Content = nil
	if parsed.Anchor != "" {
		f.done[parsed] = flat
	}
	switch parsed.Kind {
	case yaml.SequenceNode:
		n.kind = listNode
	case yaml.MappingNode:
		n.kind = mappingNode
		return flat, f.merge(n)
	}
	return flat, nil
}

// keepTag notes the tag of a list or a mapping. A tag on nothing stands for an empty mapping.
func (f *flattener) keepTag(parsed *yaml.Node, n *node) error {
	name, kept := strings.CutPrefix(parsed.Tag, f.tagPrefix)
	switch {
	case f.tagPrefix == "":
		return f.errorf(n.line(), "%w tag %s; quote a value that starts with !", ErrUnknown, quote(parsed.Tag))
	case !kept:
		return f.errorf(n.line(), "%w tag %s: only those that start with %s are read", ErrUnknown, quote(parsed.Tag), f.tagPrefix)
	case parsed.Kind != yaml.ScalarNode:
		n.value = name
	case parsed.Value == "":
		n.value, n.kind = name, mappingNode
	}
	return nil
}

func (f *flattener) follow(alias *yaml.Node, depth int) (flatNode, error) {
	line := f.lineOf(alias.Line)
	target, complete := f.done[alias.Alias]
	if !complete {
		return target, f.errorf(line, "%w: the alias %s is inside its own anchor", ErrCycle, quote(alias.Value))
	}
	f.aliased += target.values
	if f.aliased > MaxAliasValues {
		return target, f.errorf(line, "%w: the file's aliases stand for more than %d values", ErrLimit, MaxAliasValues)
	}
	if depth+target.height > MaxNesting {
		return target, f.tooDeep(line)
	}
	return target, nil
}

func (f *flattener) tooDeep(line int) error {
	return f.errorf(line, "%w: values nest more than %d deep", ErrLimit, MaxNesting)
}

// merge expands "<<". The mapping's own keys win, then the earlier source.
func (f *flattener) merge(n *node) error {
	isMerge := func(key *node) bool { return key.tag == mergeTag }
	if !slices.ContainsFunc(n.content, isMerge) {
		return nil
	}
	var content, sources []*node
	taken := map[string]bool{}
	for i := 0; i < len(n.content); i += 2 {
		switch key, value := n.content[i], n.content[i+1]; {
		case !isMerge(key):
			content = append(content, key, value)
			taken[key.value] = true
		case value.kind == listNode:
			sources = append(sources, value.content...)
		default:
			sources = append(sources, value)
		}
	}
	for _, from := range sources {
		if from.kind != mappingNode {
			return f.expected(from, "a mapping to merge")
		}
		// Merges inside merges copy the same entries again and again.
		const copyBytes = 32
		if err := f.memory.Spend(copyBytes * int64(len(from.content))); err != nil {
			return f.tooLarge(n.line())
		}
		for i := 0; i < len(from.content); i += 2 {
			if key := from.content[i]; key.kind != scalarNode || !taken[key.value] {
				content = append(content, key, from.content[i+1])
			}
		}
		for i := 0; i < len(from.content); i += 2 {
			taken[from.content[i].value] = true
		}
	}
	n.content = content
	return nil
}
