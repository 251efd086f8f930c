package netchan_test

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/a2s"
	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/internal/seal"
)

// asPacket wraps a payload in a valid classic packet that follows n others.
func asPacket(w *world, n uint64, payload []byte) []byte {
	c := channel.New(channel.Config{}, 1000)
	for range n {
		c.AppendBare(nil, w.now, nil)
	}
	return c.AppendBare(nil, w.now, payload)
}

func addSeeds(f *testing.F, seeds ...string) {
	for _, payload := range connectionlessVectors(f) {
		f.Add([]byte(strings.ReplaceAll(payload, "1046947320", "$c")))
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
}

// FuzzServer gives a server the input as a datagram, as a connectionless payload,
// inside a sealed ticket and as a peer's messages. "$c" and "$b" stand for the
// challenge in text and binary.
func FuzzServer(f *testing.F) {
	connect := "connect 48 $c \"" + relayProtInfo + "\" \"\\name\\x\\rate\\1\\cl_dlmax\\9\"\n"
	addSeeds(f, connect, connect+"TWH1hello", connect+"TWS1"+strings.Repeat("k", 60), "rcon $c secret status",
		connect+"TWS2\x01\x02piece", "getchallenge sealed1 sealed2\n"+strings.Repeat("\x00", 80), "12345678abc\xa7"+strings.Repeat("t", 16),
		"TSource Engine Query\x00$b", "U$b", "V$b", "getchallenge sealed1\n"+strings.Repeat("\x00", 90),
		"\x07\\name\\xhello", "\x03dropclient\n\x00", "\x01\x03new\x00\x40\x02hi", "\x3c12345678", "\x40\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01")
	key := must(netchan.NewKey(bytes.NewReader(make([]byte, 32))))
	f.Fuzz(func(t *testing.T, input []byte) {
		w := newWorld(t, 1, netchan.ServerConfig{
			Key: key, AllowSealedV1: true, RconPassword: "secret", Queries: a2s.Responder{Info: func() a2s.Info { return a2s.Info{} }},
		})
		bystander, _ := w.join(netchan.ClientConfig{Classic: true})
		p, _ := w.join(netchan.ClientConfig{Classic: true})
		w.inject(p.link, w.server.LocalAddr(), asPacket(w, p.Stats().PacketsSent, input))
		stranger := w.listen("203.0.113.1:0")
		w.inject(stranger, w.server.LocalAddr(), input)
		w.step()
		w.drain(stranger)
		require.LessOrEqual(t, len(w.ask(stranger, string(input))), max(len(input), 100), "a large reply without a challenge")

		challenge := w.challenge(stranger)
		raw := w.ask(stranger, "W")
		require.Equal(t, byte('A'), raw[0])
		require.NotZero(t, binary.LittleEndian.Uint32([]byte(raw[1:])))
		w.ask(stranger, strings.NewReplacer("$c", challenge, "$b", raw[1:]).Replace(string(input)))
		line := strings.TrimSpace(strings.Replace(connect, "$c", challenge, 1))
		ticket := must(seal.Initiate(w.random, key.Public(), []byte(line), input[:min(len(input), 900)])).Message
		w.ask(w.listen("203.0.113.1:0"), line+"\nTWS1"+string(ticket))
		ticket = must(seal.Initiate(w.random, key.Public(), []byte(line+"\nTWS2"), input[:min(len(input), 900)])).Message
		w.ask(w.listen("203.0.113.1:0"), line+"\nTWS2\x00\x01"+string(ticket))
		require.Zero(t, w.server.Drops().Count(netchan.DropRateLimited))
		require.NoError(t, bystander.Err())
		for _, peer := range w.server.Peers() {
			require.LessOrEqual(t, len(peer.Name()), netchan.MaxName)
		}
	})
}

// FuzzClient gives clients in every state the input from their server's address,
// also inside a sealed answer to connect, and reads it as a key.
func FuzzClient(f *testing.F) {
	addSeeds(f, "A00000000 5 3 0 0 sealed1 "+strings.Repeat("09", 32)+"\n\x00", "TWS1"+strings.Repeat("k", 60),
		"\x02bye\x00", "\x08hi\x00\x09quit\x00\x2a\x31f\x00\x27"+strings.Repeat("u", 18)+"\x40\x01x", "\x3c12345678",
		"\xfe\xff\xff\xff\x02\x00\x00\x00\x01"+marker+"9no\x00", strings.Repeat("ab", 32),
		"A00000000 5 3 0 0 sealed2 "+strings.Repeat("09", 32)+"\n\x00", "TWR"+strings.Repeat("r", 20), "\x000000000000000003 no", "\x01"+strings.Repeat("g", 29)+"welcome",
		"\x00no", "\x0112345678welcome", "tickwire-key-v1 "+strings.Repeat("ab", 32))
	key := must(netchan.NewKey(bytes.NewReader(make([]byte, 32))))
	f.Fuzz(func(t *testing.T, input []byte) {
		w := newWorld(t, 1, netchan.ServerConfig{Key: key})
		active, peer := w.join(netchan.ClientConfig{Classic: true})
		w.manual = true
		w.dial(netchan.ClientConfig{Classic: true})
		sealed, answered := w.dial(netchan.ClientConfig{}), w.dial(netchan.ClientConfig{})
		w.run(2 * tick)
		line, ticket, _ := bytes.Cut(answered.tap.first("connect")[len(marker):], []byte("\nTWS2\x00\x01"))
		responder, _, err := seal.Respond(w.random, key.Pair(), []byte(string(line)+"\nTWS2"), ticket)
		require.NoError(t, err)
		verdict, _, err := responder.Finish([]byte(marker+"TWS2"), input[:min(len(input), 1000)])
		require.NoError(t, err)
		w.inject(w.tap, answered.LocalAddr(), verdict)
		w.dial(netchan.ClientConfig{Classic: true})
		w.dial(netchan.ClientConfig{})
		w.inject(w.tap, active.LocalAddr(), asPacket(w, peer.Stats().PacketsSent, input))
		for _, p := range w.players {
			w.inject(w.tap, p.LocalAddr(), append([]byte(marker), input...))
			w.inject(w.tap, p.LocalAddr(), input)
			require.NoError(t, p.Pump(w.now, p.record))
			if p.Err() != nil {
				require.Len(t, p.of(netchan.EventDisconnected), 1)
				require.NotContains(t, p.Err().Error(), "\x1b")
			}
		}
		require.Empty(t, sealed.of(netchan.EventConnected))
		require.NotEmpty(t, answered.events)

		if _, err := netchan.ParseKeyFile(string(input)); err != nil {
			require.ErrorIs(t, err, netchan.ErrInvalid)
		}
		var public netchan.PublicKey
		if public.UnmarshalText(input) == nil {
			require.Equal(t, strings.ToLower(strings.TrimSpace(string(input))), public.String())
		}
	})
}
