package release

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"

	"github.com/tickwire/tickwire/internal/testsize"
)

// mayImport lists, for each part of the tree, the other parts that it may import. A part is a
// folder with all below it that is not listed itself, and "." is the root package alone.
var mayImport = map[string][]string{
	"ecs":              {},
	"codegen/wire":     {"ecs"},
	"ecs/prototype":    {"ecs", "codegen/wire"},
	"ecs/save":         {"ecs", "codegen/wire"},
	"events":           {"ecs", "codegen/wire"},
	"pvs":              {"ecs"},
	"replication":      {"ecs", "codegen/wire", "events", "pvs"},
	"netchan":          {},
	".":                {"ecs", "codegen/wire", "events", "pvs", "replication", "netchan"},
	"kit":              {"ecs", "codegen/wire", "codegen/stale", "ecs/prototype", "ecs/save", "events", "pvs", "replication", "netchan", "."},
	"codegen":          {},
	"codegen/stale":    {},
	"codegen/vet":      {"codegen"},
	"cmd/tickwire-vet": {"codegen", "codegen/vet"},
	"cmd/tickwire-gen": {"codegen"},
	"cmd/tickwire":     {"ecs", "codegen/wire", "codegen/stale", "ecs/prototype", "ecs/save", "events", "pvs", "replication", "netchan", ".", "kit"},
}

// systems are those whose build constraints could hide an import.
var systems = testsize.Choose([]string{"linux"}, []string{"linux", "windows", "darwin"})

// A listed package is one that go list describes.
type listed struct {
	path   string
	module string // empty for the standard library
	deps   []string
}

// list describes the packages that match a pattern, and all that they link, by import path.
func list(t *testing.T, system, pattern string) map[string]listed {
	t.Helper()
	const format = `{{.ImportPath}};{{with .Module}}{{.Path}}{{end}};{{join .Deps " "}}`
	packages := map[string]listed{}
	env := []string{"GOOS=" + system, "GOARCH=amd64", "CGO_ENABLED=0"}
	for line := range strings.Lines(goOutput(t, env, "list", "-deps", "-f", format, pattern)) {
		fields := strings.Split(line, ";")
		packages[fields[0]] = listed{path: fields[0], module: fields[1], deps: strings.Fields(fields[2])}
	}
	return packages
}

// partOf returns a package's key in mayImport, or "" if it has none.
func partOf(importPath string) string {
	if importPath == modulePath {
		return "."
	}
	part := ""
	for candidate := range mayImport {
		if within(importPath, modulePath+"/"+candidate) && len(candidate) > len(part) {
			part = candidate
		}
	}
	return part
}

func within(importPath, folder string) bool {
	return strings.HasPrefix(importPath+"/", folder+"/")
}

func isInternal(importPath string) bool {
	return slices.Contains(strings.Split(importPath, "/"), "internal")
}

// An internal package has no rule of its own: what it imports counts against whoever imports it.
func TestImportsRunOneWay(t *testing.T) {
	for _, system := range systems {
		packages := list(t, system, "./...")
		require.Contains(t, packages, modulePath)
		for _, pkg := range packages {
			if pkg.module != modulePath || isInternal(pkg.path) {
				continue
			}
			part := partOf(pkg.path)
			require.NotEmpty(t, part, "%s has no place in the layout; optional packages go under kit/", pkg.path)
			for _, dep := range pkg.deps {
				if other := partOf(dep); other != "" && other != part {
					assert.Contains(t, mayImport[part], other, "on %s, %s links %s", system, pkg.path, dep)
				}
			}
			if part == "replication" {
				assert.False(t, slices.Contains(pkg.deps, "net"), "on %s, %s links sockets", system, pkg.path)
			}
		}
	}
}

// The kits show that the public API is enough, so they may use no internal package but their own.
func TestKitsUseOnlyThePublicAPI(t *testing.T) {
	const format = `{{.ImportPath}} {{join .Imports " "}}`
	for _, system := range systems {
		env := []string{"GOOS=" + system, "GOARCH=amd64", "CGO_ENABLED=0"}
		kits := goOutput(t, env, "list", "-f", format, "./kit/...")
		require.Contains(t, kits, modulePath+"/kit/bots ")
		for line := range strings.Lines(kits) {
			paths := strings.Fields(line)
			for _, imported := range paths[1:] {
				if isInternal(imported) {
					assert.True(t, within(imported, modulePath+"/kit"), "on %s, %s imports %s", system, paths[0], imported)
				}
			}
		}
	}
}

// Go lets the examples import internal packages, since their module's path is below ours. A game can't.
func TestExamplesUseOnlyThePublicAPI(t *testing.T) {
	const format = `{{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}}`
	imports := strings.Fields(goOutput(t, nil, "-C", "examples", "list", "-f", format, "./..."))
	require.Contains(t, imports, modulePath)
	for _, imported := range imports {
		if isInternal(imported) {
			assert.True(t, within(imported, modulePath+"/examples"), "an example imports %s", imported)
		}
	}
}

// Naming what is allowed also keeps out the database, broker, relay, metrics and terminal libraries to come.
func TestRootPackageLinksOnlyTheCoresLibraries(t *testing.T) {
	allowed := []string{
		modulePath,
		"github.com/flynn/noise",
		"github.com/vmihailenco/msgpack/v5",
		"github.com/vmihailenco/tagparser/v2",
		"golang.org/x/crypto",
		"golang.org/x/sys",
	}
	for _, system := range systems {
		packages := list(t, system, ".")
		require.Contains(t, packages, modulePath+"/netchan")
		for _, pkg := range packages {
			if pkg.module != "" {
				assert.Contains(t, allowed, pkg.module, "on %s, the root package links %s", system, pkg.path)
			}
			for _, heavy := range []string{"database", "net/http"} {
				assert.False(t, within(pkg.path, heavy), "on %s, the root package links %s", system, pkg.path)
			}
		}
	}
}

// Whatever go.mod requires is in the module graph of every game, even if only a test imports it.
func TestRootModuleRequiresNoTestOnlyPrograms(t *testing.T) {
	file, err := modfile.Parse("go.mod", []byte(readFile(t, filepath.Join(checkout(t), "go.mod"))), nil)
	require.NoError(t, err)
	require.NotEmpty(t, file.Require)
	for _, required := range file.Require {
		for _, testOnly := range []string{"github.com/chromedp", "github.com/nats-io/nats-server"} {
			assert.False(t, within(required.Mod.Path, testOnly), "tests that need %s go in internal/integration", required.Mod.Path)
		}
	}
}
