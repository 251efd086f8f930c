package prototype

import (
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/internal/scene"
)

// What the parser spends on a value until its document is flattened, and what it keeps of a
// comment or an anchor until the end of the file.
const (
	parsedValueBytes = 200
	commentBytes     = 384
	anchorBytes      = 352
)

// feed hands a file to the parser part by part, and stops at a part for which there is no memory.
type feed struct {
	source
	memory *scene.Budget
	next   func() (part, bool)

	joint, text string // what is left to read of the part
	lines       int    // of the file, up to the end of the part
	values      int64  // in the part, at most
	joints      []int  // the parser's line after each joint
	err         error
}

// newFeed returns a feed, and a function to call when it is no longer needed.
func newFeed(s source, all iter.Seq[part], memory *scene.Budget) (f *feed, stop func()) {
	next, stop := iter.Pull(all)
	return &feed{source: s, memory: memory, next: next}, stop
}

func (f *feed) Read(buf []byte) (int, error) {
	f.memory.Pace()
	for f.joint == "" && f.text == "" {
		p, ok := f.next()
		if !ok {
			return 0, io.EOF
		}
		f.err = f.admit(p)
		if f.err != nil {
			return 0, f.err
		}
	}
	n := copy(buf, f.joint)
	more := copy(buf[n:], f.text)
	f.joint, f.text = f.joint[n:], f.text[more:]
	return n + more, nil
}

func (f *feed) admit(p part) error {
	c := count(p.text)
	// The parser looks ahead, so the part before may not have been flattened yet.
	borrowed := f.values*nodeBytes + c.values*parsedValueBytes + int64(len(p.text))
	if f.memory.Spend(c.comments*commentBytes+c.anchors*anchorBytes) != nil || f.memory.Borrow(borrowed) != nil {
		return f.tooLarge(f.lines + 1)
	}
	if p.joint != "" {
		f.joints = append(f.joints, f.lines+1+jointLines*(len(f.joints)+1))
	}
	f.joint, f.text, f.values = p.joint, p.text, c.values
	f.lines += strings.Count(p.text, "\n")
	return nil
}

// lineOf turns a line of the parser's into one of the file.
func (f *feed) lineOf(parsed int) int {
	passed, _ := slices.BinarySearch(f.joints, parsed+1)
	return parsed - jointLines*passed
}

// census is the most that a stretch of YAML can hold, however it parses.
type census struct{ values, comments, anchors int64 }

// count counts the indicators that make room for a value, also where they are only part of a text.
func count(text string) census {
	c := census{values: 2} // the document and its root
	inList := false        // a comma here separates single values, and not pairs, if it is an indicator at all
	doubtful := false      // the line has a comment or a tag, in which a bracket means nothing
	commented := false
	for i := range len(text) {
		switch b := text[i]; b {
		case '[':
			c.values++
			inList = !doubtful
		case ',':
			c.values += 2
			if inList {
				c.values--
			}
		case '{':
			c.values += 2
			inList = false
		case ':', '?':
			c.values += 2
		case '-':
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] >= 0x80 {
				c.values++
			}
		case ']', '}', '"', '\'':
			inList = false
		case '&':
			c.anchors++
		case '!':
			inList, doubtful = false, true
		case '#':
			if !commented {
				c.comments++
			}
			inList, doubtful, commented = false, true, true
		case '\n':
			doubtful, commented = false, false
		default:
			commented = commented && b < 0x80 // Unicode has line ends of its own
		}
	}
	return c
}
