//go:build tickwire_ci

package release

import (
	"bufio"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The tutorial has two openings, and the rest follows either.
const (
	withCheckout    = "Make a module"
	withoutCheckout = "Without a checkout"
)

func TestTutorial(t *testing.T) {
	page := readFile(t, filepath.Join(checkout(t), "docs", "tutorial.md"))
	machine := newOutside(t)

	t.Run("from a checkout", func(t *testing.T) {
		term := machine.open(t)
		term.unpack(term.dir)
		term.follow(page, withCheckout)
		term.forgetDirty(page)
	})
	t.Run("through a git URL", func(t *testing.T) {
		term := machine.open(t)
		term.useGit()
		term.follow(page, withoutCheckout)
		term.tryInstalledCommands()
		term.checkFrozenSamples()
	})
	t.Run("through a module proxy", func(t *testing.T) {
		term := machine.open(t)
		term.useProxy()
		term.follow(page, withoutCheckout)
		term.tryInstalledCommands()
		term.checkFrozenSamples()
	})
}

// follow does what the page says: it types the commands, saves the files and expects the output.
func (term *terminal) follow(page, opening string) {
	t := term.t
	var first, rest []block
	for _, b := range blocksOf(page) {
		if b.heading == opening {
			first = append(first, b)
		} else if b.heading != withCheckout && b.heading != withoutCheckout {
			rest = append(rest, b)
		}
	}
	require.NotEmpty(t, first, "the tutorial has no section %q", opening)

	saveAs := regexp.MustCompile("`([a-z_/]+\\.go)`:$")
	played := false
	for _, b := range append(first, rest...) {
		switch b.language {
		case "sh":
			for line := range strings.Lines(b.text) {
				term.enter(strings.Fields(line))
			}
		case "go":
			name := saveAs.FindStringSubmatch(b.intro)
			require.NotNil(t, name, "tutorial.md:%d: the line before does not end with a file's name", b.line)
			writeFile(t, filepath.Join(term.dir, name[1]), b.text)
		case "text":
			assert.Equal(t, b.text, term.play())
			played = true
		default:
			require.Failf(t, "unknown kind of block", "tutorial.md:%d: %q", b.line, b.language)
		}
	}
	require.True(t, played, "the tutorial shows no output")
}

// enter needs no shell, so that it works on every system.
func (term *terminal) enter(words []string) {
	switch words[0] {
	case "mkdir":
		require.NoError(term.t, os.Mkdir(filepath.Join(term.dir, words[1]), 0o755))
	case "cd":
		term.dir = filepath.Join(term.dir, words[1])
	default:
		term.run(words...)
	}
}

// play runs the server on a free port, and returns what a client prints. The server is built
// first because ending go run would leave its child behind.
func (term *terminal) play() string {
	t, bin := term.t, term.t.TempDir()
	term.run("go", "build", "-o", bin, "./server")
	server := term.command(filepath.Join(bin, "server"), "-addr", "127.0.0.1:0")
	server.Stderr = t.Output()
	stdout, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	defer func() {
		assert.NoError(t, server.Process.Kill())
		_ = server.Wait() // it reports the kill
	}()

	greeting, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	addr, ok := strings.CutPrefix(strings.TrimSpace(greeting), "listening on ")
	require.True(t, ok, greeting)
	return term.run("go", "run", "./client", "-addr", addr)
}

// forgetDirty makes the mistake that the page invites, and expects the words that it promises.
func (term *terminal) forgetDirty(page string) {
	const right, wrong, complaint = "row.MutB().Purse++", "row.B().Purse++", "Player.Purse: changed without Dirty"
	t := term.t
	for _, quoted := range []string{right, wrong, complaint} {
		require.Contains(t, page, "`"+quoted+"`")
	}
	rules := filepath.Join(term.dir, "game", "rules.go")
	writeFile(t, rules, strings.Replace(readFile(t, rules), right, wrong, 1))
	output, err := term.command("go", "test", "./game").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), complaint)

	require.Contains(t, page, "`go tool tickwire-vet ./...`")
	output, err = term.command("go", "tool", "tickwire-vet", "./...").CombinedOutput()
	require.Error(t, err)
	assert.Regexp(t, `^.*rules\.go:\d+:\d+: Player\.Purse is changed without Dirty, .* use MutB in place of B\n$`, string(output))
	term.run("go", "tool", "tickwire-vet", "-fix", "./game")
	assert.Contains(t, readFile(t, rules), right)
}

// tryInstalledCommands runs each of the three commands as go install leaves it, in the tutorial's module.
func (term *terminal) tryInstalledCommands() {
	t := term.t
	term.run("go", "install", modulePath+"/cmd/tickwire-vet@latest") // the tutorial installs the other two
	gen, vet := filepath.Join(term.bin, "tickwire-gen"), filepath.Join(term.bin, "tickwire-vet")
	assert.Empty(t, term.run(gen, "-check", "./..."))
	assert.Contains(t, term.run(filepath.Join(term.bin, "tickwire"), "-h"), "rcon")
	sample := filepath.Join(term.downloaded(), "replication", "replay", "testdata", "v2.replay")
	assert.Contains(t, term.run(filepath.Join(term.bin, "tickwire"), "replay", "info", sample), "Pageant")

	assert.Empty(t, term.run(vet, "./..."))
	rules := filepath.Join(term.dir, "game", "rules.go")
	writeFile(t, rules, strings.Replace(readFile(t, rules), "row.MutB().Purse++", "row.B().Purse++", 1))
	output, err := term.command(vet, "./game").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "Player.Purse is changed without Dirty")
}

// downloaded returns the folder into which the go command has unpacked Tickwire.
func (term *terminal) downloaded() string {
	return filepath.Join(term.modCache, filepath.FromSlash(published.String()))
}

// checkFrozenSamples requires the downloaded module to have each frozen sample, byte for byte.
func (term *terminal) checkFrozenSamples() {
	t := term.t
	tree, downloaded := os.DirFS(checkout(t)), os.DirFS(term.downloaded())
	for _, folder := range []string{
		"cmd/tickwire/testdata", "cmd/tickwire-gen/testdata", "codegen/testdata/v1", "codegen/testdata/v2", "ecs/prototype/testdata",
		"ecs/save/testdata", "kit/bots/testdata", "kit/login/testdata", "kit/web/client/testdata/release2",
		"replication/internal/schema/testdata", "replication/replay/testdata",
	} {
		require.NoError(t, fs.WalkDir(tree, folder, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			want, wantErr := fs.ReadFile(tree, name)
			got, gotErr := fs.ReadFile(downloaded, name)
			assert.True(t, bytes.Equal(want, got), "%s has changed on the way", name)
			return errors.Join(wantErr, gotErr)
		}))
	}
}
