package vet_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/tickwire/tickwire/codegen/vet"
)

// The folder testdata is a game's module, in a workspace with this checkout, so it uses the real packages.

func analyzer(t *testing.T, name string) *analysis.Analyzer {
	t.Helper()
	all := vet.Analyzers()
	require.NoError(t, analysis.Validate(all))
	i := slices.IndexFunc(all, func(a *analysis.Analyzer) bool { return a.Name == name })
	require.GreaterOrEqual(t, i, 0)
	return all[i]
}

func TestDirty(t *testing.T) {
	t.Parallel()
	analysistest.Run(t, analysistest.TestData(), analyzer(t, "dirty"), "./dirty", "./parts", "./rules", "./requests")
}
