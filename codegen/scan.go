package codegen

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// source is what the text of one package says, under every build constraint.
type source struct {
	dir     string
	name    string
	names   *namer
	units   []*unit  // the first becomes the main output, which has Register
	outputs []string // paths of what earlier runs wrote
}

// unit is the files of a package that share a build constraint. It becomes one output file.
type unit struct {
	source     *source
	constraint string // empty for none
	files      []string
	directives []*directive
	path       string // of the output
}

// scan reads a package's directory. It returns nil if there is nothing to generate there.
func scan(dir string, rep *report) (*source, error) {
	src := &source{dir: dir, names: newNamer()}
	texts, err := src.readFiles()
	if err != nil {
		return nil, err
	}
	marked := slices.ContainsFunc(slices.Collect(maps.Values(texts)), mentionsDirective.Match)
	if !marked && len(src.outputs) == 0 {
		return nil, nil
	}

	var files []sourceFile
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		if file, ok := parseFile(path, texts[path], rep); ok {
			files = append(files, file)
		}
	}
	src.name = packageName(files)

	byConstraint := map[string]*unit{}
	for _, file := range files {
		if file.ast.Name.Name != src.name {
			continue
		}
		src.names.reserve(file.ast)
		if file.test {
			continue
		}
		if byConstraint[file.constraint] == nil {
			byConstraint[file.constraint] = &unit{source: src, constraint: file.constraint}
		}
		u := byConstraint[file.constraint]
		u.files = append(u.files, file.path)
		u.directives = append(u.directives, file.directives...)
	}
	src.arrange(byConstraint)
	if len(src.units) == 0 {
		return nil, nil
	}
	return src, nil
}

// mentionsDirective spares the parsing of most packages. It is loose enough to let slips through.
var mentionsDirective = regexp.MustCompile(`(?i)tickwire *:|/[/*] *t\w+ *[: ] *(component|event|input|command)`)

// readFiles returns the text of the hand-written files, and notes the old outputs.
func (src *source) readFiles() (map[string][]byte, error) {
	entries, err := os.ReadDir(src.dir)
	if err != nil {
		return nil, err
	}
	texts := map[string][]byte{}
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || !strings.HasSuffix(name, ".go") || name[0] == '.' || name[0] == '_' {
			continue
		}
		path := filepath.Join(src.dir, name)
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if name == mainOutput || isOutputName(name) && bytes.Contains(text, []byte(header)) {
			src.outputs = append(src.outputs, path)
		} else {
			texts[path] = text
		}
	}
	return texts, nil
}

// sourceFile is one hand-written file.
type sourceFile struct {
	path       string
	ast        *ast.File
	test       bool
	constraint string
	directives []*directive
}

// parseFile returns false for a file that can be no part of the package.
func parseFile(path string, text []byte, rep *report) (sourceFile, bool) {
	syntax, err := parser.ParseFile(rep.fset, path, text, parser.ParseComments|parser.SkipObjectResolution)
	file := sourceFile{path: path, ast: syntax, test: strings.HasSuffix(path, "_test.go")}
	file.constraint = constraintOf(path, syntax)
	if file.constraint == "ignore" {
		return file, false
	}
	if list, ok := errors.AsType[scanner.ErrorList](err); ok && !file.test {
		rep.refusals = append(rep.refusals, Refusal{Pos: list[0].Pos, Reason: list[0].Msg + "; correct the syntax"})
		return file, false
	}
	file.directives = findDirectives(syntax, rep)
	if file.test {
		for _, d := range file.directives {
			rep.refuse(d.at, "directives in test files are not generated; move the type to an ordinary file, or to an internal package")
		}
	}
	return file, true
}

// packageName picks the package that is meant. A directory can hold a second one behind a build
// tag, as a tools.go does.
func packageName(files []sourceFile) string {
	name := ""
	for _, file := range files {
		switch {
		case file.test:
		case len(file.directives) > 0:
			return file.ast.Name.Name
		case name == "" || file.constraint == "":
			name = file.ast.Name.Name
		}
	}
	return name
}

// arrange chooses the output files: the main one, and one for each other constraint that has
// directives under it.
func (src *source) arrange(byConstraint map[string]*unit) {
	constraints := slices.Sorted(maps.Keys(byConstraint))
	var marked []*unit
	for _, constraint := range constraints {
		if u := byConstraint[constraint]; len(u.directives) > 0 {
			marked = append(marked, u)
		}
	}
	if len(constraints) == 0 || len(marked) == 0 && len(src.outputs) == 0 {
		return
	}
	// The main output must be built whenever any of the package is, and only then.
	main := byConstraint[constraints[0]]
	if constraints[0] != "" && len(constraints) > 1 {
		main = &unit{source: src, constraint: anyOf(constraints)}
	}
	main.path = filepath.Join(src.dir, mainOutput)
	src.units = []*unit{main}
	for _, u := range marked {
		if u != main {
			name := src.names.claim("file "+u.constraint, "tickwire_"+slug(u.constraint))
			u.path = filepath.Join(src.dir, name+"_gen.go")
			src.units = append(src.units, u)
		}
	}
}
