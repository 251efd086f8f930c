package release

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The Go blocks of one page are checked as one package, against the compiled library.
//
// A block with a package clause is a file, and is taken as it is. In any other, declarations go to
// the package and statements to a function that returns an error; imports are supplied, a variable
// may go unused, and "..." may stand for a line or for all that is between two braces. What the page
// takes for granted, generated names included, is declared in testdata/snippets/PAGE.txt. A case
// clause is taken to be in a switch on a variable called subject.
func TestSnippetsCompile(t *testing.T) {
	root := checkout(t)
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	others, err := filepath.Glob(filepath.Join(root, "*.md"))
	require.NoError(t, err)

	c := newCompiler(t)
	for _, page := range append(pages, others...) {
		name := filepath.Base(page)
		if name == "tutorial.md" {
			continue // TestTutorial builds and runs it
		}
		t.Run(name, func(t *testing.T) {
			preamble, err := os.ReadFile(filepath.Join("testdata", "snippets", strings.TrimSuffix(name, ".md")+".txt"))
			if !errors.Is(err, fs.ErrNotExist) {
				require.NoError(t, err)
			}
			assert.NoError(t, c.check(name, readFile(t, page), string(preamble)))
		})
	}

	t.Run("mistakes are found", func(t *testing.T) {
		for snippet, want := range map[string]string{
			"w := ecs.NewWorld()\nw.Summon()":    "page.md:3: w.Summon undefined",
			"type T struct{ E ecs.Thing }":       "page.md:2: undefined: ecs.Thing",
			"ecs.NewWorld(1)":                    "too many arguments",
			"for {":                              "expected",
			"package main\nvar _ = ecs.NewWorld": "undefined: ecs",
		} {
			assert.ErrorContains(t, c.check("page.md", "```go\n"+snippet+"\n```\n", ""), want)
		}
	})
}

// standard are the packages that a snippet may use without an import, beside Tickwire's own.
var standard = []string{
	"bytes", "context", "embed", "errors", "flag", "fmt", "io", "log", "log/slog", "math", "math/rand/v2", "net",
	"net/http", "net/netip", "os", "os/signal", "slices", "strings", "sync/atomic", "testing", "time", "github.com/stretchr/testify/require",
}

type compiler struct {
	files    *token.FileSet
	importer types.Importer
	paths    map[string]string // of the packages that need no import, by name
}

func newCompiler(t *testing.T) *compiler {
	t.Helper()
	c := &compiler{files: token.NewFileSet(), paths: map[string]string{}}
	exports := map[string]string{}
	args := []string{"list", "-deps", "-export", "-f", "{{.ImportPath}};{{.Name}};{{.DepOnly}};{{.Export}}", "./..."}
	for line := range strings.Lines(goOutput(t, nil, append(args, standard...)...)) {
		fields := strings.SplitN(strings.TrimSpace(line), ";", 4)
		path, name, named := fields[0], fields[1], fields[2] == "false"
		exports[path] = fields[3]
		if named && name != "main" && !isInternal(path) {
			c.paths[name] = path
		}
	}
	c.importer = importer.ForCompiler(c.files, "gc", func(path string) (io.ReadCloser, error) {
		if within(path, modulePath+"/examples") {
			return os.Open(goOutput(t, nil, "-C", "examples", "list", "-export", "-f", "{{.Export}}", path))
		}
		return os.Open(exports[path])
	})
	return c
}

// check returns what is wrong with a page's Go blocks, at their lines in the page.
func (c *compiler) check(name, page, preamble string) error {
	packageClause := regexp.MustCompile(`(?m)^package \w+`)
	var sources []string
	fragments := "//line preamble:1\n" + preamble
	for _, b := range blocksOf(page) {
		switch {
		case b.language != "go":
		case packageClause.MatchString(b.text):
			sources = append(sources, lineDirective(name, b.line)+packageClause.ReplaceAllString(b.text, "package page"))
		default:
			fragments += wrap(name, b)
		}
	}
	sources = append(sources, "package page\n"+c.importsFor(fragments)+fragments)

	var files []*ast.File
	for _, source := range sources {
		file, err := parser.ParseFile(c.files, "", source, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}

	var problems []error
	wrapped := files[len(files)-1]
	config := types.Config{Importer: c.importer, Error: func(err error) {
		problem, _ := errors.AsType[types.Error](err)
		if unused := strings.Contains(problem.Msg, "and not used"); !unused || problem.Pos < wrapped.FileStart {
			problems = append(problems, err)
		}
	}}
	_, _ = config.Check("page", c.files, files, nil) // its error is the first of those above
	return errors.Join(problems...)
}

// importsFor imports each known package that the code seems to use, unless the code declares that name.
func (c *compiler) importsFor(code string) string {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package page\n"+code, parser.SkipObjectResolution)
	if err != nil {
		return "" // check reports it
	}
	declared := map[string]bool{}
	for _, decl := range file.Decls {
		ast.Inspect(decl, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.ImportSpec:
				declared[filepath.Base(strings.Trim(node.Path.Value, `"`))] = true
			case *ast.ValueSpec:
				for _, name := range node.Names {
					declared[name.Name] = true
				}
			}
			_, descend := node.(*ast.GenDecl)
			return descend
		})
	}
	var imports strings.Builder
	for name, path := range c.paths {
		if !declared[name] && strings.Contains(code, name+".") {
			fmt.Fprintf(&imports, "import %q\n", path)
		}
	}
	return imports.String()
}

// wrap turns a block into declarations, the last of which is a function that holds its statements.
func wrap(name string, b block) string {
	elision := regexp.MustCompile(`(?m)(^|\{)[ \t]*\.\.\.[ \t]*($|\})`)
	b.text = elision.ReplaceAllString(b.text, "$1$2")
	if _, err := parser.ParseFile(token.NewFileSet(), "", "package page\n"+b.text, 0); err == nil {
		return lineDirective(name, b.line) + b.text
	}
	declaration := regexp.MustCompile(`^(type|const|func) `)
	var declarations, statements, pending string
	closing, line := "", b.line
	for text := range strings.Lines(b.text) {
		pending += text
		if !balanced(pending) {
			continue
		}
		if strings.HasPrefix(pending, "case ") && closing == "" {
			statements += "switch subject {\n"
			closing = "}\n"
		}
		if declaration.MatchString(pending) {
			declarations += lineDirective(name, line) + pending
		} else {
			statements += lineDirective(name, line) + pending
		}
		line += strings.Count(pending, "\n")
		pending = ""
	}
	return declarations + "func _() error {\n" + statements + pending + closing + "return nil\n}\n"
}

// balanced reports whether the code closes every bracket that it opens.
func balanced(code string) bool {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	depth := 0
	for {
		switch _, tok, _ := s.Scan(); tok {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth--
		case token.EOF:
			return depth <= 0
		}
	}
}

func lineDirective(name string, line int) string {
	return fmt.Sprintf("\n//line %s:%d\n", name, line)
}
