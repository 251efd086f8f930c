// Package flow finds the mistakes that take more than one function to see. It follows component
// pointers through a package, and leaves a summary of each function as a fact for the importers.
//
// A package goes through these steps:
//
//   - note which fields of its components are sent (component.go);
//   - index its functions, its assignments and its entry points (index.go, entry.go);
//   - build the call graph, and work out what each function dirties (callgraph.go);
//   - walk each function, noting the writes and the pointers that are kept (walk.go, expr.go, call.go, callback.go);
//   - decide which of those are mistakes (dirty.go, keep.go), and look for the clock (clock.go).
//
// Whatever cannot be followed, such as a call through an interface, is taken to be right.
package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/tickwire/tickwire/internal/directive"
)

// Result holds a package's findings, before any is silenced.
type Result struct {
	Dirty, Keep, Clock []analysis.Diagnostic
	// Skipped is set if the package was not analysed.
	Skipped bool
}

// NewAnalyzer returns the analyzer whose result is a [*Result]. It reports nothing itself.
func NewAnalyzer() *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:             "tickwireflow",
		Doc:              "follow component pointers through functions and packages",
		Run:              func(pass *analysis.Pass) (any, error) { return run(pass), nil },
		RunDespiteErrors: true,
		ResultType:       reflect.TypeFor[*Result](),
		FactTypes:        []analysis.Fact{new(summary), new(typeFact)},
	}
}

// unit is the analysis of one package.
type unit struct {
	pass *analysis.Pass
	info *types.Info
	tree inspector.Cursor

	marked map[typeKey]markedType

	functions []*function
	byNode    map[ast.Node]*function
	byObject  map[*types.Func]*function
	assigned  map[*types.Var][]assignment
	uses      map[*types.Var][]inspector.Cursor
	// entryRefs are the expressions that hand a function over to be run later.
	entryRefs map[ast.Expr]bool

	writes []write
	keeps  []keep
}

func run(pass *analysis.Pass) *Result {
	if isStandard(pass) || !Compiles(pass) {
		return &Result{Skipped: true}
	}
	u := &unit{
		pass: pass, info: pass.TypesInfo, tree: inspector.New(filesToAnalyse(pass)).Root(),
		marked:    map[typeKey]markedType{},
		byNode:    map[ast.Node]*function{},
		byObject:  map[*types.Func]*function{},
		assigned:  map[*types.Var][]assignment{},
		uses:      map[*types.Var][]inspector.Cursor{},
		entryRefs: map[ast.Expr]bool{},
	}
	u.index()
	u.findMarkedTypes()
	u.findEntries()
	u.buildCallGraph()
	for _, f := range u.functions {
		if f.parent == nil {
			u.walk(f)
		}
	}
	u.spreadClockReads()
	u.exportSummaries()
	return &Result{Dirty: u.forgottenDirties(), Keep: u.keptPointers(), Clock: u.clockReadsInPrediction()}
}

// Compiles reports whether a package's own files are free of type errors. Stale generated code has them by design.
func Compiles(pass *analysis.Pass) bool {
	return !slices.ContainsFunc(pass.TypeErrors, func(err types.Error) bool {
		return !directive.IsOutput(pass.Fset.Position(err.Pos).Filename)
	})
}

// isStandard reports whether a package is in the standard library, of which api.go knows all that matters.
func isStandard(pass *analysis.Pass) bool {
	first, _, _ := strings.Cut(pass.Pkg.Path(), "/")
	inModule := pass.Module != nil && pass.Module.Path != "" && pass.Module.Path != "std"
	return !inModule && !strings.Contains(first, ".") && !importsTickwire(pass.Pkg)
}

func importsTickwire(pkg *types.Package) bool {
	return slices.ContainsFunc(pkg.Imports(), func(p *types.Package) bool { return libraryPath(p) != "" })
}

// filesToAnalyse leaves out the implementation of package ecs, to which its own rules do not apply.
func filesToAnalyse(pass *analysis.Pass) []*ast.File {
	if libraryPath(pass.Pkg) != "ecs" {
		return pass.Files
	}
	return slices.DeleteFunc(slices.Clone(pass.Files), func(file *ast.File) bool { return !inTest(pass.Fset, file.Package) })
}

func inTest(fset *token.FileSet, pos token.Pos) bool {
	return strings.HasSuffix(fset.File(pos).Name(), "_test.go")
}

// typeOf returns the type of an expression, which is invalid and not nil if it has none.
func (u *unit) typeOf(x ast.Expr) types.Type {
	if t := u.info.TypeOf(x); t != nil {
		return t
	}
	return types.Typ[types.Invalid]
}

func contains(node ast.Node, pos token.Pos) bool { return node.Pos() <= pos && pos < node.End() }
