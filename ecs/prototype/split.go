package prototype

import (
	"iter"
	"regexp"
	"strings"
)

// The YAML parser builds the whole tree of a document, at some 50 times the size of its text. So
// the list of a long document is cut between its items, and the parser gets each part as a
// document of its own. Anchors carry over, since the parser keeps them from one to the next.
//
// The cuts are found without parsing. One that falls inside a quoted text or a nested list, or
// parts a tag from its %TAG directive, gives a syntax error and never another value. The file is
// then read again without cuts.

// partBytes is the length from which a part ends at its next item.
const partBytes = 1 << 20

// A part is a stretch of a file that the parser gets as one document.
type part struct {
	joint string // jointLines lines that end the part before and reopen the list; empty at a document's start
	text  string
}

const jointLines = 2

// parts cuts a file whose documents are each a list, alone or under key.
func parts(text, key string) iter.Seq[part] {
	return func(yield func(part) bool) {
		var forms *listForms
		for document := range documents(text) {
			joint, cuts := "", []int(nil)
			if len(document) > partBytes {
				if forms == nil {
					forms = newListForms(key)
				}
				joint, cuts = forms.cuts(document)
			}
			p, start := part{}, 0
			for _, end := range append(cuts, len(document)) {
				p.text = document[start:end]
				if !yield(p) {
					return
				}
				p.joint, start = joint, end
			}
		}
	}
}

// wholeDocuments makes one part of each document.
func wholeDocuments(text string) iter.Seq[part] {
	return func(yield func(part) bool) {
		for document := range documents(text) {
			if !yield(part{text: document}) {
				return
			}
		}
	}
}

// documents cuts a file before each line that starts a document.
func documents(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, at := 0, 0
		for line := range strings.Lines(text) {
			if at > start && startsWith(line, "---") {
				if !yield(text[start:at]) {
					return
				}
				start = at
			}
			at += len(line)
		}
		yield(text[start:])
	}
}

// startsWith reports whether a line starts with an indicator, and not just with its characters.
func startsWith(line, indicator string) bool {
	rest, ok := strings.CutPrefix(line, indicator)
	return ok && (rest == "" || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n')
}

// listForms match a document up to the start of its list.
type listForms struct {
	key         string
	block       *regexp.Regexp // items that start with a dash; the groups are the key and their indentation
	flow        *regexp.Regexp // items in brackets; the group is the key
	flowInBrace *regexp.Regexp // the same inside braces, as in JSON
}

func newListForms(key string) *listForms {
	const (
		lineEnd  = `(?:[ \t]*(?:#.*)?\n)+`
		gap      = `(?:\s|#.*\n)*`
		start    = `^(?i)(?:---)?(?:` + lineEnd + `)?`
		version  = `["']?version["']? *: *["']?[\d.]+["']?`
		preamble = `(?: *` + version + lineEnd + `)?`
	)
	named := `["']?` + key + `["']? *:`
	return &listForms{
		key:         key,
		block:       regexp.MustCompile(start + `(?:` + preamble + `( *` + named + `)` + lineEnd + `)?( *)-\s`),
		flow:        regexp.MustCompile(start + `(?:` + preamble + `( *` + named + `))?` + gap + `\[`),
		flowInBrace: regexp.MustCompile(start + gap + `\{` + gap + `(?:` + version + gap + `,` + gap + `)?` + named + gap + `\[`),
	}
}

// cuts returns the places at which to cut a document, and what to put in at each.
func (f *listForms) cuts(document string) (joint string, cuts []int) {
	head := document[:partBytes]
	if m := f.block.FindStringSubmatch(head); m != nil {
		return "---\n" + m[1] + "\n", blockCuts(document, len(m[0]), m[2]+"-")
	}
	if m := f.flow.FindStringSubmatch(head); m != nil {
		return "]\n---\n" + m[1] + " [", flowCuts(document, len(m[0]))
	}
	if m := f.flowInBrace.FindString(head); m != "" {
		return "]}\n---\n{" + f.key + ": [", flowCuts(document, len(m))
	}
	return "", nil
}

// blockCuts cuts before lines that start with dash, from the first item on.
func blockCuts(document string, first int, dash string) (cuts []int) {
	last, at := first, 0
	for line := range strings.Lines(document) {
		if at-last >= partBytes && startsWith(line, dash) {
			cuts, last = append(cuts, at), at
		}
		at += len(line)
	}
	return cuts
}

// flowCuts cuts after commas of the list whose first item starts at first.
func flowCuts(document string, first int) (cuts []int) {
	last, depth := first, 1
	previous := byte('[') // the last byte that is not a space
	for at := first; at < len(document) && depth > 0; at++ {
		switch c := document[at]; {
		case c <= ' ':
			continue
		case c == '#' && document[at-1] <= ' ':
			at = skipTo(document, at, '\n')
			continue
		case (c == '"' || c == '\'') && strings.IndexByte(`[{,:?'`, previous) >= 0:
			at = skipTo(document, at, c)
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case c == ',' && depth == 1 && at-last >= partBytes:
			cuts, last = append(cuts, at+1), at
		}
		previous = document[at]
	}
	return cuts
}

// skipTo returns the place of the byte that ends the quoted text or comment at start, or the last place.
func skipTo(text string, start int, end byte) int {
	for at := start + 1; at < len(text); at++ {
		if text[at] == end {
			return at
		}
		if text[at] == '\\' && end == '"' {
			at++
		}
	}
	return len(text) - 1
}
