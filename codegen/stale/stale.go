// Package stale lets a test find generated code that is older than its directives.
//
// A directive is a comment, so a program goes on doing what the old one said until go generate is
// run. Changes to the types themselves need no test, since they stop the generated code from
// compiling. The output of an earlier release is current for as long as it matches the directives.
//
// The package links only the standard library. Package simtest calls [Check] by itself.
package stale

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"github.com/tickwire/tickwire/internal/directive"
)

// Check returns an error if the generated code in a package's directory does not do what its
// directives say. The error names the first such type, and the edit. Files that are built only with
// tags are left out, with the code that was generated for them.
func Check(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	fset := token.NewFileSet()
	var files []*ast.File
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		built, err := build.Default.MatchFile(dir, name)
		if err != nil {
			return err
		}
		if !built {
			continue
		}
		file, err := parser.ParseFile(fset, filepath.Join(dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	if differences := directive.Compare(fset, files); len(differences) > 0 {
		first := differences[0]
		return fmt.Errorf("%s: %s: %s", fset.Position(first.Pos), first.Type, first.Reason)
	}
	return nil
}
