//go:build tickwire_ci

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/vet"
)

// The mistake takes a fact to find, since its helper is in another package.
const (
	helper = `package steer

import "github.com/tickwire/tickwire/ecs"

func Turn(t *ecs.Transform) { t.Angle++ }
`
	mistake = `package game

import (
	"example.com/game/steer"
	"github.com/tickwire/tickwire/ecs"
)

func Spin(w *ecs.World, e ecs.Entity) {
	steer.Turn(ecs.StoreOf[ecs.Transform](w).Get(e))
}
`
	finding = "game.go:9:2: Turn changes Transform.Angle without Dirty, so it will not be sent; use Mut in place of Get\n"
)

// A module is a game outside the checkout, in a workspace with it, that has the command as a tool.
type module struct {
	t   *testing.T
	dir string
}

func newModule(t *testing.T) module {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	m := module{t, dir}
	m.write("go.mod", "module example.com/game\n\ngo 1.26.0\n\ntool github.com/tickwire/tickwire/cmd/tickwire-vet\n")
	m.write("go.work", fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", root))
	m.write("steer/steer.go", helper)
	m.write("game.go", mistake)
	m.write("game_test.go", "package game\n") // a package with tests is analysed twice, and must be reported once
	return m
}

func (m module) write(name, text string) {
	path := filepath.Join(m.dir, name)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(m.t, os.WriteFile(path, []byte(text), 0o644))
}

// run runs the go command, and returns its output, with paths relative to the module, and its exit code.
func (m module) run(args ...string) (string, int) {
	cmd := exec.CommandContext(m.t.Context(), "go", args...)
	cmd.Dir = m.dir
	cmd.Env = append(cmd.Environ(), "GOWORK="+filepath.Join(m.dir, "go.work"), "GOPROXY=off")
	output, err := cmd.CombinedOutput()
	require.NotNil(m.t, cmd.ProcessState, "%v", err)
	return strings.ReplaceAll(string(output), m.dir+string(filepath.Separator), ""), cmd.ProcessState.ExitCode()
}

func TestFindsAndFixes(t *testing.T) {
	m := newModule(t)
	output, code := m.run("tool", "tickwire-vet", "./...")
	assert.Equal(t, finding, output)
	assert.Equal(t, 3, code)

	output, code = m.run("tool", "tickwire-vet", "-fix", "./...")
	require.Zero(t, code, output)
	fixed, err := os.ReadFile(filepath.Join(m.dir, "game.go"))
	require.NoError(t, err)
	assert.Equal(t, strings.Replace(mistake, ".Get(", ".Mut(", 1), string(fixed))

	output, code = m.run("tool", "tickwire-vet", "./...")
	assert.Empty(t, output)
	assert.Zero(t, code)
}

func TestWorksAsAVetTool(t *testing.T) {
	m := newModule(t)
	tool, code := m.run("tool", "-n", "tickwire-vet")
	require.Zero(t, code, tool)
	vettool := "-vettool=" + strings.TrimSpace(tool)

	output, code := m.run("vet", vettool, "./...")
	assert.Contains(t, output, finding)
	assert.NotZero(t, code)

	output, code = m.run("vet", vettool, "-fix", "./...")
	require.Zero(t, code, output)
	output, code = m.run("vet", vettool, "./...")
	assert.Zero(t, code, output)
}

func TestFlagsChooseTheChecksAndTheFormat(t *testing.T) {
	m := newModule(t)
	// Using the analyzers also links them into this test, so that a change to them outdates its cached result.
	args := []string{"tool", "tickwire-vet"}
	for _, a := range vet.Analyzers() {
		args = append(args, fmt.Sprintf("-%s=%t", a.Name, a.Name != "dirty"))
	}
	output, code := m.run(append(args, "./...")...)
	assert.Zero(t, code, output)

	output, code = m.run("tool", "tickwire-vet", "-json", "-test=false", "./...")
	assert.Zero(t, code)
	assert.Contains(t, output, `"message": "Turn changes Transform.Angle`)
}

func TestCodeThatDoesNotCompileFails(t *testing.T) {
	m := newModule(t)
	m.write("game.go", strings.Replace(mistake, "(e))", "(nobody))", 1))
	output, code := m.run("tool", "tickwire-vet", "./...")
	assert.Equal(t, 1, code)
	assert.Contains(t, output, "game.go:9:47: undefined: nobody")
}
