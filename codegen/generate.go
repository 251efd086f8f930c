package codegen

import (
	"context"
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/tools/go/packages"
)

// Config says what to generate. The zero value means the package in the current directory.
type Config struct {
	// Dir is where patterns are resolved. Empty means the current directory.
	Dir string
	// Patterns are package patterns as the go command takes them. None means ".".
	Patterns []string
	// Tags are build tags to set. The tags that a file with directives needs are set automatically.
	Tags []string
}

// Result is what a run produced.
type Result struct {
	// Outputs has the files of every matched package that has directives or an old output.
	Outputs []Output
	// Notes describe choices that the user may not expect, such as a name that was taken.
	Notes []string
}

// Generate makes the generated files for some packages, without writing them. If anything in
// their source is refused it makes none, and the error is a [*RefusedError] that lists it all.
func Generate(ctx context.Context, cfg Config) (Result, error) {
	if len(cfg.Patterns) == 0 {
		cfg.Patterns = []string{"."}
	}
	dirs, err := listDirs(ctx, cfg)
	if err != nil {
		return Result{}, err
	}
	rep := &report{fset: token.NewFileSet()}
	var sources []*source
	for _, dir := range dirs {
		src, err := scan(dir, rep)
		if err != nil {
			return Result{}, err
		}
		if src != nil {
			sources = append(sources, src)
		}
	}
	loaded, err := loadUnits(ctx, cfg, sources, rep)
	if err != nil {
		return Result{}, err
	}

	var files []*outputFile
	for _, src := range sources {
		checkNames(src, rep)
		for _, u := range src.units {
			files = append(files, declare(u, loaded[u], rep))
		}
	}
	if err := rep.err(); err != nil {
		return Result{}, err
	}

	var result Result
	for _, file := range files {
		content, err := emit(file, rep)
		if err != nil {
			return Result{}, fmt.Errorf("generating %s: %w", file.path, err)
		}
		result.Outputs = append(result.Outputs, Output{file.path, content})
	}
	for _, src := range sources {
		for _, path := range src.outputs {
			if !slices.ContainsFunc(src.units, func(u *unit) bool { return u.path == path }) {
				result.Outputs = append(result.Outputs, Output{Path: path})
			}
		}
	}
	result.Notes = rep.notes
	return result, nil
}

// loadUnits returns the types of each unit that has directives. It loads once for each target
// that is needed, which is nearly always once.
func loadUnits(ctx context.Context, cfg Config, sources []*source, rep *report) (map[*unit]*packages.Package, error) {
	var targets []target
	units := map[target][]*unit{}
	for _, src := range sources {
		for _, u := range src.units {
			if len(u.directives) == 0 {
				continue
			}
			t, ok := findTarget(u, cfg.Tags)
			if !ok {
				rep.refuse(u.directives[0].at, "no platform and tags were found that satisfy %q; run with GOOS, GOARCH and -tags that do", u.constraint)
				continue
			}
			if units[t] == nil {
				targets = append(targets, t)
			}
			units[t] = append(units[t], u)
		}
	}

	overlay := hideOutputs(sources)
	loaded := map[*unit]*packages.Package{}
	for _, t := range targets {
		var dirs []string
		for _, u := range units[t] {
			dirs = append(dirs, u.source.dir)
		}
		byDir, err := loadTypes(ctx, cfg, t, slices.Compact(dirs), overlay, rep.fset)
		if err != nil {
			return nil, err
		}
		for _, u := range units[t] {
			loaded[u] = byDir[u.source.dir]
			if loaded[u] == nil {
				return nil, fmt.Errorf("the go command finds no package in %s; is it inside a module?", u.source.dir)
			}
		}
	}
	return loaded, nil
}
