package protocol_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// stamp is what the tests' records are written against: their indices take two bytes.
var stamp = protocol.Stamp{Tick: 1000, Width: 2}

var pose3 = protocol.Pose{X: 1, Y: 2, Z: -3, Turn: 0x12345678}

func fromHex(text string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

// checkRecord checks that a record was written as exactly these bytes, that they parse to it, and that every truncation of them fails.
func checkRecord[R any](t *testing.T, want string, written []byte, record R, kind protocol.Kind, parse func(*protocol.Reader, *R) error) {
	t.Helper()
	data := fromHex(want)
	assert.Equal(t, data, written)

	var got R
	r := protocol.NewReader(data, stamp)
	assert.Equal(t, kind, r.Peek())
	require.NoError(t, parse(&r, &got))
	assert.Equal(t, record, got)
	assert.False(t, r.More())

	checkTruncations(t, data, func(short []byte) error {
		r := protocol.NewReader(short, stamp)
		return parse(&r, &got)
	})
}

func checkTruncations(t *testing.T, data []byte, parse func([]byte) error) {
	t.Helper()
	for n := range data {
		assert.ErrorIs(t, parse(data[:n:n]), protocol.ErrMalformed, "the first %d of % x", n, data)
	}
}
