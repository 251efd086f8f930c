package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const modulePath = "github.com/tickwire/tickwire"

// checkout returns the root of the working tree.
func checkout(t *testing.T) string {
	t.Helper()
	root, err := filepath.Abs(filepath.Join("..", ".."))
	require.NoError(t, err)
	return root
}

// goOutput runs the go command in the checkout, with the developer's own settings but no proxy.
func goOutput(t *testing.T, env []string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = checkout(t)
	cmd.Env = append(cmd.Environ(), append(env, "GOPROXY=off")...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if strings.Contains(stderr.String(), "module lookup disabled") {
		t.Skipf("a module is missing from the cache; run go mod download:\n%s", &stderr)
	}
	require.NoError(t, err, "go %s\n%s", strings.Join(args, " "), &stderr)
	return strings.TrimSpace(string(output))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// A block is one fenced block of a Markdown page.
type block struct {
	language string
	heading  string // of the section that it is in
	intro    string // the last line of prose before it
	line     int    // of its first line of text
	text     string
}

func blocksOf(page string) []block {
	var (
		blocks                 []block
		open                   *block
		heading, intro, indent string
	)
	for i, line := range strings.Split(strings.ReplaceAll(page, "\r\n", "\n"), "\n") {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case fence && open == nil:
			indent, _, _ = strings.Cut(line, "```")
			open = &block{language: language, heading: heading, intro: intro, line: i + 2}
		case fence:
			blocks = append(blocks, *open)
			open, intro = nil, ""
		case open != nil:
			open.text += strings.TrimPrefix(line, indent) + "\n"
		case strings.HasPrefix(line, "#"):
			heading = strings.TrimLeft(line, "# ")
		case line != "":
			intro = line
		}
	}
	return blocks
}
