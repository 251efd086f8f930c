package channel

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan/internal/stream"
)

const testRoom = 1200

func windowPair(t testing.TB, now time.Time) (client, server *Channel) {
	block, err := aes.NewCipher(make([]byte, 32))
	require.NoError(t, err)
	key, err := cipher.NewGCM(block)
	require.NoError(t, err)
	config := Config{Keys: &Keys{Send: key, Receive: key, ID: 0xa7010203}, MaxFile: 1 << 20}
	client = New(config, 100_000)
	config.Server = true
	server = New(config, 100_000)
	client.LastHeard, server.LastHeard = now, now
	return client, server
}

// sealFor returns a server's packet with any header and body.
func sealFor(client *Channel, first, second uint32, body []byte) []byte {
	header := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, first), second)
	return client.Keys.Receive.Seal(slices.Clone(header), client.nonceFor(first&sequenceMask), body, header)
}

func TestWindowPacketBytes(t *testing.T) {
	now := time.Unix(1, 0)
	client, server := windowPair(t, now)
	client.Window.Tick(now)
	client.AppendBare(nil, now, nil) // it is lost
	client.Window.Streams().Queue(stream.Messages, nil, []byte("up"))
	_, err := server.Receive(now, client.Window.AppendPacket(nil, now, nil, testRoom))
	require.NoError(t, err)
	server.Window.Streams().Queue(stream.Control, nil, []byte("hi"))
	server.Window.Tick(now)
	packet := server.Window.AppendPacket(nil, now, []byte("lossy"), testRoom)

	const report, ack, segment = "0100", "85010000", "00000003026869"
	body, err := hex.DecodeString(report + ack + segment + "6c6f737379")
	require.NoError(t, err)
	require.Equal(t, "010000c0"+"02000000", hex.EncodeToString(packet[:HeaderSize]))
	require.Equal(t, sealFor(client, 1|bothFlags, 2, body), packet)

	for n := range len(report+ack+segment) / 2 {
		_, err := client.Receive(now, sealFor(client, 1|bothFlags, 2, body[:n]))
		require.ErrorIs(t, err, errMalformed, "cut to %d bytes", n)
	}
	require.Zero(t, client.PacketsReceived)
	delivery, err := client.Receive(now, packet)
	require.NoError(t, err)
	require.Equal(t, Delivery{Reliable: []byte("hi"), Payload: []byte("lossy")}, delivery)
	require.True(t, client.Delivered())
}

func TestTheReplayWindowAgreesWithASet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var window replayWindow
	seen, highest := map[uint32]bool{}, uint32(1000)
	for range 50_000 {
		sequence := highest + random.Uint32N([]uint32{305, 305, 305, 700}[random.IntN(4)]) - 300
		if sequence <= highest {
			isNew := !seen[sequence] && highest-sequence < replaySize
			require.Equal(t, isNew, window.isNew(sequence, highest))
			if !isNew {
				continue
			}
		}
		window.add(sequence, highest)
		seen[sequence], highest = true, max(highest, sequence)
	}
}

// steadyTicks returns a tick in which each end sends a packet, and reads the other's.
func steadyTicks(t testing.TB, reliable bool) func() {
	now := time.Unix(1, 0)
	client, server := windowPair(t, now)
	message, buffer := make([]byte, 100), make([]byte, 0, 2*testRoom)
	return func() {
		now = now.Add(time.Second / 30)
		for _, ends := range [...][2]*Channel{{client, server}, {server, client}} {
			from, to := ends[0].Window, ends[1]
			if reliable {
				from.Streams().Queue(stream.Messages, nil, message)
			}
			from.Tick(now)
			if _, err := to.Receive(now, from.AppendPacket(buffer, now, message, testRoom)); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestASteadyTickAllocatesNothing(t *testing.T) {
	for _, reliable := range []bool{false, true} {
		tick := steadyTicks(t, reliable)
		require.Zero(t, testing.AllocsPerRun(1, func() {
			for range 1000 {
				tick()
			}
		}))
	}
}

func BenchmarkWindowTick(b *testing.B) {
	for name, reliable := range map[string]bool{"unreliable": false, "reliable": true} {
		b.Run(name, func(b *testing.B) {
			tick := steadyTicks(b, reliable)
			b.ReportAllocs()
			for b.Loop() {
				tick()
			}
		})
	}
}

// FuzzSealed plays a server that has the keys. Each packet is: u8 flags and a step of the sequence,
// u8 acknowledgement, u8 delay, u8 length, and the body. The client has data to send throughout.
func FuzzSealed(f *testing.F) {
	f.Add([]byte("\xc9\x01\x10\x09\x01\x00\x01\x00\x00\x03\x02hi" + "\x89\x02\x20\x04\x06\x01\x00\x00" + "\x09\x04\xff\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		now := time.Unix(1, 0)
		client, _ := windowPair(t, now)
		client.Window.Streams().QueueFile("f", stream.Plain(make([]byte, 200_000)))
		for len(data) >= 4 && len(data) >= 4+int(data[3]) {
			client.Window.Tick(now)
			for packets := 0; client.Window.Ready(); packets++ {
				require.Less(t, packets, 200, "a tick's sending ends")
				require.LessOrEqual(t, len(client.Window.AppendPacket(nil, now, nil, testRoom)), testRoom+HeaderSize+IDSize+TagSize)
			}
			require.Positive(t, client.Window.UnreliableRate())
			require.LessOrEqual(t, client.Window.PathRate(), client.Rate)

			first := uint32(data[0]>>6)<<30 | (client.inSeq+uint32(data[0]&63)-8)&sequenceMask
			now = now.Add(time.Duration(data[2]) * time.Duration(data[2]) * 100 * time.Microsecond)
			end := 4 + int(data[3])
			_, _ = client.Receive(now, sealFor(client, first, uint32(data[1]), data[4:end]))
			data = data[end:]
		}
	})
}
