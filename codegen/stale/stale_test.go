package stale_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/stale"
)

// checkEdited checks a copy of testdata/game, in whose source one text is replaced.
func checkEdited(t *testing.T, old, replacement string) error {
	t.Helper()
	return checkEditedFile(t, "testdata/game/types.go", old, replacement)
}

// checkEditedFile checks a copy of a file's package, with one text replaced in that file.
func checkEditedFile(t *testing.T, file, old, replacement string) error {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Dir(file))))
	path := filepath.Join(dir, filepath.Base(file))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(text), old)
	require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(text), old, replacement)), 0o644))
	return stale.Check(dir)
}

func TestEveryEditToADirectiveIsFound(t *testing.T) {
	for _, c := range []struct{ old, replacement, typ, want string }{
		{"\ntype Plain", " owner\ntype Plain", "Plain", "adds owner;"},
		{"\ntype Plain", " save name=P\ntype Plain", "Plain", "adds name=P and adds save;"},
		{"\ntype Plain", " state=View\ntype Plain", "Plain", "adds state=View;"},
		{"save owner", "save", "Full", "drops owner;"},
		{"save owner", "owner", "Full", "drops save;"},
		{" name=Secret", "", "Full", "drops name=Secret;"},
		{"name=Secret", "name=Hidden", "Full", "has name=Hidden in place of name=Secret;"},
		{"\ntype Marker", " local\ntype Marker", "Marker", "adds local;"},
		{"local save", "save", "LocalMarker", "drops local;"},
		{"local save", "local", "LocalMarker", "drops save;"},
		{"\ntype Unsent", " sync\ntype Unsent", "Unsent", "adds sync;"},
		{"component sync", "component", "Announced", "drops sync;"},
		{" perclient", "", "Manual", "drops perclient;"},
		{"state=View", "state=Plain", "Manual", "has state=Plain in place of state=View;"},
		{"toserver maxbytes=100 rate=0.5", "toclient", "Say", "drops maxbytes=100 and drops rate=0.5 and adds toclient and drops toserver;"},
		{"maxbytes=100", "maxbytes=10", "Say", "has maxbytes=10 in place of maxbytes=100;"},
		{"rate=0.5", "rate=0.25", "Say", "has rate=0.25 in place of rate=0.5;"},
		{" unreliable", "", "Move", "drops unreliable;"},
		{"name=Stick", "name=Pad", "Move", "has name=Pad in place of name=Stick;"},
		{"type Unmarked", "//tickwire:input\ntype Unmarked", "Unmarked", "does not register this input;"},
		{"//tickwire:component\ntype Plain", "type Plain", "Plain", "registers this component, which has no directive;"},
		{"\t//tickwire:input name=Stick\n", "", "Move", "registers this input, which has no directive;"},
	} {
		err := checkEdited(t, c.old, c.replacement)
		assert.ErrorContains(t, err, ": "+c.typ+": ", c.replacement)
		assert.ErrorContains(t, err, c.want+" run go generate", c.replacement)
	}
}

func TestEveryEditToACommandIsFound(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"maxbytes=40", "maxbytes=30", "Throw: the generated code is older than the directive, which has maxbytes=30 in place of maxbytes=40;"},
		{" rate=2.5", "", "Throw: the generated code is older than the directive, which drops rate=2.5;"},
		{"//tickwire:command\n", "", "Rest: the generated code registers this command, which has no directive;"},
		{"type Move", "//tickwire:command\ntype Move", "Move: the generated code does not register this command;"},
	} {
		assert.ErrorContains(t, checkEditedFile(t, "../internal/matrix/matrix.go", c.old, c.replacement), c.want)
	}
}

func TestEditsThatChangeNothingPass(t *testing.T) {
	for _, c := range []struct{ old, replacement string }{
		{"save owner name=Secret", "name=Secret  owner\tsave"},
		{"\ntype Plain", " sync name=Plain\ntype Plain"},
		{"\ntype Marker", " sync\ntype Marker"},
		{"\ntype Unsent", " local\ntype Unsent"},
		{"rate=0.5", "rate=5e-1"},
		{"a remark", "owner"},
		{"\n", "\r\n"},
		{"// Package", "\uFEFF// Package"},
	} {
		assert.NoError(t, checkEdited(t, c.old, c.replacement), c.replacement)
	}
}

func TestFilesThatAreNotBuiltAreLeftOut(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/game")))
	const marked = "package game\n\n//tickwire:component\ntype Extra struct{}\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tool.go"), []byte("//go:build ignore\n\n"+marked), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".#types.go"), []byte("an editor's lock"), 0o644))
	assert.NoError(t, stale.Check(dir))

	require.NoError(t, os.WriteFile(filepath.Join(dir, "extra.go"), []byte(marked), 0o644))
	assert.ErrorContains(t, stale.Check(dir), "extra.go:4:6: Extra: ")
}

func TestOutputOfThisReleaseAndTheFirstIsCurrent(t *testing.T) {
	for _, dir := range []string{"../testdata/v1", "../internal/matrix", "../../internal/testgame", "../../internal/testshop"} {
		assert.NoError(t, stale.Check(dir))
	}
}

func TestEveryEditToARequestIsFound(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"reply=Receipt", "reply=Choice", "Buy: the generated code is older than the directive, which has reply=Choice in place of reply=Receipt;"},
		{" reply=Choice", "", "Offer: the generated code is older than the directive, which drops reply=Choice;"},
		{"\ntype Chat", " reply=Echo\ntype Chat", "Chat: the generated code is older than the directive, which adds reply=Echo;"},
	} {
		assert.ErrorContains(t, checkEditedFile(t, "../../internal/testshop/testshop.go", c.old, c.replacement), c.want)
	}
}
