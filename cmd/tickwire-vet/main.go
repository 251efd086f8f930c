// Command tickwire-vet finds the usual mistakes in a Tickwire game: a forgotten Dirty, a component
// pointer that is kept past the tick, the clock in a predicted system, and stale generated code.
//
// Usage:
//
//	go tool tickwire-vet [-fix] [-json] packages
//	go vet -vettool="$(go tool -n tickwire-vet)" packages
//
// It prints "file:line:col: message" for each finding, and exits non-zero if there is one.
// "tickwire-vet help" lists the checks and the flags. docs/testing.md is the manual.
package main

import (
	"golang.org/x/tools/go/analysis/multichecker"

	"github.com/tickwire/tickwire/codegen/vet"
)

func main() { multichecker.Main(vet.Analyzers()...) }
