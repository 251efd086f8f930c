package netchan_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/socket"
)

// messageBlock returns a reliable block that holds a bzip2 stream on the message stream.
func messageBlock(stream string) []byte {
	fragment := append([]byte("BZ2\x00"), must(hex.DecodeString(stream))...)
	return append([]byte{1, 1, 0, 1, 0, 0, 0, byte(len(fragment)), 0, 0}, fragment...)
}

// compressedCommand returns a block with the console line "say hello".
func compressedCommand() []byte {
	return messageBlock("425a6839314159265359f2d55f57000000d1804800400022448820200031003020036a7402d4323c5dc914e14243cb557d5c")
}

// compressedFile returns a block with a file of 1,000 zero bytes.
func compressedFile() []byte {
	stream := must(hex.DecodeString("425a683931415926535901e8d060000001c001c00000800008200020aa6d4198ba83c5dc914e1424007a341800"))
	fragment := append(binary.LittleEndian.AppendUint32([]byte("zeros\x00bz2\x00"), 1000), stream...)
	return append([]byte{0, 1, 1, 0, 1, 0, 0, 0, byte(len(fragment)), 0}, fragment...)
}

// A compressor is an engine's client, since ours never compresses. It sends a packet on every
// tick, with its next block if the server has acknowledged the last one.
type compressor struct {
	w       *world
	sock    socket.Socket
	channel *channel.Channel // numbers and scrambles the packets
	blocks  [][]byte
	awaited uint32 // the packet with the block in flight
	parity  uint32
}

func (w *world) compressor(addr string, block []byte, count int) *compressor {
	c := &compressor{w: w, sock: w.listen(addr), channel: channel.New(channel.Config{}, 1000)}
	connect := fmt.Sprintf(`connect 48 %s "\prot\2\raw\%s" "\name\x"`, w.challenge(c.sock), strings.Repeat("0", 32))
	require.True(w.t, strings.HasPrefix(w.ask(c.sock, connect), "B "))
	for range count {
		c.blocks = append(c.blocks, block)
	}
	return c
}

func (c *compressor) tick() {
	for _, datagram := range c.w.drain(c.sock) {
		ack := binary.LittleEndian.Uint32([]byte(datagram[4:]))
		if c.awaited == 0 {
			continue
		}
		acknowledged := ack&^(1<<31) >= c.awaited
		require.Equal(c.w.t, acknowledged, ack>>31 == c.parity, "the parity must change with the acknowledgement")
		if acknowledged {
			c.awaited = 0
		}
	}
	var block []byte
	if c.awaited == 0 && len(c.blocks) > 0 {
		block, c.blocks = c.blocks[0], c.blocks[1:]
	}
	c.send(block)
}

// send sends a block, if there is one, and an unreliable message.
func (c *compressor) send(block []byte) {
	packet := c.channel.AppendBare(nil, c.w.now, append(block[:len(block):len(block)], byte(opState), 0))
	if block != nil {
		c.awaited, c.parity = binary.LittleEndian.Uint32(packet), c.parity^1
		packet[3] |= 0xc0 // reliable, with descriptors
	}
	c.w.inject(c.sock, c.w.server.LocalAddr(), packet)
}

func (w *world) runCompressors(d time.Duration, clients ...*compressor) {
	for range d / tick {
		for _, c := range clients {
			c.tick()
		}
		w.step()
	}
}

func TestCompressedTransfersAreSlowedAndAllArrive(t *testing.T) {
	for name, c := range map[string]struct {
		addr             func(i int) string
		clients, each    int
		burst, perSecond int
	}{
		"one exempt client": {func(int) string { return "127.0.0.1:0" }, 1, 40, 16, 4},
		"one address":       {func(int) string { return "198.51.100.1:0" }, 24, 2, 16, 4},
		"many addresses":    {func(i int) string { return fmt.Sprintf("198.51.100.%d:0", i+1) }, 32, 5, 64, 16},
	} {
		for kind, block := range map[netchan.EventKind][]byte{netchan.EventCommand: compressedCommand(), netchan.EventFile: compressedFile()} {
			t.Run(name+"/"+kind.String(), func(t *testing.T) {
				w := newWorld(t, 1, netchan.ServerConfig{})
				var clients []*compressor
				for i := range c.clients {
					clients = append(clients, w.compressor(c.addr(i), block, c.each))
				}
				w.runCompressors(2*time.Second, clients...)
				require.InDelta(t, c.burst+2*c.perSecond, len(w.of(kind)), 1)
				require.Len(t, w.of(netchan.EventMessage), c.clients*int(2*time.Second/tick), "unreliable messages do not wait")

				w.runCompressors(7*time.Second, clients...)
				require.Empty(t, w.of(netchan.EventDisconnected))
				require.Len(t, w.of(kind), c.clients*c.each)
				want := map[netchan.EventKind]string{netchan.EventCommand: "say hello", netchan.EventFile: string(make([]byte, 1000))}
				for _, text := range w.texts(kind) {
					require.Equal(t, want[kind], text)
				}
			})
		}
	}
}

func TestBusyCompressorsDoNotStarveAnother(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	var clients []*compressor
	for i := range 16 {
		clients = append(clients, w.compressor(fmt.Sprintf("198.51.100.%d:0", i+1), compressedCommand(), 1000))
	}
	w.runCompressors(time.Second, clients...)
	clients = append(clients, w.compressor("203.0.113.1:0", compressedFile(), 1))
	w.runCompressors(1200*time.Millisecond, clients...)
	require.Len(t, w.of(netchan.EventFile), 1)
}

func TestOneCompressedTransferWaitsForEachClient(t *testing.T) {
	const burst = 16
	w := newWorld(t, 1, netchan.ServerConfig{})
	c := w.compressor("198.51.100.1:0", nil, 0)
	for range burst + 10 {
		c.send(compressedCommand())
	}
	w.run(5 * time.Second)
	require.Len(t, w.of(netchan.EventCommand), burst+1)
	require.EqualValues(t, 9, w.server.Drops().Count(netchan.DropRateLimited))
}

func TestAWaitingTransferEndsWithItsClient(t *testing.T) {
	const burst = 16
	for _, corrupt := range []bool{false, true} {
		w := newWorld(t, 1, netchan.ServerConfig{})
		c := w.compressor("198.51.100.1:0", nil, 0)
		for range burst {
			c.send(compressedCommand())
		}
		last, cause := compressedCommand(), netchan.ErrClosed
		if corrupt {
			last, cause = messageBlock("0102030405"), netchan.ErrProtocol
		}
		c.send(last)
		w.step()
		require.Len(t, w.server.Peers(), 1)
		if !corrupt {
			w.server.Peers()[0].Disconnect("")
		}
		w.run(time.Second)
		require.Len(t, w.of(netchan.EventCommand), burst)
		require.Len(t, w.of(netchan.EventDisconnected), 1)
		require.ErrorIs(t, w.of(netchan.EventDisconnected)[0].Err, cause)
	}
}
