package lobby

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

func TestTheLargestMessagesFitOneDatagram(t *testing.T) {
	text := strings.Repeat("x", MaxText)
	offered := advert{text, math.MaxUint16, true, slices.Repeat([]vacancy{{math.MaxUint64, MaxParty}}, maxVacancies)}
	tags := append(make(tagList, maxTags-1), tag{text, text})
	seats := booking{room: text[:maxWord], tokens: slices.Repeat([]string{text[:maxWord]}, MaxParty)}
	hosts := Filter{text, text, text, text, math.MaxUint64, netchan.PublicKey{}, true}
	for _, m := range []message{
		&advertise{advert: offered}, &advertisement{advert: offered, stamp: math.MaxUint64},
		&findSeats{game: text, hosts: hosts, tags: tags, party: MaxParty, failed: make([]netchan.PublicKey, maxAttempts-1)},
		&seatsFound{booking: seats}, &reserved{booking: seats}, &forwardedReserve{reserve: reserve{tags: tags, party: 1}},
	} {
		data := encode(nil, m)
		require.LessOrEqual(t, len(data), netchan.MaxUnreliable, "%T", m)
		require.Equal(t, m, parse(m.opcode(), data, anyMessage))
	}
}

func TestASummaryHidesNoSeatsAndSeldomInventsThem(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		values := 2 + int(seed*seed)
		someTags := func(keys int) map[string]string {
			tags := map[string]string{}
			for key := range keys {
				tags[fmt.Sprint(key)] = fmt.Sprint(random.IntN(values))
			}
			return tags
		}
		rooms := make([]Room, 1+seed*30)
		for i := range rooms {
			rooms[i] = Room{Tags: someTags(2), Free: random.IntN(20)}
		}
		summary, invented := advert{vacancies: summarize(rooms)}, 0
		for range 200 {
			tags, party := someTags(random.IntN(3)), 1+random.IntN(MaxParty)
			exists := slices.ContainsFunc(rooms, func(room Room) bool {
				return room.Free >= party && allows(tags["0"], room.Tags["0"]) && allows(tags["1"], room.Tags["1"])
			})
			promised := summary.mayHaveSeats(bitsOf(tags), party)
			require.True(t, promised || !exists, "seed %d: %v, for %d", seed, tags, party)
			if promised && !exists {
				invented++
			}
		}
		if len(rooms) <= maxVacancies {
			require.Less(t, invented, 10, "seed %d", seed)
		}
	}
}

// firstRelease returns the opcode and the bytes of each of the samples, as the first release wrote them.
func firstRelease(t *testing.T) (messages [][]byte) {
	text, err := os.ReadFile("testdata/first-release.hex")
	require.NoError(t, err)
	for line := range strings.FieldsSeq(string(text)) {
		data, err := hex.DecodeString(line)
		require.NoError(t, err)
		messages = append(messages, data)
	}
	return messages
}

func TestTheFirstReleasesMessagesAreUnchanged(t *testing.T) {
	frozen := firstRelease(t)
	require.Len(t, frozen, int(opRuling-opWelcome+1))
	for i, m := range samples()[:len(frozen)] {
		require.Equal(t, frozen[i], encode([]byte{byte(m.opcode())}, m), "%T", m)
	}
	// That release reads the welcome, and ignores what follows it.
	greeting := &features{*samples()[0].(*welcome), true}
	require.Equal(t, append(frozen[0][1:], 1), encode(nil, greeting))
}

func TestALobbyOfTheFirstReleaseIsNamedAndPassedOver(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		const oldAddr = "198.51.100.9:27010"
		old, err := netchan.NewServer(net.listen(oldAddr), netchan.ServerConfig{})
		require.NoError(t, err)
		greeting := firstRelease(t)[0][1:]
		every(t, func(now time.Time) {
			_ = old.Pump(now, func(event netchan.Event) {
				if event.Kind == netchan.EventRequest {
					_, _ = event.Request.Accept(greeting)
				}
			})
		})
		_, err = net.find(net.home(0), Request{}, oldAddr)
		require.ErrorIs(t, err, ErrVersion)
		require.ErrorContains(t, err, "earlier release")
		_, err = net.offerAt(0, oldAddr).Listed()
		require.ErrorIs(t, err, ErrVersion)

		net.startLobby(lobbyAddr, ServerConfig{})
		net.offerAt(1, oldAddr, lobbyAddr)
		_, err = net.find(net.home(0), Request{}, oldAddr, lobbyAddr)
		require.NoError(t, err)
	})
}

func FuzzInvitations(f *testing.F) {
	route := Route{member: &member{seats: booking{netchan.PublicKey{1}, "room", []string{"a", "b"}}}}
	f.Add(route.Invitations()[0])
	f.Fuzz(func(t *testing.T, text string) {
		seats, err := parseInvitation(text)
		if err != nil {
			require.ErrorIs(t, err, ErrInvalid)
			return
		}
		leader := Route{member: &member{seats: booking{seats.host, seats.room, []string{"own", seats.tokens[0]}}}}
		again, err := parseInvitation(leader.Invitations()[0])
		require.NoError(t, err)
		require.Equal(t, seats, again)
	})
}

// FuzzSearch has a host of rooms and a player say anything while that player's search waits for that host.
func FuzzSearch(f *testing.F) {
	key := netchan.PublicKey{1}
	request := &findSeats{id: requestID{6}, game: "arena", party: 2}
	addSamples(f)
	for _, tokens := range [][]string{nil, {"a"}, {"a", "b"}} {
		f.Add(byte(opReserved), encode(nil, &reserved{id: request.id.forHost(key), create: true, booking: booking{room: "room", tokens: tokens}}))
	}
	var network socket.Network
	server := newLobby(f, &network, ServerConfig{})
	hostEnd, playerEnd := newCaller(f, &network, server, "198.51.100.2:5000"), newCaller(f, &network, server, "203.0.113.2:5000")
	hostEnd.call(&withdraw{})
	playerEnd.call(&withdraw{})
	host, player := server.clients[server.net.Peers()[0]], server.clients[server.net.Peers()[1]]
	host.vouches = host.limit
	f.Fuzz(func(t *testing.T, op byte, data []byte) {
		server.now = server.now.Add(quotaPeriod)
		server.scanned, server.toFlush = 0, nil
		server.take(host, seat{game: key})
		server.publish(listing{Game: Game{Key: key}}, false)
		require.True(t, server.advertise(host, &advertise{advert: advert{game: "arena", canCreate: true}}))
		server.dropQuestion(player)
		player.search = nil
		require.True(t, server.findSeats(player, request))
		require.Len(t, server.questions, 1)

		for _, sender := range []*client{host, player} {
			server.serve(sender, parse(netchan.Opcode(op), data, toLobby))
		}
		if search := player.search; search.result.status == statusSeated {
			require.Equal(t, key, search.result.host)
			require.Len(t, search.result.tokens, search.request.party)
		}
		require.LessOrEqual(t, len(server.questions), 1)
		require.LessOrEqual(t, len(server.roomHosts.byGame), 1)
	})
}
