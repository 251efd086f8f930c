//go:build tickwire_ci

package codegen_test

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests compile what the generator writes, with many runs of the go command.

func (m module) edit(name, old, replacement string) {
	text, err := os.ReadFile(filepath.Join(m.dir, name))
	require.NoError(m.t, err)
	require.Contains(m.t, string(text), old)
	m.write(name, strings.Replace(string(text), old, replacement, 1))
}

func (m module) goCommand(args ...string) (string, error) {
	cmd := exec.CommandContext(m.t.Context(), "go", args...)
	cmd.Dir = m.dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (m module) mustGo(args ...string) string {
	out, err := m.goCommand(args...)
	require.NoError(m.t, err, out)
	return out
}

func TestMannersInAnotherModule(t *testing.T) {
	t.Parallel()
	m := newModule(t)
	require.NoError(t, os.CopyFS(m.dir, os.DirFS("testdata/manners")))
	files, notes := m.generate()

	t.Run("the files are standard", func(t *testing.T) {
		var names []string
		for name, text := range files {
			names = append(names, name)
			formatted, err := format.Source([]byte(text))
			require.NoError(t, err)
			assert.Equal(t, string(formatted), text)
			file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
			require.NoError(t, err)
			assert.True(t, ast.IsGenerated(file), name)
			assert.Nil(t, file.Doc, name)
		}
		assert.ElementsMatch(t, []string{
			"game/tickwire_gen.go",
			"tagged/tickwire_gen.go",
			"tagged/tickwire_debug_not_release_gen.go",
			"tagged/tickwire_not_windows_gen.go",
			"tagged/tickwire_windows_gen.go",
		}, names)
	})

	t.Run("taken names are avoided and reported", func(t *testing.T) {
		assert.ElementsMatch(t, []string{
			"package main already has Register, so the generated one is RegisterNet",
			"package main already has DoorState, so the generated one is DoorNetState",
			"package main already has Door.GetState, so the generated one is Door.GetNetState",
			"package main already has Door.HandleState, so the generated one is Door.HandleNetState",
			"package main already has DoorDeepField, so the generated one is DoorDeepNetField",
		}, notes)
		m.mustGo("vet", "./...")
	})

	t.Run("it runs with and without a tag", func(t *testing.T) {
		const always = "2 [map[k:{[{7}]}]] 1 {0 0} 0\nDoor true\nlamp true\nBrain true\nAlways true\nWindow true\n"
		assert.Equal(t, always+"Probe false\n", m.mustGo("run", "./game"))
		assert.Equal(t, always+"Probe true\n", m.mustGo("run", "-tags=debug", "./game"))
	})

	t.Run("neither a broken old output nor -tags changes the bytes", func(t *testing.T) {
		m.write("game/tickwire_gen.go", "<<<<<<< ours\npackage renamed\nimport \"gone\"\nfunc {")
		m.edit("tagged/tickwire_not_windows_gen.go", "package tagged", "package tagged\nimport \"gone\"\nvar _ = gone.Away")
		m.write("tagged/tickwire_gen.go", "package renamed\n")
		m.write("tagged/tickwire_retired_gen.go", files["tagged/tickwire_windows_gen.go"])
		m.write("tagged/tickwire_mine_gen.go", "package tagged\n")
		again, _ := m.generate("debug")
		assert.NoFileExists(t, filepath.Join(m.dir, "tagged/tickwire_retired_gen.go"))
		assert.FileExists(t, filepath.Join(m.dir, "tagged/tickwire_mine_gen.go"))
		delete(again, "tagged/tickwire_retired_gen.go")
		assert.Equal(t, files, again)
	})

	t.Run("a stale output does not compile", func(t *testing.T) {
		m.edit("game/main.go", "type DoorState uint8", "type DoorState uint16")
		m.edit("game/main.go", "quant=0.5", "quant=0.25")
		m.edit("game/main.go", "Mood int", "Mood int `net:\"sync\"`")
		m.edit("game/main.go", "struct{ Door world.Entity }", "struct{ Door, Key world.Entity }")
		m.edit("game/main.go", "i [2]v", "i [3]v")
		out, err := m.goCommand("build", "-o", os.DevNull, "./game")
		require.Error(t, err)
		for _, stale := range []string{"*DoorState", "as lamp value", "as Brain value", "as Knock value", "as i value"} {
			assert.Contains(t, out, stale)
		}
	})
}

func TestAnyNumberOfFieldsAndWindowsText(t *testing.T) {
	t.Parallel()
	m := newModule(t)
	text := "\ufeffpackage wide\r\n\r\n//tickwire:component save \r\ntype Wide struct {\r\n"
	for i := range 300 {
		text += fmt.Sprintf("\tF%d int `net:\"sync\"`\r\n", i)
	}
	m.write("wide.go", text+"}\r\n\r\nvar _ [299]bool = [WideF299Field]bool{}\r\n")
	files, _ := m.generate()
	assert.Contains(t, files["tickwire_gen.go"], "Save: true")
	m.mustGo("build", ".")
}

func TestALongListOfTypesIsRegisteredInParts(t *testing.T) {
	t.Parallel()
	m := newModule(t)
	var text strings.Builder
	text.WriteString("package many\n")
	for i := range 101 {
		fmt.Fprintf(&text, "\n//tickwire:component\ntype C%d struct{}\n", i)
	}
	m.write("many.go", text.String())
	files, _ := m.generate()
	generated := files["tickwire_gen.go"]
	assert.Contains(t, generated, "func Register(r *replication.Registry) {\n\ttickwireRegisterPart(r)\n\ttickwireRegisterPart2(r)\n}")
	assert.Equal(t, 101, strings.Count(generated, "\treplication.Register"))
	m.mustGo("build", ".")
}

func TestATagThatGainsOwnerStopsTheBuild(t *testing.T) {
	t.Parallel()
	m := newModule(t)
	m.write("game.go", "package game\n\n//tickwire:component\ntype Card struct{ PIN int `net:\"sync\"` }\n")
	m.generate()
	m.edit("game.go", "sync", "sync,owner")
	out, err := m.goCommand("build", ".")
	require.Error(t, err)
	assert.Contains(t, out, "as Card value")
}
