// Package vet has the analyzers behind the tickwire-vet command, for golang.org/x/tools/go/analysis.
// docs/testing.md is the manual.
//
//   - dirty finds a change to a synced field or a transform that nothing dirties.
//   - keep finds a component pointer or a row that is kept past the tick.
//   - clock finds the clock or unseeded randomness in a function that uses predict.Inputs or predict.Commands.
//   - generated finds generated code that is older than its directives or types.
//   - ignore finds a malformed //tickwire:ignore comment.
//
// They prefer to miss a mistake than to report one that is not there. A comment on the line of a
// finding, or alone on the line above, silences it:
//
//	//tickwire:ignore dirty the audit must catch this
package vet

import (
	"golang.org/x/tools/go/analysis"

	"github.com/tickwire/tickwire/codegen/vet/internal/flow"
)

// Analyzers returns new analyzers for all the checks. Those of one call share their work and their
// facts, so a driver should call it once.
func Analyzers() []*analysis.Analyzer {
	pointers := flow.NewAnalyzer()
	fromFlow := func(name, doc string, findings func(*flow.Result) []analysis.Diagnostic) *analysis.Analyzer {
		a := newAnalyzer(name, doc, func(pass *analysis.Pass) {
			if result := pass.ResultOf[pointers].(*flow.Result); !result.Skipped {
				report(pass, findings(result))
			}
		})
		a.Requires = []*analysis.Analyzer{pointers}
		return a
	}
	checks := []*analysis.Analyzer{
		fromFlow("dirty", dirtyDoc, func(r *flow.Result) []analysis.Diagnostic { return r.Dirty }),
		fromFlow("keep", keepDoc, func(r *flow.Result) []analysis.Diagnostic { return r.Keep }),
		fromFlow("clock", clockDoc, func(r *flow.Result) []analysis.Diagnostic { return r.Clock }),
		newAnalyzer("generated", generatedDoc, checkGenerated),
	}
	var names []string
	for _, check := range checks {
		names = append(names, check.Name)
	}
	return append(checks, newAnalyzer("ignore", ignoreDoc, func(pass *analysis.Pass) { checkIgnores(pass, names) }))
}

func newAnalyzer(name, doc string, run func(*analysis.Pass)) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name: name,
		Doc:  doc,
		Run: func(pass *analysis.Pass) (any, error) {
			run(pass)
			return nil, nil
		},
		// Generated code stops compiling when a type changes, and that is one of the things to report.
		RunDespiteErrors: true,
	}
}

const (
	dirtyDoc = `report changes to synced fields that nothing dirties

Only what is dirtied is sent. This reports a write to a synced field or a transform through a
store's Get or All, a row's A to D, or a handler's pointer, in a function that never dirties that
type of component. It follows local variables, and helpers in any package.`

	keepDoc = `report component pointers and rows that are kept past the tick

They are valid only until the tick ends. This reports one that is put in a field, a package
variable or a channel, or is given to a goroutine, a timer, a system or a handler.`

	clockDoc = `report the clock and unseeded randomness in predicted systems

A client and its server must get the same result from an input or a command. This reports time.Now and its kin,
and the global random numbers, in a function that uses predict.Inputs or predict.Commands, and in its helpers.`

	generatedDoc = `report generated code that is older than its directives or types

Until go generate is run, a program does what the old directives said. The output of an earlier
release is current for as long as it matches them.`

	ignoreDoc = `report malformed //tickwire:ignore comments

The form is "//tickwire:ignore CHECK reason". It silences one finding of that check, on its own
line or, if it stands alone, on the next.`
)
