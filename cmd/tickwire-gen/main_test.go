package main

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const door = "package game\n\n//tickwire:component\ntype Door struct {\n\tOpen bool `net:\"sync\"`\n}\n"

func enterModule(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GOWORK", "off")
	write(t, "go.mod", "module example.com/game\n\ngo 1.26.0\n")
}

func write(t *testing.T, name, text string) {
	require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
}

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(text)
}

func expect(t *testing.T, status int, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	assert.Equal(t, status, run(t.Context(), args, io.Discard, &stderr), stderr.String())
	return stderr.String()
}

func TestCheckWritesNothingAndFailsOnlyWhenStale(t *testing.T) {
	enterModule(t)
	write(t, "game.go", door)
	const stale = "tickwire-gen: tickwire_gen.go is missing or out of date; run go generate\n"
	assert.Equal(t, stale, expect(t, exitFailure, "-check"))
	assert.NoFileExists(t, "tickwire_gen.go")

	assert.Empty(t, expect(t, 0))
	generated := read(t, "tickwire_gen.go")
	write(t, "tickwire_gen.go", strings.ReplaceAll(generated, "\n", "\r\n"))
	assert.Empty(t, expect(t, 0, "-check", "./..."))

	write(t, "game.go", strings.Replace(door, "component", "component owner", 1))
	assert.Equal(t, stale, expect(t, exitFailure, "-check"))
}

func TestARefusalLeavesTheOldOutput(t *testing.T) {
	enterModule(t)
	write(t, "game.go", door)
	expect(t, 0)
	generated := read(t, "tickwire_gen.go")

	write(t, "game.go", strings.Replace(door, "sync", "synk", 1))
	assert.Equal(t, "game.go:5:2: Door.Open: unknown option \"synk\"; did you mean \"sync\"?\n", expect(t, exitFailure))
	assert.Equal(t, generated, read(t, "tickwire_gen.go"))
}

func TestNothingToGenerate(t *testing.T) {
	enterModule(t)
	assert.Contains(t, expect(t, exitFailure), "no Go files")
	assert.Contains(t, expect(t, exitFailure, "./..."), "no packages match ./...")
	assert.Contains(t, expect(t, exitFailure, "./missing"), "missing")

	write(t, "game.go", "package game\n")
	assert.Contains(t, expect(t, 0), "nothing to generate")
	assert.NoFileExists(t, "tickwire_gen.go")
}

func TestUsage(t *testing.T) {
	assert.Contains(t, expect(t, 0, "-h"), "usage: tickwire-gen")
	assert.Contains(t, expect(t, exitUsage, "-chekc"), "usage: tickwire-gen")
	assert.Contains(t, expect(t, exitUsage, "./...", "-check"), "put -check before the packages")
}

func TestTagsSetWhatIsTooMuchToTry(t *testing.T) {
	enterModule(t)
	const tags = "a,b,c,d,e,f,g,h,i,j,k"
	write(t, "game.go", "//go:build "+strings.ReplaceAll(tags, ",", " && ")+"\n\n"+door)
	expect(t, exitFailure)
	expect(t, 0, "-tags", tags)
	assert.FileExists(t, "tickwire_gen.go")
}
