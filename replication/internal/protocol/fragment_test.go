package protocol_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestFragment(t *testing.T) {
	large := append(make([]byte, protocol.FragmentLen), 1, 2, 3)
	require.EqualValues(t, 2, protocol.FragmentCount(uint32(len(large))))
	for number, want := range []string{"e8 09 8b09 00" + strings.Repeat("00", protocol.FragmentLen), "e8 09 8b09 01 010203"} {
		fragment := protocol.CutFragment(large, 9, uint32(number))
		checkRecord(t, want, fragment.Append(nil), fragment, protocol.KindFragment, (*protocol.Reader).Fragment)
	}
}

func TestFragmentOutsideItsRecordIsRefused(t *testing.T) {
	for _, fragment := range []protocol.Fragment{{Size: 3, Number: 1}, {Size: 2 * protocol.MaxLargeRecordBytes}} {
		fragment.Data = make([]byte, protocol.FragmentLen)
		r := protocol.NewReader(fragment.Append(nil), stamp)
		assert.ErrorIs(t, r.Fragment(new(protocol.Fragment)), protocol.ErrMalformed)
	}
}

func TestLargestFragmentFitsAPacket(t *testing.T) {
	fragment := protocol.Fragment{
		Serial: 1<<32 - 1, Size: protocol.MaxLargeRecordBytes, Number: protocol.FragmentCount(protocol.MaxLargeRecordBytes),
		Data: make([]byte, protocol.FragmentLen),
	}
	assert.LessOrEqual(t, len(fragment.Append(nil)), protocol.MaxRecordBytes)
}

func TestLargeRecordCarriesItsStamp(t *testing.T) {
	start := stamp.StartLargeRecord()
	assert.Equal(t, fromHex("e8030000 02"), start)

	r, err := protocol.ParseLargeRecord(protocol.Leave{}.Append(start, stamp))
	require.NoError(t, err)
	assert.Equal(t, stamp, r.Stamp)
	assert.Equal(t, protocol.KindLeave, r.Peek())
	checkTruncations(t, start, func(short []byte) error {
		_, err := protocol.ParseLargeRecord(short)
		return err
	})
}
