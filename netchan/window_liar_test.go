package netchan_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

// A liar has a client's keys, and writes its packets by the layout in docs/transport-protocol.md.
// It sees the server's packets the moment that they are sent, so it can acknowledge what has not reached it.
type liar struct {
	*player
	w        *world
	peer     *netchan.Peer
	sequence uint32

	newestPacket uint32
	nextSegment  uint16 // of the file stream
}

func nonce(sequence uint32) []byte { return binary.BigEndian.AppendUint32(make([]byte, 8), sequence) }

func (l *liar) eavesdrop() {
	for _, packet := range l.w.tap.sent {
		word := binary.LittleEndian.Uint32(packet)
		body, err := l.Channel().Keys.Receive.Open(nil, nonce(word<<2>>2), packet[8:], packet[:8])
		if err != nil {
			continue // it is another client's
		}
		l.newestPacket = word << 2 >> 2
		body = body[word>>30&1*2:]
		for more := word>>31 == 1; more; {
			if number := binary.LittleEndian.Uint16(body[1:]); body[0]&7 == 2 && number >= l.nextSegment {
				l.nextSegment = number + 1
			}
			size, n := binary.Uvarint(body[3:])
			more, body = body[0]>>7 == 1, body[3+n+int(size):]
		}
	}
	l.w.tap.sent = nil
}

func (l *liar) say(ack uint32, missed uint16, frames []byte) {
	l.sequence++
	word := l.sequence | 1<<30
	if len(frames) > 0 {
		word |= 1 << 31
	}
	keys := l.Channel().Keys
	header := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, word), ack), keys.ID)
	body := append(binary.LittleEndian.AppendUint16(nil, missed), frames...)
	l.w.inject(l.link, l.w.server.LocalAddr(), keys.Send.Seal(bytes.Clone(header), nonce(l.sequence), body, header))
}

func fileAck(next uint16, bitmap ...byte) []byte {
	return append(append(binary.LittleEndian.AppendUint16([]byte{2 | 4}, next), byte(len(bitmap))), bitmap...)
}

// besideALiar has a liar and an honest client download at once. It returns how long the honest one took.
func besideALiar(t *testing.T, lie func(*liar)) (time.Duration, *liar) {
	const rate, fileSize = 200_000, 2_000_000
	w := newWorld(t, 1, netchan.ServerConfig{})
	honest, honestPeer := w.join(netchan.ClientConfig{Rate: rate})
	require.NoError(t, honest.link.Set(link.Conditions{Lag: 80 * time.Millisecond, Loss: 2}))
	l := &liar{w: w, sequence: 1000}
	l.player, l.peer = w.join(netchan.ClientConfig{Rate: rate})
	w.players, w.tap.sent = w.players[:1], nil
	require.NoError(t, honestPeer.SendFile("map", make([]byte, fileSize)))
	require.NoError(t, l.peer.SendFile("map", make([]byte, 2*fileSize)))

	start, before := w.now, l.peer.Stats()
	for len(honest.of(netchan.EventFile)) == 0 {
		require.Less(t, w.now.Sub(start), time.Minute)
		w.step()
		w.drain(l.link)
		l.eavesdrop()
		lie(l)
	}
	took, after := w.now.Sub(start), l.peer.Stats()
	sent := after.BytesSent - before.BytesSent + netchan.UDPOverhead*(after.PacketsSent-before.PacketsSent)
	require.LessOrEqual(t, float64(sent), rate*took.Seconds()+2000, "the liar is held to its rate")
	require.Less(t, weigh(&l.peer.Conn), 2*fileSize+3<<20, "and to its window")
	return took, l
}

func TestALiarHurtsOnlyItself(t *testing.T) {
	usual, _ := besideALiar(t, func(*liar) {})
	random := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		lie  func(*liar)
		want error
	}{
		"optimistic": {lie: func(l *liar) { l.say(l.newestPacket, 0, fileAck(l.nextSegment)) }},
		"withheld":   {lie: func(l *liar) { l.say(l.newestPacket, 0, nil) }},
		"holds all but the first": {lie: func(l *liar) {
			bitmap := bytes.Repeat([]byte{0xff}, min(int(l.nextSegment)/8, 127))
			if len(bitmap) > 0 {
				bitmap[0] = 0xfe
			}
			l.say(l.newestPacket, 0, fileAck(0, bitmap...))
		}},
		"inconsistent": {lie: func(l *liar) {
			next := uint16(random.IntN(int(l.nextSegment) + 1))
			bitmap := make([]byte, min((l.nextSegment-next)/8, 100))
			for i := range bitmap {
				bitmap[i] = byte(random.Uint32())
			}
			l.say(random.Uint32N(l.newestPacket+1), uint16(random.Uint32()), fileAck(next, bitmap...))
		}},
		"of a packet never sent":  {lie: func(l *liar) { l.say(l.newestPacket+5, 0, nil) }},
		"of a segment never sent": {lie: func(l *liar) { l.say(l.newestPacket, 0, fileAck(l.nextSegment+1)) }, want: netchan.ErrProtocol},
		"of a hole never sent":    {lie: func(l *liar) { l.say(l.newestPacket, 0, fileAck(l.nextSegment, 2)) }, want: netchan.ErrProtocol},
	} {
		t.Run(name, func(t *testing.T) {
			took, l := besideALiar(t, c.lie)
			require.Equal(t, usual, took)
			require.ErrorIs(t, l.peer.Err(), c.want)
		})
	}
}

func TestASenderCannotFillMoreThanTheWindow(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	l := &liar{w: w, sequence: 1000}
	l.player, l.peer = w.join(netchan.ClientConfig{})
	w.players = nil
	segment := func(stream byte, number uint16) {
		frame := binary.AppendUvarint(binary.LittleEndian.AppendUint16([]byte{stream}, number), 1195)
		l.say(0, 0, append(frame, make([]byte, 1195)...))
		w.step()
	}
	for stream, window := range []uint16{32, 256, 256} {
		for number := range window - 1 {
			segment(byte(stream), number+1)
		}
	}
	require.NoError(t, l.peer.Err())
	require.InDelta(t, 700<<10, weigh(&l.peer.Conn), 60<<10)
	segment(1, 256)
	require.ErrorIs(t, l.peer.Err(), netchan.ErrProtocol)
}
