package netchan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/a2s"
	"github.com/tickwire/tickwire/netchan/internal/oob"
)

const (
	serverIPv6 = "[2001:db8::1]:27015"
	clientIPv6 = "[2001:db8::2]:0"
	// relayedIPv6 is what 1,280 bytes leave after the headers of IPv6, UDP and a TURN channel.
	relayedIPv6 = 1280 - 40 - 8 - 4
)

func (s *tap) longest() int {
	return len(slices.MaxFunc(s.sent, func(a, b []byte) int { return len(a) - len(b) }))
}

// fillPackets has both ends send every mix of reliable messages, files and unreliable messages that comes near the limit.
func fillPackets(t *testing.T, w *world, p *player, peer *netchan.Peer) {
	const rounds = 60
	for i := range rounds {
		for _, conn := range []*netchan.Conn{&p.Conn, &peer.Conn} {
			require.NoError(t, conn.Send(opData, make([]byte, 1150+i)))
			require.NoError(t, conn.SendFile("a", nil))
			require.NoError(t, conn.SendUnreliable(opState, make([]byte, min(1170+i, 1197))))
			for range 700 {
				require.NoError(t, conn.SendUnreliable(opState, nil))
			}
		}
		w.run(10 * tick)
	}
	for _, end := range []*journal{&w.journal, &p.journal} {
		require.Len(t, end.of(netchan.EventMessage), rounds*702)
		require.Len(t, end.of(netchan.EventFile), rounds)
	}
}

func TestPacketsFitIPv6sMinimumMTU(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorldAt(t, serverIPv6, 1, netchan.ServerConfig{})
		p := w.dialFrom(clientIPv6, netchan.ClientConfig{Classic: classic, Hello: make([]byte, longestHello(classic))})
		peer := w.await(p)
		fillPackets(t, w, p, peer)
		require.NoError(t, peer.SendUnreliable(opState, make([]byte, netchan.MaxUnreliable)))
		w.run(10 * tick)
		peer.Disconnect(strings.Repeat("x", 2000))
		require.Equal(t, relayedIPv6, w.tap.longest())
		require.Equal(t, relayedIPv6, p.tap.longest())
	})
}

func TestTheLargestUnreliableMessageFitsADirectIPv6Path(t *testing.T) {
	w := newWorldAt(t, serverIPv6, 1, netchan.ServerConfig{})
	p := w.dialFrom(clientIPv6, netchan.ClientConfig{})
	w.await(p)
	require.NoError(t, p.Send(opData, nil))
	for _, size := range []int{netchan.MaxUnreliable, 0, netchan.MaxUnreliable} {
		require.NoError(t, p.SendUnreliable(opState, make([]byte, size)))
	}
	w.run(time.Second)
	require.Len(t, w.of(netchan.EventMessage), 4)
	require.LessOrEqual(t, p.tap.longest(), 1280-40-8)
}

func TestPacketsOverIPv4KeepTheirSize(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{})
		p, peer := w.join(netchan.ClientConfig{Classic: classic})
		fillPackets(t, w, p, peer)
		require.Equal(t, 1224+peer.Overhead(), w.tap.longest())
		require.Equal(t, 1224+p.Overhead(), p.tap.longest())
	})
}

func TestQueriesAndRconFitThePath(t *testing.T) {
	rules := make([]a2s.Rule, 1000)
	for i := range rules {
		rules[i] = a2s.Rule{Name: fmt.Sprint("rule", i), Value: strings.Repeat("x", 30)}
	}
	players := slices.Repeat([]a2s.Player{{Name: strings.Repeat("x", 100)}}, a2s.MaxPlayers)
	for from, longest := range map[string]int{clientIPv6: relayedIPv6, "198.51.100.1:0": 1400} {
		w := newWorld(t, 1, netchan.ServerConfig{Queries: a2s.Responder{
			Info:    func() a2s.Info { return a2s.Info{} },
			Rules:   func() []a2s.Rule { return rules },
			Players: func() []a2s.Player { return players },
		}})
		sock := w.listen(from)
		challenge := w.ask(sock, "W")[1:]
		for request, reply := range map[string]string{"U": "D", "V": "E"} {
			w.inject(sock, w.server.LocalAddr(), []byte(marker+request+challenge))
			w.step()
			var joiner oob.Joiner
			var whole []byte
			for _, part := range w.drain(sock) {
				whole = must(joiner.Add([]byte(part)))
			}
			require.True(t, strings.HasPrefix(string(whole), marker+reply))
			require.InDelta(t, 15*(longest-9), len(whole), 120, "the reply fills 15 parts")
		}

		output := strings.Repeat("0123456789", 500)
		w.server.ReplyRcon(sock.LocalAddr(), output)
		framing := strings.NewReplacer(marker+"l", "", "\x00", "")
		require.Equal(t, output, framing.Replace(strings.Join(w.drain(sock), "")))
		require.Equal(t, longest, w.tap.longest())
	}
}
