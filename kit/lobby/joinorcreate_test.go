package lobby

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
)

func TestRacingJoinsFillOneRoom(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		nodes, _ := net.startNodes()
		for i := range 3 {
			net.offerAt(i, nodes[i])
		}
		routes, err := race(roomSize, func(i int) (*Route, error) { return net.find(net.home(i), Request{}, nodes[i%3]) })
		require.NoError(t, err)
		require.Equal(t, []int{roomSize}, seatsByRoom(routes))
	})
}

func TestABurstIsSpreadOverTheHosts(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		hosts := []offering{net.offerAt(0), net.offerAt(1), net.offerAt(2)}
		routes, err := race(3*burstShare, func(i int) (*Route, error) { return net.find(net.home(i), Request{}) })
		require.NoError(t, err)
		require.Equal(t, slices.Repeat([]int{roomSize}, 3*burstShare/roomSize), seatsByRoom(routes))
		for _, host := range hosts {
			require.Equal(t, burstShare/roomSize, host.count())
		}
	})
}

func TestABurstPassesOverAHostThatIsFarBusier(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		busy, idle := net.offerAt(0), net.offerAt(1)
		for range 500 {
			busy.add(nil, 0)
		}
		time.Sleep(time.Second)
		_, err := race(2*burstShare, func(i int) (*Route, error) { return net.find(net.home(i), Request{}) })
		require.NoError(t, err)
		require.Equal(t, []int{500, 2 * burstShare / roomSize}, []int{busy.count(), idle.count()})
	})
}

func TestAnAdvertClearsOnlyTheSeatsThatItMustShow(t *testing.T) {
	hosts, start := newRoomHosts(), time.Unix(1e9, 0)
	loadAfterAdvert := func(at time.Duration) int {
		hosts.put(&advertisement{advert: advert{load: 7}, stamp: uint64(at) + 1}, start.Add(at), start.Add(time.Hour))
		return hosts.byKey[netchan.PublicKey{}].expectedLoad()
	}
	require.Equal(t, 7, loadAfterAdvert(0))
	host := hosts.byKey[netchan.PublicKey{}]
	host.countSeats(start, burstShare)
	require.Equal(t, 7+shareLoad, loadAfterAdvert(time.Millisecond), "this advert has crossed the requests")
	host.countSeats(start.Add(advertLag), burstShare)
	require.Equal(t, 7+2*shareLoad, loadAfterAdvert(advertLag))
	require.Equal(t, 7+shareLoad, loadAfterAdvert(2*advertLag))
	require.Equal(t, 7, loadAfterAdvert(3*advertLag))
}

func TestAnOpenRoomComesFirstAndThenTheLeastLoadedHost(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		busy, idle := net.offerAt(0), net.offer(net.listen("198.51.100.2:27015"), HostConfig{User: "eu"})
		duel := map[string]string{"mode": "duel"}
		busy.add(duel, 0)
		roomy, snug := busy.add(duel, 5), busy.add(map[string]string{"mode": "duel", "map": "box"}, 2)
		time.Sleep(time.Second)

		require.Equal(t, snug, net.mustFind(Request{Tags: duel}).Room, "the fullest")
		party := net.mustFind(Request{Tags: duel, Party: 3})
		require.Equal(t, []any{busy.key, roomy}, []any{party.Game.Key, party.Room})
		require.Equal(t, idle.key, net.mustFind(Request{Tags: duel, Party: 3}).Game.Key, "three seats are left, in two rooms")
		require.Equal(t, idle.key, net.mustFind(Request{Tags: map[string]string{"mode": "race"}}).Game.Key)
		require.Equal(t, idle.key, net.mustFind(Request{Tags: duel, HostFilter: Filter{User: "eu"}}).Game.Key)
		require.Equal(t, []int{3, 2}, []int{busy.count(), idle.count()})
	})
}

func TestInvitationsLeadToTheLeadersRoom(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		host := net.offerAt(0)
		leader := net.mustFind(Request{Party: 4})
		tokens := map[string]bool{leader.member.seats.tokens[0]: true}
		for _, text := range leader.Invitations() {
			member := net.mustFind(Request{Invitation: text})
			require.Equal(t, []any{leader.Addr, leader.Room}, []any{member.Addr, member.Room})
			require.Empty(t, member.Invitations())
			tokens[member.member.seats.tokens[0]] = true
		}
		require.Len(t, tokens, 4)
		require.Equal(t, 4, host.Status().Players)
		_, err := net.find(net.home(0), Request{Party: roomSize + 1})
		require.ErrorIs(t, err, ErrNoSeats, "a party is never split")
	})
}

func TestDrainingAndDeadHostsGetNobody(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		draining, dead, alive := net.offerAt(0), net.offerAt(1), net.offerAt(2)
		draining.add(nil, 4)
		dead.add(nil, 4)
		alive.add(nil, 0)
		time.Sleep(time.Second)
		draining.drain()
		dead.kill()
		require.Equal(t, alive.key, net.mustFind(Request{}).Game.Key, "before the lobby knows of either")
		began := time.Now()
		require.Equal(t, alive.key, net.mustFind(Request{Party: roomSize}).Game.Key)
		require.Less(t, time.Since(began), hostPatience, "the silent host is not waited for again")
		require.Equal(t, []int{4, 4}, []int{draining.Status().Players, dead.Status().Players})

		alive.drain()
		_, err := net.find(net.home(0), Request{})
		require.ErrorIs(t, err, ErrNoSeats)
	})
}

// watched calls a function before each read of a socket.
type watched struct {
	socket.Socket
	before func()
}

func (s watched) Receive(now time.Time) ([]socket.Packet, bool, error) {
	s.before()
	return s.Socket.Receive(now)
}

func TestAHostThatDiesAfterReservingIsLeftForAnother(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		doomed, other := net.offerAt(0), net.offerAt(1)
		doomed.add(nil, roomSize)
		time.Sleep(time.Second)
		route, err := net.find(watched{net.home(0), func() {
			if doomed.Status().Players == 1 {
				time.Sleep(3 * pollInterval) // its answer goes out
				doomed.kill()
			}
		}}, Request{})
		require.NoError(t, err)
		require.Equal(t, other.key, route.Game.Key)
	})
}

func TestANodeThatDiesWithTheAnswerCostsNoSecondSeat(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		nodes, kill := net.startNodes()
		host := net.offerAt(0, nodes[1])
		killed := false
		_, err := net.find(watched{net.home(0), func() {
			if !killed && host.Status().Players == 1 {
				killed = true
				kill[0]()
			}
		}}, Request{}, nodes...)
		require.NoError(t, err)
		require.True(t, killed)
		require.Equal(t, 1, host.Status().Players)
	})
}

func TestARepeatIsNotSentToAHostThatHasBegunToDrain(t *testing.T) {
	rooms := &plainRooms{rooms: map[string]*Room{}, limit: 1}
	s := seater{host: new(Host), rooms: rooms, recent: map[requestID]recentAnswer{}}
	request := waitingRequest{reserve: &reserve{party: 2, create: true}}
	first := s.answer(request)
	require.Len(t, first.tokens, 2)
	require.Equal(t, first, s.answer(request))
	rooms.drain()
	require.Empty(t, s.answer(request).tokens)
}

func TestAJoinOutlastsAPauseOfEveryHostOrNode(t *testing.T) {
	// pausable returns a socket whose reader stops for a time once it has been told to.
	pausable := func(sock socket.Socket, pause time.Duration) (socket.Socket, func()) {
		var isDue atomic.Bool
		return watched{sock, func() {
			if isDue.Swap(false) {
				time.Sleep(pause)
			}
		}}, func() { isDue.Store(true) }
	}
	t.Run("the host's entry expires", func(t *testing.T) {
		simulate(t, func(t *testing.T, net *internet) {
			net.startLobby(lobbyAddr, ServerConfig{})
			sock, pause := pausable(net.listen("198.51.100.1:27015"), 20*time.Second)
			net.offer(sock, HostConfig{})
			pause()
			time.Sleep(16 * time.Second)
			require.Empty(t, net.list(Filter{}))
			net.mustFind(Request{})
		})
	})
	t.Run("the lobby misses one round", func(t *testing.T) {
		simulate(t, func(t *testing.T, net *internet) {
			sock, pause := pausable(net.listen(lobbyAddr), longDial+time.Second)
			server, err := NewServer(ServerConfig{Socket: sock})
			require.NoError(t, err)
			background(t, server.Run)
			net.offerAt(0)
			pause()
			net.mustFind(Request{})
		})
	})
	t.Run("neither comes back", func(t *testing.T) {
		simulate(t, func(t *testing.T, net *internet) {
			kill := net.startLobby(lobbyAddr, ServerConfig{})
			net.offerAt(0).kill()
			time.Sleep(16 * time.Second)
			_, err := net.find(net.home(0), Request{})
			require.ErrorIs(t, err, ErrNotFound)
			kill()
			_, err = net.find(net.home(0), Request{})
			require.ErrorIs(t, err, ErrNoLobby)
		})
	})
}

func TestAShortHeartbeatLeavesAHostTimeToComeBack(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{Heartbeat: time.Second})
		net.offerAt(0).kill()
		time.Sleep(4 * time.Second)
		found := make(chan error, 1)
		go func() {
			_, err := net.find(net.home(0), Request{})
			found <- err
		}()
		time.Sleep(2*shortDial + longDial)
		net.offerAt(1)
		require.NoError(t, <-found)
	})
}

func TestLossCostsNoSecondSeat(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		lossy := func(sock socket.Socket, seed int) socket.Socket {
			sock, _ = link.New(sock, link.Conditions{Lag: 100 * time.Millisecond, Loss: 15}, uint64(seed))
			return sock
		}
		net.startLobby(lobbyAddr, ServerConfig{})
		host := net.offer(lossy(net.listen("198.51.100.1:27015"), 1000), HostConfig{})
		time.Sleep(10 * time.Second)
		routes, err := race(40, func(i int) (*Route, error) { return net.find(lossy(net.home(i), i), Request{Party: 2}) })
		require.NoError(t, err)
		require.Equal(t, slices.Repeat([]int{roomSize}, 10), seatsByRoom(routes))
		require.Equal(t, 80, host.Status().Players)
	})
}

func TestAHostAndAPlayerBehindRouters(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		net.offer(net.behind("198.51.100.1", "192.168.1.2:27015"), HostConfig{})
		route, err := net.find(net.behind("203.0.113.2", "192.168.2.2:0"), Request{})
		require.NoError(t, err)
		require.Equal(t, PathDirect, route.Path)
		require.Equal(t, "198.51.100.1", route.Addr.Addr().String())
	})
}

func TestARoomIsFoundAmongHundredsWithTagsOfTheirOwn(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		hosts := []offering{net.offerAt(0), net.offerAt(1), net.offerAt(2)}
		code := func(i int) map[string]string { return map[string]string{"code": fmt.Sprint(i)} }
		for i := range 1500 {
			hosts[i%3].add(code(i), 1+i%roomSize)
		}
		time.Sleep(time.Second)
		for i := 0; i < 1500; i += 101 {
			route := net.mustFind(Request{Tags: code(i)})
			require.Equal(t, []any{hosts[i%3].key, fmt.Sprint("room", i/3)}, []any{route.Game.Key, route.Room})
		}
	})
}

func TestOneAddressCannotTakeEverySeatOrRoom(t *testing.T) {
	for name, c := range map[string]struct {
		request              func(i int) Request
		mostSeats, mostRooms int
	}{
		"seats": {func(int) Request { return Request{} }, 2*defaultSeatsPerAddress + 1, 16},
		"rooms": {func(i int) Request { return Request{Tags: map[string]string{"n": fmt.Sprint(i)}} }, 16, 16},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, net *internet) {
				net.startLobby(lobbyAddr, ServerConfig{})
				host := net.offerAt(0)
				_, err := race(140, func(i int) (*Route, error) { return net.find(net.home(0), c.request(i)) })
				require.ErrorIs(t, err, ErrThrottled)
				t.Logf("in %v, one address got %d seats and %d rooms", searchTimeout, host.Status().Players, host.count())
				require.LessOrEqual(t, host.Status().Players, c.mostSeats)
				require.LessOrEqual(t, host.count(), c.mostRooms)
				_, err = net.find(net.home(1), Request{})
				require.NoError(t, err, "another address")
			})
		})
	}
}

func TestOnlyHostsWithTheSecretAreSentPlayers(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{RoomSecret: "ours"})
		stranger := net.offer(net.listen("198.51.100.1:27015"), HostConfig{RoomSecret: "guess"})
		stranger.add(nil, 1)
		_, err := stranger.Listed()
		require.ErrorIs(t, err, ErrSecret)
		_, err = net.find(net.home(0), Request{})
		require.ErrorIs(t, err, ErrNotFound)

		ours := net.offer(net.listen("198.51.100.2:27015"), HostConfig{RoomSecret: "ours"})
		_, err = ours.Listed()
		require.NoError(t, err)
		require.Equal(t, ours.key, net.mustFind(Request{}).Game.Key)
	})
}

func TestOnlyAHostOfRoomsAnswersAndOnlyTheLobbyAsks(t *testing.T) {
	var network socket.Network
	server := newLobby(t, &network, ServerConfig{})
	stranger := newCaller(t, &network, server, "203.0.113.2:5000")
	for _, m := range []message{
		&advertise{advert: advert{game: "arena", canCreate: true}}, &reserved{}, &reserve{party: 1},
		&advertisement{}, &forwardedReserve{reserve: reserve{party: 1}}, &forwardedReserved{},
	} {
		before := server.Stats().Dropped
		require.Empty(t, stranger.call(m))
		require.Equal(t, before+1, server.Stats().Dropped, "%T", m)
	}
}

func TestBadRequests(t *testing.T) {
	var network socket.Network
	long := strings.Repeat("x", MaxText)
	for name, request := range map[string]Request{
		"no game":        {},
		"a long game":    {Game: long + "x"},
		"a large party":  {Game: "a", Party: MaxParty + 1},
		"a party of -1":  {Game: "a", Party: -1},
		"a bad tag":      {Game: "a", Tags: map[string]string{"a": "\n"}},
		"large tags":     {Game: "a", Tags: map[string]string{long: long, "a": ""}},
		"a bad filter":   {Game: "a", HostFilter: Filter{User: "\xff"}},
		"bad invitation": {Invitation: "dHdzZWF0"},
	} {
		sock, err := network.Listen(addr("203.0.113.2:5000"))
		require.NoError(t, err, "the last call closed it")
		_, err = JoinOrCreate(t.Context(), Config{Lobbies: []string{lobbyAddr}, Socket: sock}, request)
		require.ErrorIs(t, err, ErrInvalid, name)
	}
}
