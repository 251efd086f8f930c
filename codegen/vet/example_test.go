package vet_test

import (
	"fmt"
	"strings"

	"github.com/tickwire/tickwire/codegen/vet"
)

// Pass the analyzers to multichecker.Main, beside your own, to make one command of them all.
func ExampleAnalyzers() {
	for _, a := range vet.Analyzers() {
		summary, _, _ := strings.Cut(a.Doc, "\n")
		fmt.Printf("%s: %s\n", a.Name, summary)
	}
	// Output:
	// dirty: report changes to synced fields that nothing dirties
	// keep: report component pointers and rows that are kept past the tick
	// clock: report the clock and unseeded randomness in predicted systems
	// generated: report generated code that is older than its directives or types
	// ignore: report malformed //tickwire:ignore comments
}
