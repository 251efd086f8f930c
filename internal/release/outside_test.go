//go:build tickwire_ci

package release

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
	modzip "golang.org/x/mod/zip"
)

// published is the version that a checkout is required at, so that all three ways of getting
// the module share their compiled packages. It never leaves a temporary module cache.
var published = module.Version{Path: modulePath, Version: "v0.0.0"}

// An outside is a newcomer's machine. It has a module cache of its own, which is filled from the
// developer's, and shares the build cache: -trimpath makes that work from any temporary folder.
type outside struct {
	zip      string // the working tree, as a module zip
	modCache string
	proxy    string // the registry's URL
	env      []string
	registry *registry
}

func newOutside(t *testing.T) *outside {
	t.Helper()
	dir := t.TempDir()
	o := &outside{zip: filepath.Join(dir, "tickwire.zip"), modCache: filepath.Join(dir, "mod")}

	var archive bytes.Buffer
	require.NoError(t, modzip.CreateFromDir(&archive, published, checkout(t)))
	writeFile(t, o.zip, archive.String())

	o.registry = &registry{downloads: os.DirFS(filepath.Join(goOutput(t, nil, "env", "GOMODCACHE"), "cache", "download"))}
	server := httptest.NewServer(o.registry)
	t.Cleanup(server.Close)
	o.proxy = server.URL

	for _, setting := range os.Environ() {
		if !strings.HasPrefix(setting, "GO") && !strings.HasPrefix(setting, "GIT_") {
			o.env = append(o.env, setting)
		}
	}
	o.env = append(o.env,
		"GOENV=off", "GOWORK=off", "GOTOOLCHAIN=local", "GOSUMDB=off", "CGO_ENABLED=0",
		// The programs run for a moment, so compiling them quickly matters more than their speed.
		"GOFLAGS=-trimpath -modcacherw -buildvcs=false -vet=off -ldflags=-s '-gcflags=all=-N -l -dwarf=false -c=1'", "GOGC=400",
		"GOCACHE="+goOutput(t, nil, "env", "GOCACHE"),
		"GOPATH="+filepath.Join(dir, "go"),
		"GOMODCACHE="+o.modCache,
		"GOPROXY="+o.proxy,
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
	)
	return o
}

// A registry stands where the public proxy would. It has the developer's modules, and refuses Tickwire.
// No other proxy may come before it: after a "not found" the go command settles for a replace.
type registry struct {
	downloads fs.FS

	mu      sync.Mutex
	refused []string
	missing []string
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := request.URL.Path
	// The go command tries every prefix of a package's path as a module.
	asked, _, _ := strings.Cut(name[1:], "/@")
	if within(asked, modulePath) || within(modulePath, asked) {
		r.refused = append(r.refused, name)
		http.Error(w, "Tickwire has no public home", http.StatusForbidden)
		return
	}
	if _, err := fs.Stat(r.downloads, name[1:]); err == nil {
		http.ServeFileFS(w, request, r.downloads, name[1:])
		return
	}
	if ext := path.Ext(name); ext == ".mod" || ext == ".zip" {
		r.missing = append(r.missing, name)
	}
	http.NotFound(w, request)
}

// drain returns the requests for Tickwire, and for the files of other modules, since it was last called.
func (r *registry) drain() (refused, missing []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	refused, missing = r.refused, r.missing
	r.refused, r.missing = nil, nil
	return refused, missing
}

// A terminal runs commands on an outside machine.
type terminal struct {
	*outside
	t        *testing.T
	dir, bin string
	settings []string
}

// open starts in an empty folder, with no trace of Tickwire in the module cache.
func (o *outside) open(t *testing.T) *terminal {
	t.Helper()
	owner := filepath.FromSlash(path.Dir(modulePath))
	for _, trace := range []string{owner, filepath.Join("cache", "download", owner), filepath.Join("cache", "vcs")} {
		require.NoError(t, os.RemoveAll(filepath.Join(o.modCache, trace)))
	}
	bin := t.TempDir()
	return &terminal{outside: o, t: t, dir: t.TempDir(), bin: bin, settings: []string{"GOBIN=" + bin}}
}

func (term *terminal) command(words ...string) *exec.Cmd {
	cmd := exec.CommandContext(term.t.Context(), words[0], words[1:]...)
	cmd.Dir = term.dir
	cmd.Env = append(cmd.Env, term.env...)
	cmd.Env = append(cmd.Env, term.settings...)
	cmd.Env = append(cmd.Env, "PWD="+term.dir)
	return cmd
}

// run returns the output of a command that must succeed without asking the registry for Tickwire.
func (term *terminal) run(words ...string) string {
	term.t.Helper()
	output, err := term.command(words...).CombinedOutput()
	refused, missing := term.registry.drain()
	require.Empty(term.t, refused, "%v asked the registry\n%s", words, output)
	if err != nil && len(missing) > 0 && bytes.Contains(output, []byte("404 Not Found")) {
		term.t.Skipf("the module cache lacks %v; run go mod download", missing)
	}
	require.NoError(term.t, err, "%v\n%s", words, output)
	return string(output)
}

// unpack copies the working tree to a folder called tickwire.
func (term *terminal) unpack(parent string) string {
	dir := filepath.Join(parent, "tickwire")
	require.NoError(term.t, modzip.Unzip(dir, published, term.zip))
	// In a linked worktree this is a file, which would lead git back to the real repository.
	require.NoError(term.t, os.RemoveAll(filepath.Join(dir, ".git")))
	return dir
}

// useGit commits the working tree to a repository, and leads the module's path there.
func (term *terminal) useGit() {
	if _, err := exec.LookPath("git"); err != nil {
		term.t.Skip("git is not installed")
	}
	repo := term.unpack(term.t.TempDir())
	term.run("git", "-C", repo, "init", "--quiet")
	term.run("git", "-C", repo, "add", "--all")
	term.run("git", "-C", repo, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message=Release")
	term.run("git", "-C", repo, "tag", published.Version)
	term.settings = append(term.settings,
		"GOPRIVATE="+modulePath,
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url."+fileURL(repo)+".insteadOf",
		"GIT_CONFIG_VALUE_0=https://"+modulePath,
	)
}

// useProxy puts the working tree's zip in a folder that is laid out as a module proxy.
func (term *terminal) useProxy() {
	t, proxy := term.t, term.t.TempDir()
	versions := filepath.Join(proxy, filepath.FromSlash(modulePath), "@v")
	stem := filepath.Join(versions, published.Version)
	writeFile(t, filepath.Join(versions, "list"), published.Version+"\n")
	writeFile(t, stem+".info", fmt.Sprintf(`{"Version": %q}`, published.Version))
	writeFile(t, stem+".mod", readFile(t, filepath.Join(term.unpack(t.TempDir()), "go.mod")))
	writeFile(t, stem+".zip", readFile(t, term.zip))
	term.settings = append(term.settings, "GOPROXY="+fileURL(proxy)+","+term.proxy)
}

func fileURL(dir string) string {
	// A Windows path gains the slash that a URL needs before its drive.
	return (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(dir))}).String()
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}
