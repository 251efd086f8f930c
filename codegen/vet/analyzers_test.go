//go:build tickwire_ci

package vet_test

import (
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"
)

// Each of these tests loads Tickwire and the standard library from their source, so only TestDirty runs without the tag.

func TestDirtyFixes(t *testing.T) {
	t.Parallel()
	analysistest.RunWithSuggestedFixes(t, analysistest.TestData(), analyzer(t, "dirty"), "./fixes")
}

func TestKeep(t *testing.T) {
	t.Parallel()
	analysistest.Run(t, analysistest.TestData(), analyzer(t, "keep"), "./keep", "./parts", "./rules")
}

func TestClock(t *testing.T) {
	t.Parallel()
	analysistest.Run(t, analysistest.TestData(), analyzer(t, "clock"), "./clock", "./rules")
}

func TestIgnore(t *testing.T) {
	t.Parallel()
	analysistest.RunWithSuggestedFixes(t, analysistest.TestData(), analyzer(t, "ignore"), "./ignore")
}

func TestGenerated(t *testing.T) {
	t.Parallel()
	analysistest.Run(t, analysistest.TestData(), analyzer(t, "generated"), "./current", "./outdated", "./changed", "./missing", "./refused",
		"github.com/tickwire/tickwire/codegen/testdata/v1")
}
