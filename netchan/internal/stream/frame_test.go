package stream

import (
	"bytes"
	"encoding/hex"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func fromHex(t testing.TB, text string) []byte {
	data, err := hex.DecodeString(text)
	require.NoError(t, err)
	return data
}

func TestFrameBytes(t *testing.T) {
	long := bytes.Repeat([]byte{7}, maxSegment)
	for want, frames := range map[string][]frame{
		"00" + "0100" + "02" + "6869":                     {{stream: Control, number: 1, data: []byte("hi")}},
		"02" + "ffff" + "ab09" + hex.EncodeToString(long): {{stream: Files, number: 0xffff, data: long}},
		"05" + "3412" + "00":                              {{stream: Messages, ack: true, number: 0x1234, data: []byte{}}},
		"86" + "0500" + "02" + "0681" + "01" + "0900" + "01" + "2a": {
			{stream: Files, ack: true, number: 5, data: []byte{6, 0x81}},
			{stream: Messages, number: 9, data: []byte{42}},
		},
	} {
		w := frameWriter{limit: 1200}
		for _, f := range frames {
			w.add(f)
		}
		require.Equal(t, want, hex.EncodeToString(w.dst))

		rest, after, err := Split(append(slices.Clone(w.dst), "tail"...))
		require.NoError(t, err)
		require.Equal(t, "tail", string(after))
		for _, want := range frames {
			var f frame
			f, rest, _, err = parseFrame(rest)
			require.NoError(t, err)
			require.Equal(t, want, f)
		}
		for n := range w.dst {
			_, _, err := Split(w.dst[:n])
			require.ErrorIs(t, err, errMalformed, "cut to %d bytes", n)
		}
	}
}

func TestMalformedFrames(t *testing.T) {
	for name, body := range map[string][]byte{
		"a fourth stream":  fromHex(t, "0300000100"),
		"a reserved bit":   fromHex(t, "0800000100"),
		"an empty segment": fromHex(t, "00000000"),
		"a huge length":    fromHex(t, "000000ffffffffffffffffff01"),
		"a long segment":   frame{data: make([]byte, maxSegment+1)}.append(nil),
		"a long bitmap":    frame{ack: true, data: make([]byte, maxWindow/8+1)}.append(nil),
		"too many":         append(bytes.Repeat(fromHex(t, "84000000"), maxFrames), fromHex(t, "04000000")...),
	} {
		_, _, err := Split(body)
		require.ErrorIs(t, err, errMalformed, name)
	}
}

// FuzzFrames feeds packets to a set that has data in flight, and goes on sending in between.
func FuzzFrames(f *testing.F) {
	f.Add(fromHex(f, "0100000302686986010001020200000301016102010002027805010000"))
	f.Add(fromHex(f, "0101000100"+"01000001ff"+"0502000101"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := NewSet(true, 1000)
		s.Queue(Messages, nil, make([]byte, 20_000))
		s.QueueFile("f", Plain(make([]byte, 20_000)))
		for packet := uint32(1); ; packet++ {
			s.Tick(Timing{Now: 1, Acked: packet / 2})
			if out, _ := s.AppendFrames(nil, 1200, AllowAll, packet, 0); len(out) > 0 {
				_, rest, err := Split(out)
				require.NoError(t, err)
				require.Empty(t, rest)
				require.LessOrEqual(t, len(out), 1200)
			}
			frames, rest, err := Split(data)
			if err != nil {
				return
			}
			if _, _, err := s.Receive(frames, packet); err != nil {
				require.ErrorIs(t, err, ErrBroken)
				return
			}
			for id := range streamCount {
				require.LessOrEqual(t, len(s.receivers[id].held), s.receivers[id].window)
				require.GreaterOrEqual(t, min(s.senders[id].inFlight, s.senders[id].lost), 0)
			}
			data = rest
		}
	})
}
