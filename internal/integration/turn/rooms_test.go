package turn_test

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/lobby/roomhost"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/kit/travel/local"
)

func TestAPartyEntersARoomAndTravelsThroughTheRelay(t *testing.T) {
	t.Parallel()
	const ip = "127.0.0.1"
	relay := startBuiltIn(t, ip+":0")
	ctx, stop := context.WithTimeout(t.Context(), 2*patience)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()

	node, err := lobby.NewServer(lobby.ServerConfig{Addr: ip + ":0", Relay: relay.Addr(), RelaySecret: secret})
	require.NoError(t, err)
	running.Go(func() { assert.NoError(t, node.Run(ctx)) })
	lobbies := []string{node.Addr().String()}

	var hub *local.Hub
	host, err := roomhost.New(ctx, roomhost.Config{
		Game: "arena", Lobby: lobby.HostConfig{Lobbies: lobbies},
		Rooms: rooms.Config{
			Server: tickwire.ServerConfig{Socket: newRouter(t, ip), Logger: slog.New(slog.DiscardHandler)},
			Open: func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
				srv, err := tickwire.NewServer(cfg)
				if err != nil {
					return nil, err
				}
				srv.OnJoin(func(s *tickwire.Session) {
					e := srv.World().Spawn()
					ecs.StoreOf[ecs.Transform](srv.World()).Set(e, ecs.Transform{})
					s.Attach(e)
				})
				_, err = hub.Join(room, srv, local.Config{})
				return srv, err
			},
		},
	})
	require.NoError(t, err)
	hub = local.NewHub(host.Rooms())
	running.Go(func() { assert.NoError(t, host.Run(ctx)) })

	var clients []*tickwire.Client
	enter := func(request lobby.Request) *lobby.Route {
		client, route, err := lobby.Enter(ctx, lobby.Config{Lobbies: lobbies, Socket: newRouter(t, ip)}, request, tickwire.ClientConfig{},
			func(cfg tickwire.ClientConfig) (*tickwire.Client, error) { return tickwire.NewClient(cfg) })
		require.NoError(t, err)
		require.Equal(t, lobby.PathRelay, route.Path)
		clients = append(clients, client)
		running.Go(func() { _ = client.Run(ctx) }) // the host may say goodbye first
		return route
	}
	leader := enter(lobby.Request{Game: "arena", Party: 2})
	require.Equal(t, leader.Room, enter(lobby.Request{Invitation: leader.Invitations()[0]}).Room)
	match := host.Rooms().Room(leader.Room)
	require.Eventually(t, func() bool { return match.Info().Stats.Joins == 2 }, patience, poll)

	outcomes := make(chan error, len(clients))
	srv := match.Server()
	require.NoError(t, srv.Do(ctx, func() {
		for _, session := range slices.Collect(srv.Sessions()) {
			local.ServiceOf(srv.World()).Travel(session, travel.Destination{Addr: "/cellar"}, func(err error) { outcomes <- err })
		}
	}))
	for range clients {
		select {
		case err := <-outcomes:
			require.NoError(t, err)
		case <-time.After(patience):
			require.FailNow(t, "a trip has not ended")
		}
	}
	assert.Equal(t, 2, host.Rooms().Room("cellar").Info().Taken)
	assert.Equal(t, 2, relay.Allocations(), "each player has kept its allocation")
}
