// Package vectors helps tests write the conformance vectors, which docs/state-protocol.md describes.
package vectors

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update-vectors", false, "write the conformance vectors in place of checking them")

// Hex is bytes that JSON has as hex digits.
type Hex []byte

// MarshalText returns the digits.
func (h Hex) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

// Check fails the test unless a file holds a list as JSON, with an item on each line. With -update-vectors it writes the file.
func Check[T any](t *testing.T, path string, items []T) {
	t.Helper()
	lines := make([][]byte, len(items))
	for i, item := range items {
		var err error
		lines[i], err = json.Marshal(item)
		require.NoError(t, err)
	}
	want := "[\n" + string(bytes.Join(lines, []byte(",\n"))) + "\n]\n"
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
	}
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want, string(got), "%s is out of date. If the protocol was meant to change, run this test with -update-vectors.", path)
}
