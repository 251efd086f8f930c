package codegen_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen"
)

// module is a user's module outside the checkout, in a workspace with it.
type module struct {
	t   *testing.T
	dir string
}

func newModule(t *testing.T) module {
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	m := module{t, dir}
	m.write("go.mod", "module example.com/manners\n\ngo 1.26.0\n")
	m.write("go.work", fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", root))
	return m
}

func (m module) write(name, text string) {
	path := filepath.Join(m.dir, name)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(m.t, os.WriteFile(path, []byte(text), 0o644))
}

// generate writes the outputs, and returns them by their names in the module.
func (m module) generate(tags ...string) (files map[string]string, notes []string) {
	result, err := codegen.Generate(m.t.Context(), codegen.Config{Dir: m.dir, Patterns: []string{"./..."}, Tags: tags})
	require.NoError(m.t, err)
	files = map[string]string{}
	for _, output := range result.Outputs {
		require.NoError(m.t, output.Write())
		name, err := filepath.Rel(m.dir, output.Path)
		require.NoError(m.t, err)
		files[filepath.ToSlash(name)] = string(output.Content)
	}
	return files, result.Notes
}

func TestAPackageWhollyBehindATagStaysBehindIt(t *testing.T) {
	t.Parallel()
	m := newModule(t)
	m.write("main.go", "//go:build server\n\npackage main\n\n//tickwire:component\ntype Door struct{}\n")
	files, _ := m.generate("server")
	require.Len(t, files, 1)
	assert.Contains(t, files["tickwire_gen.go"], "\n//go:build server\n\npackage main\n")

	m.write("client.go", "//go:build client\n\npackage main\n")
	files, _ = m.generate("client")
	require.Len(t, files, 2)
	assert.Contains(t, files["tickwire_gen.go"], "\n//go:build client || server\n")
	assert.Contains(t, files["tickwire_server_gen.go"], "type DoorState struct")
}

func TestRemovingTheLastDirectiveLeavesAnEmptyRegister(t *testing.T) {
	t.Parallel()
	m := newModule(t)
	m.write("game.go", "package game\n\n//tickwire:component\ntype Door struct{}\n")
	m.generate()
	m.write("game.go", "package game\n")
	files, _ := m.generate()
	assert.Contains(t, files["tickwire_gen.go"], "func Register(r *replication.Registry) {}")
	assert.NotContains(t, files["tickwire_gen.go"], "Door")
}

func TestBrokenSourceIsRefusedWithItsPosition(t *testing.T) {
	t.Parallel()
	m := newModule(t)
	m.write("syntax/a.go", "package syntax\n\n//tickwire:component\ntype Door struct{ Open bool\n\nfunc")
	m.write("imports/a.go", "package imports\n\nimport \"example.com/manners/gone\"\n\n//tickwire:event toserver\ntype Use struct{ Tool gone.Tool }\n")
	_, err := codegen.Generate(t.Context(), codegen.Config{Dir: m.dir, Patterns: []string{"./..."}})
	assert.ErrorContains(t, err, "a.go:6:1: expected '}', found 'func'")
	assert.ErrorContains(t, err, "a.go:6:18: Use.Tool: its type does not compile (could not import example.com/manners/gone")
}

func TestEveryBuiltInComponentsNameIsRefused(t *testing.T) {
	t.Parallel()
	m := newModule(t)
	m.write("game.go", "package game\n\n//tickwire:component\ntype Paused struct{}\n\n//tickwire:component\ntype Predicted struct{}\n")
	_, err := codegen.Generate(t.Context(), codegen.Config{Dir: m.dir})
	assert.ErrorContains(t, err, `"Paused" is taken by one of Tickwire's own`)
	assert.ErrorContains(t, err, `"Predicted" is taken by one of Tickwire's own`)
}
