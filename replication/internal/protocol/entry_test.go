package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestEntry(t *testing.T) {
	for _, test := range []struct {
		want    string
		written []byte
		entry   protocol.Entry
	}{
		{"c801 a26869", protocol.AppendValue(nil, 100, fromHex("a26869")), protocol.Entry{Field: 100, Data: fromHex("a26869")}},
		{"07 05 02 0400", protocol.AppendEdit(nil, 3, 5, fromHex("0400")), protocol.Entry{Field: 3, IsEdit: true, Age: 5, Data: fromHex("0400")}},
	} {
		data := fromHex(test.want)
		assert.Equal(t, data, test.written)

		var got protocol.Entry
		rest, err := protocol.CutEntry(append(data, 0xAA), &got)
		require.NoError(t, err)
		assert.Equal(t, test.entry, got)
		assert.Equal(t, []byte{0xAA}, rest)
		checkTruncations(t, data, func(short []byte) error {
			_, err := protocol.CutEntry(short, &got)
			return err
		})
	}
}
