package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLoadTestingGuidesProgramBuildsAndRuns(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile(filepath.Join("..", "..", "docs", "load-testing.md"))
	require.NoError(t, err)
	source := regexp.MustCompile("(?s)```go\\s+(package main.*?)```").FindSubmatch(guide)
	require.NotNil(t, source, "the guide has no program")

	binary := filepath.Join(t.TempDir(), "guide.exe")
	output(t, "go", "build", "-o", binary, writeFile(t, "main.go", string(source[1])))
	report := output(t, binary, "-addr", startServer(t, "-map", smallMap(t)), "-bots", "3", "-duration", "3s")
	assert.Contains(t, report, "3 of 3 bots connected")
}
