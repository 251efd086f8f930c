package codegen

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/wire"
)

// want.txt is what tickwire-gen prints for ./fields and ./directives in testdata/refused.
func TestEveryRefusalComesInOneRun(t *testing.T) {
	t.Parallel()
	dir, err := filepath.Abs("testdata/refused")
	require.NoError(t, err)
	want, err := os.ReadFile(filepath.Join(dir, "want.txt"))
	require.NoError(t, err)

	result, err := Generate(t.Context(), Config{Dir: dir, Patterns: []string{"./fields", "./directives"}})
	assert.Empty(t, result.Outputs)
	var refused *RefusedError
	require.ErrorAs(t, err, &refused)
	var got strings.Builder
	for _, r := range refused.Refusals {
		file := r.Pos.Filename
		r.Pos.Filename = filepath.Base(filepath.Dir(file)) + "/" + filepath.Base(file)
		got.WriteString(r.String() + "\n")
	}
	assert.Equal(t, strings.ReplaceAll(string(want), "\r\n", "\n"), got.String())
}

func TestTheDeepestAcceptedValueFitsWiresNesting(t *testing.T) {
	assert.LessOrEqual(t, maxTypeNesting+wire.MaxDepth*maxRecursionStep, wire.MaxNesting)
}

func TestSuffixTags(t *testing.T) {
	for name, want := range map[string]string{
		"door.go": "", "linux.go": "", "door_lock.go": "", "door_linux.go": "linux",
		"door_lock_arm64.go": "arm64", "door_windows_amd64.go": "windows amd64",
	} {
		assert.Equal(t, want, strings.Join(suffixTags(name), " "), name)
	}
}
