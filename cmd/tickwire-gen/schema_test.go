package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/replication"
)

func output(t *testing.T, status int, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	assert.Equal(t, status, run(t.Context(), args, &stdout, &stderr), stderr.String())
	return stdout.String()
}

func hashLine(t *testing.T, register ...func(*replication.Registry)) string {
	schema, err := replication.NewSchema(register...)
	require.NoError(t, err)
	return fmt.Sprintf(`"hash": "%016x"`, schema.Hash())
}

func TestTheSchemaIsThatOfTheRunningGame(t *testing.T) {
	file := filepath.Join(t.TempDir(), "schema.json")
	args := []string{"-schema", file, "-step", "0.5", "../../internal/testgame", "../../internal/testshop", "../../ecs"}
	assert.Empty(t, expect(t, 0, args...))
	assert.Contains(t, read(t, file), hashLine(t, testgame.Register, testshop.Register, replication.PositionStep(0.5)))

	write(t, file, strings.Replace(read(t, file), "0.5", "0.25", 1))
	assert.Contains(t, expect(t, exitFailure, append([]string{"-check"}, args...)...), "out of date")
}

func TestTheSchemaOfACommand(t *testing.T) {
	assert.Contains(t, output(t, 0, "-schema", "-", "./testdata/command"), hashLine(t, testshop.Register, replication.PositionStep(0.25)))
}

func TestMistakesWithSchemas(t *testing.T) {
	for line, want := range map[string]string{
		"-schema ./...":             "is no name for that file",
		"-schema main.go":           "is no name for that file",
		"-schema testdata":          "is no name for that file",
		"-schema - -check":          "needs a file",
		"-schema s.json -step NaN":  "-step goes with",
		"-step 1":                   "-step goes with",
		"-compare one.json":         "takes two files",
		"-compare none.json b.json": "none.json",
		"-compare main.go main.go":  "main.go is not a schema",
	} {
		assert.Contains(t, expect(t, exitUsage, strings.Fields(line)...), want, line)
	}
	enterModule(t)
	write(t, "game.go", door)
	assert.Contains(t, expect(t, exitFailure, "-schema", "s.json"), "run go generate first")
	write(t, "game.go", door+"var _ DoorState")
	assert.Contains(t, expect(t, exitFailure, "-schema", "s.json"), "DoorState")
	assert.NoFileExists(t, "s.json")
}

func doorSchema(fields ...manifest.Field) string {
	return string(schemaText(manifest.Manifest{Protocol: 1, PositionStep: 1, Components: []manifest.Component{{Name: "Door", Fields: fields}}}))
}

func TestCompareListsChangesAndFailsOnALockOut(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "1.json", doorSchema(manifest.Field{Name: "Health", Shape: "int8"}))
	write(t, "2.json", doorSchema(manifest.Field{Name: "Health", Shape: "int16"}, manifest.Field{Name: "\x1b[2J", Shape: "bool"}))
	write(t, "3.json", doorSchema(manifest.Field{Name: "Health", Shape: "string"}))

	assert.Equal(t, "The builds have the same networked types.\n", output(t, 0, "-compare", "1.json", "1.json"))
	assert.Equal(t, `mapped  component "Door" field "Health" was int8 and is int16
mapped  component "Door" field "\x1b[2J" was added
The builds can play together on a server that sets AllowOtherBuilds.
`, output(t, 0, "-compare", "1.json", "2.json"))
	assert.Contains(t, output(t, exitFailure, "-compare", "1.json", "3.json"), `REFUSED component "Door" field "Health" was int8 and is string`)
}

func TestCompareListsALoweredLimit(t *testing.T) {
	was, is := filepath.Join(t.TempDir(), "1.json"), filepath.Join(t.TempDir(), "2.json")
	write(t, was, output(t, 0, "-schema", "-", "../../internal/buildpairs/two"))
	assert.Contains(t, read(t, was), `"zeros"`)
	write(t, is, strings.Replace(read(t, was), `"rate": 2`, `"rate": 1`, 1))
	assert.Equal(t, `mapped  event "Say" had rate=2 and has rate=1
The builds differ only in their limits. A server that does not set AllowOtherBuilds drops a client that goes past its own.
`, output(t, 0, "-compare", was, is))
}

func TestASchemaAsWindowsSavesIt(t *testing.T) {
	clean := doorSchema(manifest.Field{Name: "Größe", Shape: "int8"})
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	write(t, "clean.json", clean)
	for _, text := range []string{"\ufeff" + clean, wide} {
		write(t, "saved.json", text)
		assert.Contains(t, output(t, 0, "-compare", "clean.json", "saved.json"), "the same")
	}
}

func TestTypeScriptDeclarations(t *testing.T) {
	fields := []manifest.Field{
		{Name: "Slots", Shape: "[]{Item entity; N int64; At *float32(quant=0.5)}(max=4)"},
		{Name: "a\"b", Shape: "map[text(netip.Addr)]*entity"},
		{Name: "Tree", Shape: "#0={Leaves []#0; Next *#0}"},
		{Name: "Odd", Shape: "by hand"},
	}
	assert.Equal(t, `// Code generated by tickwire-gen. DO NOT EDIT.
import type { EntityId, Int64 } from "@tickwire/client";

export interface Game {
  components: {
    Bag: { readonly Slots: ReadonlyArray<{ readonly Item: EntityId | null; readonly N: Int64; readonly At: number | null }>; `+
		`readonly "a\"b": ReadonlyMap<string, readonly [EntityId | null] | null>; readonly Tree: Recursive1; readonly Odd: unknown };
    "login.Mark": Record<string, never>;
  };
  clientEvents: {
    Chat: { readonly Text: string };
  };
  serverEvents: {
    Chat: { readonly Text: string };
  };
  clientRequests: {
    Buy: { request: Record<string, never>; reply: { readonly At: Date } };
  };
  serverRequests: Record<never, never>;
  inputs: {
    Walk: { readonly Run: boolean };
  };
  commands: Record<never, never>;
}

type Recursive1 = { readonly Leaves: ReadonlyArray<Recursive1>; readonly Next: Recursive1 | null };
`, string(declarations(manifest.Manifest{
		Components: []manifest.Component{{Name: "Bag", Fields: fields}, {Name: "login.Mark"}},
		Events: []manifest.Event{
			{Name: "Buy", Shape: "{}", ToServer: true, Reply: "{At time}"},
			{Name: "Chat", Shape: "{Text string(max=9)}", ToServer: true, ToClient: true},
		},
		Inputs: []manifest.Input{{Name: "Walk", Shape: "{Run bool}"}},
	})))
}

func FuzzParseSchema(f *testing.F) {
	f.Add([]byte(doorSchema(manifest.Field{Name: "Slots", Shape: "[]{N int8}(max=4)"})))
	f.Fuzz(func(t *testing.T, text []byte) {
		if m, err := parseSchema(bytes.NewReader(text)); err == nil {
			again, err := parseSchema(bytes.NewReader(schemaText(m)))
			require.NoError(t, err)
			require.Empty(t, manifest.Compare(m, again))
		}
	})
}
