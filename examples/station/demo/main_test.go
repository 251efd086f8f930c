package main

import (
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/examples/station/internal/usage"
)

func TestEveryBotConverges(t *testing.T) {
	t.Parallel()
	var stdout strings.Builder
	require.NoError(t, run(t.Context(), nil, 5*time.Second, &stdout, t.Output()))
	assert.Contains(t, stdout.String(), "100 of 100 full bots converged")
}

func TestArgumentsAreRefused(t *testing.T) {
	t.Parallel()
	var stderr strings.Builder
	assert.Equal(t, 2, usage.Report(&stderr, run(t.Context(), []string{"serve"}, time.Second, io.Discard, io.Discard)))
	assert.Contains(t, stderr.String(), "go run ./examples/station -h")
}

// The demo is the first thing that a newcomer builds, so each module here is one more to download and compile before anything happens.
func TestTheDemoLinksOnlyWhatItNeeds(t *testing.T) {
	t.Parallel()
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{else}}{{.ImportPath}}{{end}}", ".")
	list.Stderr = t.Output()
	out, err := list.Output()
	require.NoError(t, err)

	var modules, standard []string
	for _, path := range strings.Fields(string(out)) {
		first, _, _ := strings.Cut(path, "/")
		if !strings.Contains(first, ".") {
			standard = append(standard, path)
		} else if !slices.Contains(modules, path) {
			modules = append(modules, path)
		}
	}
	assert.ElementsMatch(t, []string{
		"github.com/tickwire/tickwire",
		"github.com/tickwire/tickwire/examples",
		"github.com/flynn/noise",
		"github.com/vmihailenco/msgpack/v5",
		"github.com/vmihailenco/tagparser/v2",
		"go.yaml.in/yaml/v3",
		"golang.org/x/crypto",
		"golang.org/x/sys",
		"golang.org/x/term",
		"golang.org/x/text",
	}, modules)
	assert.Contains(t, standard, "net")
	assert.NotContains(t, standard, "net/http")
	assert.NotContains(t, standard, "crypto/tls")
}
