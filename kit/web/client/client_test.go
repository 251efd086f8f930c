package client_test

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/web"
	"github.com/tickwire/tickwire/kit/web/client"
)

var installs = flag.Bool("install", false, "have TestPackage install from npm's registry, in place of linking the libraries that are here")

func TestHandler(t *testing.T) {
	script, err := os.ReadFile("tickwire.js")
	require.NoError(t, err)
	handler := client.Handler()
	get := func(header, value string) *httptest.ResponseRecorder {
		request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/any/path", nil), httptest.NewRecorder()
		request.Header.Set(header, value)
		handler.ServeHTTP(response, request)
		return response
	}

	plain := get("Accept-Encoding", "br, gzip; q=0")
	assert.Equal(t, script, plain.Body.Bytes())
	assert.Contains(t, plain.Header().Get("Content-Type"), "text/javascript")
	assert.Equal(t, http.StatusNotModified, get("If-None-Match", plain.Header().Get("ETag")).Code)

	compressed := get("Accept-Encoding", "br, gzip")
	assert.Equal(t, "gzip", compressed.Header().Get("Content-Encoding"))
	assert.Less(t, compressed.Body.Len(), 40_000)
	reader, err := gzip.NewReader(compressed.Body)
	require.NoError(t, err)
	inflated, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, script, inflated)
}

// TestScripts runs the package's own tests, which read the vectors.
func TestScripts(t *testing.T) {
	needPackages(t)
	t.Parallel()
	assert.Contains(t, run(t, ".", "node", "scripts/test.js"), "fail 0")
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	t.Parallel()
	run(t, ".", "go", "tool", "tickwire-gen", "-check", "-schema", "vectors/schema.json", "-typescript", "test/ferry-types.d.ts", "./internal/ferry")
}

// TestPackage packs the package, puts it in a project outside the checkout, and there type-checks a program against
// generated declarations and plays with it from Node. It also type-checks the second release's frozen declarations.
func TestPackage(t *testing.T) {
	needPackages(t)
	t.Parallel()
	project := t.TempDir()
	run(t, ".", "npm", "pack", "--pack-destination", project)
	tarballs, err := filepath.Glob(filepath.Join(project, "*.tgz"))
	require.NoError(t, err)
	require.Len(t, tarballs, 1)
	require.NoError(t, os.WriteFile(filepath.Join(project, "package.json"), []byte(`{"type": "module"}`), 0o600))
	install(t, project, tarballs[0])
	for name, source := range map[string]string{"program.ts": "testdata/program.ts", "game.d.ts": "test/ferry-types.d.ts", "schema.json": "vectors/schema.json"} {
		content, err := os.ReadFile(source)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(project, name), content, 0o600))
	}
	require.NoError(t, os.CopyFS(filepath.Join(project, "release2"), os.DirFS("testdata/release2")))
	run(t, project, "node", "node_modules/typescript/bin/tsc", "--strict", "--module", "nodenext", "--resolveJsonModule",
		"program.ts", "release2/program.ts")

	gateway, err := web.Listen(web.Config{})
	require.NoError(t, err)
	srv, err := newFerryServer(tickwire.ServerConfig{Socket: gateway})
	require.NoError(t, err)
	site, ended := httptest.NewServer(gateway), make(chan error, 1)
	go func() { ended <- srv.Run(t.Context()) }()
	t.Cleanup(func() {
		assert.NoError(t, <-ended)
		site.Close()
	})
	assert.Contains(t, run(t, project, "node", "program.js", site.URL), "node hello 0 refused websocket true\n")
}

// install puts a packed package in a project, with its dependencies and the tools that the program needs.
func install(t *testing.T, project, tarball string) {
	text, err := os.ReadFile("package.json")
	require.NoError(t, err)
	var manifest struct{ Dependencies, DevDependencies map[string]string }
	require.NoError(t, json.Unmarshal(text, &manifest))
	names := []string{"typescript", "ws", "@types/ws", "@types/node"}
	if *installs {
		args := []string{"install", "--no-audit", "--no-fund", tarball}
		for _, name := range names {
			args = append(args, name+"@"+manifest.DevDependencies[name])
		}
		run(t, project, "npm", args...)
		return
	}

	folder := filepath.Join(project, "node_modules", "@tickwire", "client")
	require.NoError(t, os.MkdirAll(folder, 0o750))
	run(t, folder, "tar", "--strip-components=1", "-xzf", tarball)
	for name := range manifest.Dependencies {
		names = append(names, name)
	}
	for _, name := range names {
		here, err := filepath.Abs(filepath.Join("node_modules", name))
		require.NoError(t, err)
		link := filepath.Join(project, "node_modules", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(link), 0o750))
		require.NoError(t, os.Symlink(here, link))
	}
}
