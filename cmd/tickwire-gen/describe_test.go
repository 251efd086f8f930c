//go:build tickwire_ci

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/replication"
)

// These tests use -schema, which links and runs a program each time.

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

func TestCompareListsALoweredLimit(t *testing.T) {
	was, is := filepath.Join(t.TempDir(), "1.json"), filepath.Join(t.TempDir(), "2.json")
	write(t, was, output(t, 0, "-schema", "-", "../../internal/buildpairs/two"))
	assert.Contains(t, read(t, was), `"zeros"`)
	write(t, is, strings.Replace(read(t, was), `"rate": 2`, `"rate": 1`, 1))
	assert.Equal(t, `mapped  event "Say" had rate=2 and has rate=1
The builds differ only in their limits. A server that does not set AllowOtherBuilds drops a client that goes past its own.
`, output(t, 0, "-compare", was, is))
}
