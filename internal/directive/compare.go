// Package directive reads a package's //tickwire: directives, and compares them with the code
// that was generated from them.
//
// It reads what the generated code registers, and not its text, so the output of an earlier release
// is current for as long as it does what the directives say. It needs only syntax and the standard
// library, so that a game's tests can afford it. Changes to the types themselves are left to the
// compiler, which refuses the generated file.
package directive

import (
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
)

// Remedy ends the description of every difference.
const Remedy = "run go generate"

// A Difference is one type for which the generated code does not do what the source says.
type Difference struct {
	Pos    token.Pos
	Type   string
	Reason string // the cause and the remedy
}

// Compare returns the differences within the files of one package, the generated ones included.
func Compare(fset *token.FileSet, files []*ast.File) []Difference {
	var differences []Difference
	registered := Registrations(fset, files)
	for _, d := range Find(fset, files) {
		r, found := registered[d.Key]
		delete(registered, d.Key)
		if !found {
			reason := fmt.Sprintf("the generated code does not register this %s; %s", d.Role, Remedy)
			differences = append(differences, Difference{d.Pos, d.Type, reason})
		} else if changes := d.changesSince(r); len(changes) > 0 {
			reason := fmt.Sprintf("the generated code is older than the directive, which %s; %s", strings.Join(changes, " and "), Remedy)
			differences = append(differences, Difference{d.Pos, d.Type, reason})
		}
	}
	for _, r := range registered {
		reason := fmt.Sprintf("the generated code registers this %s, which has no directive; %s", r.Role, Remedy)
		differences = append(differences, Difference{r.Pos, r.Type, reason})
	}
	slices.SortFunc(differences, func(a, b Difference) int { return int(a.Pos - b.Pos) })
	return differences
}

// IsOutput reports whether a path is named as the generator's outputs are.
func IsOutput(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, "tickwire_") && strings.HasSuffix(name, "_gen.go")
}

// IsGenerated reports whether the generator wrote a file.
func IsGenerated(fset *token.FileSet, file *ast.File) bool {
	return IsOutput(fset.Position(file.Package).Filename) && ast.IsGenerated(file)
}
