package codegen

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// listDirs returns the directories of the packages that the patterns match.
func listDirs(ctx context.Context, cfg Config) ([]string, error) {
	pkgs, err := packages.Load(&packages.Config{
		Context:    ctx,
		Dir:        cfg.Dir,
		Mode:       packages.NeedName | packages.NeedFiles | packages.NeedModule,
		BuildFlags: tagFlags(strings.Join(cfg.Tags, ",")),
	}, cfg.Patterns...)
	if err != nil {
		return nil, fmt.Errorf("listing packages: %w", err)
	}
	var dirs []string
	for _, pkg := range pkgs {
		// Other errors may come from the old output, which is about to be replaced.
		if len(pkg.Errors) > 0 && len(pkg.GoFiles)+len(pkg.IgnoredFiles) == 0 {
			return nil, errors.New(pkg.Errors[0].Msg)
		}
		if pkg.Module != nil && !pkg.Module.Main && !isLocalReplacement(pkg.Module) {
			return nil, fmt.Errorf("package %s belongs to a dependency, which is not ours to write in", pkg.PkgPath)
		}
		dirs = append(dirs, pkg.Dir)
	}
	if len(dirs) == 0 {
		return nil, fmt.Errorf("no packages match %s", strings.Join(cfg.Patterns, " "))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs), nil
}

func isLocalReplacement(m *packages.Module) bool {
	return m.Replace != nil && m.Replace.Version == ""
}

func tagFlags(tags string) []string {
	if tags == "" {
		return nil
	}
	return []string{"-tags=" + tags}
}

// loadTypes type-checks the declarations of the packages in dirs, and returns them by directory.
// Type errors are expected, since the packages may use what is yet to be generated. They matter
// only where they leave a marked type incomplete.
func loadTypes(ctx context.Context, cfg Config, t target, dirs []string, overlay map[string][]byte, fset *token.FileSet) (map[string]*packages.Package, error) {
	pkgs, err := packages.Load(&packages.Config{
		Context:    ctx,
		Dir:        cfg.Dir,
		Mode:       packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedSyntax,
		Env:        append(os.Environ(), "GOOS="+t.goos, "GOARCH="+t.goarch),
		BuildFlags: tagFlags(t.tags),
		Fset:       fset,
		Overlay:    overlay,
		ParseFile:  parseDeclarations,
	}, dirs...)
	if err != nil {
		return nil, fmt.Errorf("loading packages: %w", err)
	}
	byDir := map[string]*packages.Package{}
	for _, pkg := range pkgs {
		byDir[pkg.Dir] = pkg
	}
	return byDir, nil
}

// parseDeclarations drops function bodies, which are most of the type checker's work.
func parseDeclarations(fset *token.FileSet, path string, text []byte) (*ast.File, error) {
	file, err := parser.ParseFile(fset, path, text, parser.SkipObjectResolution)
	if file != nil {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				fn.Body = nil
			}
		}
	}
	return file, err
}

// hideOutputs returns an overlay that replaces the old outputs, so that the result is the same
// whether they are current, broken or missing. Placeholders stand in for the state structs, which
// a component may hold in a field that is not sent.
func hideOutputs(sources []*source) map[string][]byte {
	overlay := map[string][]byte{}
	for _, src := range sources {
		clause := "package " + src.name + "\n"
		for _, path := range src.outputs {
			overlay[path] = []byte(clause)
		}
		text := []byte(clause)
		seen := map[string]bool{}
		for _, u := range src.units {
			for _, d := range u.directives {
				if d.role == roleComponent && d.state == "" && !seen[d.typeName] {
					seen[d.typeName] = true
					text = fmt.Appendf(text, "type %s struct{}\n", src.names.state(d.typeName))
				}
			}
		}
		overlay[src.units[0].path] = text
	}
	return overlay
}
