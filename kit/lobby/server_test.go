package lobby

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

func TestOnlyTheOwnerChangesAnEntry(t *testing.T) {
	var network socket.Network
	server := newLobby(t, &network, ServerConfig{})
	key, purpose := newKey(t), ownerPurpose(server.Key().Public())
	game := Game{Name: "mine", Key: key.Public(), Addr: addr("203.0.113.99:1")}
	owner := newCaller(t, &network, server, "198.51.100.1:27015")
	require.Equal(t, []message{&listed{addr("198.51.100.1:27015")}}, owner.announce(game, key, purpose))
	game.Addr = addr("198.51.100.1:27015")

	theirs := Game{Name: "theirs", Key: key.Public()}
	other := newCaller(t, &network, server, "198.51.100.2:27015")
	require.Empty(t, other.announce(theirs, newKey(t), purpose))
	require.Empty(t, other.call(&withdraw{}))

	player := newCaller(t, &network, server, "198.51.100.3:27015")
	require.Empty(t, player.call(&attend{seat: seat{game: game.Key}}), "the host's seat has no ticket")
	require.Len(t, player.call(&attend{seat: seat{game.Key, ticket{1}}}), 1)
	require.Empty(t, player.call(&withdraw{}))
	require.Empty(t, player.call(&verdict{vouch{asker: ticket{1}}, 1, ticket{1}}))

	secondKey := newKey(t)
	second := newCaller(t, &network, server, "198.51.100.4:27015")
	require.Len(t, second.announce(Game{Name: "second", Key: secondKey.Public()}, secondKey, purpose), 1)
	second.now = second.now.Add(time.Second)
	require.Empty(t, second.call(&announce{listing: listing{Game: theirs}}))

	require.Equal(t, game, server.games.find(game.Key).Game)
	require.Equal(t, ServerStats{Games: 2, Clients: 4, Dropped: 6}, server.Stats())
}

func TestLobbyAimsPunchesOnlyAtTheSenderOrItsRelay(t *testing.T) {
	var network socket.Network
	relay := addr("198.51.100.11:3478")
	server := newLobby(t, &network, ServerConfig{Relay: relay, RelaySecret: "secret"})
	key := newKey(t)
	host := newCaller(t, &network, server, "198.51.100.1:27015")
	host.announce(Game{Key: key.Public()}, key, ownerPurpose(server.Key().Public()))
	joiner := newCaller(t, &network, server, "198.51.100.2:5000")

	credentials := nat.NewCredentials(relay, "secret", "c6336402", joiner.now.Add(credentialLife))
	require.Equal(t, []message{&directions{addr("198.51.100.1:27015"), credentials}},
		joiner.call(&connect{token: nat.Token{1}, game: key.Public()}))
	require.Equal(t, []message{&punch{token: nat.Token{1}, public: addr("198.51.100.2:5000")}}, host.tick())

	require.Empty(t, joiner.call(&connect{token: nat.Token{2}, game: key.Public()}), "one direct punch for a connection")
	require.Equal(t, []message{&refusal{nat.Token{3}, refusedRelay}},
		joiner.call(&connect{nat.Token{3}, key.Public(), addr("203.0.113.9:53")}))
	require.Empty(t, host.tick())

	joiner.call(&connect{nat.Token{3}, key.Public(), addr("198.51.100.11:50000")})
	require.Equal(t, []message{&punch{token: nat.Token{3}, public: addr("198.51.100.11:50000")}}, host.tick())
}

func TestRequestsAreRateLimited(t *testing.T) {
	var network socket.Network
	c := newCaller(t, &network, newLobby(t, &network, ServerConfig{}), "198.51.100.2:5000")
	answered := func() (n int) {
		for range 2 * requestBurst {
			n += len(c.call(&list{}))
		}
		return n
	}
	require.Equal(t, requestBurst, answered())
	c.now = c.now.Add(time.Second)
	require.Equal(t, requestRate, answered())
}

func TestAnnouncementsAreSpaced(t *testing.T) {
	var network socket.Network
	server, key := newLobby(t, &network, ServerConfig{}), newKey(t)
	host, game := newCaller(t, &network, server, "198.51.100.1:27015"), Game{Key: key.Public()}
	host.announce(game, key, ownerPurpose(server.Key().Public()))
	require.Empty(t, host.call(&announce{listing: listing{Game: game}}))
	host.now = host.now.Add(announceInterval)
	require.Len(t, host.call(&announce{listing: listing{Game: game}}), 1)
}

func TestQuestionsDoNotCrowdOutAHostsHeartbeat(t *testing.T) {
	var network socket.Network
	server, key := newLobby(t, &network, ServerConfig{}), newKey(t)
	host, game := newCaller(t, &network, server, "198.51.100.1:27015"), Game{Key: key.Public()}
	host.announce(game, key, ownerPurpose(server.Key().Public()))
	var members []*caller
	for range hostFactor + 2 {
		members = append(members, newCaller(t, &network, server, "198.51.100.2:0"))
	}
	host.now = host.now.Add(announceInterval)
	for i, member := range members {
		member.now = host.now
		member.call(&attend{seat: seat{game.Key, ticket{1, byte(i)}}})
		for range requestBurst - 1 {
			member.call(&reach{target: 1})
			for _, question := range host.tick() {
				host.call(&verdict{vouch: *question.(*vouch), askerSession: 2})
			}
		}
	}
	require.Equal(t, []message{&listed{addr("198.51.100.1:27015")}}, host.call(&announce{listing: listing{Game: game}}))
}

func TestStrangersDoNotUseUpAHostsQuestions(t *testing.T) {
	var network socket.Network
	server, key := newLobby(t, &network, ServerConfig{}), newKey(t)
	host, game := newCaller(t, &network, server, "198.51.100.1:27015"), Game{Key: key.Public()}
	host.announce(game, key, ownerPurpose(server.Key().Public()))
	asked := 0
	for i := range hostFactor {
		stranger := newCaller(t, &network, server, "198.51.100.2:0")
		stranger.call(&attend{seat: seat{game.Key, ticket{1, byte(i)}}})
		for range requestBurst - 1 {
			stranger.call(&reach{target: 1})
			for _, question := range host.tick() {
				asked++
				host.call(&verdict{vouch: *question.(*vouch)})
			}
		}
	}
	require.EqualValues(t, strangerCredit/strangerCost, asked)

	member := newCaller(t, &network, server, "198.51.100.3:0")
	member.call(&attend{seat: seat{game.Key, ticket{2}}})
	for range 2 * asked {
		member.call(&reach{target: 1})
		questions := host.tick()
		require.Len(t, questions, 1, "asking for someone who has left costs a member nothing")
		host.call(&verdict{vouch: *questions[0].(*vouch), askerSession: 2})
	}
	require.NoError(t, server.Tick(host.now.Add(maxStrangerPenalty)))
	require.Empty(t, server.strangers)
}

func TestClaimingNoKeyCostsNoKeyExchange(t *testing.T) {
	var network socket.Network
	server, c, claim := newLobby(t, &network, ServerConfig{}), new(client), new(announce)
	require.Zero(t, testing.AllocsPerRun(10, func() { server.announce(c, claim) }))
}

func TestNewServerRefusesBadInput(t *testing.T) {
	for _, cfg := range []ServerConfig{
		{Heartbeat: time.Millisecond}, {Heartbeat: time.Minute}, {MaxGames: -1},
		{Relay: addr("127.0.0.1:3478")}, {Relay: addr("0.0.0.0:3478"), RelaySecret: "secret"},
	} {
		_, err := NewServer(cfg)
		require.ErrorIs(t, err, ErrInvalid, "%+v", cfg)
	}
}

// tapped keeps what is sent through it.
type tapped struct {
	socket.Socket
	sent [][]byte
}

func (s *tapped) Send(now time.Time, packets []socket.Packet) error {
	for _, packet := range packets {
		s.sent = append(s.sent, append([]byte(nil), packet.Data...))
	}
	return s.Socket.Send(now, packets)
}

// maxSmallAnswer is what the transport may say to a short datagram: a challenge, or why it refuses.
const maxSmallAnswer = 128

// FuzzUnchallenged sends a lobby that has a long list any datagram, from an address that never answers.
func FuzzUnchallenged(f *testing.F) {
	var network socket.Network
	server := newLobby(f, &network, ServerConfig{})
	now := time.Unix(1_800_000_000, 0)
	fill(server, now, 500)

	// The seeds are a real client's datagrams, of which the last asks for that list.
	sock, err := network.Listen(addr("198.51.100.2:5000"))
	require.NoError(f, err)
	tap := &tapped{Socket: sock}
	c := &caller{t: f, server: server, now: now, visit: &visit{sock: tap}}
	c.visit.link = newUplink(tap, []netip.AddrPort{server.Addr()}, netchan.PublicKey{})
	for range 3 {
		c.tick()
	}
	require.Len(f, c.call(&list{}), maxPages)
	c.visit.link.send(now, &list{})
	_, _, err = server.config.Socket.Receive(now) // the lobby has yet to see that one
	require.NoError(f, err)
	for _, datagram := range tap.sent {
		f.Add(datagram)
	}
	for _, text := range []string{"getchallenge", "getchallenge steam", "ping", "challenge rcon", "rcon 1 x y", "connect", "TSource Engine Query\x00"} {
		f.Add([]byte("\xff\xff\xff\xff" + text))
	}

	stranger, err := network.Listen(addr("127.0.0.2:5000")) // loopback is free of rate limits
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, datagram []byte) {
		require.NoError(t, stranger.Send(now, []socket.Packet{{Addr: server.Addr(), Data: datagram}}))
		require.NoError(t, server.Tick(now))
		answers, _, err := stranger.Receive(now)
		require.NoError(t, err)
		size := 0
		for _, answer := range answers {
			size += len(answer.Data)
		}
		require.LessOrEqual(t, size, max(len(datagram), maxSmallAnswer))
		require.Equal(t, 500, server.Stats().Games)
	})
}

func TestLANAnswersAreNoLargerThanTheirQuestions(t *testing.T) {
	require.LessOrEqual(t, len(frame(lanHeader, &offer{largestListing()})), len(frame(lanHeader, &ask{})))
	require.LessOrEqual(t, len(frame(lanHeader, &proof{})), len(frame(lanHeader, &prove{})))
}

func largestListing() listing {
	long := strings.Repeat("x", MaxText)
	return listing{Game{
		Name: long, User: long, Map: long, Players: 1<<31 - 1, MaxPlayers: 1<<31 - 1, Schema: 1<<64 - 1,
		Addr: addr("[2001:db8::1]:65535"),
	}, 65535}
}

func TestPagesFitIPv6sMinimumMTU(t *testing.T) {
	var network socket.Network
	server := newLobby(t, &network, ServerConfig{})
	c := newCaller(t, &network, server, "[2001:db8::2]:0")
	for i := range 200 {
		game := Game{Name: strings.Repeat("n", 1+i%MaxText), Key: netchan.PublicKey{1, byte(i)}}
		game.Addr = netip.AddrPortFrom(netip.MustParseAddr("2001:db8::1"), uint16(1+i))
		require.True(t, server.publish(listing{Game: game}, false))
	}
	c.visit.link.send(c.now, &list{})
	// The answers to these share datagrams with the last page.
	for range 90 {
		c.visit.link.send(c.now, &attend{seat: seat{ticket: ticket{1}}})
	}
	require.NoError(t, server.Tick(c.now))
	packets, _, err := c.visit.sock.Receive(c.now)
	require.NoError(t, err)
	require.Greater(t, len(packets), 10)
	for _, packet := range packets {
		require.LessOrEqual(t, len(packet.Data), 1280-40-8)
	}
}
