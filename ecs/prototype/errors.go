package prototype

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tickwire/tickwire/internal/scene"
)

// The causes that a caller may want to tell apart, for errors.Is.
var (
	// ErrUnknown means that a prototype, component, field, key or uid does not exist.
	ErrUnknown = errors.New("unknown")
	// ErrDuplicate means that an id, uid, key or column is given twice.
	ErrDuplicate = errors.New("duplicate")
	// ErrCycle means that a prototype or an entity is its own ancestor.
	ErrCycle = errors.New("cycle")
	// ErrLimit means that the input exceeds one of the package's limits.
	ErrLimit = errors.New("limit exceeded")
	// ErrVersion means that this build cannot read the file's version of the format.
	ErrVersion = errors.New("unsupported version")
)

// Error is a fault in a prototype file or a map.
type Error struct {
	File string
	Line int // from 1; 0 if the fault is not on one line
	Err  error
}

// Error returns "file:line: cause".
func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// source is the name of the file being read.
type source string

func (s source) errorf(line int, format string, args ...any) error {
	return &Error{File: string(s), Line: line, Err: fmt.Errorf(format, args...)}
}

// tooLarge reports that a load has used up its memory.
func (s source) tooLarge(line int) error {
	return s.errorf(line, "%w: %w", ErrLimit, scene.ErrMemory)
}

// within says where in a prototype or component an *Error arose.
func within(context string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{File: e.File, Line: e.Line, Err: fmt.Errorf("%s: %w", context, e.Err)}
	}
	return err
}

// quote makes text from a file short, and safe for a terminal.
func quote(text string) string {
	const most = 64
	if utf8.RuneCountInString(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return fmt.Sprintf("%q", text)
}

// unknown reports a name that is not among known, with the likeliest remedy.
func unknown(what, name string, known []string) error {
	const fewEnoughToList = 8
	hint := ""
	if near := nearest(name, known); near != "" {
		hint = fmt.Sprintf("; did you mean %s?", quote(near))
	} else if len(known) > 0 && len(known) <= fewEnoughToList {
		hint = "; the choices are " + strings.Join(known, ", ")
	}
	return fmt.Errorf("%w %s %s%s", ErrUnknown, what, quote(name), hint)
}

// nearest returns the first of the names that name is most likely a slip for,
// or "" if none is close.
func nearest(name string, known []string) string {
	if len(name) > MaxNameBytes {
		return ""
	}
	typed := []rune(strings.ToLower(name))
	best, bestCost := "", max(1, len(typed)/3)+1
	for _, candidate := range known {
		meant := []rune(strings.ToLower(candidate))
		if gap := len(meant) - len(typed); gap >= bestCost || -gap >= bestCost {
			continue
		}
		if cost := edits(typed, meant); cost < bestCost {
			best, bestCost = candidate, cost
		}
	}
	return best
}

// edits counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func edits(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range old {
		old[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			replace := old[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, old, row = old, row, older
	}
	return old[len(b)]
}
