//go:build tickwire_ci

package main

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTypesBuildsAndRunsAGame(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, run(t.Context(), strings.Fields("types -types 12 -json"), &out))
	var r typesReport
	require.NoError(t, json.Unmarshal(out.Bytes(), &r))
	assert.Equal(t, 12, r.Types)
	assert.Positive(t, r.ClientKept)
	assert.Greater(t, r.ClientAllocated, r.ClientKept)
	assert.Positive(t, min(r.BuildSeconds, r.ClientMs, r.IdleMicros, r.FewIdleMicros))
}
