package release

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func architecturePage(t *testing.T) string {
	return readFile(t, filepath.Join(checkout(t), "docs", "architecture.md"))
}

func TestArchitecturePageShowsEveryPackage(t *testing.T) {
	page := architecturePage(t)
	for _, pkg := range strings.Fields(goOutput(t, nil, "list", "./...")) {
		if folder, ok := strings.CutPrefix(pkg, modulePath+"/"); ok {
			assert.True(t, strings.Contains(page, "`"+folder+"`"), "the page lacks %s", folder)
		}
	}
}

func TestArchitecturePageNamesFilesThatExist(t *testing.T) {
	names := regexp.MustCompile("`([a-z/]+\\.go)`").FindAllStringSubmatch(architecturePage(t), -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		exists := func(folder string) bool {
			_, err := os.Stat(filepath.Join(checkout(t), folder, name[1]))
			return err == nil
		}
		assert.True(t, slices.ContainsFunc([]string{".", "replication/internal", "replication/internal/sender"}, exists), "there is no %s", name[1])
	}
}
