package lobby

import (
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

func anyMessage(op netchan.Opcode) message {
	for _, kinds := range []func(netchan.Opcode) message{toLobby, fromLobby, onLAN, betweenNodes} {
		if m := kinds(op); m != nil {
			return m
		}
	}
	if op == opWelcome {
		return new(welcome)
	}
	return nil
}

// samples has one message of each kind, in order.
func samples() []message {
	game, v4, v6 := numbered(1), addr("198.51.100.1:27015"), addr("[2001:db8::1]:5")
	token, secret := nat.Token{1}, [proofSize]byte{2}
	question := vouch{reach{token, 300}, ticket{3}}
	answer := verdict{question, 4, ticket{5}}
	player := seat{game.Key, ticket{3}}
	offered := advert{"arena", 300, true, []vacancy{{1 << 63, 2}, {0, MaxParty}}}
	tags, seats := tagList{{"map", "ü"}, {"mode", ""}}, booking{game.Key, "room", []string{"a-_9", "b"}}
	order, booked := reserve{requestID{6}, tags, 2, true}, reserved{requestID{6}, true, true, false, seats}
	return []message{
		&welcome{5000, v4}, &announce{game, secret}, &withdraw{},
		&list{7, Filter{"a", "b", "c", "ü", 1 << 63, game.Key, true}, game.place()},
		&attend{player, v6}, &connect{token, game.Key, v4}, &question.reach, &answer,
		&challenge{secret}, &listed{v4}, &page{7, 2, []listing{game, largestListing()}, game.place(), true, true},
		&directions{v4, nat.Credentials{Server: v6, Username: "1:u", Password: "p"}},
		&refusal{token, refusedFull}, &punch{token, v4, v6, 9}, &question,
		&ask{"ana"}, &offer{game}, &prove{v4, secret}, &proof{secret},
		&record{game, "node", 1 << 60, 45000, true}, &summons{player, punch{token, v4, v6, 9}},
		&inquiry{game.Key, question}, &ruling{game.Key, answer},
		&advertise{offered, hostProof{8}},
		&findSeats{requestID{6}, "arena", Filter{User: "eu"}, tags, 2, []netchan.PublicKey{game.Key}},
		&booked, &seatsFound{requestID{6}, statusSeated, seats}, &order,
		&advertisement{offered, game.Key, 1 << 60}, &forwardedReserve{game.Key, order}, &forwardedReserved{booked},
	}
}

func TestMessagesRoundTripAndMayGrow(t *testing.T) {
	require.Len(t, samples(), int(opForwardedReserved-opWelcome+1))
	for i, m := range samples() {
		require.Equal(t, opWelcome+netchan.Opcode(i), m.opcode())
		data := encode(nil, m)
		require.Equal(t, m, parse(m.opcode(), data, anyMessage))
		for n := range data {
			require.Nil(t, parse(m.opcode(), data[:n], anyMessage), "%T cut to %d", m, n)
		}
		require.Equal(t, m, parse(m.opcode(), append(data, 7), anyMessage), "a later release's field")
	}
}

// A change here needs a new protocolVersion, since records are stored.
func TestRecordLayout(t *testing.T) {
	game := Game{"n", "u", "m", 1, 300, true, 5, netchan.PublicKey{0xaa}, addr("198.51.100.1:258")}
	data := frame(clusterHeader, &record{listing{game, 7}, "x", 8, 9, false})
	want := "74776e6f6465 01 53 016e 0175 016d 01 ac02 01 05 aa" + strings.Repeat("00", 31) + "06c63364010201 07 0178 08 09 00"
	require.Equal(t, strings.ReplaceAll(want, " ", ""), hex.EncodeToString(data))
	require.NotNil(t, unframe(clusterHeader, data, betweenNodes))
	data[len(clusterHeader)]++
	require.Nil(t, unframe(clusterHeader, data, betweenNodes))
}

func TestTextFromTheWireCannotDriveATerminal(t *testing.T) {
	for _, text := range []string{"a\x1b[2J", "a\nb", "\xff", "\u202egnp.exe", "\u009b"} {
		require.False(t, decode(encode(nil, &ask{text}), new(ask)), "%q", text)
	}
}

func addSamples(f *testing.F) {
	for _, m := range samples() {
		f.Add(byte(m.opcode()), encode(nil, m))
	}
}

func FuzzMessages(f *testing.F) {
	addSamples(f)
	f.Fuzz(func(t *testing.T, op byte, data []byte) {
		if m := parse(netchan.Opcode(op), data, anyMessage); m != nil {
			again := encode(nil, m)
			require.LessOrEqual(t, len(again), len(data))
			require.Equal(t, m, parse(m.opcode(), again, anyMessage))
		}
	})
}

// FuzzRequests has a connected client that holds no key say anything.
func FuzzRequests(f *testing.F) {
	addSamples(f)
	var network socket.Network
	server := newLobby(f, &network, ServerConfig{Relay: addr("198.51.100.1:3478"), RelaySecret: "secret"})
	c := newCaller(f, &network, server, "198.51.100.2:5000")
	fill(server, c.now.AddDate(10, 0, 0), 50)
	peer := server.net.Peers()[0]
	peer.MarkJoined()
	f.Fuzz(func(t *testing.T, op byte, data []byte) {
		c.t, c.now = t, c.now.Add(time.Second/requestRate)
		server.unseat(server.clients[peer])
		server.clients[peer] = &client{peer: peer, limit: server.clients[peer].limit}
		server.serve(server.clients[peer], parse(netchan.Opcode(op), data, toLobby))
		require.LessOrEqual(t, len(c.tick()), maxPages)
		require.NotEmpty(t, c.call(&list{}), "the lobby still answers")
		c.now = c.now.Add(time.Second / requestRate)
		require.Equal(t, 50, server.Stats().Games)
		require.Equal(t, numbered(1), server.games.find(numbered(1).Key).listing)
	})
}
