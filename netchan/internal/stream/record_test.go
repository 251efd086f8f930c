package stream

import (
	"bytes"
	"encoding/hex"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// records returns those of the queued files, with room for so many bytes in each.
func (f *fileSender) records(room int) (records []string) {
	for f.pending() {
		var s sender
		f.writeRecord(&s, room)
		records = append(records, hex.EncodeToString(s.bytes.Items()))
	}
	return records
}

func readRecords(t *testing.T, maxFile int, records ...string) ([]File, error) {
	r := fileReceiver{maxFile: maxFile}
	for _, record := range records {
		budget := TickBudget
		if _, err := r.read(fromHex(t, record), &budget); err != nil {
			return nil, err
		}
	}
	return r.ended, nil
}

// hundredZeros is a DEFLATE stream of them, as zlib writes it.
const hundredZeros = "6360a03d0000"

func TestRecordBytes(t *testing.T) {
	var f fileSender
	f.add("a", Plain([]byte("hello")))
	f.add("b", Content{[]chunk{{fromHex(t, hundredZeros), 100, true}}, 100})
	f.add("c", Plain(nil))
	records := []string{"010561", "0268656c6c", "026f", "016462", "036360a03d", "040000", "010063"}
	require.Equal(t, records, f.records(5))
	files, err := readRecords(t, 100, records...)
	require.NoError(t, err)
	require.Equal(t, []File{{Name: "a", Data: []byte("hello")}, {Name: "b", Data: make([]byte, 100)}, {Name: "c"}}, files)

	f.add("d", Plain(make([]byte, 300)))
	f.writeRecord(&sender{}, 5)
	f.cancel("d")
	require.Equal(t, []string{"05"}, f.records(5))
	files, err = readRecords(t, 300, "01ac0264", "0200", "05")
	require.NoError(t, err)
	require.Equal(t, []File{{Name: "d", Err: ErrCancelled}}, files)
}

func TestATruncatedChunkFails(t *testing.T) {
	for n := 0; n < len(hundredZeros); n += 2 {
		_, err := readRecords(t, 100, "016462", "04"+hundredZeros[:n])
		require.ErrorIs(t, err, ErrBroken)
	}
}

func TestAFileThatIsTooLargeIsNotInflated(t *testing.T) {
	files, err := readRecords(t, 99, "016462", "04ffff")
	require.NoError(t, err)
	require.Equal(t, []File{{Name: "b", Err: ErrFileTooLarge}}, files)
}

func TestBrokenFileStreams(t *testing.T) {
	for _, c := range []struct {
		want    string
		records []string
	}{
		{"bad file header", []string{"01"}},
		{"bad file header", []string{"01ac"}},
		{"bad file header", []string{"018180808004"}},
		{"came between files", []string{"0200"}},
		{"came inside a file", []string{"010561", "010561"}},
		{"came inside a file", []string{"010561", "06"}},
		{"came inside a file", []string{"010561", "0500"}},
		{"came inside a file", []string{"010561", "0300", "0200"}},
		{"longer than its header", []string{"010161", "020000"}},
		{"no shorter than its content", []string{"010261", "0300", "0300"}},
		{"inflates past 99 bytes", []string{"016361", "04" + hundredZeros}},
		{"does not inflate", []string{"016561", "04" + hundredZeros}},
	} {
		_, err := readRecords(t, 1000, c.records...)
		require.ErrorIs(t, err, ErrBroken, c.records)
		require.ErrorContains(t, err, c.want, c.records)
	}
}

func TestMessagesAreFoundWhereverSegmentsEnd(t *testing.T) {
	var s sender
	s.writeMessage([]byte("a"), []byte("b"))
	s.writeMessage(nil, bytes.Repeat([]byte("c"), 128))
	s.writeMessage([]byte("d"), nil)
	want := slices.Concat([]byte("\x02ab\x80\x01"), bytes.Repeat([]byte("c"), 128), []byte("\x01d"))
	require.Equal(t, want, s.bytes.Items())
	for size := 1; size <= len(want); size++ {
		var reader messageReader
		var got []byte
		for segment := range slices.Chunk(want, size) {
			var err error
			got, err = reader.read(got, segment)
			require.NoError(t, err)
			require.Contains(t, []int{0, 2, 130, 131}, len(got), "only whole messages come out")
		}
		require.Equal(t, slices.Concat(want[1:3], want[5:133], want[134:]), got)
	}
	_, err := new(messageReader).read(nil, fromHex(t, "818004"))
	require.ErrorIs(t, err, ErrBroken)
}

func TestSegmentNumbersWrap(t *testing.T) {
	from, to := NewSet(true, 0), NewSet(false, 0)
	from.senders[Messages].first, to.receivers[Messages].next = 1<<32-3, 1<<32-3
	from.senders[Messages].offset = 1<<32 - 100
	message := bytes.Repeat([]byte("0123456789"), 1000)
	from.Queue(Messages, nil, message)
	var packets [][]byte
	for from.Ready(AllowAll) {
		packet, _ := from.AppendFrames(nil, 1200, AllowAll, 1, 0)
		packets = append(packets, packet)
	}
	var got []byte
	for _, packet := range slices.Backward(packets) {
		require.False(t, from.Delivered())
		var err error
		got, _, err = to.Receive(packet, 0)
		require.NoError(t, err)
		ack, _ := to.AppendFrames(nil, 1200, AllowNone, 1, 0)
		_, _, err = from.Receive(ack, 1)
		require.NoError(t, err)
	}
	require.Equal(t, message, got)
	require.True(t, from.Delivered())
}

// FuzzFileRecords reads records, each after a byte for its length. It also sends the input as a compressed file.
func FuzzFileRecords(f *testing.F) {
	f.Add(fromHex(f, "03016462"+"0704"+hundredZeros+"03010261"+"03026869"+"03010561"+"0105"))
	f.Fuzz(func(t *testing.T, data []byte) {
		const maxFile = 50_000
		require.True(t, bytes.Equal(data, Compress(data).Bytes()))
		r, budget := fileReceiver{maxFile: maxFile}, TickBudget
		for len(data) > 0 && data[0] > 0 && int(data[0]) < len(data) {
			size := 1 + int(data[0])
			if _, err := r.read(data[1:size], &budget); err != nil {
				require.ErrorIs(t, err, ErrBroken)
				return
			}
			if r.file != nil {
				require.LessOrEqual(t, cap(r.file.Data), maxFile)
				require.Less(t, len(r.file.deflated), maxChunk)
			}
			data = data[size:]
		}
	})
}
