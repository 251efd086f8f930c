package roomhost_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"sync"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/lobby/roomhost"
	"github.com/tickwire/tickwire/kit/rooms"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A party of two gets a room, on a host that has none yet.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()

	node, err := lobby.NewServer(lobby.ServerConfig{Addr: "127.0.0.1:0"})
	check(err)
	lobbies := []string{node.Addr().String()}
	running.Go(func() { check(node.Run(ctx)) })

	host, err := roomhost.New(ctx, roomhost.Config{
		Game: "arena", Lobby: lobby.HostConfig{Lobbies: lobbies},
		Rooms: rooms.Config{
			Server: tickwire.ServerConfig{Addr: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}, Seats: 8,
			Open: func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
				fmt.Println("a new", room.Info().Tags["mode"])
				return tickwire.NewServer(cfg)
			},
		},
	})
	check(err)
	running.Go(func() { check(host.Run(ctx)) })

	enter := func(request lobby.Request) *lobby.Route {
		client, route, err := lobby.Enter(ctx, lobby.Config{Lobbies: lobbies}, request, tickwire.ClientConfig{},
			func(cfg tickwire.ClientConfig) (*tickwire.Client, error) { return tickwire.NewClient(cfg) })
		check(err)
		running.Go(func() { _ = client.Run(ctx) }) // the host may say goodbye first
		return route
	}
	leader := enter(lobby.Request{Game: "arena", Tags: map[string]string{"mode": "duel"}, Party: 2})
	friend := enter(lobby.Request{Invitation: leader.Invitations()[0]})
	fmt.Println("together:", leader.Room == friend.Room)
	// Output:
	// a new duel
	// together: true
}
