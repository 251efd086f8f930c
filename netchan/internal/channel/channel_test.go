package channel

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The bzip2 streams of 100 and of 1,000,000 zero bytes.
const (
	smallBzip2 = "425a68393141592653595363119900000041004000400020002100828317724538509053631199"
	bombBzip2  = "425a683931415926535979d39e480007a8c040c00000020008200030cc09aa69952436a9490f17724538509079d39e48"
)

func pair() (client, server *Channel) {
	config := Config{FragmentSize: MaxFragment, MaxJump: 1000, MaxFile: 1 << 20}
	client = New(config, 30000)
	config.Server = true
	return client, New(config, 30000)
}

// packet builds a classic packet from its two header words and its plain body.
func packet(first, second uint32, body []byte) []byte {
	p := append(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, first), second), body...)
	scramble(p[HeaderSize:], byte(first))
	return p
}

func fragmentBody(stream, count, index int, data []byte) []byte {
	var fragments [streams]descriptor
	fragments[stream] = descriptor{count: count, index: index, length: len(data)}
	return append(appendDescriptors(nil, fragments), data...)
}

func compressed(t *testing.T, stream string) []byte {
	data, err := hex.AppendDecode([]byte(bzip2Marker), []byte(stream))
	require.NoError(t, err)
	return data
}

const bothFlags = reliableFlag | fragmentFlag

func TestRefusedPacketsChangeNothing(t *testing.T) {
	type refusal struct {
		packet []byte
		want   error
	}
	body := fragmentBody(normalStream, 2, 1, []byte("data"))
	cases := map[string]refusal{
		"short":                  {make([]byte, 7), errMalformed},
		"long":                   {packet(1, 0, make([]byte, MaxDatagram)), errMalformed},
		"sequence 0":             {packet(0, 0, nil), ErrStale},
		"jump":                   {packet(1001, 0, nil), ErrJump},
		"ack of nothing":         {packet(1, 1, nil), ErrJump},
		"reserved bit":           {packet(1, fragmentFlag, nil), errMalformed},
		"unreliable fragment":    {packet(1|fragmentFlag, 0, body), errMalformed},
		"index above count":      {packet(1|bothFlags, 0, fragmentBody(normalStream, 1, 2, []byte("x"))), errMalformed},
		"too many fragments":     {packet(1|bothFlags, 0, fragmentBody(normalStream, 513, 1, []byte("x"))), errMalformed},
		"fragment without bytes": {packet(1|bothFlags, 0, fragmentBody(fileStream, 1, 1, nil)), errMalformed},
	}
	for n := range body {
		cases["cut to "+hex.EncodeToString(body[:n])] = refusal{packet(1|bothFlags, 0, body[:n]), errMalformed}
	}
	for name, c := range cases {
		_, server := pair()
		before := *server
		_, err := server.Receive(time.Unix(1, 0), c.packet)
		require.ErrorIs(t, err, c.want, name)
		require.Equal(t, before, *server, name)
	}
}

func TestBrokenStreams(t *testing.T) {
	var oversized [][]byte
	for i := range 65 {
		oversized = append(oversized, fragmentBody(normalStream, 100, i+1, make([]byte, MaxFragment)))
	}
	file := func(text string) [][]byte { return [][]byte{fragmentBody(fileStream, 1, 1, []byte(text))} }
	for want, bodies := range map[string][][]byte{
		"fragment 2 of 2 came after": {fragmentBody(normalStream, 2, 2, []byte("x"))},
		"over 65536 bytes":           oversized,
		"inflates past":              {fragmentBody(normalStream, 1, 1, compressed(t, bombBzip2))},
		"bzip2 data invalid":         {fragmentBody(normalStream, 1, 1, compressed(t, "0102030405"))},
		"bad file header":            file("a\x00zip\x00\x00\x00\x00\x00"),
		"longer than its header":     file("a\x00uncompressed\x00\x01\x00\x00\x00xx"),
		"shorter than its header":    file("a\x00uncompressed\x00\x03\x00\x00\x00xx"),
	} {
		_, server := pair()
		var err error
		for i, body := range bodies {
			require.NoError(t, err, want)
			_, err = server.Receive(time.Unix(1, 0), packet(uint32(i+1)|bothFlags, 0, body))
		}
		require.ErrorIs(t, err, ErrBroken, want)
		require.ErrorContains(t, err, want)
	}
}

// roundTrip sends one packet each way and returns what the receiver got.
func roundTrip(t *testing.T, from, to *Channel) Delivery {
	now := time.Unix(1, 0)
	delivery, err := to.Receive(now, from.AppendPacket(nil, now, nil))
	require.NoError(t, err)
	_, err = from.Receive(now, to.AppendPacket(nil, now, nil))
	require.NoError(t, err)
	return delivery
}

func TestDataThatLooksCompressedIsNotInflated(t *testing.T) {
	client, server := pair()
	message := append([]byte(bzip2Marker), make([]byte, maxBlock)...)
	client.Queue(message)
	roundTrip(t, client, server)
	require.Equal(t, append([]byte{nop}, message...), roundTrip(t, client, server).Transfer)
}

func TestBusyMessagesAndFileTakeTurns(t *testing.T) {
	client, server := pair()
	require.True(t, client.QueueFile("f", make([]byte, 3000)))
	messages := 0
	for range 6 {
		client.Queue(bytes.Repeat([]byte{7}, 1000))
		delivery := roundTrip(t, client, server)
		messages += len(delivery.Payload) / 1000
		if delivery.File != nil {
			require.Equal(t, 3, messages)
			return
		}
	}
	t.Fatal("the file was starved")
}

func TestSequenceNeverWraps(t *testing.T) {
	client, _ := pair()
	client.outSeq = lastSequence - 1
	require.False(t, client.Exhausted())
	client.AppendPacket(nil, time.Time{}, nil)
	require.True(t, client.Exhausted())
	require.Panics(t, func() {
		for range 32 {
			client.AppendBare(nil, time.Time{}, nil)
		}
	})
	require.Less(t, client.outSeq, uint32(sequenceMask))
}

// FuzzReceive feeds a channel three packets with plain bodies, so that the fuzzer gets past the scrambling.
func FuzzReceive(f *testing.F) {
	for _, s := range loadVectors(f).Netchan.Scenarios {
		var seed [3][]byte
		n := 0
		for _, step := range s.Steps {
			if len(step.Datagrams) == 1 && step.Datagrams[0][3]&0x80 != 0 && n < len(seed) {
				seed[n] = bytes.Clone(step.Datagrams[0])
				unscramble(seed[n][HeaderSize:], seed[n][0])
				clear(seed[n][4:HeaderSize])
				n++
			}
		}
		f.Add(seed[0], seed[1], seed[2])
	}
	f.Fuzz(func(t *testing.T, a, b, c []byte) {
		_, server := pair()
		for _, p := range [][]byte{a, b, c} {
			p = bytes.Clone(p)
			if len(p) > HeaderSize {
				scramble(p[HeaderSize:], p[0])
			}
			delivery, _ := server.Receive(time.Unix(1, 0), p)
			require.LessOrEqual(t, len(delivery.Payload), len(p))
			require.LessOrEqual(t, len(delivery.Transfer), maxTransfer)
			if delivery.File != nil {
				require.LessOrEqual(t, len(delivery.File.Data), server.MaxFile)
			}
			progress := server.receiving()
			require.LessOrEqual(t, progress.Done, progress.Total)
		}
	})
}
