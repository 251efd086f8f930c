package release

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// exportedNames returns the public packages' constants, types, functions and
// struct fields, as "pkg.Name" or "pkg.Type.Field", and says which are constants.
func exportedNames(t *testing.T) (isConstant map[string]bool) {
	isConstant = map[string]bool{}
	const format = `{{.ImportPath}};{{.Name}};{{.Dir}};{{join .GoFiles ";"}}`
	for line := range strings.Lines(goOutput(t, nil, "list", "-f", format, "./...")) {
		fields := strings.Split(strings.TrimSpace(line), ";")
		if isInternal(fields[0]) || fields[1] == "main" {
			continue
		}
		for _, name := range fields[3:] {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(fields[2], name), nil, 0)
			require.NoError(t, err)
			ast.FileExports(file)
			addNames(isConstant, fields[1]+".", file)
		}
	}
	return isConstant
}

func addNames(isConstant map[string]bool, prefix string, file *ast.File) {
	for _, decl := range file.Decls {
		if function, ok := decl.(*ast.FuncDecl); ok {
			if function.Recv == nil {
				isConstant[prefix+function.Name.Name] = false
			}
			continue
		}
		group := decl.(*ast.GenDecl)
		for _, spec := range group.Specs {
			switch spec := spec.(type) {
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					isConstant[prefix+name.Name] = group.Tok == token.CONST
				}
			case *ast.TypeSpec:
				isConstant[prefix+spec.Name.Name] = false
				if structure, ok := spec.Type.(*ast.StructType); ok {
					for _, field := range structure.Fields.List {
						for _, name := range field.Names {
							isConstant[prefix+spec.Name.Name+"."+name.Name] = false
						}
					}
				}
			}
		}
	}
}

func TestTableOfLimitsMatchesTheAPI(t *testing.T) {
	names, table := exportedNames(t), readFile(t, filepath.Join(checkout(t), "docs", "limits.md"))
	require.Contains(t, names, "ecs.MaxDepth")
	for _, match := range regexp.MustCompile("`([a-z0-9]+\\.[A-Z][A-Za-z.]*)`").FindAllStringSubmatch(table, -1) {
		_, exists := names[match[1]]
		assert.True(t, exists, "the table names %s, which doesn't exist", match[1])
	}
	isLimit := regexp.MustCompile(`\.(Default)?(Max|Min)[A-Z]`)
	for name, constant := range names {
		if constant && isLimit.MatchString(name) {
			assert.True(t, strings.Contains(table, "`"+name+"`"), "the table lacks %s", name)
		}
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(checkout(t), "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	readme := filepath.Join(checkout(t), "README.md")
	code, link := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`\]\(([^):]+)\)`)
	for _, page := range append(pages, readme) {
		if page != readme {
			assert.True(t, strings.Contains(readFile(t, readme), "(docs/"+filepath.Base(page)), "the README doesn't lead to %s", page)
		}
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(readFile(t, page), ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, page) && anchor != "" && path.Ext(target) == ".md" {
				assert.Contains(t, anchorsOf(readFile(t, target)), anchor, "%s links to %s", page, match[1])
			}
		}
	}
}

func anchorsOf(page string) (anchors []string) {
	dropped := regexp.MustCompile(`[^\w -]`)
	for _, match := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}
