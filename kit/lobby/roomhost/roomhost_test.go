package roomhost_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/lobby/roomhost"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
)

// world is a lobby, hosts and players in memory, on a clock that skips every wait.
type world struct {
	t       *testing.T
	network socket.Network
	lobbies []string
	running sync.WaitGroup
	sockets atomic.Int32

	// joined has the room of each player by name, as the games saw it.
	mu     sync.Mutex
	joined map[string]string
}

func simulate(t *testing.T, run func(t *testing.T, w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, joined: map[string]string{}}
		t.Cleanup(w.running.Wait)
		node, err := lobby.NewServer(lobby.ServerConfig{Socket: w.listen()})
		require.NoError(t, err)
		w.lobbies = []string{node.Addr().String()}
		w.running.Go(func() { assert.NoError(t, node.Run(t.Context())) })
		run(t, w)
	})
}

// listen returns a socket with an address of its own.
func (w *world) listen() socket.Socket {
	n := w.sockets.Add(1)
	sock, err := w.network.Listen(netip.AddrPortFrom(netip.AddrFrom4([4]byte{203, 0, byte(n >> 8), byte(n)}), 5000))
	require.NoError(w.t, err)
	return sock
}

type host struct {
	*roomhost.Host
	sock socket.Socket
}

func (w *world) host(change func(*roomhost.Config)) host {
	sock := w.listen()
	cfg := roomhost.Config{
		Game: "arena", Lobby: lobby.HostConfig{Lobbies: w.lobbies},
		Rooms: rooms.Config{
			Server: tickwire.ServerConfig{Socket: sock, TickRate: 10, Logger: slog.New(slog.DiscardHandler)},
			Seats:  8, Open: w.open,
		},
	}
	if change != nil {
		change(&cfg)
	}
	h, err := roomhost.New(w.t.Context(), cfg)
	require.NoError(w.t, err)
	w.running.Go(func() { _ = h.Run(w.t.Context()) }) // one that is killed fails
	time.Sleep(time.Second)
	return host{h, sock}
}

func (w *world) open(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
	srv, err := tickwire.NewServer(cfg)
	if err != nil {
		return nil, err
	}
	srv.OnJoin(func(s *tickwire.Session) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.joined[s.Name()] = room.Name()
	})
	return srv, nil
}

// enter has a player enter and stay. Before each attempt to connect it calls meanwhile, unless that is nil.
func (w *world) enter(config tickwire.ClientConfig, request lobby.Request, meanwhile func(room string)) (*lobby.Route, error) {
	request.Game = "arena"
	client, route, err := lobby.Enter(w.t.Context(), lobby.Config{Lobbies: w.lobbies, Socket: w.listen()}, request, config,
		func(cfg tickwire.ClientConfig) (*tickwire.Client, error) {
			if _, room, _ := tickwire.SplitAddr(cfg.Addr); meanwhile != nil {
				meanwhile(room)
			}
			return tickwire.NewClient(cfg)
		})
	if err == nil {
		w.running.Go(func() { _ = client.Run(w.t.Context()) }) // the host may say goodbye first
	}
	return route, err
}

func (w *world) mustEnter(request lobby.Request) *lobby.Route {
	route, err := w.enter(tickwire.ClientConfig{}, request, nil)
	require.NoError(w.t, err)
	return route
}

func TestRacingPartiesStayTogetherOnABadNetwork(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.host(nil)
		w.host(nil)
		const parties = 24
		player := func(party, member int) tickwire.ClientConfig {
			return tickwire.ClientConfig{
				Net:  netchan.ClientConfig{Name: fmt.Sprint(party, "-", member)},
				Link: link.Conditions{Lag: 80 * time.Millisecond, Loss: 5}, LinkSeed: uint64(party*10 + member),
			}
		}
		var racing sync.WaitGroup
		for party := range parties {
			racing.Go(func() {
				leader, err := w.enter(player(party, 0), lobby.Request{Party: 1 + party%4}, nil)
				if !assert.NoError(t, err) {
					return
				}
				for i, invitation := range leader.Invitations() {
					_, err := w.enter(player(party, 1+i), lobby.Request{Invitation: invitation}, nil)
					assert.NoError(t, err)
				}
			})
		}
		racing.Wait()
		time.Sleep(time.Second)

		w.mu.Lock()
		defer w.mu.Unlock()
		players := map[string]int{}
		for party := range parties {
			room := w.joined[fmt.Sprint(party, "-0")]
			require.NotEmpty(t, room)
			for member := range 1 + party%4 {
				require.Equal(t, room, w.joined[fmt.Sprint(party, "-", member)])
				players[room]++
			}
			require.LessOrEqual(t, players[room], 8)
		}
		// Each room but the last has too few seats left for a party of four.
		require.LessOrEqual(t, len(players), len(w.joined)/5+1)
	})
}

func TestAPlayerWhoIsNotLetInEndsUpInAGame(t *testing.T) {
	for name, mishap := range map[string]func(first host, room string){
		"the host dies":   func(first host, _ string) { _ = first.sock.Close() },
		"the host drains": func(first host, _ string) { first.Rooms().StartDrain() },
		"the room closes": func(first host, room string) { first.Rooms().Room(room).Close("") },
		"the seat lapses": func(first host, room string) {
			_, _ = first.Rooms().Reserve(rooms.Reservation{Room: rooms.Spec{Name: room}, Seats: 1, Hold: time.Minute})
			time.Sleep(16 * time.Second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				first := w.host(nil)
				var second host
				attempts := 0
				route, err := w.enter(tickwire.ClientConfig{}, lobby.Request{}, func(room string) {
					attempts++
					if attempts == 1 {
						second = w.host(nil)
						mishap(first, room)
					}
				})
				require.NoError(t, err)
				require.Equal(t, 2, attempts)
				require.Equal(t, second.Rooms().Addr(), route.Addr)
			})
		})
	}
}

func TestAPlayersOwnMistakeIsNotTriedAgain(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		h := w.host(func(cfg *roomhost.Config) { cfg.Rooms.Server.Net.Password = "secret" })
		_, err := w.enter(tickwire.ClientConfig{}, lobby.Request{}, nil)
		require.ErrorIs(t, err, netchan.ErrBadPassword)
		require.Equal(t, 1, h.Rooms().Load().Reserved)
		time.Sleep(30 * time.Second)
		require.Zero(t, h.Rooms().Load().Rooms, "the seat lapses, and the room closes")
	})
}

func TestARoomThatNeverOpensEndsTheCall(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		broken := errors.New("no such map")
		h := w.host(func(cfg *roomhost.Config) {
			cfg.Rooms.Open = func(context.Context, *rooms.Room, tickwire.ServerConfig) (*tickwire.Server, error) {
				return nil, broken
			}
		})
		_, err := w.enter(tickwire.ClientConfig{}, lobby.Request{}, nil)
		require.ErrorIs(t, err, rooms.ErrNoRoom)
		require.EqualValues(t, 4, h.Rooms().Stats().Failed)
	})
}

func TestAnInvitationWorksOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.host(nil)
		request := lobby.Request{Invitation: w.mustEnter(lobby.Request{Party: 2}).Invitations()[0]}
		w.mustEnter(request)
		_, err := w.enter(tickwire.ClientConfig{}, request, nil)
		require.ErrorIs(t, err, rooms.ErrNoSeat)
	})
}

func TestWhichRoomsAreOfferedAndMade(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		h := w.host(func(cfg *roomhost.Config) {
			cfg.Rooms.MaxRooms = 4
			cfg.NewRoom = func(spec *rooms.Spec) error {
				if spec.Tags["mode"] != "duel" {
					return errors.New("no such mode")
				}
				spec.Seats = 2
				return nil
			}
		})
		mode := func(name string) map[string]string { return map[string]string{"mode": name} }
		refused := func(tags map[string]string) {
			t.Helper()
			_, err := w.enter(tickwire.ClientConfig{}, lobby.Request{Tags: tags}, nil)
			require.ErrorIs(t, err, lobby.ErrNoSeats)
		}
		for _, spec := range []rooms.Spec{
			{Name: "plaza", Tags: mode("chat"), Keep: true}, {Name: "staff", Tags: mode("staff"), Keep: true, Private: true},
		} {
			_, err := h.Rooms().Create(spec)
			require.NoError(t, err)
		}
		time.Sleep(10 * time.Second)
		require.Equal(t, "plaza", w.mustEnter(lobby.Request{Tags: mode("chat")}).Room)
		refused(mode("staff"))

		duel := lobby.Request{Tags: mode("duel")}
		first := w.mustEnter(duel).Room
		require.Equal(t, first, w.mustEnter(duel).Room)
		second := w.mustEnter(duel).Room
		require.NotEqual(t, first, second)
		h.Rooms().Room(second).Server().StartDrain() // as when its match begins
		refused(mode("duel"))

		time.Sleep(2 * time.Second)
		for entry, err := range lobby.List(t.Context(), lobby.Config{Lobbies: w.lobbies, Socket: w.listen()}, lobby.Filter{}) {
			require.NoError(t, err)
			require.Equal(t, []any{"arena", 4, 8 + 8 + 2 + 2}, []any{entry.Name, entry.Players, entry.MaxPlayers})
			return
		}
		require.Fail(t, "the host is not listed")
	})
}

func TestAPanicInNewRoomRefusesOnlyThatRoom(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.host(func(cfg *roomhost.Config) {
			cfg.NewRoom = func(spec *rooms.Spec) error {
				spec.Seats = int(spec.Tags["seats"][0] - '0')
				return nil
			}
		})
		_, err := w.enter(tickwire.ClientConfig{}, lobby.Request{Tags: map[string]string{"mode": "duel"}}, nil)
		require.ErrorIs(t, err, lobby.ErrNoSeats)
		w.mustEnter(lobby.Request{Tags: map[string]string{"seats": "2"}})
	})
}

func TestNewRoomMayAddTagsToARequestWithNone(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		h := w.host(func(cfg *roomhost.Config) {
			cfg.NewRoom = func(spec *rooms.Spec) error {
				spec.Tags["map"] = "pit"
				return nil
			}
		})
		room := h.Rooms().Room(w.mustEnter(lobby.Request{}).Room)
		require.Equal(t, map[string]string{"map": "pit"}, room.Info().Tags)
	})
}

func TestABadConfiguration(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		_, err := roomhost.New(t.Context(), roomhost.Config{Game: "arena"})
		require.ErrorIs(t, err, lobby.ErrInvalid)
		cfg := roomhost.Config{Game: "a\n", Lobby: lobby.HostConfig{Lobbies: w.lobbies}}
		cfg.Rooms.Server = tickwire.ServerConfig{Socket: w.listen(), Name: "name"}
		_, err = roomhost.New(t.Context(), cfg)
		require.ErrorIs(t, err, rooms.ErrInvalid)

		cfg.Rooms.Open, cfg.Rooms.Server.Socket = w.open, w.listen()
		h, err := roomhost.New(t.Context(), cfg)
		require.NoError(t, err)
		require.ErrorIs(t, h.Run(t.Context()), lobby.ErrInvalid)
	})
}
