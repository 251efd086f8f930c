package codegen

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"
)

// Refusal is one thing in the source that the generator cannot accept.
type Refusal struct {
	Pos     token.Position
	Subject string // Type or Type.Field; empty if the cause belongs to no type
	Reason  string // the cause and the remedy
}

// String returns "file:line:col: Type.Field: cause; remedy".
func (r Refusal) String() string {
	if r.Subject == "" {
		return fmt.Sprintf("%s: %s", r.Pos, r.Reason)
	}
	return fmt.Sprintf("%s: %s: %s", r.Pos, r.Subject, r.Reason)
}

// RefusedError holds all the refusals of one run, in order of position.
type RefusedError struct {
	Refusals []Refusal
}

// Error returns the refusals, one to a line.
func (e *RefusedError) Error() string {
	lines := make([]string, len(e.Refusals))
	for i, r := range e.Refusals {
		lines[i] = r.String()
	}
	return strings.Join(lines, "\n")
}

// site is where a refusal points.
type site struct {
	pos     token.Pos
	subject string
}

// report collects what one run has to tell the user.
type report struct {
	fset     *token.FileSet
	refusals []Refusal
	notes    []string
}

func (r *report) refuse(at site, format string, args ...any) {
	r.refusals = append(r.refusals, Refusal{r.fset.Position(at.pos), at.subject, fmt.Sprintf(format, args...)})
}

func (r *report) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// err returns the refusals without repeats: a bad struct is met once for each use of it.
func (r *report) err() error {
	if len(r.refusals) == 0 {
		return nil
	}
	slices.SortFunc(r.refusals, func(a, b Refusal) int {
		return cmp.Or(
			cmp.Compare(a.Pos.Filename, b.Pos.Filename),
			cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Column, b.Pos.Column),
			cmp.Compare(a.Subject, b.Subject),
			cmp.Compare(a.Reason, b.Reason),
		)
	})
	return &RefusedError{slices.Compact(r.refusals)}
}

// suggest returns the remedy for a word that is not among the known ones.
func suggest(word string, known []string) string {
	best := slices.MinFunc(known, func(a, b string) int {
		return cmp.Compare(editDistance(word, a), editDistance(word, b))
	})
	if editDistance(word, best) <= min(2, len(best)-1) {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of " + strings.Join(known, ", ")
}

// editDistance is the Levenshtein distance, ignoring case.
func editDistance(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
