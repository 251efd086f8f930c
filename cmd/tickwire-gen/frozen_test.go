package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/tickwire/tickwire/codegen/testdata/v1"
	v2 "github.com/tickwire/tickwire/codegen/testdata/v2"
	"github.com/tickwire/tickwire/internal/frozen"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication"
)

// The second release wrote this file for the two frozen packages in codegen/testdata. It has every key of the format.
// If a test of it fails, so would users' files: mend the change, and not the sample.
const frozenSchema, frozenHash = "testdata/schema-v1.json", "601c71210ba9a48d"

func TestTheFrozenSchemaIsReadWholeAndKeepsItsHash(t *testing.T) {
	m, err := readSchema(frozenSchema)
	require.NoError(t, err)
	assert.Equal(t, frozenHash, fmt.Sprintf("%016x", m.Hash()))
	assert.JSONEq(t, frozen.Text(t, frozenSchema), string(schemaText(m)))
}

func TestCompareStillReadsTheFrozenSchema(t *testing.T) {
	assert.Equal(t, "The builds have the same networked types.\n", output(t, 0, "-compare", frozenSchema, frozenSchema))

	edited := filepath.Join(t.TempDir(), "edited.json")
	write(t, edited, strings.Replace(frozen.Text(t, frozenSchema), "Note string(max=32)", "Note bool", 1))
	assert.Regexp(t, `(?m)^REFUSED .*"Purchase".*Note`, output(t, exitFailure, "-compare", frozenSchema, edited))
}

// A later release may add built-in types, which changes a game's hash. It may not change those that the file has.
func TestTheFrozenPackagesStillHaveTheFrozenSchema(t *testing.T) {
	was, err := readSchema(frozenSchema)
	require.NoError(t, err)
	schema, err := replication.NewSchema(v1.Register, v2.Register, replication.PositionStep(0.01))
	require.NoError(t, err)
	for _, change := range manifest.Compare(was, seam.Of(schema).Description()) {
		assert.True(t, change.Field == "" && change.What == "was added", "%v", change)
	}
}
